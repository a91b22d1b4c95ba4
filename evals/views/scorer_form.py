"""A scorer's fields, derived from its check's definition, for the eval editor and an experiment's set-up alike."""

from collections.abc import Sequence
from typing import Any, get_origin
from zlib import crc32

from django import forms
from django.core.exceptions import ValidationError
from pydantic.fields import FieldInfo

from evals.checks import CHECKS, Check
from evals.mapping import FIELD, PARTS, default_source
from evals.reach import inputs_of
from evals.scoring import EXTRACTIONS, resolve
from evals.views.catalogue import Catalogue
from evals.views.parts import Data, ObjectField, Part, TextField, put, refusals

WAYS = [("after", "What follows the last…"), ("regex", "The last match of…")]
LONG_OPTIONS, RARE_OPTIONS = ["rubric", "code"], ["params"]


def options_of(check: type[Check]) -> dict[str, FieldInfo]:
    return {
        info.alias or name: info
        for name, info in check.model_fields.items()
        if name not in (*EXTRACTIONS, "answer", "choices")
    }


class ScorerForm(Part):
    """`columns` are those that its inputs can be mapped to. With None, it offers no mapping and no name."""

    def __init__(self, data: Data, prefix: str, catalogue: Catalogue, columns: Sequence[str] | None) -> None:
        super().__init__(data, prefix)
        self.catalogue, self.columns = catalogue, columns
        self.add("kind", forms.CharField, "Kind", widget=forms.HiddenInput)
        self.saved = catalogue.evals.get(self.typed("kind"))
        self.options: dict[str, FieldInfo] = {}
        defaults: dict[str, Any] = {"mapping": {}}
        if self.saved:
            numbers = [(str(number), f"v{number}") for number in range(self.saved.latest.number, 0, -1)]
            self.add_choice("version", "Version", numbers, str(self.saved.version().number))
            version = self.saved.version(int(self.typed("version")))
            self.check, defaults = version.step, version.defaults
            self.inputs, self.lone = inputs_of(version.nodes), len(version.nodes) == 1
        else:
            kind = CHECKS.get(self.typed("kind"), CHECKS["exact_match"])
            self.options = options_of(kind)
            for name, info in self.options.items():
                self._add_option(name, info)
            # As much of a check as says which inputs it reads, though its other options may be wrong as yet.
            texts: dict[str, Any] = {
                name: self.typed(name) for name in self.options if isinstance(self.fields[name], TextField)
            }
            self.check = kind.model_construct(None, **texts)
            self.inputs, self.lone = self.check.inputs, True
        self.graded = self.lone and self.check.graded
        self._add_use(defaults.get("threshold", self.check.usual_threshold))
        self.sources = {name: f"source{crc32(name.encode())}" for name in self.inputs if columns is not None}
        self.usual_sources = {name: defaults["mapping"].get(name, default_source(name)) for name in self.sources}
        self._add_sources()

    @staticmethod
    def fill(data: Data, prefix: str, spec: dict[str, Any], catalogue: Catalogue) -> None:
        """Type in a scorer's spec, and the defaults of what it leaves out."""
        values: dict[str, Any] = {"kind": spec.get("check") or spec["eval"], "required": True}
        if "eval" in spec:
            values["required"] = catalogue.evals[spec["eval"]].version().defaults["required"]
        else:
            options = options_of(CHECKS[spec["check"]]).items()
            values |= {name: info.default for name, info in options if info.annotation is bool or name in LONG_OPTIONS}
        for name, value in spec.items():
            if name in EXTRACTIONS:
                [(values[f"{name}_way"], values[name])] = value.items()
            elif name == "mapping":
                values |= {f"source{crc32(key.encode())}": source for key, source in value.items()}
            elif value or name not in RARE_OPTIONS:
                values[name] = value
        put(data, prefix, values)

    def spec(self) -> dict[str, Any]:
        spec: dict[str, Any] = {"check": self.check.kind}
        if self.saved:
            spec = {"eval": str(self.saved.pk), "version": int(self.typed("version"))}
        spec |= self.values([*self.options, "name", "threshold", "required"])
        spec |= {name: {way: self.value(name) or ""} for name in EXTRACTIONS if (way := self.value(f"{name}_way"))}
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
    def models(self) -> list[str]:
        return self.catalogue.models_of(self.typed("provider"))

    @property
    def main_fields(self) -> list[forms.BoundField]:
        options = [name for name in self.options if name not in RARE_OPTIONS]
        unusual = [field for name, field in self.sources.items() if self.saved or name not in PARTS]
        return self.shown(["version", *options, *["threshold"] * self.graded, *unusual])

    @property
    def further_fields(self) -> list[forms.BoundField]:
        main = [field.name for field in self.main_fields]
        return [field for field in self.visible_fields() if field.name not in main]

    @property
    def further_matters(self) -> bool:
        """Whether something among the further fields is wrong, or changes what is checked."""
        mapped = any(self.typed(self.sources[name]) != usual for name, usual in self.usual_sources.items())
        extracts = any(self.typed(f"{name}_way") for name in EXTRACTIONS)
        return mapped or extracts or any(field.errors for field in self.further_fields)

    def _add_option(self, name: str, info: FieldInfo) -> None:
        label, about = info.title or name, {"help_text": info.description or ""}
        if name == "provider":
            choices = self.catalogue.provider_choices or [("", "None connected yet")]
            self.add_choice(name, label, choices, choices[0][0])
        elif name == "model":
            self.add(name, forms.CharField, label, widget=forms.TextInput({"list": f"{self.prefix}-models"}))
        elif info.annotation is bool:
            self.add(name, forms.BooleanField, label, **about)
        elif info.annotation is float:
            self.add(name, forms.FloatField, label, "" if info.is_required() else f"{info.default:g}", **about)
        elif get_origin(info.annotation) is dict:
            self.add(name, ObjectField, label, **about)
        else:
            self.add(name, TextField, label, widget=forms.Textarea if name in LONG_OPTIONS else None, **about)

    def _add_use(self, threshold: float) -> None:
        whole = "As saved" if self.saved else "All of it"
        for name, part in zip(EXTRACTIONS, ["the answer", "Expected"], strict=True):
            reads_it = ("output" if name == "extract" else "expected") in self.inputs
            if self.typed(f"{name}_way") or (reads_it and self.lone and isinstance(self.check, Check)):
                self.add(f"{name}_way", forms.ChoiceField, f"Part of {part} to use", choices=[("", whole), *WAYS])
            if way := self.typed(f"{name}_way"):
                label, hint = ("Marker", "Answer:") if way == "after" else ("Pattern", r"\d+")
                self.add(name, TextField, f"{label} in {part}", hint, required=True)
        hidden = None if self.graded else forms.HiddenInput
        self.add("threshold", forms.FloatField, "Passes from a score of", f"{threshold:g}", widget=hidden)
        if self.columns is not None:
            self.add("name", forms.CharField, "Name in the results", self.heading)
        self.add("required", forms.BooleanField, "Required: a cell passes only if this does")

    def _add_sources(self) -> None:
        choices = [(source, words[0].upper() + words[1:]) for source, words in PARTS.items()]
        choices += [(FIELD + column, f"Column: {column}") for column in self.columns or []]
        for name, field in self.sources.items():
            usual = self.usual_sources[name]
            blank = [] if usual in dict(choices) else [("", "Choose…")]
            self.add_choice(field, f"Read “{name}” from", blank + choices, usual, required=True)
