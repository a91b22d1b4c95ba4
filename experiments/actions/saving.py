"""Saving a column's answers as a dataset's labels."""

from collections import Counter
from typing import Any, Literal

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actor import Actor
from accounts.roles import Role
from datasets.actions.columns import add_column
from datasets.actions.labels import Label, set_labels
from datasets.actions.rows import Change, add_rows
from datasets.actions.working import editing
from datasets.models import Dataset, Snapshot
from experiments import grid
from experiments.actions.rerun import column_of
from experiments.grading import CellStatus
from experiments.labels import derived_from, label_of
from experiments.models import Column, Revision
from experiments.spec import Label as Text
from history.fields import json_text
from history.validating import Shape


class Saving(Shape):
    column: str = ""  # by default, the first
    dataset: Text = ""  # by default, the run's own
    rows: Literal["all", "passed", "failed", "improved", "regressed"] = "all"
    fill_empty_only: bool = True


@transaction.atomic
def save_outputs(revision: Revision, data: Any, *, actor: Actor) -> tuple[Dataset, dict[str, int]]:
    """An answer that passed arrives confirmed, and any other as a proposal. Returns what became of how many rows."""
    experiment = revision.experiment
    actor.require(Role.EDITOR, experiment.project_id)
    asked = Saving.read(data)
    if revision.job.active:
        raise ValidationError("The experiment is still running.")
    column = column_of(revision, asked.column) if asked.column else revision.columns[0]
    dataset = Dataset.find(actor.project, asked.dataset or str(experiment.dataset_id), "dataset")
    labels, own = _labels(revision, column, asked.rows), dataset.pk == experiment.dataset_id
    if not labels:
        raise ValidationError({"rows": "None of these rows has an answer to save."})
    if not own:
        with editing(dataset, actor):  # or two saves at once would each add the same rows
            labels = _carried_over(labels, experiment.snapshot, dataset, actor)
    outcomes = set_labels(
        dataset,
        labels,
        derived_from(experiment, actor.name),
        f"run {experiment.number} outputs",
        overwrite=not asked.fill_empty_only,
        seen=experiment.snapshot if own else None,
        actor=actor,
    )
    counts = Counter(outcomes.values())
    return dataset, {outcome: counts[outcome] for outcome in ("confirmed", "proposed", "kept", "edited")}


def _labels(revision: Revision, column: Column, rows: str) -> dict[int, Label]:
    """By scenario. Of several repetitions, the first that passed is taken, else the first."""
    cells = revision.cells(column).filter(row__erased_at=None).exclude(status=CellStatus.ERRORED)
    if rows in ("passed", "failed"):
        cells = cells.filter(status=rows)
    moved = set(grid.moved(revision, column, rows)) if rows in ("improved", "regressed") else None
    labels: dict[int, Label] = {}
    found = cells.order_by("position", "repetition").values_list(
        "position", "scenario", "status", "output", "tool_calls"
    )
    for position, scenario, status, output, calls in found.iterator():
        value = label_of(output, column.final_calls(calls))
        label = Label(value, status == CellStatus.PASSED)
        wanted = value is not None and (moved is None or position in moved)
        if wanted and (scenario not in labels or label.confirmed > labels[scenario].confirmed):
            labels[scenario] = label
    return labels


def _carried_over(labels: dict[int, Label], source: Snapshot, target: Dataset, actor: Actor) -> dict[int, Label]:
    """The labels by the target's scenarios. A row with the same inputs is the same row, and the others are added."""
    for field in source.fields:
        if all(field["name"] != other["name"] for other in target.fields):
            add_column(target, field["name"], field["role"], actor=actor)
    inputs = [field["name"] for field in source.fields if field["role"] == "input"]

    def identity(values: dict[str, Any]) -> str:
        return json_text([values.get(name, "") for name in inputs])

    there = {identity(target.by_name(values)): row for row, values in target.rows.values_list("scenario", "values")}
    rows = source.rows.filter(scenario__any=labels).values_list("scenario", "values")
    named = {scenario: source.by_name(values) for scenario, values in rows}
    new = {key: values for values in named.values() if (key := identity(values)) not in there}
    if new:
        added = add_rows(target, [Change(inputs=values) for values in new.values()], actor=actor)
        there |= {key: row.scenario for key, row in zip(new, added, strict=True)}
    return {there[identity(values)]: labels[scenario] for scenario, values in named.items()}
