"""Stopping, pinning, archiving and deleting an experiment."""

from django.core.exceptions import ValidationError
from django.db import connection, transaction
from django.db.models import ProtectedError, Q
from django.db.models.fields.json import KT
from django.utils import timezone

from accounts.actor import Actor
from accounts.roles import Role
from experiments.actions.revising import lock, lock_idle
from experiments.actions.series import lock_series
from experiments.models import Cell, Column, Comment, Experiment, Judging
from history.audit import record
from jobs import actions as jobs
from jobs.models import ACTIVE, Job, Status
from traces.actions.upkeep import delete_trials
from traces.spans import is_trial


def stop(experiment: Experiment, *, actor: Actor) -> None:
    """Cells in flight become errored, finished ones stay, and a rerun can go on from there."""
    actor.require(Role.EDITOR, experiment.project_id)
    job = experiment.latest.job
    if job.active:
        with transaction.atomic():
            jobs.stop(job, f"Stopped by {actor.name}.")
            record(actor, "experiment.stopped", experiment)
        jobs.wait_for(job, seconds=2)
        jobs.end_if_done(job.pk)  # in case no worker is up
        job.refresh_from_db()


@transaction.atomic
def pin(experiment: Experiment, pinned: bool, *, actor: Actor) -> None:
    """Make it the baseline of the dataset's new runs, in place of the latest completed one."""
    actor.require(Role.EDITOR, experiment.project_id)
    lock_series(experiment.dataset_id)
    experiment = lock(experiment)
    if pinned:
        if experiment.status != Status.COMPLETED or experiment.archived_at:
            raise ValidationError({"pinned": "Only a completed run that is not archived can be the baseline."})
        experiment.dataset.experiments.filter(pinned=True).update(pinned=False)
    experiment.pinned = pinned
    experiment.save(update_fields=["pinned"])
    record(actor, "experiment.pinned" if pinned else "experiment.unpinned", experiment)


@transaction.atomic
def archive(experiment: Experiment, archived: bool, *, actor: Actor) -> None:
    """An archived run still opens, but is left out of lists and is nobody's default baseline."""
    actor.require(Role.EDITOR, experiment.project_id)
    lock_series(experiment.dataset_id)
    experiment = lock(experiment)
    experiment.archived_at = timezone.now() if archived else None
    experiment.pinned &= not archived
    experiment.save(update_fields=["archived_at", "pinned"])
    record(actor, "experiment.archived" if archived else "experiment.restored", experiment)


@transaction.atomic
def delete(experiment: Experiment, *, actor: Actor) -> None:
    """The verdicts of later runs that had it as their baseline keep their figures."""
    actor.require(Role.EDITOR, experiment.project_id)
    lock_series(experiment.dataset_id)
    experiment = lock_idle(experiment)
    Experiment.objects.select_for_update().get(pk=experiment.pk)  # waits for those who `hold` it
    own = Q(comparison__revision__experiment=experiment)
    if Judging.objects.filter(own | Q(comparison__baseline_revision__experiment=experiment), job__status__in=ACTIVE):
        raise ValidationError("A pairwise judge is reading this run's answers. Stop it first, or wait for it to end.")
    record(actor, "experiment.deleted", experiment, dataset=str(experiment.dataset))
    job_ids = list(experiment.revisions.values_list("job", flat=True))
    job_ids += Judging.objects.filter(own).values_list("job", flat=True)
    Comment.objects.filter(cell__column__experiment=experiment).delete()
    delete_trials(experiment.project_id, _own_traces(experiment))
    with connection.cursor() as cursor:  # Django would first read every cell
        columns = [column.pk for column in experiment.columns.all()]
        cursor.execute("DELETE FROM experiments_cell WHERE column_id = ANY(%s)", [columns])
    try:
        experiment.delete()
    except ProtectedError:
        raise ValidationError("This run is evidence for a decision. Archive it instead.") from None
    Job.objects.filter(pk__in=job_ids).delete()


def _own_traces(experiment: Experiment) -> set[str]:
    """A rescored copy shares the traces of its source, and they stay for as long as either does."""
    traced = Column.objects.filter(kind__in=[Column.Kind.AGENT, Column.Kind.SERVICE, Column.Kind.EXTERNAL])

    def traces_of(columns: Q) -> set[str]:
        cells = Cell.objects.filter(column__in=list(traced.filter(columns)))
        named = cells.values_list(KT("extras__agent_run_id"), flat=True)
        return {trace for trace in named if trace and is_trial(trace)}

    if not (own := traces_of(Q(experiment=experiment))):
        return own
    others = experiment.dataset.experiments.exclude(pk=experiment.pk)
    sharing = others if experiment.external else others.filter(type=Experiment.Type.EXTERNAL)
    return own - traces_of(Q(experiment__in=sharing))
