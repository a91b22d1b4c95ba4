from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from accounts.models import not_found
from accounts.roles import Role
from evals.models import Eval
from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Body, Page, filled
from monitoring.actions.grading import answer, claim, open_questions
from monitoring.models import Question


class ClaimIn(serializers.Serializer[Any]):
    eval = serializers.CharField(default="")
    after = serializers.IntegerField(default=0, min_value=0, max_value=2**62)


class AnswerIn(serializers.Serializer[Any]):
    answer = serializers.CharField()
    note = serializers.CharField(default="", allow_blank=True)


class QuestionJson(TypedDict):
    id: int
    eval: str
    result: int
    text: str
    options: list[str]
    asked_at: datetime
    claimed_until: datetime | None
    answer: str
    note: str


def question_json(question: Question) -> QuestionJson:
    return filled(QuestionJson, question, eval=question.result.eval.name, result=question.result_id)


class Queue(Endpoint):
    def get(self, request: Request) -> Page[QuestionJson]:
        """List open questions."""
        return self.paged(open_questions(self.actor).select_related("result__eval"), question_json, "id")


class Claim(Endpoint):
    writer = Role.GRADER

    def post(self, request: Request, body: Body[ClaimIn]) -> QuestionJson | None:
        """Claim the next question."""
        asked = body.read()
        saved = Eval.find(self.actor.project, asked["eval"], "eval") if asked["eval"] else None
        question = claim(actor=self.actor, saved=saved, after=asked["after"])
        return question_json(question) if question else None


class OfQuestion(Endpoint):
    reader = writer = Role.GRADER

    def question(self, pk: int) -> Question:
        question = Question.objects.filter(project=self.actor.project, pk=pk).first()
        if question is None:
            raise ValidationError({"id": not_found(f"This project has no question {pk}.")})
        return question


class OneQuestion(OfQuestion):
    def get(self, request: Request, pk: int) -> QuestionJson:
        """Get a question."""
        return question_json(self.question(pk))


class Answer(OfQuestion):
    def post(self, request: Request, pk: int, body: Body[AnswerIn]) -> QuestionJson:
        """Answer a question."""
        question, given = self.question(pk), body.read()
        return question_json(answer(question, given["answer"], given["note"], actor=self.actor))
