"""People's answers: to the grading queue, and about results that are wrong."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.actor import Actor
from accounts.models import not_found
from accounts.roles import Role
from evals.models import Eval
from history.audit import authorship, record
from history.storable import storable
from monitoring.models import VERDICTS, Label, Question, Result, State
from monitoring.running.rounds import enqueue, live_round

CLAIM = timedelta(minutes=5)
MAX_NOTE = 2000


def open_questions(actor: Actor) -> QuerySet[Question]:
    return Question.objects.filter(project=actor.project, answered_at=None)


@transaction.atomic
def claim(*, actor: Actor, saved: Eval | None = None, after: int = 0) -> Question | None:
    """The oldest item that nobody else holds, in place of any that this grader held. `after` skips up to that id."""
    actor.require(Role.GRADER)
    holder, now = _holder(actor), timezone.now()
    waiting = open_questions(actor)
    free = waiting.filter(Q(claimed_by__in=["", holder]) | Q(claimed_until__lt=now), pk__gt=after)
    if saved:
        free = free.filter(result__eval=saved)
    question = free.select_for_update(skip_locked=True, of=["self"]).order_by("pk").first()
    waiting.filter(claimed_by=holder).update(claimed_by="", claimed_until=None)
    if question:
        question.claimed_by, question.claimed_until = holder, now + CLAIM
        question.save(update_fields=["claimed_by", "claimed_until"])
    return question


@transaction.atomic
def answer(question: Question, choice: str, note: str = "", *, actor: Actor) -> Question:
    """It also answers any other version of the eval that asks the same of the same target."""
    actor.require(Role.GRADER, question.project_id)
    result, now = question.result, timezone.now()
    alike = Question.objects.filter(result__eval=result.eval_id, result__target_id=result.target_id, key=question.key)
    locked = {one.pk: one for one in alike.select_for_update(of=["self"]).order_by("pk")}
    if question.pk not in locked:
        raise ValidationError({"answer": not_found("Its trace has just been deleted.")})
    question = locked[question.pk]
    if question.answered_at:
        raise ValidationError({"answer": f"{question.author_name} has already answered this."})
    if question.claimed_until and question.claimed_until > now and question.claimed_by != _holder(actor):
        raise ValidationError({"answer": "Another grader is working on this."})
    if choice not in question.options:
        raise ValidationError({"answer": f"Choose one of: {', '.join(question.options)}."})

    for one in [one for one in locked.values() if not one.answered_at]:
        one.answer, one.note, one.answered_at = choice, _checked(note), now
        one.author, one.author_name = actor.user, actor.name
        one.save()
        if one.key:
            _resume(one.result)
    if not question.key:
        _label(result, Label.Source.SPOT_CHECK, VERDICTS[choice], question.note, actor)
    record(actor, "eval.question_answered", result.eval, result=result.pk, answer=choice)
    return question


@transaction.atomic
def correct(result: Result, verdict: str | None, note: str = "", *, actor: Actor) -> None:
    """Say what the verdict should have been, or with None take that back. The result itself stays as it was."""
    actor.require(Role.GRADER, result.project_id)
    if verdict is None:
        corrections_of(result).delete()
        record(actor, "eval.correction_withdrawn", result.eval, result=result.pk)
        return
    if verdict not in VERDICTS.values():
        raise ValidationError({"verdict": f"Choose one of: {', '.join(VERDICTS.values())}."})
    if result.verdict not in (*VERDICTS.values(), State.ERRORED):
        raise ValidationError({"verdict": "This result has no verdict yet."})
    if verdict == result.verdict:
        raise ValidationError({"verdict": "That is the verdict that it already has."})
    _label(result, Label.Source.CORRECTION, verdict, _checked(note), actor)
    record(actor, "eval.result_corrected", result.eval, result=result.pk, was=result.verdict, should_be=verdict)


def corrections_of(result: Result) -> QuerySet[Label]:
    return Label.objects.filter(eval=result.eval_id, target_id=result.target_id, source=Label.Source.CORRECTION)


def _resume(result: Result) -> None:
    """The version's live round takes it from here: a re-scoring that asked may have been cancelled since."""
    round = live_round(result.version)
    Result.objects.filter(pk=result.pk).update(verdict=State.QUEUED, round=round)
    enqueue(round, [result.target_id])


def _label(result: Result, source: str, verdict: str, note: str, actor: Actor) -> None:
    said = {"result": result, "verdict": verdict, "note": note, "created_at": timezone.now(), **authorship(actor)}
    Label.objects.update_or_create(eval_id=result.eval_id, target_id=result.target_id, source=source, defaults=said)


def _holder(actor: Actor) -> str:
    return f"user {actor.user.pk}" if actor.user else f"key {actor.key and actor.key.pk}"


def _checked(note: str) -> str:
    if len(note) > MAX_NOTE:
        raise ValidationError({"note": f"A note has up to {MAX_NOTE:,} characters."})
    return str(storable(note)[0].strip())
