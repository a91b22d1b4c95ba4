"""How a run ends: failed if nothing was answered, stopped if rows are left, else completed with its verdict."""

from django.db import transaction
from django.db.models import Exists, OuterRef

from experiments.comparison.verdict import record_verdict
from experiments.models import Experiment, Revision
from experiments.models.experiment import comparable_types
from experiments.running.news import news_of
from experiments.tally import commonest_errors
from history.news import tell
from jobs.actions import add_units
from jobs.models import Job


def finish(job: Job) -> None:
    revision = Revision.objects.select_related("experiment").get(job=job)
    planned = job.total
    _judge_ending(revision, job)
    if job.total == planned:  # else it goes on
        tell(news_of(revision, job))


def _judge_ending(revision: Revision, job: Job) -> None:
    tallies = [revision.tally(column) for column in revision.columns]
    if revision.experiment.external:
        unfinished = job.done < job.total
    else:
        unfinished = any(tally.missing for tally in tallies) and not revision.stopped_early
    if unfinished or job.interrupt:
        job.stop_reason = job.stop_reason or "Some rows have not been run yet."
        return
    job.stop_reason = ""  # a cap that was reached with the last cell stopped nothing
    if not revision.experiment.external and not any(tally.answered for tally in tallies):
        job.error = commonest_errors(tallies)[0][0]
    elif revision.experiment.agreement:
        job.kind = "agreement"  # which concludes the run in its turn
        rows, parameters = revision.cells().values("position", "row").distinct().query.sql_with_params()
        add_units(job, f"SELECT ARRAY[position, id] FROM ({rows}) AS rows (position, id) ORDER BY 1", parameters)
    else:
        conclude(revision)


def conclude(revision: Revision) -> None:
    record_verdict(revision, baseline_for(revision.experiment))


@transaction.atomic
def baseline_for(experiment: Experiment) -> Revision | None:
    """The default is picked when first needed, so that two runs started together still form a series."""
    runs = Experiment.objects.filter(dataset=experiment.dataset_id)
    if experiment.follows_latest:
        earlier = runs.filter(number__lt=experiment.number, archived_at=None, copy_of=None)
        completed = Exists(Revision.objects.completed().filter(experiment=OuterRef("pk")))
        runs = earlier.filter(completed, type__in=comparable_types(experiment.type))
    else:
        runs = runs.filter(pk=experiment.baseline_id) if experiment.baseline_id else runs.none()
    baseline = next((run for run in runs.order_by("-number").only("pk") if run.hold()), None)
    if experiment.follows_latest:
        experiment.baseline, experiment.follows_latest = baseline, False
        experiment.save(update_fields=["baseline", "follows_latest"])
    return Revision.objects.filter(experiment=baseline).as_baseline() if baseline else None
