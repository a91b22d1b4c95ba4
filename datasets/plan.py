"""What importing a file would do to a dataset: which rows it adds, changes and removes. Nothing is written here."""

from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from typing import Any

from django.core.exceptions import ValidationError

from datasets import limits
from datasets.examples import Example, Examples, Options
from datasets.models import Dataset, Field, Origin, Row
from datasets.ranks import after, fit
from datasets.values import same, same_cells
from history.fields import as_text
from media import references


class Plan:
    """Planning sets the columns of `dataset` in memory. `rows` then gives the rows to write."""

    def __init__(self, dataset: Dataset, examples: Examples, options: Options) -> None:
        self.dataset = dataset
        self.examples = examples
        self.replace = options.mode == "replace"
        self.before = copy(dataset)
        dataset.fields = self._fields(options.metadata)
        self.keys = {name: dataset.field(name)["key"] for name in examples.columns}
        self.all_keys = dataset.keys
        self.matches: dict[int, int] = {}  # a stored row's id, and its example's index
        self.changed: set[int] = set()
        self.rewritten: set[int] = set()  # those, and the rows that only move, or fill a new column
        self.removed: list[int] = []
        self.old_ranks: list[int | None] = [None] * len(examples.rows)
        self.last_rank = 0
        self._match()
        self.added = [index for index, rank in enumerate(self.old_ranks) if rank is None]
        self.ranks = fit(self.old_ranks) if self.replace else self._appended_ranks()
        self.rewritten |= {pk for pk, index in self.matches.items() if self.ranks[index] != self.old_ranks[index]}

    @property
    def counts(self) -> dict[str, int]:
        changed, removed = len(self.changed), len(self.removed)
        unchanged = self.before.row_count - changed - removed
        return {"added": len(self.added), "changed": changed, "removed": removed, "unchanged": unchanged}

    @property
    def does_nothing(self) -> bool:
        rows = self.added or self.removed or self.rewritten
        return not rows and self.dataset.fields == self.before.fields

    @property
    def new_columns(self) -> list[str]:
        return _missing(self.dataset.fields, self.before.fields)

    @property
    def lost_columns(self) -> list[str]:
        return _missing(self.before.fields, self.dataset.fields)

    def rows(self, origin: Origin) -> Iterator[Row]:
        for row in Row.objects.filter(pk__any=self.rewritten).iterator():
            yield self._revised(row, self.matches[row.pk], origin)
        for index in self.added:
            yield self._revised(Row(values={}), index, origin)

    def _fields(self, metadata: list[str] | None) -> list[Field]:
        known: dict[str, Field] = {field["name"]: field.copy() for field in self.dataset.fields}
        columns, expected = self.examples.columns, self.examples.expected
        if not self.replace and expected in known and expected not in columns:
            cause = (
                f"“{expected}” is already an ordinary column of this dataset. To make it Expected, replace the rows."
            )
            raise ValidationError({"expected": cause})
        fields = {} if self.replace else dict(known)
        for name in columns:
            fields[name] = known.get(name) or self.dataset.new_field(name)
            if self.replace and "media" in fields[name] and self._has_other_content(name, fields[name]["media"]):
                del fields[name]["media"]
            if metadata is not None:
                fields[name]["role"] = "metadata" if name in metadata else "input"
        if len(fields) > limits.COLUMNS:
            raise ValidationError({"file": f"A dataset may have {limits.COLUMNS} columns."})
        return list(fields.values())

    def _has_other_content(self, name: str, kind: references.Kind) -> bool:
        """Whether the file fills this column, and nowhere with that kind of media."""
        cells = [cell for row in self.examples.rows if (cell := row.values.get(name))]
        return bool(cells) and not any(file and file.kind == kind for file in map(references.parse, cells))

    def _identity(self) -> list[str]:
        """The keys of the columns in which a stored row and an example agree if they are the same scenario."""
        key = self.keys.get(self.examples.key)
        if key in self.before.keys:  # no stored row has a key that this file is the first to bring
            return [key]
        old, new = self.before.input_keys, [one for one in self.dataset.input_keys if one != key]
        if self.replace and set(old) <= set(new):  # a file that gains or loses columns still has the same rows
            return old
        return new or self.all_keys

    def _match(self) -> None:
        if not self.before.row_count:
            return
        keys = self._identity() or self.all_keys
        old_keys = [key for key in self.keys.values() if key in self.before.keys]
        new_keys = [key for key in self.keys.values() if key not in old_keys]
        waiting: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for index in reversed(range(len(self.examples.rows))):  # so that duplicates pair up in order
            waiting[_texts(self._values(self.examples.rows[index]), keys)].append(index)
        for row in self.dataset.rows.only("rank", "values", "expected", "origin").iterator():
            self.last_rank = row.rank
            if indexes := waiting.get(_texts(row.values, keys)):
                index = self.matches[row.pk] = indexes.pop()
                self.old_ranks[index] = row.rank
                example = self.examples.rows[index]
                values = self._values(example)
                if not same_cells(row.values, values, old_keys) or self._relabels(row, example):
                    self.changed.add(row.pk)
                if row.pk in self.changed or not same_cells(row.values, values, new_keys):
                    self.rewritten.add(row.pk)
            elif self.replace:
                self.removed.append(row.pk)

    def _appended_ranks(self) -> list[int]:
        fresh = iter(after(self.last_rank, len(self.added)))
        return [next(fresh) if rank is None else rank for rank in self.old_ranks]

    def _values(self, example: Example) -> dict[str, Any]:
        return {self.keys[name]: value for name, value in example.values.items()}

    def _relabels(self, row: Row, example: Example) -> bool:
        """An empty cell clears a label only when the file replaces the rows, and never one that a run derived."""
        if example.expected is not None:
            return not same(row.expected, example.expected)
        return self.replace and bool(self.examples.expected) and (row.origin or {}).get("source") == "explicit"

    def _revised(self, row: Row, index: int, origin: Origin) -> Row:
        example = self.examples.rows[index]
        in_file = self.keys.values()
        kept = {key: value for key, value in row.values.items() if key in self.all_keys and key not in in_file}
        row.values = kept | self._values(example)
        row.rank, row.repaired = self.ranks[index], example.repaired
        if self._relabels(row, example):
            row.expected, row.origin = example.expected, None if example.expected is None else origin
        return row


def _texts(values: dict[str, Any], keys: list[str]) -> tuple[str, ...]:
    return tuple(as_text(values.get(key, "")) for key in keys)


def _missing(fields: list[Field], others: list[Field]) -> list[str]:
    keys = {field["key"] for field in others}
    return [field["name"] for field in fields if field["key"] not in keys]
