"""One step, and one tool. Each judges itself by the rules that publishing applies."""

from collections.abc import Callable, Sequence
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from agents.graph import Step
from agents.tools import SOURCES, Tool
from evals.views.catalogue import Catalogue
from evals.views.parts import Data, ObjectField, Part, TextField, put
from history.validating import refusals
from prompts import templating
from prompts.views.forms import TOOL_CHOICES, JsonText, messages_of, rows_of

Choices = Sequence[tuple[str, str]]

KINDS = {"python": "Python", "fixed": "Fixed reply", "service": "Service"}
OWN_PARAMS = ("temperature", "max_tokens")
SCHEMA = '{"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}'


class Piece(Part):
    def __init__(self, data: Data, key: str) -> None:
        super().__init__(data, key)
        self.key, self.title = key, self.typed("name").strip()
        self.add("name", forms.CharField, "Name")

    def judge(self, read: Callable[[], object]) -> None:
        try:
            read()
        except ValidationError as error:
            for path, messages in refusals(error):
                self.blame(path, messages)
        self.problems = self.problems_of(self.title)

    @property
    def carried(self) -> list[tuple[str, str]]:
        """What was typed, for hidden fields while another is shown."""
        own = (name for name in self.data if name.startswith(f"{self.key}-"))
        return [(name, str(value)) for name in own for value in self.data.getlist(name)]


class ToolForm(Piece):
    def __init__(self, data: Data, key: str, services: Choices) -> None:
        super().__init__(data, key)
        self.add_choice("kind", "Answers with", list(KINDS.items()), "python")
        self.kind = self.typed("kind")
        self.add("description", TextField, "Description", "What it does, for the model", widget=forms.Textarea)
        code = forms.Textarea({"class": "code", "spellcheck": "false"})
        self.add("code", TextField, "Code", widget=code, help_text="A function with the tool's name.")
        self.add("reply", TextField, "Reply", "The same for every call", widget=forms.Textarea)
        usual = services[0][0] if services else ""
        about = "It is sent the arguments as JSON. An admin adds services."
        self.add_choice("service", "Service", services or [("", "None yet")], usual, help_text=about)
        left_empty = "the function's parameters, as text" if self.kind == "python" else "none"
        self.add("parameters", ObjectField, "Arguments", SCHEMA, help_text=f"A JSON schema. If empty: {left_empty}.")
        self.judge(lambda: Tool.read(self.drawn()).checked())

    @staticmethod
    def fill(data: Data, key: str, tool: Tool) -> None:
        """A schema that only repeats the function's parameters is left empty, so that it goes on following them."""
        implied = tool.model_copy(update={"parameters": None}).checked().parameters == tool.parameters
        put(data, key, tool.model_dump(exclude_none=True, exclude={"parameters"} if implied else None))

    def drawn(self) -> dict[str, Any]:
        return self.values(["name", "kind", "description", "parameters", SOURCES[self.kind]])

    @property
    def source(self) -> forms.BoundField:
        return self[SOURCES[self.kind]]

    @property
    def other_sources(self) -> list[forms.BoundField]:
        return self.shown(name for kind, name in SOURCES.items() if kind != self.kind)


class StepForm(Piece):
    """Its messages are the repeated fields `role` and `content`. It holds tools by key, which outlasts a renaming."""

    def __init__(self, data: Data, key: str, catalogue: Catalogue, tools: Sequence[ToolForm]) -> None:
        super().__init__(data, key)
        providers = catalogue.provider_choices or [("", "None yet")]
        self.add_choice("provider", "Provider", providers, providers[0][0])
        self.models = catalogue.models_of(self.typed("provider"))
        self.add("model", forms.CharField, "Model", widget=forms.TextInput({"list": f"{key}-models"}))
        self.add("temperature", JsonText, "Temperature", "Default")
        self.add("max_tokens", JsonText, "Max tokens", "Default")
        self.add("params", ObjectField, "Other parameters", '{"top_p": 0.9}')
        self.add("max_rounds", forms.IntegerField, "Most rounds of tool calls", Step.model_fields["max_rounds"].default)
        self.add_choice("tool_choice", "Tool choice in the first round", [("", "Default"), *TOOL_CHOICES.items()], "")
        by_key = {tool.key: tool for tool in tools}
        self.tools = [by_key[one] for one in dict.fromkeys(data.getlist(f"{key}-tools")) if one in by_key]
        texts = (text.replace("\r\n", "\n") for text in data.getlist(f"{key}-content"))
        self.rows = list(zip(data.getlist(f"{key}-role"), texts, strict=False))
        self.variables = templating.names_in("\n".join(text for _, text in self.rows))
        self.judge(lambda: Step.read(self.drawn()).checked())

    @staticmethod
    def fill(data: Data, key: str, step: Step, tool_keys: dict[str, str]) -> None:
        others = dict(step.params)
        own = {name: str(others.pop(name)) for name in OWN_PARAMS if name in others}
        if others.get("tool_choice") in list(TOOL_CHOICES):
            own["tool_choice"] = others.pop("tool_choice")
        roles, texts = map(list, zip(*rows_of(step.messages), strict=True))
        put(data, key, step.model_dump(include={"name", "provider", "model", "max_rounds"}) | own)
        put(data, key, {"params": others or None, "role": roles, "content": texts})
        put(data, key, {"tools": [tool_keys[name] for name in step.tools]})

    def drawn(self) -> dict[str, Any]:
        if not (messages := messages_of(self.rows)):
            raise ValidationError("Write at least one message.")
        own = self.values([*OWN_PARAMS, *["tool_choice"] * bool(self.tools)])
        return self.values(["name", "provider", "model", "max_rounds"]) | {
            "messages": messages,
            "params": (self.value("params") or {}) | own,
            "tools": [tool.title for tool in self.tools],
        }

    @property
    def has_more(self) -> bool:
        return any(self.typed(name) or name in self.errors for name in (*OWN_PARAMS, "params"))
