"""A zip of one table and the files that its cells name. Nothing is unpacked to disk: a path is only ever a name."""

import io
import posixpath
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from contextlib import suppress

from django.core.exceptions import ValidationError

from datasets import limits
from datasets.files.sheet import quoted, unreadable

EXPORT_MARK = b"Exported by Evalsite"  # the comment of a zip
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".ndjson")
WORKBOOK_PARTS = ("[Content_Types].xml", "xl/workbook.xml", "mimetype")
LITTER = ("__macosx", "thumbs.db", "desktop.ini")
DIRECTORY_ENTRY = b"PK\x01\x02"
ENCRYPTED, UTF8_NAME = 0x1, 0x800  # an entry's flags
DAMAGE = (zipfile.BadZipFile, zlib.error, NotImplementedError, EOFError, ValueError, OverflowError)


class Archive:
    def __init__(self, content: bytes) -> None:
        if content.count(DIRECTORY_ENTRY) > limits.ZIP_ENTRIES:  # zipfile would list millions before it could be asked
            raise unreadable(f"A zip may hold {limits.ZIP_ENTRIES:,} files. Split it, and append the parts.")
        try:
            self.zip = zipfile.ZipFile(io.BytesIO(content))
        except DAMAGE:
            raise unreadable("This zip or workbook cannot be opened: it is damaged or cut short.") from None
        self.is_workbook = any(part in self.zip.NameToInfo for part in WORKBOOK_PARTS)
        self.is_export = self.zip.comment == EXPORT_MARK
        self.unpacked_size = sum(entry.file_size for entry in self.zip.infolist())
        self.entries: dict[str, zipfile.ZipInfo] = {}
        self.by_path: dict[str, list[str]] = defaultdict(list)  # both by what they are in lower case
        self.by_name: dict[str, list[str]] = defaultdict(list)
        for entry in self.zip.infolist():
            name = _name_of(entry)
            if not name.endswith(("/", "\\")) and not _is_litter(path := _plain(name)):
                self.entries[path] = entry
                self.by_path[path.casefold()].append(path)
                self.by_name[posixpath.basename(path).casefold()].append(path)

    def table(self) -> str:
        """The path of the one table that is nearest the top."""
        tables = [path for path in self.entries if path.lower().endswith(TABLE_SUFFIXES)]
        if not tables:
            raise unreadable(
                "The zip has no table. Add a CSV, TSV, Excel, JSON or JSONL file whose cells name the files."
            )
        top = min(path.count("/") for path in tables)
        if len(tables := [path for path in tables if path.count("/") == top]) > 1:
            raise unreadable(f"A zip takes one table, and this one has {len(tables):,}: {quoted(tables)}.")
        return tables[0]

    def find(self, text: str, folder: str) -> str | None:
        """The file that a cell names: from the table's folder, from the top, or by a bare name wherever it lies."""
        paths = _plain(f"{folder or '.'}/{text.strip()}"), _plain(text.strip())
        for path in paths:
            if alike := self.by_path.get(path.casefold()):
                return _only([one for one in alike if one == path] or alike, text)
        named = self.by_name.get(paths[1].casefold())
        return _only(named, text) if named else None

    def read(self, path: str, at_most: int) -> bytes:
        entry = self.entries[path]
        if entry.file_size > at_most:
            raise ValidationError(f"It is over the limit of {at_most >> 20} MB.")
        if entry.flag_bits & ENCRYPTED:
            raise ValidationError("It has a password. Zip it without one.")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack without bound
            raise ValidationError("It is compressed in an unusual way. Zip it with Deflate.")
        try:
            with self.zip.open(entry) as file:
                return file.read(entry.file_size)  # without a size, an entry that lies about its own fills memory
        except DAMAGE:
            raise ValidationError("It is damaged in the zip.") from None


def _only(paths: list[str], text: str) -> str:
    if paths[1:]:
        raise ValidationError(f"“{text}” could be any of {quoted(paths)}.")
    return paths[0]


def _name_of(entry: zipfile.ZipInfo) -> str:
    """macOS and Linux write names in UTF-8 without saying so."""
    if not entry.flag_bits & UTF8_NAME:
        with suppress(UnicodeError):
            return entry.filename.encode("cp437").decode()
    return entry.filename


def _plain(path: str) -> str:
    """Windows writes backslashes, and macOS takes accents apart."""
    return posixpath.normpath(unicodedata.normalize("NFC", path).replace("\\", "/"))


def _is_litter(path: str) -> bool:
    return any(part.startswith((".", "~$")) or part.lower() in LITTER for part in path.split("/"))
