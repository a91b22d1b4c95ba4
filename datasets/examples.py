"""A file's records as examples: which column is Expected, which is the key, and whether each value can be stored."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from datasets import limits
from datasets.files.sheet import Layout, Sheet, quoted, unreadable
from datasets.values import answer_in, as_label, is_chat
from history.fields import as_text
from history.storable import storable

LAST_TURN = "messages"
EXPORTED_LABEL = "expected"  # what an export calls Expected, if the files that it came from had no such column


@dataclass(frozen=True)
class Options(Layout):
    """How to import a file. None leaves a choice as the dataset has it, and "" means no such column."""

    expected: str | None = None  # in a chat file, `messages` stands for their last assistant turn
    key: str | None = None
    metadata: list[str] | None = None
    mode: Literal["append", "replace"] = "append"


class Example(NamedTuple):
    values: dict[str, Any]
    expected: Any
    repaired: bool


@dataclass
class Examples:
    columns: list[str]
    expected: str
    key: str
    rows: list[Example] = field(default_factory=list)


def ends_in_answer(record: dict[str, Any]) -> bool:
    messages: Any = record.get("messages")
    return is_chat(messages) and len(messages) > 1 and messages[-1]["role"] == "assistant"


def examples_in(sheet: Sheet, options: Options, usual_expected: str = "", usual_key: str = "") -> Examples:
    """The usual columns are those of the dataset's last import. The sheet's records become the examples' values."""
    names = sheet.columns = [storable(name)[0] for name in sheet.columns]
    chat = any(map(ends_in_answer, sheet.records))
    expected = options.expected
    if expected is None:
        usual = EXPORTED_LABEL if usual_expected == LAST_TURN else usual_expected
        expected = sheet.expected or (usual if usual in names else LAST_TURN * chat)
    key = usual_key * (usual_key in names) if options.key is None else options.key
    for blame, chosen in {"expected": [expected], "key": [key], "metadata": options.metadata or []}.items():
        for name in chosen:
            if name and name not in names:
                raise unreadable(f"The file has no column “{name}”. It has {quoted(names)}.", blame)
    for name in names:
        if not 0 < len(name) <= limits.NAME_LENGTH:
            cause = f"A column's name needs 1 to {limits.NAME_LENGTH} characters, and “{name[:40]}” has {len(name):,}."
            raise unreadable(f"{cause} If the file has no header, name its columns.")
    last_turn = expected == LAST_TURN and any(is_chat(record.get("messages")) for record in sheet.records)
    examples = Examples([name for name in names if last_turn or name != expected], expected, key)
    if not examples.columns:
        raise unreadable("The file needs a column besides Expected.", "expected")
    if key and key not in examples.columns:
        raise unreadable("The key cannot be the Expected column.", "key")
    for index, record in enumerate(sheet.records):
        values, repaired = _storable(record, sheet.numbers[index])
        sheet.records[index] = values
        label = _take_last_turn(values) if last_turn else as_label(values.pop(expected, None))
        examples.rows.append(Example(values, label, repaired))
    if repairs := sum(example.repaired for example in examples.rows):
        sheet.notes.append(f"Characters that cannot be stored became \ufffd in {repairs:,} of the rows.")
    if key:
        _check_key(sheet, key)
    return examples


def _storable(record: dict[str, Any], number: int) -> tuple[dict[str, Any], bool]:
    try:
        return storable(record)
    except ValueError as error:
        name = next(name for name, value in record.items() if not _can_store({name: value}))
        raise unreadable(f"Row {number}, column “{name}”: {error}") from None


def _can_store(value: Any) -> bool:
    try:
        storable(value)
    except ValueError:
        return False
    return True


def _take_last_turn(values: dict[str, Any]) -> Any:
    return answer_in(values["messages"].pop()) if ends_in_answer(values) else None


def _check_key(sheet: Sheet, key: str) -> None:
    seen: dict[str, int] = {}
    for number, record in zip(sheet.numbers, sheet.records, strict=True):
        if as_label(record.get(key)) is None:
            raise unreadable(f"Row {number}, column “{key}”: the key is empty.", "key")
        text = as_text(record[key])
        if text in seen:
            raise unreadable(f"Row {number}, column “{key}”: row {seen[text]} has the same key, “{text[:60]}”.", "key")
        seen[text] = number
