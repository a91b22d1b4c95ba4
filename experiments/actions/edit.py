from typing import Any

from django.db import transaction

from accounts.actor import Actor
from accounts.roles import Role
from experiments.actions.revising import lock_idle, open_revision, start
from experiments.actions.series import attach
from experiments.changes import change_to
from experiments.models import Column, Experiment
from experiments.running import cells
from history.audit import record


@transaction.atomic
def edit(experiment: Experiment, data: Any, *, actor: Actor) -> Experiment:
    """Change columns, scorers or the base column, and run only what that changes. `change_to` says what that is."""
    actor.require(Role.EDITOR, experiment.project_id)
    experiment = lock_idle(experiment)
    change = change_to(experiment, data)
    experiment.concurrency, experiment.spending_cap = change.settings.concurrency, change.settings.spending_cap
    experiment.save()
    settings = {"concurrency": experiment.concurrency, "spending_cap": experiment.spending_cap}
    record(actor, "experiment.edited", experiment, what=change.summary, **settings)
    if not change.summary:
        return experiment

    revision = open_revision(experiment, change.summary, actor=actor)
    Column.objects.filter(pk__in=[column.pk for column in change.removed]).update(valid_to=revision.number)
    if change.rescores:
        experiment.scorers.filter(valid_to=None).update(valid_to=revision.number)
    attach(revision, change.added, change.scorers if change.rescores else [])

    revision = Experiment.objects.whole().get(pk=experiment.pk).current
    revision.base = change.base
    revision.tallies = {str(column.pk): revision.tally(column).dump() for column in change.kept}
    rescored = change.kept if change.rescores else []
    if rescored:
        cells.reopen(revision, revision.cells(*rescored), change.standing)
    start(revision, changed=rescored, answering=change.added)
    return revision.experiment
