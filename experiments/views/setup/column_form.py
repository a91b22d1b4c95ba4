import re
from typing import Any
from uuid import UUID

from django import forms

from datasets.models import Table
from evals.views.parts import Data, ObjectField, Part, put
from experiments.columns.fields import input_names
from experiments.columns.llm import CONVERSATION
from experiments.views.setup.shelf import Shelf, version_choices
from history.fields import indented
from prompts.models import PromptVersion
from prompts.views.forms import TOOL_CHOICES, TOOLS_BOX, JsonText

NUMBERS = {"temperature": "Temperature", "max_tokens": "Max tokens", "top_p": "Top-p"}
OWN_FIELDS = [*NUMBERS, "tools", "tool_choice"]
FORMATS = {"text": "Text", "json_object": "JSON"}


class ColumnPart(Part):
    def specs(self) -> list[dict[str, Any]]:
        """One for each column that it makes."""
        raise NotImplementedError

    @property
    def offers_tools(self) -> bool:
        raise NotImplementedError

    def add_columns_to_send(self, table: Table, *, needed: bool = True) -> None:
        names = [field["name"] for field in table.fields]
        ticked = [name for name in self.data.getlist(self.add_prefix("inputs")) if name in names]
        self.put({"inputs": ticked})
        if ticked or needed:
            choices = [(name, name) for name in names]
            boxes = forms.CheckboxSelectMultiple
            self.add("inputs", forms.MultipleChoiceField, "Dataset columns to send", choices=choices, widget=boxes)


class ModelPart(ColumnPart):
    """A provider and its models. Each model makes a column."""

    own_fields: list[str]  # the parameters that have a field to themselves

    def add_model(self, shelf: Shelf, model_type: str, meant_for: str = "") -> None:
        self.models = shelf.models_of(self.typed("provider"), model_type)
        self.add("provider", forms.ChoiceField, "Provider", choices=shelf.provider_choices, required=True)
        picker = forms.TextInput({"list": f"{self.prefix}-models"})
        hint = meant_for or ("Pick or type a name" if self.models else "Type its name")
        self.add("model", forms.CharField, "Model", hint, widget=picker, required=not meant_for)
        self.fields["model"].error_messages["required"] = "Say which model should answer."

    @property
    def named_models(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, self.typed("model").split(",")))))

    def blame(self, path: str, messages: list[str]) -> None:
        for message in messages if path == "params" else []:
            if name := next((name for name in self.own_fields if f"“{name}”" in message and self.typed(name)), ""):
                super().blame(name, [re.sub(f"^“{name}”", "This", message)])
                messages = [other for other in messages if other != message]
        if messages:
            super().blame(path, messages)


class ColumnForm(ModelPart):
    """An input, and the chat models that answer it."""

    kind = "llm"
    own_fields = OWN_FIELDS

    def __init__(self, data: Data, prefix: str, shelf: Shelf, table: Table) -> None:
        super().__init__(data, prefix)
        self.version = self._add_input(shelf)
        self.add_model(shelf, self.kind, self.version.model if self.version else "")
        if not self.version:
            inputs = input_names(table, "")
            self.add_columns_to_send(table, needed=not (len(inputs) == 1 or CONVERSATION in inputs))
        inherited = self.version.params if self.version else {}
        for name, label in NUMBERS.items():
            kind = forms.IntegerField if name == "max_tokens" else forms.FloatField
            self.add(name, kind, label, inherited.get(name, "Default"))
        usual = "As the prompt says" if "response_format" in inherited else "Default"
        self.add("response_format", forms.ChoiceField, "Response format", choices=[("", usual), *FORMATS.items()])
        self._add_tools(inherited, table)
        about = "As JSON, in OpenAI's names: a seed, a response_format with a schema, and so on."
        self.add("params", ObjectField, "Other parameters", '{"seed": 1}', help_text=about)

    @staticmethod
    def fill(data: Data, prefix: str, spec: dict[str, Any]) -> None:
        params = dict(spec.get("params", {}))
        values = {name: params.pop(name) for name in NUMBERS if params.get(name) is not None}
        if params.get("response_format") in [{"type": name} for name in FORMATS]:
            values["response_format"] = params.pop("response_format")["type"]
        if params.get("tools"):
            values["tools"] = indented(params.pop("tools"))
        if params.get("tool_choice") in list(TOOL_CHOICES):
            values["tool_choice"] = params.pop("tool_choice")
        values["prompt"] = f"{spec['prompt']}:{spec['version']}" if spec.get("prompt") else ""
        values["inputs"] = values["order"] = spec.get("inputs", [])
        values |= {"provider": spec["provider"], "model": spec.get("model"), "params": params or None}
        put(data, prefix, values)

    def specs(self) -> list[dict[str, Any]]:
        params = (self.value("params") or {}) | self.values(OWN_FIELDS)
        if name := self.value("response_format"):
            params["response_format"] = {"type": name}
        spec = {"provider": self.value("provider"), "params": params}
        if self.version:
            spec |= {"prompt": str(self.version.prompt_id), "version": self.version.number}
        else:
            ticked = self.value("inputs") or []
            spec["inputs"] = [name for name in dict.fromkeys([*self.order, *ticked]) if name in ticked]
        return [spec | {"model": model} for model in self.named_models or [""]]

    @property
    def offers_tools(self) -> bool:
        return bool(((self.version.params if self.version else {}) | (self.value("params") or {})).get("tools"))

    @property
    def order(self) -> list[str]:
        """Of the columns that an earlier run sent, which tick boxes alone would not keep."""
        return self.data.getlist(self.add_prefix("order"))

    @property
    def parameters(self) -> list[forms.BoundField]:
        return self.shown([*NUMBERS, "response_format", "tools", "tool_choice", "params"])

    @property
    def has_parameters(self) -> bool:
        return any(field.value() or field.value() == 0 or field.errors for field in self.parameters)

    def field_at(self, path: str) -> str:
        return "prompt" if path == "version" else super().field_at(path)

    def _add_input(self, shelf: Shelf) -> PromptVersion | None:
        choices = version_choices(shelf.prompts, self.typed("prompt"))
        self.add("prompt", forms.ChoiceField, "Prompt", choices=[("", "Raw row, no prompt"), *choices])
        if self.typed("prompt") not in dict(choices):
            return None
        chosen, _, number = self.typed("prompt").partition(":")
        return PromptVersion.objects.select_related("prompt").get(prompt=UUID(chosen), number=number)

    def _add_tools(self, inherited: dict[str, Any], table: Table) -> None:
        about = "Definitions as JSON, in OpenAI's shape."
        if "tools" in inherited:
            about += " Leave it empty for the prompt's."
        elif not self.version and {CONVERSATION, "tools"} <= {field["name"] for field in table.fields}:
            about += " Leave it empty to send each row's own."
        self.add("tools", JsonText, "Tools", widget=TOOLS_BOX, help_text=about)
        usual = "As the prompt says" if "tool_choice" in inherited else "Default"
        self.add("tool_choice", forms.ChoiceField, "Tool choice", choices={"": usual} | TOOL_CHOICES)
