import json
from copy import copy
from typing import Any, Self, cast

from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict

from history.fields import indented
from prompts.models import Wording
from prompts.templating import Message
from prompts.wording import is_plain
from providers.params import check_params

AS_JSON = "json"  # in place of a role, for a message with parts or tool calls
OWN_FIELDS = ("temperature", "max_tokens", "tools")
TOOL_CHOICES = {"auto": "Auto", "required": "Required", "none": "None"}


class JsonText(forms.CharField):
    """Kept as typed until it is read, so that 0 stays 0 and an untouched version keeps its hash."""

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        return _parsed(text) if text else None


class NumberText(JsonText):
    def clean(self, value: Any) -> Any:
        try:
            return super().clean(value)
        except ValidationError:
            raise ValidationError("Enter a number.") from None


def _code(placeholder: str) -> forms.Textarea:
    return forms.Textarea({"class": "mono", "rows": 3, "spellcheck": "false", "placeholder": placeholder})


def _number() -> forms.TextInput:
    return forms.TextInput({"inputmode": "decimal", "placeholder": "Default"})


TOOLS_BOX = _code('[{"type": "function", "function": {"name": "…", "parameters": {…}}}]')


class PromptForm(forms.Form):
    """Its messages are the repeated fields `role` and `content`, in the order of the page."""

    name = forms.CharField(max_length=120, help_text="Applications fetch it by this name.")
    model = forms.CharField(max_length=200, required=False, widget=forms.TextInput({"placeholder": "Any"}))
    temperature = NumberText(required=False, widget=_number())
    max_tokens = NumberText(required=False, widget=_number())
    tools = JsonText(required=False, widget=TOOLS_BOX)
    tool_choice = forms.ChoiceField(required=False, choices={"": "Default"} | TOOL_CHOICES)
    params = JsonText(label="Other parameters", required=False, widget=_code('{"top_p": 0.9}'))
    note = forms.CharField(
        max_length=10_000, required=False, widget=forms.Textarea({"rows": 2, "placeholder": "What changed, and why"})
    )
    base = forms.IntegerField(min_value=0, initial=0, widget=forms.HiddenInput)

    @classmethod
    def showing(cls, source: Wording, **initial: Any) -> Self:
        others = {name: value for name, value in source.params.items() if name not in OWN_FIELDS}
        own = {name: indented(source.params[name]) for name in source.params.keys() - others.keys()}
        if others.get("tool_choice") in list(TOOL_CHOICES):
            own["tool_choice"] = others.pop("tool_choice")
        rows = rows_of(source.messages)
        return cls(
            initial=initial | own | {"model": source.model, "params": indented(others) if others else "", "rows": rows}
        )

    @property
    def rows(self) -> list[tuple[str, str]]:
        if self.is_bound:
            roles, texts = (cast(QueryDict, self.data).getlist(self.add_prefix(name)) for name in ("role", "content"))
            typed = (text.replace("\r\n", "\n") for text in texts)  # as browsers send a newline
            return list(zip(roles, typed, strict=False))
        return list(self.initial.get("rows", [("system", ""), ("user", "")]))

    @property
    def has_more(self) -> bool:
        return any(self[name].value() or self[name].errors for name in ("tools", "tool_choice", "params"))

    def accept_base(self, number: int) -> None:
        """The writer has now been told of this version, so sending the form again goes through."""
        self.data = copy(self.data)
        cast(QueryDict, self.data)["base"] = str(number)

    def messages(self) -> list[Message]:
        return messages_of(self.rows)

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if not any(text for _, text in self.rows):
            self.add_error(None, "Write at least one message.")
        if not isinstance(data.get("params"), dict | None):
            raise ValidationError({"params": 'Give an object, such as {"top_p": 0.9}.'})
        own = {name: value for name in OWN_FIELDS if (value := data.pop(name, None)) is not None}
        if choice := data.pop("tool_choice", ""):
            own["tool_choice"] = choice
        for name, value in own.items():  # so that the refusal stands beside the field
            try:
                check_params({name: value})
            except ValidationError as error:
                self.add_error(name, error)
        return data | {"params": (data.get("params") or {}) | own, "messages": self.messages()}


def rows_of(messages: list[Message]) -> list[tuple[str, str]]:
    return [(m["role"], m["content"]) if is_plain(m) else (AS_JSON, indented(m)) for m in messages]


def messages_of(rows: list[tuple[str, str]]) -> list[Message]:
    return [
        _parsed(text, f"Message {number}") if role == AS_JSON else {"role": role, "content": text}
        for number, (role, text) in enumerate(rows, 1)
        if text
    ]


def _parsed(text: str, what: str = "This") -> Any:
    try:
        return json.loads("0" + text if text.startswith(".") else text)
    except (ValueError, RecursionError) as error:
        raise ValidationError(f"{what} cannot be read as JSON: {error}.") from error
