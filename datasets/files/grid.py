"""Rows of text cells, from a delimited file or a workbook, as records under a header."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, count, islice
from typing import Any

from datasets.files.sheet import Layout, Sheet, unreadable
from datasets.files.writing import JSON_MARK
from datasets.values import is_chat
from history.crowding import CrowdedError, check_containers
from history.storable import TOO_DEEP

LOOK_AHEAD = 30
NUMBER = re.compile(r"[-+]?\d[\d.,]*")

Numbered = tuple[int, list[str]]


def read_grid(rows: Iterator[list[str]], layout: Layout, sheet: Sheet) -> None:
    filled = ((number, cells) for number, cells in enumerate(rows, 1) if any(map(str.strip, cells)))
    top = list(islice(filled, LOOK_AHEAD))
    if not top:
        return
    if layout.header_row is not None:
        sheet.header_row = layout.header_row
    else:
        sheet.header_row = 0 if layout.columns else _find_header(top)
        if sheet.header_row > top[0][0]:
            sheet.notes.append(f"Row {sheet.header_row} was taken as the header, and what is above it was left out.")
    body = chain(top, filled)
    header = _take_header(body, sheet.header_row) if sheet.header_row else [""] * max(len(cells) for _, cells in top)
    # A name has to fit a form's field and a prompt's {{variable}}, so a header that wraps becomes one line.
    header = [" ".join(name.splitlines()).strip() for name in layout.columns or header]
    sheet.check_size(len(header))
    sheet.columns = _distinct(header, sheet)
    _read_body(body, sheet)
    for given, name in zip(header, list(sheet.columns), strict=True):
        if not given and not any(record[name] for record in sheet.records):
            _drop(name, sheet)
        elif not given and sheet.header_row:
            sheet.notes.append(f"The header gives no name for {name}. If it is two rows high, choose the lower one.")
        elif name.endswith(JSON_MARK) and name.removesuffix(JSON_MARK) not in ("", *sheet.columns):
            _read_json_column(name, sheet)
    _read_chats(sheet)


def _find_header(top: list[Numbered]) -> int:
    """The first row, unless it is a title: a lone cell that stands apart from a wider table below it."""
    index = next((index for index, (_, cells) in enumerate(top) if sum(map(bool, cells)) > 1), 0)
    number, cells = top[index]
    if not index or index == len(top) - 1:
        return top[0][0]
    above_number, above = top[index - 1]
    apart = above_number < number - 1 or above[0].startswith("#")
    padded = len(above) >= len(cells) and not any(above[1:])
    return number if apart or (padded and index < 5) else top[0][0]


def _take_header(rows: Iterator[Numbered], header_row: int) -> list[str]:
    number, cells = next((row for row in rows if row[0] >= header_row), (0, []))
    if number != header_row:
        raise unreadable(f"Row {header_row} is empty, so it cannot be the header.", "header_row")
    return cells


def _distinct(header: list[str], sheet: Sheet) -> list[str]:
    names: list[str] = []
    for index, given in enumerate(header, 1):
        name = given or f"column {index}"
        if name in names:
            taken = {*names, *header}
            name = next(free for n in count(2) if (free := f"{name} ({n})") not in taken)
            sheet.notes.append(f"Two columns are called “{given}”. The later one became “{name}”.")
        names.append(name)
    return names


def _read_body(rows: Iterator[Numbered], sheet: Sheet) -> None:
    width = len(sheet.columns)
    short = []
    for number, cells in rows:
        if any(map(str.strip, cells[width:])):
            raise unreadable(
                f"Row {number} has {len(cells)} cells, but the header has {width}: there is one after column "
                f"“{sheet.columns[-1]}”. Put quotes round a cell that holds the separator, "
                "or choose another separator or header row."
            )
        if len(cells) < width:
            short.append(number)
            cells += [""] * (width - len(cells))
        sheet.add(number, dict(zip(sheet.columns, cells, strict=False)))
        sheet.check_size(width)
    if sheet.records and sheet.records[-1][sheet.columns[0]].strip(" :").casefold() in ("total", "grand total", "sum"):
        sheet.notes.append(f"Row {sheet.numbers[-1]} looks like a total, and is imported like any other row.")
    if _starts_with_units(sheet.records[:LOOK_AHEAD]):
        sheet.notes.append(
            f"Row {sheet.numbers[0]} has words above columns of numbers, as units or a second header do. "
            "It is imported like any other row."
        )
    if short:
        others = f" and {len(short) - 1:,} more have" if short[1:] else " has"
        sheet.notes.append(f"Row {short[0]}{others} fewer cells than the header. The missing ones are empty.")


def _starts_with_units(records: list[dict[str, Any]]) -> bool:
    if len(records) < 3:
        return False
    first, *below = records
    above = [cell for name, cell in first.items() if all(NUMBER.fullmatch(record[name]) for record in below)]
    return any(above) and not any(map(NUMBER.search, above))


def _drop(name: str, sheet: Sheet) -> None:
    sheet.columns.remove(name)
    for record in sheet.records:
        del record[name]


def _read_json_column(marked: str, sheet: Sheet) -> None:
    name = sheet.columns[sheet.columns.index(marked)] = marked.removesuffix(JSON_MARK)
    for number, record in zip(sheet.numbers, sheet.records, strict=True):
        if text := record.pop(marked):
            try:
                check_containers(text)
                record[name] = json.loads(text)
            except (ValueError, RecursionError) as error:
                causes = {CrowdedError: str(error), RecursionError: TOO_DEEP}
                cause = causes.get(type(error), "the cell is not valid JSON.")
                raise unreadable(f"Row {number}, column “{marked}”: {cause}") from None


def _read_chats(sheet: Sheet) -> None:
    """A conversation can only be written into a cell as JSON, and is of no use as text."""
    for record in sheet.records if "messages" in sheet.columns else []:
        if is_chat(messages := _parsed(record.get("messages"))):
            record["messages"] = messages
            if isinstance(tools := _parsed(record.get("tools")), list):
                record["tools"] = tools


def _parsed(cell: Any) -> Any:
    if isinstance(cell, str):
        with suppress(ValueError, RecursionError):
            check_containers(cell)
            return json.loads(cell)
    return None
