"""Excel and OpenDocument workbooks."""

import io
import json
import subprocess
import sys
from pathlib import Path

from datasets import limits
from datasets.files.archive import Archive
from datasets.files.grid import read_grid
from datasets.files.sheet import Layout, Sheet, unreadable
from media.references import within

ZIP = b"PK\x03\x04"
SIGNATURES = (ZIP, b"\xd0\xcf\x11\xe0")
READER = Path(__file__).with_name("workbook_reader.py")
SECONDS = 120

DAMAGED = "This is not a workbook that can be opened: it is damaged, has a password, or is another kind of file."
TOO_LARGE = (
    f"This workbook is too large once unpacked: it may hold {limits.FILE_BYTES >> 20} MB of text, and take "
    f"{SECONDS} seconds to read. Delete stray cells far from the table, or save it as CSV."
)


def read_workbook(content: bytes, layout: Layout, sheet: Sheet) -> None:
    sheet.format = "excel"
    if content.startswith(ZIP) and Archive(content).unpacked_size > limits.UNPACKED_BYTES:
        raise unreadable(f"A workbook may hold {limits.UNPACKED_BYTES >> 20} MB once unpacked. Save it as CSV.")
    command = [sys.executable, "-P", "-Xutf8", str(READER), json.dumps(layout.sheet), str(limits.FILE_BYTES)]
    try:
        reader = subprocess.run(command, input=content, capture_output=True, timeout=SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise unreadable(TOO_LARGE) from None
    if reader.returncode:
        raise unreadable(DAMAGED if reader.returncode == 1 else TOO_LARGE)
    sheet.references = within(reader.stdout.decode())
    lines = map(json.loads, io.BytesIO(reader.stdout))
    sheet.sheets = next(lines)
    if sheet.sheets:
        sheet.choose(layout.sheet)
        read_grid(lines, layout, sheet)
