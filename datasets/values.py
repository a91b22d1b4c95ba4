"""Rules about the values in cells."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from history.fields import as_text, json_text
from history.storable import MAX_DEPTH
from media.references import described, parse

ESCAPES = re.compile(r"\\\\|(?:\\u[0-9a-fA-F]{4})+")
GLIMPSE_CHARACTERS = 280
PROSE = ("content", "text")
ROW_PARAMS = ("tools", "parallel_tool_calls")  # which a raw chat row brings with it


def same(one: Any, other: Any) -> bool:
    """Stricter than `==`, which takes `true` for 1 and ignores the order of keys. A model would see both."""
    return bool(one == other) and (isinstance(one, str) or json_text(one) == json_text(other))


def same_cells(one: dict[str, Any], other: dict[str, Any], keys: list[str]) -> bool:
    """A cell that a row lacks counts as an empty one."""
    return all(same(one.get(key, ""), other.get(key, "")) for key in keys)


def with_texts(value: Any, change: Callable[[str], str], depth: int = MAX_DEPTH) -> Any:
    """The value with `change` applied to each text in it that could name a file, which the words of a chat cannot."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list) and depth:
        return [with_texts(item, change, depth - 1) for item in value]
    if isinstance(value, dict) and depth:
        return {
            key: item if key in PROSE and isinstance(item, str) else with_texts(item, change, depth - 1)
            for key, item in value.items()
        }
    return value


def as_label(value: Any) -> Any:
    """A blank is no label."""
    return None if isinstance(value, str) and not value.strip() else value


def is_chat(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(turn, dict) and "role" in turn for turn in value)


def user_turn(inputs: dict[str, Any], *, named: bool) -> dict[str, Any]:
    """A row's inputs as the user's message, a line each."""
    lines = (f"{name}: {as_text(value)}" if named else as_text(value) for name, value in inputs.items())
    return {"role": "user", "content": "\n".join(lines)}


def answer_in(turn: dict[str, Any]) -> Any:
    """An assistant's turn as a label: its text or, if it is more than text, all of it but the role."""
    if isinstance(turn.get("content"), str) and not (turn.get("tool_calls") or turn.get("function_call")):
        return as_label(turn["content"])
    return {name: part for name, part in turn.items() if name != "role"}


def turn_for(label: Any) -> dict[str, Any]:
    """The reverse of `answer_in`."""
    if isinstance(label, dict) and ({"tool_calls", "function_call"} & set(label) or set(label) == {"content"}):
        return {"role": "assistant"} | label
    return {"role": "assistant", "content": as_text(label)}


def called(call: Any) -> tuple[str, str]:
    """A tool call's name and arguments. Files and providers do not all keep to the usual shape."""
    with suppress(KeyError, TypeError):
        return as_text(call["function"]["name"]), as_text(call["function"]["arguments"])
    return "", as_text(call)


def spelled_calls(calls: list[Any] | None) -> list[str]:
    return [ESCAPES.sub(_unescaped, "{}({})".format(*called(call))) for call in calls or ()]


def _unescaped(escapes: re.Match[str]) -> str:
    """Many providers write arguments in ASCII, which leaves Japanese or Arabic unreadable."""
    text: str = json.loads(f'"{escapes[0]}"')
    return text if text.isprintable() and not any(map(str.isascii, text)) else escapes[0]


def has_calls(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("tool_calls"), list) and bool(value["tool_calls"])


def readable(value: Any) -> str:
    """A value as text. An assistant's turn that calls tools is its words, then a line for each call."""
    if not has_calls(value):
        return as_text(value)
    return "\n".join(filter(None, [as_text(value.get("content") or ""), *spelled_calls(value["tool_calls"])]))


def glimpse(value: Any) -> str:
    """The start of a value, for a table. Of a conversation it is the last turn, which is the question."""
    if is_chat(value):
        value = answer_in(value[-1]) or ""
    if has_calls(value):
        value = " ".join(spelled_calls(value["tool_calls"]))
    elif isinstance(value, dict) and list(value) == ["content"] and isinstance(parts := value["content"], list):
        with suppress(KeyError, TypeError):
            value = " ".join(part["text"] if "text" in part else f"[{part['type']}]" for part in parts)
    return described(as_text(value)[: 2 * GLIMPSE_CHARACTERS])[:GLIMPSE_CHARACTERS]


def cell_of(value: Any) -> str:
    """For a table that can show media: a reference as it is, and else a glimpse."""
    return value if parse(value) else glimpse(value)
