"""The whole set-up form: its parts, the spec that they add up to, and where each refusal belongs."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError

from evals.views.parts import Part
from evals.views.scorer_form import ScorerForm
from experiments.views.setup.arranging import FORMS, prefixes_of
from experiments.views.setup.column_form import ColumnForm, ColumnPart
from experiments.views.setup.inline_form import SETTINGS, InlineModel, InlinePrompt
from experiments.views.setup.run_form import BASIC, RunForm
from experiments.views.setup.shelf import Shelf
from history.validating import refusals

STEPS = ["Basic info", "Configuration", "Evaluations"]
PART = re.compile(r"(columns|scorers)\[(\d+)\]\.?(.*)")


class Problem(NamedTuple):
    step: int
    anchor: str
    where: str
    message: str


class Setup:
    def __init__(
        self, run: RunForm, shelf: Shelf, metadata: Sequence[str] = (), columns: Sequence[ColumnPart] = ()
    ) -> None:
        """`metadata` names what ingested outputs carry, which scorers can read as they do a row's columns.

        `columns` are forms to use in place of the usual ones.
        """
        data, table = run.data, run.table
        names = list(dict.fromkeys([*(field["name"] for field in table.fields), *metadata]))
        self.run = run
        self.prompts: list[InlinePrompt] = []
        self.columns = columns or (
            self._inline_columns(shelf) if run.experiment_type in SETTINGS else self._llm_columns(shelf)
        )
        self.scorers = [ScorerForm(data, prefix, shelf, names) for prefix in prefixes_of(data, "scorers")]
        # A scorer that is not in order is left out of the spec, so that the rest can still be previewed.
        sound = [scorer for scorer in self.scorers if scorer.resolves()]
        self._given: dict[str, list[tuple[Part, dict[str, Any]]]] = {
            "columns": [(column, spec) for column in self.columns for spec in column.specs()],
            "scorers": [(scorer, scorer.spec()) for scorer in sound],
        }

    def _llm_columns(self, shelf: Shelf) -> list[ColumnPart]:
        data = self.run.data
        return [
            FORMS.get(str(data.get(f"{prefix}-kind")), ColumnForm)(data, prefix, shelf, self.run.table)
            for prefix in prefixes_of(data, "columns")
        ]

    def _inline_columns(self, shelf: Shelf) -> list[ColumnPart]:
        data, type_ = self.run.data, self.run.experiment_type
        self.prompts = [InlinePrompt(data, prefix, type_, self.run.table) for prefix in prefixes_of(data, "prompts")]
        return [
            InlineModel(data, prefix, type_, shelf, prompt)
            for prompt in self.prompts
            for prefix in prefixes_of(data, "columns")
            if data.get(f"{prefix}-of") == prompt.prefix
        ]

    @property
    def last_model(self) -> ColumnForm | None:
        return next((column for column in reversed(self.columns) if isinstance(column, ColumnForm)), None)

    def spec(self) -> dict[str, Any]:
        return self.run.spec() | {group: [spec for _, spec in given] for group, given in self._given.items()}

    @contextmanager
    def refusals(self) -> Iterator[None]:
        """Put each refusal of the spec at the field that caused it."""
        try:
            yield
        except ValidationError as error:
            for path, messages in refusals(error):
                if part := PART.fullmatch(path):
                    self._given[part[1]][int(part[2])][0].blame(part[3], messages)
                elif path == "columns" and self.columns:
                    self.columns[-1].blame("model", messages)
                else:
                    self.run.blame(path, messages)

    def problems(self, column: str = "Column") -> list[Problem]:
        """In the order of the page, which calls each of its columns a `column`."""
        found = [
            *(_problem(1 if name in BASIC else 3, self.run, name, "") for name in self.run.errors),
            *(_problem(2, form, name, f"Prompt {n}") for n, form in enumerate(self.prompts, 1) for name in form.errors),
            *(_problem(2, one, name, f"{column} {n}") for n, one in enumerate(self.columns, 1) for name in one.errors),
            *(_problem(3, form, name, form.heading) for form in self.scorers for name in form.errors),
        ]
        return sorted(found, key=lambda problem: problem.step)

    def hush(self) -> None:
        for part in [self.run, *self.prompts, *self.columns, *self.scorers]:
            part.hush()


def _problem(step: int, form: Part, name: str, heading: str) -> Problem:
    message = " ".join(map(str, form.errors[name]))
    if name == NON_FIELD_ERRORS:
        return Problem(step, form.prefix or "", heading, message)
    return Problem(step, form[name].auto_id, " · ".join(filter(None, [heading, str(form[name].label)])), message)
