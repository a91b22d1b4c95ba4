from typing import Any, Literal

from django.core.exceptions import ValidationError
from django.db import transaction
from pydantic import Field

from accounts.actor import Actor
from accounts.roles import Role
from experiments.actions.revising import lock_idle, open_revision, start
from experiments.grading import CellStatus
from experiments.models import Cell, Comment, Experiment
from experiments.running import cells
from history.audit import authorship, record
from history.validating import Shape

WITHDRAWN = "withdrawn"


class Remark(Shape):
    text: str = Field(max_length=10_000)
    grade: Literal["passed", "failed", "withdrawn", ""] = ""


@transaction.atomic
def comment(cell: Cell, data: Any, *, actor: Actor) -> Comment:
    """Comment on a cell. With a `grade`, also overrule its scorers, or withdraw that, in a revision of its own."""
    experiment = cell.column.experiment
    actor.require(Role.GRADER, experiment.project_id)
    remark = Remark.read(data)
    if not remark.text.strip():
        raise ValidationError({"text": "Say why." if remark.grade else "Write a comment."})
    if remark.grade:
        _overrule(lock_idle(experiment), cell, "" if remark.grade == WITHDRAWN else remark.grade, actor=actor)
    action = "cell.overruled" if remark.grade else "cell.commented"
    record(actor, action, experiment, row=cell.position + 1, column=cell.column.label, grade=remark.grade)
    return cell.comments.create(text=remark.text.strip(), grade=remark.grade, **authorship(actor))


def _overrule(experiment: Experiment, cell: Cell, grade: str, *, actor: Actor) -> None:
    if not experiment.current.cells().filter(pk=cell.pk).exists():
        raise ValidationError({"grade": "This cell has since been run again. Open the latest revision."})
    if cell.status == CellStatus.ERRORED:
        raise ValidationError({"grade": "This cell has no answer to grade."})
    note = f"Row {cell.position + 1} of {cell.column} " + (f"marked as {grade}" if grade else "left to its scorers")
    revision = open_revision(experiment, note, actor=actor)
    spot = revision.cells(cell.column).filter(position=cell.position, repetition=cell.repetition)
    cells.reopen(revision, spot, range(len(revision.scorers)))
    spot.update(overruled=grade)
    start(revision, changed=[cell.column], answering=[])
