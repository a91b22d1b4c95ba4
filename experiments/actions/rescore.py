"""Making a baseline comparable: its stored answers, scored as another run's were."""

from copy import copy
from uuid import UUID, uuid4

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actor import Actor
from accounts.roles import Role
from experiments.actions.edit import edit
from experiments.actions.series import add_experiment
from experiments.changes import editable_spec
from experiments.models import Column, Experiment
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

    snapshot, source = like.snapshot, experiment.current
    grading = Grading.read(scoring | {"concurrency": experiment.concurrency})
    base = base_key(grading, snapshot)
    scorers = resolve_scorers(actor.project, grading, snapshot, base, metadata_names(source))
    columns = {column.pk: _twin(column) for column in source.columns}
    number = experiment.dataset.experiments.filter(copy_of=experiment).count()
    name = f"{experiment.name[:160]}, rescored on v{snapshot.number}" + (f" ({number + 1})" if number else "")
    rescored = add_experiment(
        Series(dataset=str(experiment.dataset_id), name=name, baseline=None),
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
    rows = snapshot.rows.values_list("scenario", "pk", "values")[: like.row_count]
    now = {scenario: (position, row, values) for position, (scenario, row, values) in enumerate(rows)}
    drafts = []
    for *stored, asked in source.cells().values_list(*cells.FIELDS, "row__values").iterator(cells.BATCH):
        cell = cells.Draft(*stored)
        column = columns[cell.column_id]
        if cell.scenario not in now:
            continue
        cell.position, cell.row_id, values = now[cell.scenario]
        if all(values.get(key) == asked.get(key) for key in column.reads):  # else it answers another question
            cell.column_id = column.pk
            cell.await_scores(len(scorers))
            drafts.append(cell)
    cells.write(rescored.latest, drafts)
    rescored.latest.save(update_fields=["tallies"])
    plan(rescored.latest, answering=[])
    record(actor, "experiment.rescored", rescored, source=experiment.name, like=like.name)
    return rescored


def _twin(column: Column) -> Column:
    twin = copy(column)
    twin.pk = uuid4()
    return twin
