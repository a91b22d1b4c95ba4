"""A scorer's fields in an experiment's set-up: a check with its options, or a saved eval."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from evals.checks import CHECKS, Check
from evals.mapping import FIELD, PARTS, default_source
from evals.reach import inputs_of
from evals.scoring import resolve
from evals.views.catalogue import Catalogue
from evals.views.parts import Data, put
from evals.views.step_fields import StepFields, as_typed, source_field
from history.validating import refusals


class ScorerForm(StepFields):
    """`columns` are those that its inputs can be mapped to. With None, it offers no mapping and no name."""

    def __init__(self, data: Data, prefix: str, catalogue: Catalogue, columns: Sequence[str] | None) -> None:
        super().__init__(data, prefix, catalogue)
        self.columns = columns
        self.add("kind", forms.CharField, "Kind", widget=forms.HiddenInput)
        self.saved = catalogue.evals.get(self.typed("kind"))
        if self.saved:
            numbers = [(str(number), f"v{number}") for number in range(self.saved.latest.number, 0, -1)]
            self.add_choice("version", "Version", numbers, str(self.saved.version().number))
            version = self.saved.version(int(self.typed("version")))
            self.check, self.summary, defaults = version.step, version.summary, version.defaults
            inputs, lone = inputs_of(version.nodes), len(version.nodes) == 1
        else:
            kind = CHECKS.get(self.typed("kind"), CHECKS["exact_match"])
            self.check = self.add_options(kind, ["choices", *["answer"] * (self.typed("answer") != "yes_no")])
            self.summary, defaults = kind.summary, {"threshold": self.check.usual_threshold, "mapping": {}}
            inputs, lone = self.check.inputs, True
        self.graded = lone and self.check.graded
        if lone and isinstance(self.check, Check):
            self.add_extractions(inputs, "As saved" if self.saved else "All of it")
        self._add_use(defaults["threshold"])
        self.sources = {name: source_field(name) for name in inputs if columns is not None}
        self.usual_sources = {name: defaults["mapping"].get(name, default_source(name)) for name in self.sources}
        self._add_sources()

    @staticmethod
    def fill(data: Data, prefix: str, spec: dict[str, Any], catalogue: Catalogue) -> None:
        """Type in a scorer's spec, and the defaults of what it leaves out."""
        required = "eval" not in spec or catalogue.evals[spec["eval"]].version().defaults["required"]
        values = {"kind": spec.get("check") or spec["eval"], "required": required}
        values |= as_typed(CHECKS.get(spec.get("check", "")), spec)
        put(data, prefix, values | {source_field(name): to for name, to in values.pop("mapping", {}).items()})

    def spec(self) -> dict[str, Any]:
        spec: dict[str, Any] = {"check": self.check.kind}
        if self.saved:
            spec = {"eval": str(self.saved.pk), "version": int(self.typed("version"))}
        spec |= self.option_values() | self.values(["name", "threshold", "required"])
        if mapping := {name: source for name, field in self.sources.items() if (source := self.value(field))}:
            spec["mapping"] = mapping
        return spec

    def resolves(self) -> bool:
        """Whether the scorer is in order. If not, its fields say why."""
        try:
            resolve(self.catalogue.project, self.spec(), self.columns)
        except ValidationError as error:
            for path, messages in refusals(error):
                if path != "mapping" or not self.errors:
                    self.blame(path, messages)
        return not self.errors

    @property
    def heading(self) -> str:
        return self.saved.name if self.saved else self.check.label

    @property
    def main_fields(self) -> list[forms.BoundField]:
        unusual = [field for name, field in self.sources.items() if self.saved or name not in (*PARTS, "tools")]
        return [*self.shown(["version"]), *super().main_fields, *self.shown([*["threshold"] * self.graded, *unusual])]

    @property
    def further_matters(self) -> bool:
        mapped = any(self.typed(self.sources[name]) != usual for name, usual in self.usual_sources.items())
        return mapped or super().further_matters

    def _add_use(self, threshold: float) -> None:
        hidden = None if self.graded else forms.HiddenInput
        self.add("threshold", forms.FloatField, self.check.threshold_label, f"{threshold:g}", widget=hidden)
        if self.columns is not None:
            self.add("name", forms.CharField, "Name in the results", self.heading)
        self.add("required", forms.BooleanField, "Required: a cell passes only if this does")

    def _add_sources(self) -> None:
        choices = [(source, words[0].upper() + words[1:]) for source, words in PARTS.items()]
        choices += [(FIELD + column, f"Column: {column}") for column in self.columns or []]
        for name, field in self.sources.items():
            usual = self.usual_sources[name]
            blank = [] if usual in dict(choices) else [("", "Choose…")]
            needed = name not in self.check.optional_inputs
            self.add_choice(field, f"Read “{name}” from", blank + choices, usual, required=needed)
