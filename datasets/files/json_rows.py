"""JSON and JSONL: a list of rows, an object with such a list under one key, or one row after another."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from datasets.files.sheet import Layout, Sheet, unreadable
from datasets.values import is_chat
from history.crowding import CrowdedError, check_containers
from history.storable import TOO_DEEP

BLANK = re.compile(r"\s*")


def read_json(text: str, layout: Layout, sheet: Sheet, one_per_line: bool) -> None:
    sheet.format = "jsonl"
    try:
        check_containers(text)
    except CrowdedError as error:
        raise unreadable(f"{error} Split the file, and append the parts.") from None
    documents = _documents(text)
    first = list(islice(documents, 2))
    rows: Iterable[tuple[int, Any]] = chain(first, documents)
    if len(first) == 1 and (listed := _list_in(first[0][1], layout, sheet, one_per_line)) is not None:
        sheet.format = "json"
        rows = enumerate(listed, 1)
    names: dict[str, str] = {}
    for number, row in rows:
        # Every row would otherwise keep its own copy of each name.
        sheet.add(number, {names.setdefault(name, name): value for name, value in _record(number, row).items()})
        sheet.check_size(len(names))
    sheet.columns = list(names)


def _documents(text: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value in the text, with the line that it starts on."""
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    line, start, end = 1, 0, 0
    while (blank := BLANK.match(text, end)) and blank.end() < len(text):
        line += text.count("\n", start, blank.end())
        start = blank.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            within = f", in the value that starts on line {line}" if error.lineno != line else ""
            cause = error.msg.removesuffix(" at").removesuffix(" starting")
            raise unreadable(f"Line {error.lineno}, column {error.colno}{within}, is not JSON: {cause}.") from None
        except RecursionError:
            raise unreadable(f"Line {line} is nested too deeply. {TOO_DEEP}") from None
        except ValueError as error:
            raise unreadable(f"Line {line}: {error}") from None
        yield line, value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        name = Counter(name for name, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"an object has the key “{name}” twice, so one of its values would be lost.")
    return members


def _list_in(document: Any, layout: Layout, sheet: Sheet, one_per_line: bool) -> list[Any] | None:
    """The rows of a file that holds one value. None means that the value is itself the only row."""
    if isinstance(document, list):
        return None if is_chat(document) and one_per_line else document
    if one_per_line or not isinstance(document, dict) or is_chat(document.get("messages")):
        return None
    lists = {name: value for name, value in document.items() if isinstance(value, list) and value}
    sheet.sheets = [name for name, value in lists.items() if isinstance(value[0], dict)]
    if not sheet.sheets and len(document) == 1:
        sheet.sheets = list(lists)
    sheet.sheets.sort(key=lambda name: -len(lists[name]))
    return lists[sheet.choose(layout.sheet)] if sheet.sheets else None


def _record(number: int, row: Any) -> dict[str, Any]:
    if isinstance(row, dict):
        return row
    if isinstance(row, str):
        return {"input": row}
    if is_chat(row):
        return {"messages": row}
    raise unreadable(f'Row {number} is not an object. Each row needs named values, like {{"question": "…"}}.')
