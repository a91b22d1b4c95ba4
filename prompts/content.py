"""What a prompt version says: checked, in one spelling, and hashed."""

from dataclasses import dataclass
from typing import Any, Self

from django.core.exceptions import ValidationError

from history.fields import json_text
from history.fingerprint import fingerprint
from history.validating import storable_in
from prompts.templating import Message
from providers.params import check_params

ROLES = ("system", "user", "assistant", "developer", "tool")
MAX_MESSAGES = 500
MAX_CHARACTERS = 2_000_000


@dataclass(frozen=True)
class Content:
    messages: list[Message]
    model: str
    params: dict[str, Any]
    replaced_characters: bool

    @classmethod
    def checked(cls, messages: Any, model: str = "", params: Any = None) -> Self:
        messages, in_messages = _stored("messages", messages)
        params, in_params = _stored("params", params)
        model, in_model = _stored("model", model.strip())
        if not isinstance(messages, list) or not 0 < len(messages) <= MAX_MESSAGES:
            raise ValidationError({"messages": f"A prompt is a list of 1 to {MAX_MESSAGES} messages."})
        for number, message in enumerate(messages, 1):
            if problem := _problem_with(message):
                raise ValidationError({"messages": f"Message {number} {problem}."})
        try:
            params = check_params(params)
        except ValidationError as error:
            raise ValidationError({"params": error}) from error
        # The order of these outer keys reaches no model, so it must not change the hash. That of a schema's does.
        ordered = [{"role": message["role"]} | dict(sorted(message.items())) for message in messages]
        return cls(ordered, model, dict(sorted(params.items())), in_messages or in_params or in_model)

    @property
    def hash(self) -> str:
        return fingerprint([self.messages, self.model, self.params])


def _stored(field: str, value: Any) -> tuple[Any, bool]:
    value, replaced = storable_in(value, field)
    if len(json_text(value)) > MAX_CHARACTERS:
        raise ValidationError({field: f"This may hold {MAX_CHARACTERS:,} characters."})
    return value, replaced


def _problem_with(message: Any) -> str | None:
    if not isinstance(message, dict):
        return "must be an object with a role and content"
    if message.get("role") not in ROLES:
        return f"needs one of these roles: {', '.join(ROLES)}"
    content, calls = message.get("content"), message.get("tool_calls")
    if calls is not None and not (isinstance(calls, list) and all(isinstance(call, dict) for call in calls)):
        return "must have a list of objects as its tool_calls"
    if not content:
        return None if calls or (content == "" and message["role"] == "tool") else "is empty"
    if isinstance(content, list):
        return None if all(map(_is_part, content)) else "has a part without a type, or whose text is not text"
    return None if isinstance(content, str) else "must have text, or a list of parts, as its content"


def _is_part(part: Any) -> bool:
    return isinstance(part, dict) and isinstance(part.get("type"), str) and isinstance(part.get("text", ""), str)
