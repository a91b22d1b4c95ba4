"""`{{name}}` is replaced by its value, once. Nothing else in a template, and nothing in a value, means anything."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from history.fields import as_text

Message = dict[str, Any]

# A name is whatever a column may be called. Braces round quoted text are a JSON example, not a variable.
VARIABLE = re.compile(r"""\{\{([ \t]*+[^\s{}"'][^{}"\n]*+)\}\}""")


class MissingVariableError(LookupError):
    def __init__(self, name: str) -> None:
        super().__init__(f"There is no value for {{{{{name}}}}}.")
        self.name = name


def names_in(template: str) -> list[str]:
    return list(dict.fromkeys(name.strip() for name in VARIABLE.findall(template)))


def marked(template: str) -> list[tuple[str, bool]]:
    """The template in pieces, each with whether it is a variable."""
    pieces = VARIABLE.split(template)
    return [("{{" + piece + "}}", True) if index % 2 else (piece, False) for index, piece in enumerate(pieces)]


def fill(template: str, values: Mapping[str, Any]) -> str:
    def value_of(match: re.Match[str]) -> str:
        name = match[1].strip()
        if name not in values:
            raise MissingVariableError(name)
        return as_text(values[name])

    return VARIABLE.sub(value_of, template)


def renamed(template: str, old: str, new: str) -> str:
    return VARIABLE.sub(lambda match: "{{" + new + "}}" if match[1].strip() == old else match[0], template)


def variables(messages: list[Message]) -> list[str]:
    """The names that the messages use, in order of first use."""
    texts: list[str] = []
    for message in messages:
        _with_text(message, lambda text: texts.append(text))
    return names_in("\n".join(texts))


def compile_messages(messages: list[Message], values: Mapping[str, Any]) -> list[Message]:
    return [_with_text(message, lambda text: fill(text, values)) for message in messages]


def _with_text(message: Message, change: Callable[[str], object]) -> Message:
    """The message with `change` applied to its content, be that one text or a list of parts."""
    content = message.get("content")
    if isinstance(content, str):
        return message | {"content": change(content)}
    if isinstance(content, list):
        return message | {
            "content": [part | {"text": change(part["text"])} if "text" in part else part for part in content]
        }
    return message
