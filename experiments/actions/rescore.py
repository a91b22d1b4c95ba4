"""Making a baseline comparable: its stored answers, scored as another run's were."""

from collections.abc import Iterator
from copy import copy
from itertools import islice
from uuid import UUID, uuid4

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actor import Actor
from accounts.roles import Role
from experiments.actions.edit import edit
from experiments.actions.revising import lock_idle
from experiments.actions.series import add_experiment, lock_series, names_like
from experiments.changes import editable_spec
from experiments.models import Column, Experiment, Revision
from experiments.naming import free_name
from experiments.resolving import base_key, resolve_scorers
from experiments.running import cells
from experiments.running.planning import plan
from experiments.scope import metadata_names
from experiments.spec import Grading, Series
from history.audit import record
from history.validating import Shape


class Like(Shape):
    like: UUID


@transaction.atomic
def rescore_like(experiment: Experiment, like: Experiment, *, actor: Actor) -> Experiment:
    """Score `experiment`'s answers with `like`'s scorers and Expected. No column's model is called.

    An experiment keeps its snapshot for good, so where the two differ the answers are scored in a copy.
    """
    actor.require(Role.EDITOR, experiment.project_id)
    if like.dataset_id != experiment.dataset_id:
        raise ValidationError({"like": "The two runs are on different datasets."})
    scoring = {name: value for name, value in editable_spec(like.current).items() if name in ("scorers", "base_column")}
    if like.snapshot_id == experiment.snapshot_id:
        return edit(experiment, scoring, actor=actor)

    dataset = lock_series(like.dataset_id)
    snapshot, source = like.snapshot, lock_idle(experiment).current
    grading = Grading.read(scoring | {"concurrency": experiment.concurrency})
    base = base_key(grading, snapshot)
    scorers = resolve_scorers(actor.project, grading, snapshot, base, metadata_names(source))
    columns = {column.pk: _twin(column) for column in source.columns}
    name = f"{experiment.name[:160]}, re-scored on v{snapshot.number}"
    rescored = add_experiment(
        Series(dataset=str(dataset.pk), name=free_name(name, names_like(name, dataset)), baseline=None),
        grading,
        snapshot,
        list(columns.values()),
        scorers,
        base=base,
        actor=actor,
        type=Experiment.Type.EXTERNAL,
        copy_of=experiment,
        row_count=like.row_count,
        repetitions=experiment.repetitions,
        system_version_label=experiment.system_version_label,
    )
    answers = _answers_that_stand(source, rescored, columns)
    while drafts := list(islice(answers, cells.BATCH)):
        for draft in drafts:
            draft.await_scores(len(scorers))
        cells.write(rescored.latest, drafts)
    rescored.latest.stopped_early = source.stopped_early
    rescored.latest.save(update_fields=["tallies", "stopped_early"])
    plan(rescored.latest, answering=[])
    record(actor, "experiment.rescored", rescored, source=experiment.name, like=like.name)
    return rescored


def _answers_that_stand(source: Revision, rescored: Experiment, twins: dict[UUID, Column]) -> Iterator[cells.Draft]:
    """The source's cells, each in its place in the copy, but for those whose row has gone or asks something else."""
    rows = rescored.snapshot.rows.values_list("scenario", "pk", "values")[: rescored.row_count]
    now = {scenario: (position, row, values) for position, (scenario, row, values) in enumerate(rows)}
    for *stored, asked in source.cells().values_list(*cells.FIELDS, "row__values").iterator(cells.BATCH):
        cell = cells.Draft(*stored)
        if cell.scenario in now:
            twin = twins[cell.column_id]
            cell.column_id, (cell.position, cell.row_id, values) = twin.pk, now[cell.scenario]
            if all(values.get(key) == asked.get(key) for key in twin.reads):
                yield cell


def _twin(column: Column) -> Column:
    twin = copy(column)
    twin.pk = uuid4()
    return twin
