"""The readable text in a span's input or output."""

from collections.abc import Iterator
from typing import Any

from datasets.values import is_chat
from history.fields import as_text

PREVIEW_LENGTH = 160


def gist(value: Any, role: str) -> str:
    """Of a chat, what `role` said last. Of anything else, all of it."""
    if isinstance(value, dict) and is_chat(value.get("messages")):
        value = value["messages"]
    if is_chat(value):
        value = next((turn for turn in reversed(value) if turn["role"] == role), value[-1]).get("content")
        if isinstance(value, list):
            return "\n".join(map(part_text, value))
    return "" if value is None else as_text(value)


def outline(value: Any, role: str) -> str:
    """The gist, with an object or a list, such as a tool's, spelled without JSON's outer marks."""
    if isinstance(value, dict) and value and not is_chat(value.get("messages")):
        return " · ".join(f"{name}: {as_text(inner)}" for name, inner in value.items())
    if isinstance(value, list) and value and not is_chat(value):
        return "; ".join(outline(one, role) if isinstance(one, dict) else as_text(one) for one in value)
    return gist(value, role)


def preview(text: str) -> str:
    short = " ".join(text[:PREVIEW_LENGTH].split())
    return f"{short}… ({len(text):,} characters)" if len(text) > 10_000 else short + "…" * (len(text) > PREVIEW_LENGTH)


def texts_in(value: Any) -> Iterator[str]:
    """Every text and number in a value, last first: the end of a chat is what is new in it."""
    if isinstance(value, str):
        if not value.startswith("data:"):
            yield value
    elif isinstance(value, dict):
        for key, inner in value.items():
            if key not in ("role", "type"):
                yield from texts_in(inner)
    elif isinstance(value, list):
        for inner in reversed(value):
            yield from texts_in(inner)
    elif value is not None:
        yield str(value)


def part_text(part: Any) -> str:
    return as_text(part.get("text", f"[{part.get('type', 'part')}]") if isinstance(part, dict) else part)
