"""What differs between two versions of a dataset."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from django.db.models import Q, QuerySet

from datasets.models import Row, Snapshot, Table
from datasets.values import same


class Edit(NamedTuple):
    name: str
    before: Any
    after: Any


class RowChange(NamedTuple):
    scenario: int
    kind: Literal["added", "changed", "removed"]
    edits: list[Edit]


@dataclass
class Differences:
    old: Table
    new: Table

    def columns(self) -> list[Edit]:
        """By name: one that was added has none before, and one that was removed none after."""
        old, new = ({field["key"]: field["name"] for field in table.fields} for table in (self.old, self.new))
        return [Edit("column", old.get(key), new.get(key)) for key in old | new if old.get(key) != new.get(key)]

    def rows(self) -> list[RowChange]:
        """A row that only moved has not changed."""
        old = {row.scenario: row for row in _only_in(self.old, self.new).iterator()}
        changes = []
        for row in _only_in(self.new, self.old).iterator():
            before = old.pop(row.scenario, None)
            if edits := self._edits(before, row):
                changes.append(RowChange(row.scenario, "changed" if before else "added", edits))
        return changes + [RowChange(scenario, "removed", self._edits(row, None)) for scenario, row in old.items()]

    def _edits(self, before: Row | None, after: Row | None) -> list[Edit]:
        names = {field["key"]: field["name"] for field in (*self.old.fields, *self.new.fields)}
        if before and after:  # a column that only one version has is no change to each row
            names = {field["key"]: field["name"] for field in self.new.fields if field["key"] in self.old.keys}
        old, new = (_parts(row, names) for row in (before, after))
        return [
            Edit(name, old.get(name), new.get(name)) for name in old | new if not same(old.get(name), new.get(name))
        ]


def _parts(row: Row | None, names: dict[str, str]) -> dict[str, Any]:
    if row is None:
        return {}
    cells = {name: row.values.get(key, "") for key, name in names.items()}
    labels = {"Expected": row.expected, "Proposal": row.proposal, "Tags": ", ".join(row.tags) or None}
    return cells | {f"{name} " if name in cells else name: value for name, value in labels.items()}


def _only_in(table: Table, other: Table) -> QuerySet[Row]:
    rows = table.rows.only("scenario", "values", "expected", "proposal", "tags")
    if isinstance(other, Snapshot):
        return rows.filter(Q(valid_from__gt=other.number) | Q(valid_to__lte=other.number))
    return rows.filter(valid_to__isnull=False)
