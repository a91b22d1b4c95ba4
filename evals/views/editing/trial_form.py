"""The Test panel: what to run the editor's eval on, and the last result."""

from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from django import forms
from django.core import signing
from django.core.exceptions import ValidationError

from accounts.models import Project
from datasets.models import Dataset
from evals.checks.base import clip
from evals.checks.figures import Cost, Latency, Reported
from evals.graph import Node
from evals.mapping import FIELD
from evals.reach import sources_of
from evals.results import Result, Subject, Verdict, Visit
from evals.subjects import recent, subject_of, subject_of_row
from evals.views.parts import Data, Part, TextField
from evals.views.step_fields import source_field
from history.fields import as_text
from traces.filters import MAX_SEARCH
from traces.spans import Level
from traces.targets import targets

SHOWN = 6
FIGURES = {"latency_ms": "Latency in milliseconds", "cost": "Cost in US dollars"}
CHECKED = {Latency.kind: "latency_ms", Cost.kind: "cost"}
TEXTS = {"output": "Answer", "expected": "Expected", "input": "Input"}


class RowOffering(Part):
    """A few things to pick one from, for `<c-offers>`."""

    def __init__(self, data: Data, project: Project) -> None:
        super().__init__(data, "test")
        self.project = project
        self.offers: list[tuple[str, str, str]] = []  # the value, a title and a preview

    @property
    def picked(self) -> str:
        picks = [value for value, *_ in self.offers]
        return self.typed("pick") if self.typed("pick") in picks else next(iter(picks), "")

    def offer_rows(self) -> None:
        datasets = {str(one.pk): one for one in Dataset.objects.filter(project=self.project)}
        choices = [(pk, one.name) for pk, one in datasets.items()] or [("", "None yet")]
        self.add_choice("dataset", "Dataset", choices, choices[0][0])
        self.add("row", forms.IntegerField, "Row id", "Any", min_value=0, max_value=2**62)
        if datasets:
            self.dataset = datasets[self.typed("dataset")]
            rows = self.dataset.rows.filter(**{} if self.value("row") is None else {"scenario": self.value("row")})
            self.rows = {str(row.scenario): row for row in rows[:SHOWN]}
            for key, row in self.rows.items():
                self.offers.append((key, str(row), clip(" · ".join(map(as_text, row.values.values())), 160)))


class TrialForm(RowOffering):
    def __init__(self, data: Data, project: Project, level: str, nodes: list[Node]) -> None:
        super().__init__(data, project)
        self.level = level
        sources = [("trace", f"A recent {level}"), ("row", "A dataset row"), ("typed", "An answer that I type")]
        usual = self.typed("source") or ("trace" if recent(project, level, "", 1) else "typed")
        self.add_choice("source", "Test on", sources, usual)
        self.origin = self.typed("source")
        {"trace": self._offer_traces, "row": self._offer_rows}.get(self.origin, lambda: self._add_texts(nodes))()

    def subject(self) -> Subject | None:
        if not self.is_valid():
            return None
        if self.origin == "typed":
            figures = self.values(FIGURES)
            return Subject(
                self.value("output") or "",
                self.value("input"),
                self.value("expected"),
                {name: self.value(source_field(name)) for name in self._columns},
                scores={name: self.value(f"score{source_field(name)}") for name in self._scores},
                **figures,
            )
        if not self.picked:
            return None
        if self.origin == "row":
            return subject_of_row(self.dataset, self.rows[self.picked], self.value("stand_in"))
        target = targets(Level(self.level), [int(self.picked)]).get(int(self.picked))
        return subject_of(target) if target else None

    @property
    def filled(self) -> bool:
        return bool(self.picked or self.values(name for name in self.fields if name != "source"))

    def _offer_traces(self) -> None:
        self.add("search", forms.CharField, "Search", "Words, or an id", max_length=MAX_SEARCH)
        with suppress(ValidationError):  # the field says what is wrong
            self.offers = [
                (str(one.pk), _title(one.name or self.level.capitalize(), one.input_preview), one.output_preview)
                for one in recent(self.project, self.level, self.typed("search"), SHOWN)
            ]

    def _offer_rows(self) -> None:
        hint = "If empty: the row's “output” column, or else its Expected"
        self.add("stand_in", TextField, "Answer", hint, widget=forms.Textarea)
        self.offer_rows()
        self.order_fields(["source", "dataset", "row"])

    def _add_texts(self, nodes: list[Node]) -> None:
        """A field for each thing that the eval reads."""
        sources = sources_of(nodes, {})
        self._columns = [source.removeprefix(FIELD) for source in sources if source.startswith(FIELD)]
        self._scores = [node.step.score for node in nodes if isinstance(node.step, Reported)]
        read = {name for node in nodes for name in node.step.facts} | {CHECKED.get(node.step.kind) for node in nodes}
        for name, label in TEXTS.items():
            if name in sources:
                self.add(name, TextField, label, widget=forms.Textarea)
        for name in self._columns:
            self.add(source_field(name), TextField, name, widget=forms.Textarea)
        for name in self._scores:
            self.add(f"score{source_field(name)}", forms.FloatField, f"Score “{name}”")
        for name, label in FIGURES.items():
            if name in read:
                self.add(name, forms.FloatField, label)


def _title(name: str, asked: str) -> str:
    """Traces mostly share their names, and differ in what was asked."""
    return f"{name}: {asked}" if asked else name


def remember(result: Result, of: str) -> str:
    """A judge's answer was paid for, so it stays on the page until the eval or what it ran on changes."""
    return signing.dumps(asdict(replace(result, raw=None)), salt=of, compress=True)


def recall(remembered: str, of: str) -> Result | None:
    with suppress(signing.BadSignature):
        parts: dict[str, Any] = signing.loads(remembered, salt=of)
        parts |= {"verdict": Verdict(parts["verdict"]), "path": [Visit(**one) for one in parts["path"]]}
        return Result(**parts)
    return None
