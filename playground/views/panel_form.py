from functools import cached_property
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from evals.views.parts import Data, put
from experiments.views.setup.column_form import ColumnPart
from experiments.views.setup.shelf import RECENT_VERSIONS, Shelf
from history.validating import refusals
from playground.panels import Panel
from prompts.content import Content
from prompts.models import PromptVersion
from prompts.templating import names_in
from prompts.views.forms import PromptForm

BLANK = [("system", ""), ("user", "{{question}}")]


class PanelForm(PromptForm, ColumnPart):
    """The prompt editor's form, with a provider."""

    def __init__(self, data: Data, prefix: str, shelf: Shelf) -> None:
        super().__init__(data, prefix)
        self.shelf, self.models = shelf, shelf.models_of(self.typed("provider"))
        del self.fields["note"], self.fields["base"]
        self.add("name", forms.CharField, "Prompt", "Name this prompt", max_length=120)
        self.add("provider", forms.ChoiceField, "Provider", choices=shelf.provider_choices, required=True)
        self.add(
            "model", forms.CharField, "Model", max_length=200, widget=forms.TextInput({"list": f"{prefix}-models"})
        )

    @staticmethod
    def fill(data: Data, prefix: str, version: PromptVersion | None, provider: str, model: str) -> None:
        values: dict[str, Any] = dict(PromptForm.showing(version, name=version.prompt.name).initial) if version else {}
        rows = values.pop("rows", BLANK)
        values |= {"provider": provider, "model": values.get("model") or model}
        put(data, prefix, values | {"role": [role for role, _ in rows], "content": [text for _, text in rows]})

    @property
    def offers_tools(self) -> bool:
        return bool(self.panel and self.panel.content.params.get("tools"))

    @cached_property
    def panel(self) -> Panel | None:
        """None if the form is not in order."""
        if not self.is_valid():
            return None
        typed = self.cleaned_data
        try:
            content = Content.checked(typed["messages"], typed["model"], typed["params"])
        except ValidationError as error:
            for path, messages in refusals(error):
                self.blame(path, messages)
            return None
        return Panel(typed["name"], content, self.shelf.providers[typed["provider"]])

    def specs(self) -> list[dict[str, Any]]:
        """Which version its column runs is settled only when the run starts."""
        return [{}] if self.panel else []

    @cached_property
    def saved(self) -> PromptVersion | None:
        return self.panel.saved() if self.panel else None

    @property
    def next_number(self) -> int:
        name = self.typed("name").strip()
        return 1 + next((numbers[0] for (_, known), numbers in self.shelf.prompts.items() if known == name), 0)

    @property
    def variables(self) -> list[str]:
        return names_in("\n".join(text for _, text in self.rows))

    @property
    def versions(self) -> list[tuple[str, str]]:
        """To load: every version of this panel's prompt, and the recent ones of the others."""
        return [
            (f"{pk}:{number}", f"{name} v{number}")
            for (pk, name), numbers in self.shelf.prompts.items()
            for number in (numbers if name == self.typed("name") else numbers[:RECENT_VERSIONS])
        ]

    @property
    def has_parameters(self) -> bool:
        return any(self[name].errors for name in ("temperature", "max_tokens", "tools", "params"))

    @property
    def parameter_names(self) -> list[str]:
        return list(self.panel.content.params) if self.panel else []
