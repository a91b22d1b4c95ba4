"""Delayed results lie in their table, not in a job, so that an outage of hours keeps no pump busy."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.db.models.functions import Now

from jobs import actions as jobs
from jobs.chores import chore
from jobs.models import Job, Status
from monitoring.models import Result, Round, State, Watch
from monitoring.running.rounds import KIND, enqueue

BATCH = 2000
ANY_DELAYED = "(SELECT min(round_id) FROM monitoring_result WHERE verdict = 'delayed') > 0"  # min keeps to the index


@chore(every=timedelta(seconds=5), only_if=ANY_DELAYED)
def retry_delayed() -> None:
    delayed = Result.objects.filter(round=OuterRef("pk"), verdict=State.DELAYED)
    for round in Round.objects.filter(Exists(delayed), retry_at__lte=Now()).select_related("version__eval"):
        _requeue(round)


@chore(every=timedelta(minutes=1))
@transaction.atomic
def reopen_failed() -> None:
    failed = Job.objects.filter(kind=KIND, status=Status.FAILED, pk__in=Round.objects.values("job"))
    for job_id in failed.values_list("pk", flat=True):
        jobs.reopen(job_id)


@transaction.atomic
def _requeue(round: Round) -> None:
    delayed = round.results.filter(verdict=State.DELAYED)
    if not round.rescoring and Watch.of(round.version.eval).hold():
        delayed = delayed.filter(rescored=True)
    room = max(0, BATCH - round.results.filter(verdict=State.QUEUED).count())
    due = dict(delayed.order_by("pk").values_list("pk", "target_id")[:room])
    enqueue(round, list(due.values()))
    Result.objects.filter(pk__in=due).update(verdict=State.QUEUED)
