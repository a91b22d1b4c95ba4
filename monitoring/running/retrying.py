"""Delayed results lie in their table, not in a job, so that an outage of hours keeps no pump busy."""

from datetime import timedelta

from django.db import transaction
from django.db.models import DurationField, Exists, ExpressionWrapper, OuterRef, Q, Value
from django.db.models.functions import Now, Power

from jobs import actions as jobs
from jobs.chores import chore
from jobs.models import Job, Status
from monitoring.models import Kept, Result, Round, State, Watch
from monitoring.running.rounds import KIND, enqueue

BATCH = 2000
ANY_DELAYED = "(SELECT min(round_id) FROM monitoring_result WHERE verdict = 'delayed') > 0"  # min keeps to the index
ANY_TO_RELEASE = """EXISTS (
    SELECT FROM monitoring_watch, LATERAL (SELECT FROM monitoring_kept WHERE watch_id = eval_id LIMIT 1) AS kept
    WHERE round_id IS NOT NULL
)"""
PAUSE = ExpressionWrapper(Value(timedelta(seconds=5)) * Power(2, "mishaps"), DurationField())


@chore(every=timedelta(seconds=5), only_if=ANY_DELAYED)
def retry_delayed() -> None:
    delayed = Result.objects.filter(round=OuterRef("pk"), verdict=State.DELAYED)
    for round in Round.objects.filter(Exists(delayed), retry_at__lte=Now()).select_related("version__eval"):
        _requeue(round)


@chore(every=timedelta(seconds=2), only_if=ANY_TO_RELEASE)
@transaction.atomic
def release_kept() -> None:
    """Not left to the go-ahead itself, which cannot see what an intake under way is about to keep."""
    for watch in Watch.objects.filter(Exists(Kept.objects.filter(watch=OuterRef("pk")))).order_by("pk"):
        if watch.round:
            kept = dict(watch.kept.order_by("pk").values_list("pk", "target_id")[: 5 * BATCH])
            enqueue(watch.round, list(kept.values()))
            Kept.objects.filter(pk__in=kept).delete()


@chore(every=timedelta(minutes=1))
@transaction.atomic
def reopen_failed() -> None:
    failed = Job.objects.filter(kind=KIND, status=Status.FAILED, pk__in=Round.objects.values("job"))
    for job_id in failed.values_list("pk", flat=True):
        jobs.reopen(job_id)


@transaction.atomic
def _requeue(round: Round) -> None:
    delayed = round.results.filter(Q(mishaps=0) | Q(scored_at__lte=Now() - PAUSE), verdict=State.DELAYED)
    if not round.rescoring and Watch.of(round.version.eval).hold():
        delayed = delayed.filter(rescored=True)
    room = max(0, BATCH - round.results.filter(verdict=State.QUEUED).count())
    due = dict(delayed.order_by("pk").values_list("pk", "target_id")[:room])
    enqueue(round, list(due.values()))
    Result.objects.filter(pk__in=due).update(verdict=State.QUEUED)
