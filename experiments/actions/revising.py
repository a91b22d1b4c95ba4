"""Opening an experiment's next revision, as every rerun and edit does."""

from django.core.exceptions import ValidationError

from accounts.actor import Actor
from accounts.models import not_found
from experiments.actions.series import add_revision
from experiments.grading import CellStatus
from experiments.models import Column, Experiment, Revision
from experiments.running import cells
from experiments.running.planning import plan


def lock(experiment: Experiment) -> Experiment:
    """The experiment as it now stands, which nobody else can change until the transaction ends."""
    if not Experiment.objects.select_for_update(no_key=True).filter(pk=experiment.pk).exists():
        raise ValidationError(not_found(f"{experiment} has been deleted."))
    return Experiment.objects.whole().get(pk=experiment.pk)


def lock_idle(experiment: Experiment) -> Experiment:
    experiment = lock(experiment)
    if experiment.latest.job.active:
        raise ValidationError("The experiment is still running. Stop it first, or wait for it to end.")
    return experiment


def open_revision(experiment: Experiment, note: str, *, actor: Actor) -> Revision:
    before = experiment.latest
    experiment.latest = add_revision(
        experiment,
        actor=actor,
        number=before.number + 1,
        note=note,
        base=before.base,
        tallies=dict(before.tallies),
        stopped_early=before.stopped_early,
    )
    experiment.save()
    return experiment.latest


def start(
    revision: Revision, *, changed: list[Column], answering: list[Column], only: tuple[int, int] | None = None
) -> None:
    """Hand the revision to the workers, once the cells of the `changed` columns have been retired or reopened."""
    # Scoring completes a pending cell in place, so one that an earlier revision left must be copied first.
    left = revision.cells().filter(status=CellStatus.PENDING, valid_from__lt=revision.number)
    cells.reopen(revision, left, range(len(revision.scorers)))
    for column in changed:
        cells.recount(revision, column)
    if answering and not only:
        revision.stopped_early = False
    revision.save()
    plan(revision, answering=answering, only=only)
