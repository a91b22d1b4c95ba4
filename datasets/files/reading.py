import re
from pathlib import PurePath

import chardet
from django.core.exceptions import ValidationError

from datasets import limits
from datasets.files.archive import Archive
from datasets.files.attachments import Attachments
from datasets.files.delimited import read_delimited
from datasets.files.json_rows import read_json
from datasets.files.sheet import Layout, Sheet, unreadable
from datasets.files.workbook import SIGNATURES, ZIP, read_workbook
from media.references import within

SAMPLE_LENGTH = 600
IN_USE = chardet.EncodingEra.MODERN_WEB
NOT_ASCII = re.compile(r"\w{0,12}[^\x00-\x7f]\w{0,12}")


def check_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise unreadable(f"A file may hold {limits.FILE_BYTES >> 20} MB. Split it, and append the parts.")


def read(content: bytes, filename: str, layout: Layout, sheet: Sheet) -> None:
    """Fill `sheet` from a file of any supported format."""
    check_size(len(content))
    if content.startswith(ZIP) and not (archive := Archive(content)).is_workbook:
        _read_archive(archive, layout, sheet)
    else:
        _read_table(content, filename, layout, sheet)


def _read_archive(archive: Archive, layout: Layout, sheet: Sheet) -> None:
    if archive.unpacked_size > limits.UNPACKED_BYTES:
        raise unreadable(
            f"A zip may hold {limits.UNPACKED_BYTES >> 20} MB once unpacked. Split it, and append the parts."
        )
    table = archive.table()
    try:
        content = archive.read(table, limits.FILE_BYTES)
    except ValidationError as error:
        raise unreadable(f"“{table}” cannot be read. {error.messages[0]}") from None
    _read_table(content, table, layout, sheet)
    Attachments(archive, table, sheet).attach()
    if archive.is_export and sheet.columns[1:]:
        sheet.expected = sheet.columns[-1]


def _read_table(content: bytes, filename: str, layout: Layout, sheet: Sheet) -> None:
    if content.startswith(SIGNATURES):
        read_workbook(content, layout, sheet)
    elif content:
        _read_text(content, PurePath(filename).suffix.lower(), layout, sheet)
    if not sheet.records:
        raise unreadable("The file has no rows." + (" Its only line was taken as the header." * bool(sheet.columns)))


def _read_text(content: bytes, suffix: str, layout: Layout, sheet: Sheet) -> None:
    sheet.encoding = (
        layout.encoding or chardet.detect(content, encoding_era=IN_USE, max_bytes=len(content))["encoding"] or ""
    )
    if not sheet.encoding:
        raise unreadable("This is not a CSV, TSV, Excel, JSON, JSONL or zip file. If it is, name its encoding.")
    try:
        text = content.decode(sheet.encoding).removeprefix("\ufeff")
    except LookupError:
        raise unreadable(f"There is no encoding “{sheet.encoding}”. Try utf-8 or windows-1252.", "encoding") from None
    except ValueError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise unreadable(f"Line {line} is not {sheet.encoding} text. Choose another encoding.", "encoding") from None
    # Unlike Unicode's, the older encodings can only be guessed, and a few accented letters are little to go on.
    if (
        not layout.encoding
        and "utf" not in sheet.encoding.lower()
        and (word := not text.isascii() and NOT_ASCII.search(text))
    ):
        sheet.notes.append(f"It was read as {sheet.encoding}, giving “{word[0]}”. If that is wrong, name its encoding.")
    sheet.sample, sheet.references = text[:SAMPLE_LENGTH], within(text)
    looks_like_json = sheet.sample.lstrip().startswith(("{", "[")) and suffix not in (".csv", ".tsv")
    if suffix in (".json", ".jsonl", ".ndjson") or looks_like_json:
        read_json(text, layout, sheet, one_per_line=suffix in (".jsonl", ".ndjson"))
    else:
        read_delimited(text, layout, sheet, content)
