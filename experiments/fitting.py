"""Refusing, before any call, a run in which a row lacks a value that a column sends, or holds the wrong kind."""

from collections.abc import Iterable, Sequence

from django.core.exceptions import ValidationError
from django.db.models import BooleanField
from django.db.models.expressions import RawSQL

from datasets.models import Snapshot, Table
from evals.checks.base import TEXT
from experiments.columns import answerer_of
from experiments.columns.base import Values
from experiments.models import Column
from media.references import NOUNS, PREFIX, parse

DOUBTFUL = 'NOT ARRAY(SELECT json_object_keys("values")) @> %s::text[] OR "values"::text LIKE %s'


def require_values(columns: Sequence[Column], snapshot: Snapshot, count: int) -> None:
    """Over the first `count` rows. Where text will do, only those that lack a value or may hold media are read."""
    if not (keys := list({key for column in columns for key in column.asks})):
        return
    rows = snapshot.rows.filter(erased_at=None)
    if not any(column.source for column in columns):
        rows = rows.filter(RawSQL(DOUBTFUL, [keys, f'%"{PREFIX}%'], BooleanField()))
    if (found := _first_misfit(columns, snapshot, rows.values_list("rank", "values").iterator())) is None:
        return
    rank, blamed, problem = found
    if (position := snapshot.rows.filter(rank__lt=rank).count()) < count:
        raise _refusal(position, blamed, problem)


def require_fit(columns: Sequence[Column], table: Table, rows: Iterable[tuple[int, Values]]) -> None:
    """Over the values of some rows, each with its position."""
    if found := _first_misfit(columns, table, rows):
        raise _refusal(*found)


def _first_misfit(
    columns: Sequence[Column], table: Table, rows: Iterable[tuple[int, Values]]
) -> tuple[int, str, str] | None:
    names = {field["key"]: field["name"] for field in table.fields}
    wanted = [
        (key, answerer.accepts(key), f"columns[{column.place}].{answerer.blamed_for(key)}")
        for column in columns
        for answerer in [answerer_of(column, table)]
        for key in column.asks
    ]
    for where, values in rows:
        for key, accepted, blamed in wanted:
            if key not in values:
                return where, blamed, f"has no value for {names[key]}"
            held = reference.kind if (reference := parse(values[key])) else TEXT
            if held not in accepted:
                holds = "nothing" if values[key] in ("", None) else NOUNS.get(held, TEXT)
                needed = " or ".join(NOUNS.get(kind, TEXT) for kind in accepted)
                return where, blamed, f"holds {holds} in {names[key]}, where {needed} is needed"
    return None


def _refusal(position: int, blamed: str, problem: str) -> ValidationError:
    return ValidationError({blamed: f"Row {position + 1} of the dataset {problem}."})
