"""A dataset's rows as a file that imports as the same rows."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, count
from typing import Any

from django.contrib.postgres.aggregates import BoolOr
from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL

from datasets.examples import EXPORTED_LABEL, LAST_TURN
from datasets.files.writing import ABSENT, DATASET_FORMATS, FORMATS, JSON_MARK, Format, Rows, write_chats
from datasets.files.zipping import zip_with_media
from datasets.models import Dataset, Row, Table
from datasets.values import ROW_PARAMS, is_chat, user_turn
from history.fields import json_text


def export(dataset: Dataset, table: Table, rows: QuerySet[Row], form: Format) -> Iterator[bytes]:
    found = rows.filter(erased_at=None).values_list("values", "expected").iterator(2000)
    if form is FORMATS["chat"]:
        return write_chats((raw_request(table, values), label) for values, label in found if label is not None)
    names = [field["name"] for field in table.fields]
    names.append(_expected_name(dataset, names))
    cells: Iterator[list[Any]] = (
        [*(values.get(key, ABSENT) for key in table.keys), ABSENT if label is None else label]
        for values, label in found
    )
    if form is FORMATS["jsonl"]:
        return form.write(names, cells)
    if form is not DATASET_FORMATS["zip"]:
        return _spreadsheet(table, rows, form, names, cells)
    return zip_with_media(partial(_spreadsheet, table, rows, form, names), cells, dataset.project_id)


def _spreadsheet(table: Table, rows: QuerySet[Row], form: Format, names: list[str], cells: Rows) -> Iterator[bytes]:
    # A cell of a spreadsheet is text, so a column that holds anything else is marked, and written as JSON.
    typed = _not_all_text(table, rows)
    marked = [name + JSON_MARK * is_json for name, is_json in zip(names, typed, strict=True)]
    return form.write(marked, ([*map(_cell, row, typed)] for row in cells))


def _cell(value: Any, is_json: bool) -> Any:
    return json_text(value) if is_json and value is not ABSENT else value


def _not_all_text(table: Table, rows: QuerySet[Row]) -> list[bool]:
    sources: list[tuple[str, list[str]]] = [*(('"values" -> %s', [key]) for key in table.keys), ("expected", [])]
    found = rows.aggregate(
        **{
            f"typed_{index}": BoolOr(RawSQL(f"json_typeof({source}) <> 'string'", keys, BooleanField()), default=False)
            for index, (source, keys) in enumerate(sources)
        }
    )
    return list(found.values())


def _expected_name(dataset: Dataset, taken: list[str]) -> str:
    wanted = chain([dataset.expected_name, EXPORTED_LABEL], (f"{EXPORTED_LABEL} {number}" for number in count(2)))
    return next(name for name in wanted if name not in ("", LAST_TURN, *taken))


def raw_request(table: Table, values: dict[str, Any]) -> dict[str, Any]:
    """A row as it would go to a model with no prompt."""
    inputs = table.by_name({key: values[key] for key in table.input_keys if key in values})
    if is_chat(inputs.get("messages")):
        return {name: inputs[name] for name in ("messages", *ROW_PARAMS) if name in inputs}
    return {"messages": [user_turn(inputs, named=len(inputs) != 1)]}
