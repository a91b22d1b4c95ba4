"""The columns of a TTS, STT or Image experiment: prompts that are written here, each with its models."""

from typing import Any, NamedTuple

from django import forms

from datasets.models import Table
from evals.views.parts import Data, ObjectField, Part, TextField, put
from experiments.views.setup.column_form import ModelPart
from experiments.views.setup.shelf import Shelf
from providers.params import AUDIO_FORMATS, IMAGE_FORMATS


class Setting(NamedTuple):
    label: str
    hint: str = "Default"
    field: type[forms.Field] = forms.CharField
    choices: tuple[str, ...] = ()


WORDING = {"tts": "Text to speak", "stt": "Instructions (optional)", "image": "What to draw"}
SOURCES = {"stt": ("audio", "Audio column", "Choose…"), "image": ("image", "Image to start from", "None, text alone")}
SETTINGS = {
    "tts": {
        "voice": Setting("Voice", "Such as alloy"),
        "response_format": Setting("Format", choices=AUDIO_FORMATS),
        "speed": Setting("Speed", field=forms.FloatField),
    },
    "stt": {"language": Setting("Language", "Detect, or such as en")},
    "image": {
        "size": Setting("Size", "Such as 1024x1024"),
        "quality": Setting("Quality"),
        "output_format": Setting("Format", choices=IMAGE_FORMATS),
    },
}
OF_PROMPT = ("instructions", "audio", "image")


class InlinePrompt(Part):
    def __init__(self, data: Data, prefix: str, type_: str, table: Table) -> None:
        super().__init__(data, prefix)
        self.columns: list[InlineModel] = []
        texts = [f"{{{{{field['name']}}}}}" for field in table.fields if "media" not in field]
        about = f"A row's values can go in: {' '.join(texts[:8])}" if texts else ""
        self.add("instructions", TextField, WORDING[type_], widget=forms.Textarea({"rows": 2}), help_text=about)
        if type_ in SOURCES:
            kind, label, blank = SOURCES[type_]
            names = [field["name"] for field in table.fields if field.get("media") == kind]
            about = "" if names else f"The dataset has no {kind} column."
            usual = names[0] if names and type_ == "stt" else ""
            choices = [("", blank)] * (not usual) + [(name, name) for name in names]
            self.add_choice(kind, label, choices, usual, help_text=about)


class InlineModel(ModelPart):
    def __init__(self, data: Data, prefix: str, type_: str, shelf: Shelf, prompt: InlinePrompt) -> None:
        super().__init__(data, prefix)
        self.prompt, self.own_fields = prompt, list(SETTINGS[type_])
        prompt.columns.append(self)
        self.add_model(shelf, type_)
        for name, setting in SETTINGS[type_].items():
            if setting.choices:
                choices = [("", setting.hint), *((one, one.upper()) for one in setting.choices)]
                self.add(name, forms.ChoiceField, setting.label, choices=choices)
            else:
                self.add(name, setting.field, setting.label, setting.hint)
        self.add("params", ObjectField, "Other parameters", "{}", help_text="As JSON, in OpenAI's names.")

    @staticmethod
    def fill(data: Data, prefix: str, spec: dict[str, Any], type_: str, prompt: str) -> None:
        params = dict(spec.get("params", {}))
        values = {name: params.pop(name) for name in SETTINGS[type_] if isinstance(params.get(name), str | int | float)}
        values |= {"of": prompt, "provider": spec["provider"], "model": spec.get("model"), "params": params or None}
        put(data, prefix, values)

    def specs(self) -> list[dict[str, Any]]:
        params = (self.value("params") or {}) | self.values(self.own_fields)
        spec = {"provider": self.value("provider"), "params": params} | self.prompt.values(OF_PROMPT)
        return [spec | {"model": model} for model in self.named_models or [""]]

    @property
    def offers_tools(self) -> bool:
        return False

    @property
    def settings(self) -> list[forms.BoundField]:
        return self.shown(["provider", "model", *self.own_fields])

    def blame(self, path: str, messages: list[str]) -> None:
        if path in OF_PROMPT:
            self.prompt.blame(path, messages)
        else:
            super().blame(path, messages)
