"""`{{name}}` is replaced by its value, once. Nothing else in a template, and nothing in a value, means anything."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from django.core.exceptions import ValidationError

from history.fields import as_text

Message = dict[str, Any]
MAX_FILLED = 50_000_000  # a long value that a template names many times would otherwise fill memory

# A name is whatever a column may be called. Braces round quoted text are a JSON example, not a variable.
VARIABLE = re.compile(r"""\{\{([ \t]*+[^\s{}"'][^{}"\n]*+)\}\}""")


class MissingVariableError(LookupError):
    def __init__(self, name: str) -> None:
        super().__init__(f"There is no value for {{{{{name}}}}}.")
        self.name = name


class TooLongError(ValidationError, ValueError):
    def __init__(self) -> None:
        super().__init__(f"The values that go into a prompt may hold {MAX_FILLED:,} characters in all.")

    def __str__(self) -> str:
        return str(self.message)


def names_in(template: str) -> list[str]:
    return list(dict.fromkeys(name.strip() for name in VARIABLE.findall(template)))


def marked(template: str) -> list[tuple[str, bool]]:
    """The template in pieces, each with whether it is a variable."""
    pieces = VARIABLE.split(template)
    return [("{{" + piece + "}}", True) if index % 2 else (piece, False) for index, piece in enumerate(pieces)]


def fill(template: str, values: Mapping[str, Any]) -> str:
    return _filler(values)(template)


def _filler(values: Mapping[str, Any]) -> Callable[[str], str]:
    """The templates that it fills share one limit."""
    room = MAX_FILLED

    def value_of(match: re.Match[str]) -> str:
        nonlocal room
        name = match[1].strip()
        if name not in values:
            raise MissingVariableError(name)
        text = as_text(values[name])
        room -= len(text)
        if room < 0:
            raise TooLongError
        return text

    return lambda template: VARIABLE.sub(value_of, template)


def renamed(template: str, old: str, new: str) -> str:
    return VARIABLE.sub(lambda match: "{{" + new + "}}" if match[1].strip() == old else match[0], template)


def variables(messages: list[Message]) -> list[str]:
    """The names that the messages use, in order of first use."""
    texts: list[str] = []
    for message in messages:
        _with_text(message, lambda text: texts.append(text))
    return names_in("\n".join(texts))


def compile_messages(messages: list[Message], values: Mapping[str, Any]) -> list[Message]:
    filler = _filler(values)
    return [_with_text(message, filler) for message in messages]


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
