"""All that is on the playground's page. Its state is in what was posted, so the server keeps none."""

from typing import Any

from django import forms
from django.http import QueryDict

from datasets.models import Dataset
from evals.views.parts import Data, Part, TextField, put
from experiments.views.setup.arranging import append_part, prefixes_of
from experiments.views.setup.shelf import Shelf
from experiments.views.setup.starting import asked_version, usual_model
from playground.views.panel_form import PanelForm

MAX_PANELS = 6
MAX_VARIABLES = 200
GROUP = "columns"  # which is what panels become


class VariablesForm(Part):
    """A value for each variable of any panel: typed, or from a row of a dataset."""

    def __init__(self, data: Data, panels: list[PanelForm], datasets: list[Dataset]) -> None:
        super().__init__(data, "variables")
        self.names = list(dict.fromkeys(name for panel in panels for name in panel.variables))[:MAX_VARIABLES]
        filled = {str(one.pk): one for one in datasets if one.row_count}
        self.add_choice(
            "origin", "Values", [("", "Typed here"), *((pk, f"From {one}") for pk, one in filled.items())], ""
        )
        self.dataset = filled.get(self.typed("origin"))
        for name in self.names:
            self.add(_field_for(name), TextField, name, widget=forms.Textarea({"rows": 1}))
        if self.dataset:
            self.put({"row": self.typed("row") or 1})
            self.add("row", forms.IntegerField, "Row", min_value=1, max_value=self.dataset.row_count)
        self.source = self.dataset.rows[self.value("row") - 1 :].first() if self.dataset and self.value("row") else None

    @property
    def typed_fields(self) -> list[forms.BoundField]:
        return self.shown(map(_field_for, self.names))

    @property
    def given(self) -> dict[str, Any]:
        if self.dataset:
            return self.dataset.by_name(self.source.values) if self.source else {}
        return {name: self.value(_field_for(name)) or "" for name in self.names}

    @property
    def from_row(self) -> list[tuple[str, bool, Any]]:
        given = self.given
        return [(name, name in given, given.get(name)) for name in self.names]


def panel_forms(data: Data, shelf: Shelf) -> list[PanelForm]:
    return [PanelForm(data, prefix, shelf) for prefix in prefixes_of(data, GROUP)[:MAX_PANELS]]


def add_panel(data: Data, query: QueryDict, shelf: Shelf, datasets: list[Dataset]) -> None:
    """With the version that an address names, or asking for the inputs of its dataset, or else blank."""
    usual, prefix, version = usual_model(shelf), append_part(data, GROUP), asked_version(query, shelf)
    PanelForm.fill(data, prefix, version, usual["provider"], usual["model"])
    if dataset := next((one for one in datasets if str(one.pk) == query.get("dataset")), None):
        put(data, "variables", {"origin": str(dataset.pk)})
        if not version:
            inputs = (f"{{{{{field['name']}}}}}" for field in dataset.fields if field["role"] == "input")
            put(data, prefix, {"content": ["", "\n\n".join(inputs)]})


def load_versions(data: Data, shelf: Shelf) -> None:
    """A panel that was told to load a version gives way to a new one, since a browser keeps what was typed in it."""
    for old in prefixes_of(data, GROUP):
        prompt, _, number = str(data.get(f"{old}-load", "")).partition(":")
        if prompt:
            query = QueryDict(mutable=True)
            query.update({"prompt": prompt, "version": number})
            order, new = prefixes_of(data, GROUP), append_part(data, GROUP)
            provider, model = (str(data.get(f"{old}-{name}", "")) for name in ("provider", "model"))
            PanelForm.fill(data, new, asked_version(query, shelf), provider, model)
            data.setlist(GROUP, [new if one == old else one for one in order])


def _field_for(name: str) -> str:
    """A variable may be called anything, and a control's id may not."""
    return f"of-{name.encode().hex()}"
