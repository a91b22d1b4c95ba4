import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Literal

from datasets import limits
from datasets.files.grid import read_grid
from datasets.files.sheet import Layout, Sheet, unreadable
from datasets.files.writing import CSV_START, unguard
from history.crowding import has_more_than

SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar"}
LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
EXCEL_HINT = re.compile(r"sep=(.)[\r\n]")
QUOTED = re.compile(r'"[^"]*+"?')
ROW = re.compile(rf'(?:[^"\r\n]++|{QUOTED.pattern})++')
MAX_SEPARATORS = 100_000  # in a row, far past its columns: a spreadsheet pads one with up to 16,384

csv.field_size_limit(limits.FILE_BYTES)


def read_delimited(text: str, layout: Layout, sheet: Sheet, content: bytes) -> None:
    sheet.format = "csv"
    hint = EXCEL_HINT.match(text)
    sheet.separator = layout.separator or (hint[1] if hint else max(SEPARATORS, key=lambda mark: _fit(text, mark)))
    _check_width(text, sheet.separator)
    rows = _rows(text, sheet.separator, quoted=sheet.separator != "\t" or _has_quoting(text))
    if hint:
        rows = (cells if index else [] for index, cells in enumerate(rows))
    if content.startswith(CSV_START):
        rows = ([unguard(cell) for cell in cells] for cells in rows)
    read_grid(rows, layout, sheet)


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in LINE.finditer(text))  # a StringIO would copy the text, at four bytes a character


def _check_width(text: str, separator: str) -> None:
    """The csv module makes all the cells of a row before they can be counted."""
    for row in ROW.finditer(text):
        if len(row[0]) > MAX_SEPARATORS and has_more_than(MAX_SEPARATORS, separator, row[0], QUOTED):
            raise unreadable(
                f"A dataset may have {limits.COLUMNS} columns, and a row of this file has over {MAX_SEPARATORS:,}."
            )


def _rows(text: str, separator: str, quoted: bool) -> Iterator[list[str]]:
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    # A header written like "a, b, c" shows that the space belongs to the separator, not to the cells.
    header = next(_lines(text), "")
    spaced = header.count(separator) == header.count(f"{separator} ") > 0
    read = 0
    try:
        for cells in csv.reader(
            _lines(text), delimiter=separator, quoting=quoting, skipinitialspace=spaced, strict=True
        ):
            read += 1
            yield cells
    except csv.Error:
        raise unreadable(
            f"Row {read + 1} has a quoted cell that does not end with its closing quote. "
            'Inside a quoted cell, write each " twice.'
        ) from None


def _has_quoting(text: str) -> bool:
    """Spreadsheets quote tab-separated cells as they do CSV. To most other programs a quote is just a character."""
    with suppress(csv.Error):
        return all(cells is not None for cells in csv.reader(_lines(text), delimiter="\t", strict=True))
    return False


def _fit(text: str, separator: str) -> tuple[bool, float, bool, int]:
    """How well the separator cuts the first rows into equal numbers of cells."""
    rows = csv.reader(_lines(text[:1_000_000]), delimiter=separator)
    widths = [len(cells) for cells in islice(filter(None, rows), 50)] or [1]
    width, count = Counter(widths).most_common(1)[0]
    if widths[0] == width == 1:
        return False, 0, separator == ",", 0
    return widths[0] > 1, count / len(widths) * (width > 1), separator == "\t", width
