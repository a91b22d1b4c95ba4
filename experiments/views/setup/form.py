"""The whole set-up form: its parts, the spec that they add up to, and where each refusal belongs."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError

from evals.checks import CHECKS
from evals.options import refusals
from evals.views.parts import Data, Part
from evals.views.scorer_form import ScorerForm
from experiments.spec import MAX_COLUMNS, MAX_SCORERS
from experiments.views.setup.column_form import ColumnForm, ColumnPart, Shelf
from experiments.views.setup.run_form import BASIC, RunForm

STEPS = ["Basic info", "Configuration", "Evaluations"]
LIMITS = {"columns": MAX_COLUMNS, "scorers": MAX_SCORERS}
PART = re.compile(r"(columns|scorers)\[(\d+)\]\.?(.*)")


class Problem(NamedTuple):
    step: int
    anchor: str
    where: str
    message: str


def fill(spec: dict[str, Any], shelf: Shelf) -> Data:
    """The form as it would be after typing in a spec."""
    data = Data()
    RunForm.fill(data, spec)
    for column in spec["columns"]:
        ColumnForm.fill(data, append_part(data, "columns"), column)
    for scorer in spec["scorers"]:
        ScorerForm.fill(data, append_part(data, "scorers"), scorer, shelf)
    return data


def rearrange(data: Data, wish: str, shelf: Shelf) -> str:
    """Carry out a button's wish to add, copy or remove a part. Returns the prefix of a new one."""
    verb, _, what = wish.partition(":")
    for group in LIMITS if verb == "remove" else []:
        data.setlist(group, [prefix for prefix in prefixes_of(data, group) if prefix != what])
    if verb == "score" and (what in CHECKS or what in shelf.evals):
        prefix = append_part(data, "scorers")
        ScorerForm.fill(data, prefix, {"check" if what in CHECKS else "eval": what}, shelf)
        return prefix
    if verb in ("compare", "copy") and what in prefixes_of(data, "columns"):
        used = {str(data.get(f"{one}-model", "")).strip() for one in prefixes_of(data, "columns")}
        prefix = append_part(data, "columns")
        for name, values in list(data.lists()):
            if name.startswith(f"{what}-"):
                data.setlist(prefix + name.removeprefix(what), values)
        if verb == "compare":
            others = [model for model in shelf.models_of(str(data.get(f"{what}-provider"))) if model not in used]
            data[f"{prefix}-model"] = others[0] if len(others) == 1 else ""
        return prefix
    return ""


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
        self.columns = columns or [ColumnForm(data, prefix, shelf, table) for prefix in prefixes_of(data, "columns")]
        self.scorers = [ScorerForm(data, prefix, shelf, names) for prefix in prefixes_of(data, "scorers")]
        # A scorer that is not in order is left out of the spec, so that the rest can still be previewed.
        sound = [scorer for scorer in self.scorers if scorer.resolves()]
        self._given: dict[str, list[tuple[Part, dict[str, Any]]]] = {
            "columns": [(column, spec) for column in self.columns for spec in column.specs()],
            "scorers": [(scorer, scorer.spec()) for scorer in sound],
        }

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

    def problems(self) -> list[Problem]:
        """In the order of the page."""
        found = [
            *(_problem(1 if name in BASIC else 3, self.run, name, "") for name in self.run.errors),
            *(_problem(2, form, name, f"Column {n}") for n, form in enumerate(self.columns, 1) for name in form.errors),
            *(_problem(3, form, name, form.heading) for form in self.scorers for name in form.errors),
        ]
        return sorted(found, key=lambda problem: problem.step)

    def hush(self) -> None:
        for part in [self.run, *self.columns, *self.scorers]:
            part.hush()


def _problem(step: int, form: Part, name: str, heading: str) -> Problem:
    message = " ".join(map(str, form.errors[name]))
    if name == NON_FIELD_ERRORS:
        return Problem(step, form.prefix or "", heading, message)
    return Problem(step, form[name].auto_id, " · ".join(filter(None, [heading, str(form[name].label)])), message)


def prefixes_of(data: Data, group: str) -> list[str]:
    """Each part keeps its prefix while others come and go."""
    named = (prefix for prefix in data.getlist(group) if re.fullmatch(rf"{group}[0-9]{{1,6}}", prefix))
    return list(dict.fromkeys(named))[: LIMITS[group]]


def append_part(data: Data, group: str) -> str:
    taken = prefixes_of(data, group)
    prefix = f"{group}{max((int(one.removeprefix(group)) for one in taken), default=0) + 1}"
    data.setlist(group, [*taken, prefix])
    return prefix
