"""What differs between two versions of a dataset."""

from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Any, Literal, NamedTuple

import numpy as np
from django.db import connection
from django.db.models import Q, QuerySet
from numpy.typing import NDArray

from datasets.models import Row, Snapshot, Table
from datasets.values import same

NO_ROW = 0
# JSON is stored in one spelling, so equal values have equal texts. A cell that a row lacks counts as an empty one.
DIFFERING = """
    SELECT string_agg(
        int8send(coalesce(old.id, 0)) || int8send(coalesce(new.id, 0)), '' ORDER BY new.rank NULLS LAST, old.rank
    )
    FROM ({old}) AS old FULL JOIN ({new}) AS new USING (scenario)
    WHERE old.id IS NULL OR new.id IS NULL OR old.tags <> new.tags
        OR (old.expected::text, old.proposal::text) IS DISTINCT FROM (new.expected::text, new.proposal::text)
        OR old."values"::text <> new."values"::text AND EXISTS (
            SELECT FROM unnest(%s::text[]) AS key
            WHERE coalesce((old."values" -> key)::text, '""') <> coalesce((new."values" -> key)::text, '""')
        )
"""


class Edit(NamedTuple):
    name: str
    before: Any
    after: Any


class RowChange(NamedTuple):
    scenario: int
    kind: Literal["added", "changed", "removed"]
    edits: list[Edit]
    first_value: Any  # by which a person knows the row


@dataclass
class Differences:
    old: Table
    new: Table

    def columns(self) -> list[Edit]:
        """By name: one that was added has none before, and one that was removed none after."""
        old, new = ({field["key"]: field["name"] for field in table.fields} for table in (self.old, self.new))
        return [Edit("column", old.get(key), new.get(key)) for key in old | new if old.get(key) != new.get(key)]

    def __len__(self) -> int:
        return len(self._ids)

    def counts(self) -> dict[str, int]:
        added, removed = (int(np.sum(self._ids[:, side] == NO_ROW)) for side in (0, 1))
        return {"added": added, "changed": len(self) - added - removed, "removed": removed}

    def rows(self, part: slice) -> list[RowChange]:
        """In the order of the new version, and then those that were removed."""
        pairs = self._ids[part]
        rows = Row.objects.in_bulk(pairs.ravel().tolist())
        changes = []
        for old, new in pairs.tolist():
            kind: Any = "added" if old == NO_ROW else "removed" if new == NO_ROW else "changed"
            row, table = (rows[new], self.new) if new else (rows[old], self.old)
            first = next(iter(table.by_name(row.values).values()), "")
            changes.append(RowChange(row.scenario, kind, self._edits(rows.get(old), rows.get(new)), first))
        return changes

    @cached_property
    def _ids(self) -> NDArray[np.int64]:
        """The old and the new id of each row that differs. A row that only moved has not changed."""
        keys = [key for key in self.new.keys if key in self.old.keys]
        (old, of_old), (new, of_new) = (
            _only_in(table, other).query.sql_with_params() for table, other in permutations((self.old, self.new))
        )
        with connection.cursor() as cursor:
            cursor.execute(DIFFERING.format(old=old, new=new), [*of_old, *of_new, keys])
            return np.frombuffer(cursor.fetchone()[0] or b"", ">i8").reshape(-1, 2)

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
    rows = table.rows.order_by()
    if isinstance(other, Snapshot):
        return rows.filter(Q(valid_from__gt=other.number) | Q(valid_to__lte=other.number))
    return rows.filter(valid_to__isnull=False)
