"""The one definition of a filtered list of rows. Pages, API, admin, bulk edits and exports all use it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django.contrib.postgres.fields import ArrayField
from django.db.models import BooleanField, Count, Func, IntegerField, Q, QuerySet, TextField, Window
from django.db.models.expressions import RawSQL
from django.db.models.functions import RowNumber

from accounts.models import Project
from datasets.models import Dataset, Row, Snapshot, Table
from history.fields import json_text
from history.packing import numbers_of, packed

LABEL_STATES = {
    "labelled": Q(expected__isnull=False),
    "unlabelled": Q(expected__isnull=True),
    "proposed": Q(proposal__isnull=False),
}
SHOWS = {
    "": "All rows",
    "labelled": "With Expected",
    "unlabelled": "Without Expected",
    "proposed": "With a proposal",
    "duplicates": "Duplicates",
    "repeats": "Duplicates, less the first of each",
}


@dataclass(frozen=True)
class Selection:
    q: str = ""
    column: str = ""  # the one that `q` looks in; else it looks in all, and in Expected
    tag: str = ""
    show: str = ""

    def __bool__(self) -> bool:
        return bool(self.q or self.tag or self.show)

    def of(self, table: Table) -> QuerySet[Row]:
        rows: QuerySet[Row] = table.rows
        if self.show in LABEL_STATES:
            rows = rows.filter(LABEL_STATES[self.show])
        elif self.show:
            rows = rows.filter(id__any=_duplicates(table, keep_first=self.show == "duplicates"))
        if self.tag:
            rows = rows.filter(tags__contains=[self.tag])
        if self.q:
            keys = [table.field(self.column)["key"]] if self.column else table.keys
            dataset: Any = table.dataset if isinstance(table, Snapshot) else table
            every = len(keys) == dataset.fields_made  # else rows may hold columns that were removed
            rows = rows.filter(says(self.q, None if every else keys, expected=not self.column))
        return rows


def says(text: str, keys: list[str] | None = None, *, expected: bool = True) -> RawSQL:
    """A condition: a row holds the text, whatever its case, in one of these fields (by default any) or in Expected."""
    # The stored JSON is searched first, as that is far quicker than parsing it. It has spaces only inside its
    # values, so a match after one is neither in a key nor in an escape, and needs no parsing at all.
    stored = json_text(text)[1:-1]
    condition = """
        (datasets_row."values"::text ILIKE %s AND (
            %s AND datasets_row."values"::text LIKE %s OR datasets_cell_matches(datasets_row."values", %s, %s)
        ) OR %s AND datasets_row.expected::text ILIKE %s)
    """
    patterns = [_pattern(stored), keys is None, _pattern(f" {stored}"), _pattern(text)]
    return RawSQL(condition, [*patterns, keys, expected, _pattern(stored)], BooleanField())


def ids_of(rows: QuerySet[Row]) -> list[int]:
    """In no order."""
    return list(numbers_of(rows.order_by()).tolist())


def positions_of(table: Table, rows: list[Row]) -> list[int]:
    ranks = numbers_of(table.rows.filter(rank__lt=max((row.rank for row in rows), default=0)), "rank")
    return list(np.searchsorted(ranks, [row.rank for row in rows]).tolist())


def tags_in(table: Table) -> list[str]:
    tags = table.rows.exclude(tags=[]).values_list(Func("tags", function="unnest", output_field=TextField()), flat=True)
    return sorted(tags.order_by().distinct())


def with_proposals(project: Project) -> list[tuple[Dataset, int]]:
    """The datasets in use that have proposals waiting, each with their number."""
    datasets = project.dataset_set.filter(archived_at=None).in_bulk()
    waiting = Row.objects.current().filter(LABEL_STATES["proposed"], dataset__in=list(datasets))
    return [(datasets[pk], count) for pk, count in waiting.values_list("dataset").annotate(Count("pk"))]


def sameness(table: Table, columns: int | None = None) -> RawSQL:
    """Equal for rows whose inputs (or the first few) differ only in case or surrounding space. The key is left out."""
    keys = ([key for key in table.input_keys if key != getattr(table, "key_field", "")] or table.input_keys)[:columns]
    cells = ", ".join(["""lower(btrim(coalesce(datasets_row."values" ->> %s, ''), E' \\t\\r\\n'))"""] * len(keys))
    return RawSQL(f"ARRAY[{cells}]::text[]", keys, ArrayField(TextField()))


def _duplicates(table: Table, *, keep_first: bool) -> list[int]:
    """Each column costs a parse of every row, so a hash of the first one rules out what it can."""
    rows = table.rows.filter(erased_at=None).order_by()
    first = Func(sameness(table, 1), function="hash_array", output_field=IntegerField())
    found = packed("int8send(id) || int4send(hash)", rows.values("id", hash=first), [("id", ">i8"), ("hash", ">i4")])
    _, kind, counts = np.unique(found["hash"].astype(np.int32), return_inverse=True, return_counts=True)
    among: Any = Count("id") if keep_first else RowNumber()
    copies = Window(among, partition_by=sameness(table), order_by=None if keep_first else "rank")
    return ids_of(rows.filter(id__any=found["id"][counts[kind] > 1]).annotate(copies=copies).filter(copies__gt=1))


def _pattern(text: str) -> str:
    return "%" + text.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_") + "%"
