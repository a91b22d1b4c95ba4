"""Running part of an experiment again, calling for no more than that part needs."""

from typing import Any, Literal

from django.core.exceptions import ValidationError
from django.db import transaction
from pydantic import Field

from accounts.actor import Actor
from accounts.models import not_found
from accounts.roles import Role
from experiments.actions.revising import lock_idle, open_revision, start
from experiments.grading import CellStatus
from experiments.models import Column, Experiment, Revision, Scorer
from experiments.running import cells
from experiments.spec import Label
from history.audit import record
from history.validating import Shape


class Rerun(Shape):
    """Each part narrows it. With none, everything is run again."""

    only: Literal["errored"] | None = None  # errored cells and scorers, and cells that never started
    column: Label = ""  # its id
    position: int | None = Field(default=None, ge=0, lt=2**31)
    repetition: int = Field(default=0, ge=0, lt=2**15)
    scorer: Label = ""  # its name: stored answers are scored again, with no call to a column's model


@transaction.atomic
def rerun(experiment: Experiment, data: Any, *, actor: Actor) -> Experiment:
    actor.require(Role.EDITOR, experiment.project_id)
    asked = Rerun.read(data)
    experiment = lock_idle(experiment)
    columns = [column_of(experiment.current, asked.column)] if asked.column else experiment.current.columns
    scorer = _scorer(experiment.current, asked)
    only = _spot(experiment, asked)
    if asked.only and experiment.latest.stopped_early:
        experiment.early_stopping = False  # or it would stop again at once

    revision = open_revision(experiment, _describe(asked, columns, scorer), actor=actor)
    chosen = revision.cells(*columns)
    if only:
        chosen = chosen.filter(position=only[0], repetition=only[1])
    answering = [] if experiment.external or scorer else columns
    if asked.only:
        cells.reopen(revision, chosen.filter(verdicts__contains="E"), range(len(revision.scorers)), retry=True)
        if answering:
            cells.retire(revision, chosen.filter(status=CellStatus.ERRORED))
    elif answering:
        cells.retire(revision, chosen)
    else:
        cells.reopen(revision, chosen, [one.place if scorer and one != scorer else None for one in revision.scorers])
    start(revision, changed=columns, answering=answering, only=only)
    record(actor, "experiment.rerun", experiment, revision=revision.number, what=revision.note)
    return experiment


def column_of(revision: Revision, reference: str) -> Column:
    for column in revision.columns:
        if reference in (str(column.pk), column.label):
            return column
    raise ValidationError({"column": not_found(f"This experiment has no column {reference}.")})


def _scorer(revision: Revision, asked: Rerun) -> Scorer | None:
    if not asked.scorer:
        return None
    if asked.only:
        raise ValidationError({"only": "Leave this out with `scorer`: it covers the errors of every scorer."})
    for scorer in revision.scorers:
        if scorer.name == asked.scorer:
            return scorer
    raise ValidationError({"scorer": not_found(f"This experiment has no scorer “{asked.scorer}”.")})


def _spot(experiment: Experiment, asked: Rerun) -> tuple[int, int] | None:
    if asked.position is None:
        return None
    if asked.position >= experiment.row_count or asked.repetition >= experiment.repetitions:
        raise ValidationError({"position": "The experiment has no cell there."})
    return asked.position, asked.repetition


def _describe(asked: Rerun, columns: list[Column], scorer: Scorer | None) -> str:
    what = f"Scored again with {scorer}" if scorer else "Reran errored and missing cells" if asked.only else "Reran"
    where = [f"row {asked.position + 1}"] if asked.position is not None else []
    where += [columns[0].label] if asked.column else []
    return f"{what}: {', '.join(where)}" if where else "Reran everything" if what == "Reran" else what
