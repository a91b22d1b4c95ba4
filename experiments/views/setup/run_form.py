from typing import Any

from django import forms
from django.db.models.functions import Now

from accounts.models import Project
from datasets.models import Dataset, Table
from evals.views.parts import Data, Part, put
from experiments.models import Experiment
from experiments.models.experiment import comparable_types
from experiments.spec import DEFAULT_BASELINE, DEFAULT_CONCURRENCY

BASIC = ["dataset", "type", "name", "baseline"]
ADVANCED = ["repetitions", "limit", "concurrency", "spending_cap", "early_stopping"]
AGREEMENT = ["match", "quorum", "provider", "model", "overwrite"]
TYPES = {
    "llm": "LLM: prompts and agents",
    "tts": "TTS: text to speech",
    "stt": "STT: speech to text",
    "image": "Image generation",
}
RECENT_RUNS = 100


def usable_datasets(project: Project) -> list[Dataset]:
    return list(Dataset.objects.filter(project=project, archived_at=None))


class RunForm(Part):
    """All of an experiment but its columns and scorers. An edit has only the fields that can still change."""

    def __init__(self, data: Data, table: Table, type_: str = "llm") -> None:
        super().__init__(data, "run")
        self.table, self.experiment_type = table, type_
        choices = [("", "Expected"), *((field["name"], f"Column: {field['name']}") for field in table.fields)]
        about = "A base column stands in for Expected, and is never sent to a model."
        self.add_choice("base_column", "Check answers against", choices, "", help_text=about)
        about = "Calls at a time, over all columns."
        self.add("concurrency", forms.IntegerField, "Concurrency", DEFAULT_CONCURRENCY, help_text=about)
        about = "The run stops once it has cost this much."
        self.add("spending_cap", forms.FloatField, "Spending cap in US dollars", "None", help_text=about)

    @staticmethod
    def fill(data: Data, spec: dict[str, Any]) -> None:
        plain = {name: spec[name] for name in [*BASIC, *ADVANCED, "base_column"] if name in spec}
        put(data, "run", plain | (spec.get("agreement") or {}))

    def spec(self) -> dict[str, Any]:
        """What is left empty is named too, since an edit keeps whatever it is not told of."""
        return {name: self.value(name) for name in ["base_column", "concurrency", "spending_cap"]}

    @property
    def advanced(self) -> list[forms.BoundField]:
        return self.shown(ADVANCED)

    @property
    def has_advanced(self) -> bool:
        usual = {"concurrency": DEFAULT_CONCURRENCY, "repetitions": 1}
        return any(
            field.errors or self.value(field.name) not in (None, usual.get(field.name, False))
            for field in self.advanced
        )


class NewRunForm(RunForm):
    def __init__(self, data: Data, datasets: list[Dataset], providers: list[tuple[str, str]]) -> None:
        chosen = data.get("run-dataset")
        self.dataset = dataset = next((one for one in datasets if str(one.pk) == chosen), datasets[0])
        type_ = str(data.get("run-type"))
        super().__init__(data, dataset, type_ if type_ in TYPES and providers else "llm")
        self.add_choice(
            "type", "Type", list(TYPES.items()) if providers else [("llm", TYPES["llm"])], self.experiment_type
        )
        choices = [(str(one.pk), f"{one.name} ({one.row_count:,} row{'s' * (one.row_count != 1)})") for one in datasets]
        about = "The run pins its latest version, so later edits do not change it."
        self.add("dataset", forms.ChoiceField, "Dataset", choices=choices, required=True, help_text=about)
        self.add("name", forms.CharField, "Name", help_text="Leave it empty to take the suggested one.")
        self._add_baseline()
        self.add("repetitions", forms.IntegerField, "Repetitions", 1, help_text="Answers for each row and column.")
        self.add("limit", forms.IntegerField, "Row limit", f"All {dataset.row_count:,}", help_text="The first rows.")
        about = "Rows run in random order. It needs two columns, or a run to compare against."
        self.add("early_stopping", forms.BooleanField, "Stop early once the winner is settled", help_text=about)
        if self.experiment_type in ("llm", "stt"):
            self._add_agreement(providers)

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if name and Experiment.objects.filter(dataset=self.dataset, name=name).exists():
            raise forms.ValidationError(f"{self.dataset} already has an experiment with this name.")
        return name

    def spec(self) -> dict[str, Any]:
        agreement = {"agreement": self.values(AGREEMENT)} if self.value("match") else {}
        return super().spec() | self.values([*BASIC, *ADVANCED]) | agreement

    def suggest(self, name: str) -> None:
        self.fields["name"].widget.attrs["placeholder"] = name

    def field_at(self, path: str) -> str:
        part, _, option = path.partition(".")
        return (option if option in self.fields else "match") if part == "agreement" else part

    @property
    def agreement(self) -> list[forms.BoundField]:
        return self.shown(AGREEMENT)

    def _add_baseline(self) -> None:
        ended = Experiment.objects.filter(dataset=self.dataset, latest__job__finished_at__lte=Now())
        ended = ended.filter(type__in=comparable_types(self.experiment_type))
        runs = [
            *ended.filter(archived_at=None)
            .order_by("-pinned", "-number")
            .values_list("pk", "name", "pinned")[:RECENT_RUNS]
        ]
        usual = f"The pinned run, {runs[0][1]}" if runs and runs[0][2] else "The latest completed run"
        choices = [(DEFAULT_BASELINE, usual), ("none", "Nothing"), *((str(pk), name) for pk, name, _ in runs)]
        about = "" if runs else "There is none yet, so this one becomes the baseline."
        self.add_choice("baseline", "Compare against", choices, DEFAULT_BASELINE, help_text=about)

    def _add_agreement(self, providers: list[tuple[str, str]]) -> None:
        matches = [
            ("", "Do not set Expected"),
            ("text", "The text matches"),
            ("judge", "A model says they mean the same"),
        ]
        about = "Where the columns agree, their answer becomes the row's Expected."
        self.add("match", forms.ChoiceField, "Same answer when", choices=matches, help_text=about)
        if not self.typed("match"):
            return
        self.add_choice("quorum", "Who must agree", [("majority", "A majority"), ("all", "All columns")], "majority")
        if self.typed("match") == "judge":
            self.add(
                "provider", forms.ChoiceField, "Judge's provider", choices=[("", "The first column's"), *providers]
            )
            self.add("model", forms.CharField, "Judge's model", "The first column's")
        self.add("overwrite", forms.BooleanField, "Overwrite an Expected that is already there")
