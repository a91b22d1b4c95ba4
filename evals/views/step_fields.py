"""A step's fields, derived from its definition, for the eval editor and an experiment's set-up alike."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, get_origin
from uuid import UUID
from zlib import crc32

from django import forms
from pydantic.fields import FieldInfo

from evals.checks.base import ModelCheck, Step
from evals.scoring import EXTRACTIONS
from evals.steps import OPTION_WORDS
from evals.views.catalogue import Catalogue
from evals.views.parts import Data, ObjectField, Part, TextField
from providers.models import ModelType

WAYS = [("after", "What follows the last…"), ("regex", "The last match of…")]
LONG_OPTIONS, RARE_OPTIONS = ["rubric", "code", "question"], ["params"]
CODE = {"class": "code", "spellcheck": "false", "autocapitalize": "off"}


def options_of(kind: type[Step], without: Iterable[str] = ()) -> dict[str, FieldInfo]:
    left_out = {*EXTRACTIONS, "code_hash", *without}
    return {info.alias or name: info for name, info in kind.model_fields.items() if name not in left_out}


def source_field(name: str) -> str:
    """An input's name may be any text, and a field's may not."""
    return f"source{crc32(name.encode())}"


def as_typed(kind: type[Step] | None, options: dict[str, Any]) -> dict[str, Any]:
    """What stands in the fields for these options, and for the defaults that an empty field would not mean."""
    shown = [*LONG_OPTIONS, "choices"]
    known = options_of(kind).items() if kind else ()
    defaults = {name: info.default for name, info in known if info.annotation is bool or name in shown}
    values: dict[str, Any] = {}
    for name, value in (defaults | options).items():
        if name in EXTRACTIONS:
            [(values[f"{name}_way"], values[name])] = value.items()
        elif name == "choices":
            values[name] = "\n".join(value)
        elif value or name not in RARE_OPTIONS:
            values[name] = value
    return values


class LinesField(TextField):
    def to_python(self, value: Any) -> Any:
        return [line.strip() for line in super().to_python(value).split("\n") if line.strip()]


class StepFields(Part):
    def __init__(self, data: Data, prefix: str, catalogue: Catalogue) -> None:
        super().__init__(data, prefix)
        self.catalogue = catalogue
        self.options: dict[str, FieldInfo] = {}
        self._model_type: str = ModelType.LLM

    def add_options(self, kind: type[Step], without: Iterable[str]) -> Step:
        """Gives as much of a step as says what it reads and answers, though its other options may be wrong as yet."""
        self.options = options_of(kind, without)
        if issubclass(kind, ModelCheck):
            self._model_type = kind.model_type
        for name, info in self.options.items():
            self._add_option(name, info)
        texts: dict[str, Any] = {
            name: self.fields[name].to_python(self.typed(name))
            for name in self.options
            if isinstance(self.fields[name], TextField | forms.ChoiceField)
        }
        return kind.model_construct(None, **texts | {"conditions": []})

    def add_extractions(self, inputs: Iterable[str], whole: str) -> None:
        for name, read, part in zip(EXTRACTIONS, ["output", "expected"], ["the answer", "Expected"], strict=True):
            if self.typed(f"{name}_way") or read in inputs:
                self.add(f"{name}_way", forms.ChoiceField, f"Part of {part} to use", choices=[("", whole), *WAYS])
            if way := self.typed(f"{name}_way"):
                label, hint = ("Marker", "Answer:") if way == "after" else ("Pattern", r"\d+")
                self.add(name, TextField, f"{label} in {part}", hint, required=True)

    def option_values(self) -> dict[str, Any]:
        ways = {name: {way: self.value(name) or ""} for name in EXTRACTIONS if (way := self.value(f"{name}_way"))}
        return self.values(self.options) | ways

    @property
    def models(self) -> list[str]:
        return self.catalogue.models_of(self.typed("provider"), self._model_type)

    @property
    def main_fields(self) -> list[forms.BoundField]:
        return self.shown(name for name in self.options if name not in RARE_OPTIONS)

    @property
    def further_fields(self) -> list[forms.BoundField]:
        main = [field.name for field in self.main_fields]
        return [field for field in self.visible_fields() if field.name not in main]

    @property
    def further_matters(self) -> bool:
        """Whether something among the further fields is wrong, or changes what is checked."""
        extracts = any(self.typed(f"{name}_way") for name in EXTRACTIONS)
        return extracts or any(field.errors for field in self.further_fields)

    def _add_option(self, name: str, info: FieldInfo) -> None:
        label, about = info.title or name, {"help_text": info.description or ""}
        if name == "provider":
            choices = self.catalogue.provider_choices or [("", "None connected yet")]
            with suppress(ValueError):  # or another provider would take a deleted one's place unasked
                if (held := str(UUID(self.typed(name)))) not in dict(choices):
                    choices = [*choices, (held, "Deleted: choose another")]
            self.add_choice(name, label, choices, choices[0][0])
        elif name == "model":
            self.add(name, forms.CharField, label, widget=forms.TextInput({"list": f"{self.prefix}-models"}))
        elif name in OPTION_WORDS:
            self.add_choice(name, label, list(OPTION_WORDS[name].items()), info.default)
        elif name == "choices":
            self.add(name, LinesField, label, widget=forms.Textarea, **about)
        elif info.annotation is bool:
            self.add(name, forms.BooleanField, label, **about)
        elif info.annotation in (float, float | None):
            self.add(
                name, forms.FloatField, label, f"{info.default:g}" if isinstance(info.default, float) else "", **about
            )
        elif get_origin(info.annotation) is dict:
            self.add(name, ObjectField, label, **about)
        else:
            widget = forms.Textarea(CODE if name == "code" else None) if name in LONG_OPTIONS else None
            self.add(name, TextField, label, widget=widget, **about)
