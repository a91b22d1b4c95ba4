"""Streaming writers for any table: each takes the columns' names and an iterator of rows, and yields bytes."""

import codecs
import csv
import io
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import xlsxwriter
from django.core.exceptions import ValidationError

from datasets.values import turn_for
from history.fields import as_text, json_text

Rows = Iterable[Sequence[Any]]

ABSENT: Any = object()  # a cell that its row lacks, as against one that holds null
JSON_MARK = ":json"  # ends the name of a CSV or Excel column whose cells are written as JSON
CSV_START = codecs.BOM_UTF8 + b'"'
PLAIN = (int, float, type(None))  # what the csv module writes as JSON would, and far sooner
CHUNK = 2**16
EXCEL_CELL_LENGTH = 32_767

FORMULA = re.compile(r"(?![+-][\d.,]*\Z)'*[=+\-@\t\r]")


def guard(text: str) -> str:
    """A spreadsheet that opens a CSV runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{text}" if FORMULA.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text, 1) else text


def write_csv(columns: Sequence[str], rows: Rows) -> Iterator[bytes]:
    yield codecs.BOM_UTF8  # without it, Excel reads the system's legacy encoding
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_ALL)
    for row in chain([columns], rows):
        writer.writerow([cell if type(cell) in PLAIN else guard(_text(cell)) for cell in row])
        if buffer.tell() > CHUNK:
            yield _drain(buffer)
    yield _drain(buffer)


def write_jsonl(columns: Sequence[str], rows: Rows) -> Iterator[bytes]:
    return _json_lines(
        {name: cell for name, cell in zip(columns, row, strict=True) if cell is not ABSENT} for row in rows
    )


def write_chats(examples: Iterable[tuple[dict[str, Any], Any]]) -> Iterator[bytes]:
    """A fine-tuning file: each request, with its answer as the last of its messages."""
    return _json_lines(request | {"messages": [*request["messages"], turn_for(answer)]} for request, answer in examples)


def _json_lines(records: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    buffer = io.StringIO()
    for record in records:
        buffer.write(json_text(record) + "\n")
        if buffer.tell() > CHUNK:
            yield _drain(buffer)
    yield _drain(buffer)


def write_excel(columns: Sequence[str], rows: Rows) -> Iterator[bytes]:
    """A workbook cannot be sent until it is whole. It is built on disk, and refused before its first byte."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as file:
        with xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as book:
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(columns) - 1, 40)
            for number, row in enumerate(chain([columns], rows)):
                for index, cell in enumerate(row):
                    if _write_cell(sheet, number, index, cell):
                        raise ValidationError(
                            {
                                "format": f"Row {number:,}, column “{columns[index]}”, does not fit: Excel holds "
                                f"{EXCEL_CELL_LENGTH:,} characters in a cell, and a million rows. Export CSV or JSONL."
                            }
                        )
        file.seek(0)
        yield from iter(lambda: file.read(CHUNK), b"")


def _write_cell(sheet: Any, number: int, index: int, cell: Any) -> int:
    """Returns xlsxwriter's error code."""
    if type(cell) in (int, float) and abs(cell) < 1e15:
        return int(sheet.write_number(number, index, cell))
    text = _text(cell)
    if text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would take it for its own rich-text markup
        return int(sheet.write_rich_string(number, index, text[0], text[1], text[2:]))
    return int(sheet.write_string(number, index, text)) if text else 0


def _text(cell: Any) -> str:
    return "" if cell is None or cell is ABSENT else as_text(cell)


def _drain(buffer: io.StringIO) -> bytes:
    written = buffer.getvalue()
    buffer.seek(0)
    buffer.truncate()
    return written.encode()


class Format(NamedTuple):
    label: str
    suffix: str
    content_type: str
    write: Callable[[Sequence[str], Rows], Iterator[bytes]]


FORMATS = {
    "csv": Format("CSV", "csv", "text/csv; charset=utf-8", write_csv),
    "xlsx": Format("Excel", "xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", write_excel),
    "jsonl": Format("JSONL", "jsonl", "application/jsonl", write_jsonl),
    "chat": Format("Chat fine-tuning JSONL", "chat.jsonl", "application/jsonl", write_jsonl),  # see `write_chats`
}
DATASET_FORMATS = FORMATS | {"zip": Format("Zip, with audio and images", "zip", "application/zip", write_csv)}


def format_named(name: str, formats: dict[str, Format] = FORMATS) -> Format:
    if name not in formats:
        raise ValidationError({"format": f"Choose from {', '.join(formats)}."})
    return formats[name]
