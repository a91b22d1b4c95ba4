"""The cells of a zip's table that name its files, turned into references to them."""

import posixpath
import re
from collections import Counter
from functools import partial

from django.core.exceptions import ValidationError

from datasets.files.archive import Archive
from datasets.files.sheet import Sheet, quoted, unreadable
from datasets.values import with_texts
from media.content import MAX_BYTES, identify
from media.references import SUFFIXES
from media.store import Written

PATH_LENGTH = 1000
# Also those that are not taken, so that naming one is refused and does not pass as text.
OTHER_SUFFIXES = ("jpeg", "opus", "oga", "mp4", "svg", "bmp", "tif", "tiff", "heic", "avif", "aif", "aiff", "wma")
MEDIA_PATH = re.compile(rf"(?!.*://).+\.({'|'.join([*SUFFIXES.values(), *OTHER_SUFFIXES])})\s*", re.IGNORECASE)


class Attachments:
    def __init__(self, archive: Archive, table: str, sheet: Sheet) -> None:
        self.archive, self.table, self.sheet = archive, table, sheet
        self.folder = posixpath.dirname(table)
        self.references: dict[str, str] = {}  # by path
        self.found: Counter[str] = Counter()  # these three by column
        self.missing: dict[str, list[tuple[int, str]]] = {}
        self.has_other_text: set[str] = set()

    def attach(self) -> None:
        for number, record in zip(self.sheet.numbers, self.sheet.records, strict=True):
            for column, value in record.items():
                try:
                    record[column] = with_texts(value, partial(self._cell, number, column))
                except ValidationError as error:
                    raise unreadable(f"Row {number}, column “{column}”: {error.messages[0]}") from None
        if not self.archive.is_export:  # whose text that looks like a path is just text
            self._check_missing()
        if unused := [path for path in self.archive.entries if path != self.table and path not in self.references]:
            self.sheet.notes.append(f"Files that no cell names are left out, {len(unused):,} in all: {quoted(unused)}.")

    def _cell(self, number: int, column: str, text: str) -> str:
        if not text.strip():
            return text
        if len(text) > PATH_LENGTH or not MEDIA_PATH.fullmatch(text):
            self.has_other_text.add(column)
        elif path := self.archive.find(text, self.folder):
            self.found[column] += 1
            return self._reference(path)
        else:
            self.missing.setdefault(column, []).append((number, text))
        return text

    def _reference(self, path: str) -> str:
        if path not in self.references:
            read = partial(self.archive.read, path, MAX_BYTES)
            try:
                reference = identify(read())
            except ValidationError as error:
                raise ValidationError(f"“{path}” cannot be imported. {error.messages[0]}") from None
            self.sheet.media[Written(reference, self.archive.entries[path].file_size)] = read
            self.references[path] = str(reference)
        return self.references[path]

    def _check_missing(self) -> None:
        """Beside a column of files, one that names none of them is taken for text, such as where each came from."""
        for column, ((number, text), *others) in self.missing.items():
            if self.found[column] or not (self.found or column in self.has_other_text):
                more = f", nor the files of {len(others):,} more cells" * bool(others)
                cause = f"the zip has no “{text[:200]}”{more}. A path starts at the folder that the table is in."
                raise unreadable(f"Row {number}, column “{column}”: {cause}")
            if column not in self.has_other_text:
                self.sheet.notes.append(f"The zip has none of the files that “{column}” names, so it stays text.")
