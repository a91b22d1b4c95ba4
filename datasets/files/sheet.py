"""What every reader takes and gives."""

import csv
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError

from datasets import limits
from media.references import Reference
from media.store import Written


@dataclass(frozen=True)
class Layout:
    """How to read a file. What is left empty is worked out from the file."""

    encoding: str = ""
    separator: str = ""
    sheet: str = ""  # of a workbook; in a JSON object, the key that holds the list
    header_row: int | None = None  # from 1; 0 says that there is none
    columns: list[str] = field(default_factory=list)


@dataclass
class Sheet:
    """A file's rows, and what was understood of it. A reader fills it in, so a refusal leaves what was known."""

    format: str = ""
    encoding: str = ""
    separator: str = ""
    sheets: list[str] = field(default_factory=list)
    name: str = ""
    header_row: int | None = None
    sample: str = ""
    notes: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    records: list[dict[str, Any]] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)  # where each record is in the file, as its owner would count
    expected: str = ""  # the Expected column, if the file itself says which
    references: list[Reference] = field(default_factory=list)  # those that the file itself spells out
    media: dict[Written, Callable[[], bytes]] = field(default_factory=dict)  # the files of a zip that cells name

    def add(self, number: int, record: dict[str, Any]) -> None:
        if len(self.records) == limits.ROWS:
            raise unreadable(f"A dataset may hold {limits.ROWS:,} rows, and this file has more.")
        self.records.append(record)
        self.numbers.append(number)

    def check_size(self, width: int) -> None:
        if width > limits.COLUMNS:
            raise unreadable(f"A dataset may have {limits.COLUMNS} columns, and this file has {width:,}.")
        if width * len(self.records) > limits.CELLS:
            raise unreadable(f"A file may hold {limits.CELLS:,} cells, and this one has more.")

    def respell(self, names: Iterable[str]) -> None:
        """Give a column the spelling of one of these names, if the two differ only in letter case."""
        names = set(names)
        spellings = {name.casefold(): name for name in names if name not in self.columns}
        for index, column in enumerate(self.columns):
            if column not in names and (name := spellings.pop(column.casefold(), None)):
                self.columns[index] = name
                for record in self.records:
                    if column in record:
                        record[name] = record.pop(column)

    def choose(self, asked: str) -> str:
        if asked and asked not in self.sheets:
            raise unreadable(f"The file has no “{asked}”. It has {quoted(self.sheets)}.", "sheet")
        self.name = asked or self.sheets[0]
        if not asked and len(self.sheets) > 1:
            self.notes.append(f"Only “{self.name}” was read. The file also has {quoted(self.sheets[1:])}.")
        return self.name


def unreadable(cause: str, blame: str = "file") -> ValidationError:
    return ValidationError({blame: cause})


def quoted(names: list[str]) -> str:
    return ", ".join(f"“{name[:60]}”" for name in names[:20]) + (", …" if names[20:] else "")


def names_in(text: str) -> list[str]:
    """Comma-separated names. One that holds a comma is quoted, as in CSV."""
    return [name.strip() for name in next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])]
