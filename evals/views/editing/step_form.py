from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from evals.checks import GROUPS, Check
from evals.checks.judge import Judge
from evals.checks.python import Python
from evals.graph import MAX_ROUTES, DrawnStep, Node
from evals.mapping import FIELD, PARTS
from evals.steps import KINDS, MAX_CONDITIONS, OPS, Ending, Filter, Review
from evals.views.catalogue import Catalogue
from evals.views.parts import Data, Part, put
from evals.views.step_fields import StepFields, as_typed, source_field
from history.fields import as_text
from history.validating import refusals

KIND_CHOICES = [
    (group, [(kind.kind, kind.label) for kind in kinds])
    for group, kinds in (GROUPS | {"Routing": (Filter, Review, Ending)}).items()
]
CONDITION = ("field", "op", "value")


class OptionsForm(StepFields):
    """Those of one kind. Each kind has a prefix of its own, so a change of kind starts from its defaults."""

    def __init__(self, data: Data, prefix: str, kind: str, catalogue: Catalogue) -> None:
        super().__init__(data, f"{prefix}-{kind}", catalogue)
        if not self.typed("filled"):
            self.fill(data, prefix, {"kind": kind, "options": {}})
        self.add("filled", forms.CharField, "", widget=forms.HiddenInput)
        without = ["conditions"]
        if issubclass(KINDS[kind], Judge):
            without += ["answer"] * (kind != Judge.kind and self.typed("answer") in ("", "score"))
            without += ["choices"] * (self.typed("answer") != "choice")
        self.check = self.add_options(KINDS[kind], without)
        if self.check.graded:
            self.add("threshold", forms.FloatField, self.check.threshold_label, f"{self.check.usual_threshold:g}")
        if isinstance(self.check, Check):
            self.add_extractions(self.check.inputs, "All of it")
        for name in self.check.inputs:
            about = "" if name != self.check.inputs[-1] else "output, input, expected, tool_calls or a field's name"
            self.add(source_field(name), forms.CharField, f"Read “{name}” from", name, help_text=about)
        self.rows = self._add_conditions() if kind == Filter.kind else []

    @staticmethod
    def fill(data: Data, prefix: str, step: dict[str, Any]) -> None:
        values = as_typed(KINDS[step["kind"]], step["options"])
        values |= {"filled": 1, "threshold": step.get("threshold")}
        for row, condition in enumerate(values.pop("conditions", [])):
            values |= {
                f"{part}{row}": as_text(value).removesuffix(".0" * isinstance(value, float))
                for part, value in condition.items()
            }
        for name, source in step.get("mapping", {}).items():
            values[source_field(name)] = source if source.removeprefix(FIELD) in PARTS else source.removeprefix(FIELD)
        put(data, f"{prefix}-{step['kind']}", values)

    def drawn(self) -> dict[str, Any]:
        options = self.option_values()
        if self.rows:
            rows = ({part: self.value(f"{part}{row}") or "" for part in CONDITION} for row in range(len(self.rows)))
            options["conditions"] = [row for row in rows if row["field"]] or None
        typed = {name: source for name in self.check.inputs if (source := self.value(source_field(name)))}
        mapping = {name: to if to in PARTS else FIELD + to.removeprefix(FIELD) for name, to in typed.items()}
        return {"options": options, "threshold": self.value("threshold"), "mapping": mapping}

    def field_at(self, path: str) -> str:
        return "field0" if path == "conditions" else super().field_at(path)

    @property
    def conditions(self) -> list[list[forms.BoundField]]:
        return [self.shown(row) for row in self.rows]

    @property
    def main_fields(self) -> list[forms.BoundField]:
        rare = ["choices"] if self.check.kind == Python.kind else []
        return [field for field in super().main_fields if field.name not in rare] + self.shown(["threshold"])

    @property
    def further_fields(self) -> list[forms.BoundField]:
        return [field for field in super().further_fields if not any(field.name in row for row in self.rows)]

    @property
    def further_matters(self) -> bool:
        return super().further_matters or any(self.typed(field.name) for field in self.further_fields)

    def _add_conditions(self) -> list[list[str]]:
        """There is always an empty row to fill in."""
        used = max((row + 1 for row in range(MAX_CONDITIONS) if self.typed(f"field{row}")), default=0)
        rows = range(min(used + 1, MAX_CONDITIONS))
        for row in rows:
            offers = forms.TextInput({"list": "filter-fields"})
            self.add(f"field{row}", forms.CharField, f"Field {row + 1}", "Field", widget=offers)
            self.add_choice(f"op{row}", f"Comparison {row + 1}", list(OPS.items()), "is")
            self.add(f"value{row}", forms.CharField, f"Value {row + 1}", "Value")
        return [[f"{part}{row}" for part in CONDITION] for row in rows]


class StepForm(Part):
    """A step's kind, name and routes. Routes go by the place of the answer, so they outlast a change of kind."""

    def __init__(self, data: Data, prefix: str, catalogue: Catalogue) -> None:
        super().__init__(data, prefix)
        self.key, self.step_id = prefix, self.typed("id") or prefix
        self.kind = self.typed("kind") if self.typed("kind") in KINDS else "exact_match"
        self.put({"kind": self.kind})
        self.options = OptionsForm(data, prefix, self.kind, catalogue)
        self.answers = list(dict.fromkeys(self.options.check.answers))[:MAX_ROUTES]
        self.name = self.typed("name").strip()[:120] or None
        self.step = self.options.check
        try:
            self.step = DrawnStep.read({"kind": self.kind} | self.options.drawn()).node().step
        except ValidationError as error:
            for path, messages in refusals(error):
                self.options.blame(path, messages)
        self.title = self.name or (self.step.label if self.options.errors else self.step.title)
        self.problems = self.options.problems_of(self.title)
        self.add("id", forms.CharField, "", widget=forms.HiddenInput)
        self.add("kind", forms.ChoiceField, "Kind", choices=KIND_CHOICES)
        self.add("name", forms.CharField, "Step name", self.title, max_length=120)

    @property
    def targets(self) -> list[str]:
        return [self.typed(f"route{place}") for place in range(len(self.answers))]

    def add_routes(self, choices: list[tuple[str, str]]) -> None:
        for place, answer in enumerate(self.answers):
            self.add_choice(f"route{place}", f"If it answers “{answer}”", choices, "")

    @property
    def routes(self) -> list[forms.BoundField]:
        return self.shown(f"route{place}" for place in range(len(self.answers)))

    def node(self, routes: dict[str, str]) -> Node:
        """For the picture and for naming problems, so also while its options are wrong."""
        return Node(self.step_id, self.step, routes, self.title)

    @property
    def carried(self) -> list[tuple[str, str]]:
        """What was typed, for hidden fields while another step is shown."""
        names = [part.add_prefix(name) for part in (self, self.options) for name in part.fields]
        return [(name, str(self.data[name])) for name in names if name in self.data]
