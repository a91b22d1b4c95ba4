from typing import Any

from django.core.exceptions import ValidationError
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import not_found
from accounts.roles import Role
from evals.models import Eval
from evalsite.api.endpoint import Endpoint
from monitoring.actions.grading import answer, claim, open_questions
from monitoring.models import Question


class QuestionOut(serializers.ModelSerializer[Question]):
    eval = serializers.CharField(source="result.eval.name")

    class Meta:
        model = Question
        fields = ["id", "eval", "result", "text", "options", "asked_at", "claimed_until", "answer", "note"]


class ClaimIn(serializers.Serializer[Any]):
    eval = serializers.CharField(default="")
    after = serializers.IntegerField(default=0, min_value=0, max_value=2**62)


class AnswerIn(serializers.Serializer[Any]):
    answer = serializers.CharField()
    note = serializers.CharField(default="", allow_blank=True)


class Queue(Endpoint):
    def get(self, request: Request) -> Response:
        return self.page(open_questions(self.actor).select_related("result__eval"), QuestionOut, "id")


class Claim(Endpoint):
    writer = Role.GRADER

    def post(self, request: Request) -> Response:
        asked = self.read(ClaimIn)
        saved = Eval.find(self.actor.project, asked["eval"], "eval") if asked["eval"] else None
        question = claim(actor=self.actor, saved=saved, after=asked["after"])
        return Response(QuestionOut(question).data) if question else Response(status=204)


class Answer(Endpoint):
    writer = Role.GRADER

    def post(self, request: Request, pk: int) -> Response:
        question = Question.objects.filter(project=self.actor.project, pk=pk).first()
        if question is None:
            raise ValidationError({"id": not_found(f"This project has no question {pk}.")})
        given = self.read(AnswerIn)
        return Response(QuestionOut(answer(question, given["answer"], given["note"], actor=self.actor)).data)
