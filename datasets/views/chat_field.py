"""A row's chat, edited in the prompt editor's list of messages."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from datasets.actions.rows import UNCHANGED
from datasets.values import is_chat
from history.fields import indented
from prompts.content import ROLES
from prompts.templating import Message
from prompts.views.forms import AS_JSON, messages_of
from prompts.wording import is_plain

Line = tuple[str, str]  # a role and a text


class MessageList(forms.Widget):
    """Drawn by datasets/chat_field.html."""

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[Line]:
        texts = map(plain_lines, data.getlist(f"{name}-content"))
        return list(zip(data.getlist(f"{name}-role"), texts, strict=False))


class ChatField(forms.Field):
    widget = MessageList
    roles = ROLES

    def __init__(self, label: str, value: Any, help_text: str) -> None:
        self.chat: list[Message] = value if is_chat(value) else []
        lines = list(map(_line, self.chat)) or [("user", "")]
        super().__init__(label=label, initial=lines, required=False, help_text=help_text)

    def clean(self, value: list[Line]) -> Any:
        """A message that was not edited is kept as stored, with its line endings and the order of its keys."""
        if value == self.initial:
            return UNCHANGED
        stored = dict(zip(self.initial, self.chat, strict=False))
        lines = [line for line in value if line[1]]
        chat = [stored.get(line, typed) for line, typed in zip(lines, messages_of(value), strict=True)]
        if chat and not is_chat(chat):
            raise ValidationError('A message as JSON is an object with a role, such as {"role": "user", …}.')
        return chat or ""


def plain_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _line(message: Message) -> Line:
    """The list leaves out a blank message and offers few roles, so what it would lose stays JSON."""
    if is_plain(message) and message["content"] and message["role"] in ROLES:
        return message["role"], plain_lines(message["content"])
    return AS_JSON, indented(message)
