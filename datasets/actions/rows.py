"""Adding, editing and deleting the rows of the working version."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL

from accounts.actor import Actor
from datasets import limits
from datasets.actions.working import editing, end, explicit, write
from datasets.models import Dataset, Row
from datasets.ranks import after
from datasets.selection import Selection, ids_of
from datasets.values import as_label, same
from history.audit import record
from history.fields import as_text
from history.validating import storable_in

UNCHANGED: Any = object()
STALE = "stale"


@dataclass(frozen=True)
class Change:
    """What to do to a row. What is not named stays."""

    inputs: dict[str, Any] = field(default_factory=dict)  # by column name
    expected: Any = UNCHANGED
    weight: float | None = None
    tags: list[str] | None = None
    add_tags: list[str] = field(default_factory=list)
    remove_tags: list[str] = field(default_factory=list)


def add_rows(dataset: Dataset, changes: Sequence[Change], *, actor: Actor) -> list[Row]:
    with editing(dataset, actor):
        last = dataset.rows.values_list("rank", flat=True).last() or 0
        rows = [Row(rank=rank, values={}) for rank in after(last, len(changes))]
        for row, change in zip(rows, changes, strict=True):
            _Applier(dataset, change, actor).apply(row)
            if all(as_label(value) is None for value in row.values.values()):
                raise ValidationError({"inputs": "A row needs a value in at least one column."})
        write(dataset, rows)
        _check_key(dataset, rows)
        record(actor, "dataset.rows_added", dataset, rows=len(rows))
    return rows


def edit_row(dataset: Dataset, scenario: int, revision: int, change: Change, *, actor: Actor) -> Row:
    """`revision` is the id of the Row that the person saw. If it has been replaced since, nothing is written."""
    with editing(dataset, actor):
        row = current(dataset, scenario, revision)
        if _Applier(dataset, change, actor).apply(row):
            write(dataset, [row])
            _check_key(dataset, [row])
            record(actor, "dataset.row_edited", dataset, row=scenario)
        return dataset.row(scenario)


def edit_rows(dataset: Dataset, chosen: list[int] | Selection, change: Change, *, actor: Actor) -> int:
    """Change the rows of these revisions, or all that a selection finds, and count those that now differ."""
    with editing(dataset, actor):
        applier = _Applier(dataset, change, actor)
        if dataset.key_field in applier.values:
            raise ValidationError({"inputs": "Each row has a key of its own, so keys are edited one at a time."})
        rows: Iterator[Row] = _chosen(dataset, chosen).iterator()
        if edited := write(dataset, filter(applier.apply, rows)):
            record(actor, "dataset.rows_edited", dataset, rows=edited, columns=list(change.inputs))
    return edited


def delete_rows(dataset: Dataset, chosen: list[int] | Selection, *, actor: Actor) -> int:
    """Earlier versions keep them."""
    with editing(dataset, actor):
        if ids := ids_of(_chosen(dataset, chosen)):
            end(dataset, ids)
            record(actor, "dataset.rows_deleted", dataset, rows=len(ids))
    return len(ids)


def current(dataset: Dataset, scenario: int, revision: int) -> Row:
    row = dataset.row(scenario)
    if row.pk != revision:
        raise _stale("Someone changed this row after you opened it, so nothing was saved.")
    return row


def _chosen(dataset: Dataset, chosen: list[int] | Selection) -> QuerySet[Row]:
    if isinstance(chosen, Selection):
        return chosen.of(dataset)
    rows = dataset.rows.filter(id__any=chosen)
    if rows.count() != len(set(chosen)):
        raise _stale("Someone changed or deleted one of these rows after you listed them, so nothing was saved.")
    return rows


def _stale(message: str) -> ValidationError:
    return ValidationError({"revision": ValidationError(message, code=STALE)})


class _Applier:
    """A change, checked once, for any number of rows."""

    def __init__(self, dataset: Dataset, change: Change, actor: Actor) -> None:
        self.change, self.origin = change, explicit(actor)
        values = {dataset.field(name, "inputs")["key"]: value for name, value in change.inputs.items()}
        self.values, repaired = storable_in(values, "inputs")
        self.expected, self.repaired = storable_in(as_label(change.expected), "expected")
        self.repaired |= repaired
        self._tags([])  # refuses bad ones before any row is read

    def apply(self, row: Row) -> bool:
        """Whether the row now differs."""
        before = [row.values, row.expected, row.origin, row.tags]
        row.values = row.values | self.values
        if self.expected is not UNCHANGED and not same(row.expected, self.expected):
            row.expected, row.origin = self.expected, None if self.expected is None else self.origin
        if row.origin and self.change.weight is not None:
            row.origin = row.origin | {"weight": self.change.weight}
        row.tags = self._tags(row.tags)
        row.repaired |= self.repaired
        return not same(before, [row.values, row.expected, row.origin, row.tags])

    def _tags(self, own: list[str]) -> list[str]:
        given = [*(own if self.change.tags is None else self.change.tags), *self.change.add_tags]
        tags = [tag for tag in dict.fromkeys(map(str.strip, given)) if tag and tag not in self.change.remove_tags]
        if len(tags) > limits.TAGS or any(len(tag) > limits.TAG_LENGTH or "," in tag for tag in tags):
            cause = f"A row may have {limits.TAGS} tags, each of up to {limits.TAG_LENGTH} characters and no comma."
            raise ValidationError({"tags": cause})
        return list(storable_in(tags, "tags")[0])


def _check_key(dataset: Dataset, written: list[Row]) -> None:
    if not (name := dataset.key_name):
        return
    if any(as_label(row.values.get(dataset.key_field)) is None for row in written):
        raise ValidationError({"inputs": f"“{name}” is the dataset's key, so it cannot be empty."})
    keys = [as_text(row.values[dataset.key_field]) for row in written]
    same_key = dataset.rows.filter(RawSQL('"values" ->> %s = ANY(%s)', [dataset.key_field, keys], BooleanField()))
    if same_key.count() > len(set(keys)):
        raise ValidationError({"inputs": f"“{name}” is the dataset's key, and another row has the same value."})
