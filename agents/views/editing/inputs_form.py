from typing import Any

from django import forms

from accounts.models import Project
from evals.views.editing.trial_form import RowOffering
from evals.views.parts import Data, TextField
from evals.views.step_fields import source_field

MAX_TYPED = 50


class InputsForm(RowOffering):
    """What the agent is tried on."""

    def __init__(self, data: Data, project: Project, names: list[str]) -> None:
        super().__init__(data, project)
        self._names = names
        self.add_choice("source", "Try on", [("typed", "Inputs that I type"), ("row", "A dataset row")], "typed")
        self.origin = self.typed("source")
        if self.origin == "row":
            self.offer_rows()
        else:
            for name in names[:MAX_TYPED]:
                self.add(source_field(name), TextField, name, widget=forms.Textarea)

    def inputs(self) -> dict[str, Any]:
        if self.origin == "row":
            return self.dataset.by_name(self.rows[self.picked].values) if self.picked else {}
        return {name: self.value(source_field(name)) or "" for name in self._names}
