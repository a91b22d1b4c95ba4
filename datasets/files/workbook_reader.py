"""A program that reads a workbook from its input, and writes JSON lines: the sheets' names, then one sheet's rows.

calamine lays a sheet out as a full rectangle of up to 100 million cells, so one stray cell in a tiny file can ask for
gigabytes. So it runs in a process of its own, with a limit on memory.
"""

import io
import json
import resource
import sys
from contextlib import suppress
from datetime import datetime, time, timedelta

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

MEMORY_BYTES = 1536 * 2**20
TOO_LARGE = 2
COVER_LINES = 5


def text_of(cell: object) -> str:
    """What a person would have typed to get the cell."""
    match cell:
        case str():
            return cell
        case bool():
            return "TRUE" if cell else "FALSE"
        case float():
            # A spreadsheet shows 15 digits: the rest is the noise of binary fractions.
            return str(int(cell)) if cell.is_integer() and abs(cell) < 1e17 else f"{cell:.15g}"
        case datetime() if cell.time() == time.min:
            return str(cell.date())
        case timedelta():
            minutes, seconds = divmod(round(abs(cell).total_seconds()), 60)
            return f"{'-' * (cell.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case CellError():
            return cell.value
    return str(cell)


def _first_table(book: CalamineWorkbook, names: list[str]) -> str | None:
    """A cover or a sheet of notes, with a few lines in one column, gives way to a table behind it."""
    filled = None
    for name in names if names[1:] else []:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.height > COVER_LINES or min(sheet.height, sheet.width) > 1:
            return name
        filled = filled or (name if sheet.height else None)
    return filled or next(iter(names), None)


def main(asked: str, room: int) -> None:
    book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [*visible, *(sheet.name for sheet in sheets)]
    name = asked if asked in names else _first_table(book, visible or names)
    if name is None or not (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).height:
        print("[]")
        return
    print(json.dumps(list(dict.fromkeys([name, *names]))))
    for cells in sheet.iter_rows(preserve_errors=True):
        line = json.dumps([text_of(cell) for cell in cells], ensure_ascii=False)
        room -= len(line)
        if room < 0:
            sys.exit(TOO_LARGE)
        print(line)


if __name__ == "__main__":
    with suppress(ValueError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        main(json.loads(sys.argv[1]), int(sys.argv[2]))
    except MemoryError:
        sys.exit(TOO_LARGE)
    except CalamineError as error:
        sys.exit(TOO_LARGE if "limit exceeded" in str(error) else 1)
