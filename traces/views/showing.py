"""A span's content as a page carries it: long values clipped, with a way to the whole."""

from typing import Any, NamedTuple

from datasets.values import is_chat
from history.fields import as_text, indented
from providers.formats.reading import object_of
from traces.text import part_text

TEXT_LENGTH = 6000
ITEMS = 100
LINE = 80


class Shown(NamedTuple):
    chat: list[dict[str, Any]]
    pairs: list[tuple[str, str]]
    text: str
    clipped: bool


class Clipper:
    def __init__(self, length: int) -> None:
        self.length = length
        self.clipped = False

    def text(self, value: Any) -> str:
        text = as_text(value)
        if len(text) > LINE and not isinstance(value, str):
            text = indented(value)
        length = 60 if text.startswith("data:") and ";base64," in text[:100] else self.length
        if len(text) <= length:
            return text
        self.clipped = True
        return f"{text[:length]}… ({len(text):,} characters)"

    def items(self, items: list[Any]) -> list[Any]:
        self.clipped |= len(items) > ITEMS
        return items[-ITEMS:]

    def message(self, message: dict[str, Any]) -> dict[str, Any]:
        content, calls = message.get("content"), message.get("tool_calls")
        if isinstance(content, list):
            self.clipped |= any(isinstance(part, dict) and "text" not in part for part in content)
            content = "\n".join(map(part_text, content))
        functions = (
            [call.get("function", call) for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []
        )
        return {
            "role": self.text(message["role"]),
            "content": "" if content is None else self.text(content),
            "tool_calls": [
                {"function": {name: self.text(function.get(name, "")) for name in ("name", "arguments")}}
                for function in self.items(functions)
                if isinstance(function, dict)
            ],
        }


def shown(value: Any, length: int = TEXT_LENGTH) -> Shown | None:
    if value is None:
        return None
    clip = Clipper(length)
    if is_chat(value):
        return Shown([clip.message(message) for message in clip.items(value)], [], "", clip.clipped)
    if isinstance(value, dict | list) and value:
        pairs = list(value.items() if isinstance(value, dict) else enumerate(value, 1))
        return Shown([], [(str(name)[:200], clip.text(inner)) for name, inner in clip.items(pairs)], "", clip.clipped)
    return Shown([], [], clip.text(value), clip.clipped)


def shown_tools(tools: list[Any] | None) -> Shown | None:
    """Each by its name and arguments, with what it is for. The schemas are behind "Show all of it"."""
    clip, pairs = Clipper(300), []
    for tool in clip.items(tools or []):
        function = object_of(object_of(tool).get("function", tool))
        arguments = ", ".join(object_of(object_of(function.get("parameters")).get("properties")))
        name = f"{function.get('name', 'Unnamed')}({arguments})"
        pairs.append((clip.text(name), clip.text(function.get("description") or "")))
    return Shown([], pairs, "", clipped=True) if pairs else None
