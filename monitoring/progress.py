"""How far a re-scoring is, and how far behind live scoring is."""

from typing import NamedTuple

from django.db.models import QuerySet

from evals.models import Eval
from jobs.models import ACTIVE, Job, Status
from monitoring.models import OWED, Kept, Question, Result, Round, State


class Progress(NamedTuple):
    status: str  # a job's, or awaiting_go_ahead
    done: int  # runs; for an eval of conversations, those
    total: int
    note: str = ""

    @property
    def unfinished(self) -> bool:
        return self.status in (*ACTIVE, Status.FAILED)  # a failed one is tried again


class Backlog(NamedTuple):
    queued: int
    delayed: int
    waiting_for_people: int
    note: str  # why it is held up


def rescorings(saved: Eval) -> QuerySet[Round]:
    """Newest first."""
    return Round.objects.filter(version__eval=saved, rescoring=True).select_related("job", "version").order_by("-pk")


def progress_of(round: Round) -> Progress:
    job, total = round.job, round.estimate["runs"]
    if job is None:
        return Progress("awaiting_go_ahead", 0, total)
    owed = round.results.filter(verdict__in=OWED)
    if job.stop_reason:
        return Progress(Status.STOPPED, total * min(job.done, job.total) // (job.total or 1), total)
    # Units are taken in order, so all runs before the first that still has one are done.
    firsts = [*job.units.filter(pump=None).order_by("job", "id")[:1], *job.units.filter(pump__isnull=False)]
    done = min((unit.key[1] - 1 for unit in firsts if len(unit.key) > 1), default=total)
    if reason := owed.values_list("reason", flat=True).first():
        late = -(-owed.count() * total // (job.total or 1))
        return Progress(Status.RUNNING, max(0, min(done, total - late)), total, reason)
    return Progress(job.status, min(done, total), total, job.error or job.waiting)


def backlog_of(saved: Eval) -> Backlog:
    """Of live traffic, whichever version it went to."""
    rounds = Round.objects.filter(version__eval=saved, rescoring=False)
    jobs = list(Job.objects.filter(pk__in=rounds.values("job"), status__in=(*ACTIVE, Status.FAILED)))
    delayed = Result.objects.filter(round__in=rounds, verdict=State.DELAYED)
    notes = [*delayed.order_by("-pk").values_list("reason", flat=True)[:1], *(job.error or job.waiting for job in jobs)]
    return Backlog(
        sum(job.units_left().count() for job in jobs) + Kept.objects.filter(watch=saved.pk).count(),
        delayed.count(),
        Question.objects.filter(project=saved.project_id, answered_at=None, result__eval=saved).count(),
        next(filter(None, notes), ""),
    )
