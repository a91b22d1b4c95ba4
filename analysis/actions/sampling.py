from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import BigIntegerField, Count, Func, Value
from django.utils import timezone

from accounts.actor import Actor
from accounts.roles import Role
from analysis.agreement import LEAST_GRADED
from analysis.models import Sample
from evals.models import EvalVersion
from history.audit import authorship, record
from monitoring.models import DECIDED, Question, State

MAX_SIZE = 1000
MAX_DAYS = 366


@transaction.atomic
def draw_sample(version: EvalVersion, *, size: int, days: int, actor: Actor) -> Sample:
    """Each target has one lot for good, and the lowest are drawn. So a larger sample, or another version's on the
    same traffic, is as random as the first, and asks nobody again about what has been graded.
    """
    saved = version.eval
    actor.require(Role.EDITOR, saved.project_id)
    saved.locked()
    since = timezone.now() - timedelta(days=days)
    results = saved.results.filter(version=version, at__gte=since, verdict__in=DECIDED)
    lot = Func("target_id", Value(saved.pk.int % 2**31), function="hashint8extended", output_field=BigIntegerField())
    drawn = dict(results.order_by(lot).values_list("target_id", "pk")[:size])
    if len(drawn) < LEAST_GRADED:
        raise ValidationError(
            {"days": f"v{version.number} gave {len(drawn)} verdicts in that time: too few to sample."}
        )
    counts = dict(results.values_list("verdict").annotate(Count("pk")))
    spot_checks = Question.objects.filter(result__eval=saved, result__target_id__in=drawn, key="")
    asked = set(spot_checks.values_list("result__target_id", flat=True))
    text = f"Should this {saved.level} pass “{saved}”?"
    Question.objects.bulk_create(
        Question(project=actor.project, result_id=result, text=text, options=["pass", "fail"])
        for target, result in drawn.items()
        if target not in asked
    )
    record(actor, "eval.sample_drawn", saved, version=version.number, size=len(drawn), days=days)
    passed, failed = counts.get(State.PASSED, 0), counts.get(State.FAILED, 0)
    return version.samples.create(since=since, passed=passed, failed=failed, targets=list(drawn), **authorship(actor))
