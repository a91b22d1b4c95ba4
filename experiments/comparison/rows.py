"""A comparison's rows: picking them by filter, and reading the answers of the few that are shown."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from django.db.models.functions import Left

from datasets.models import Row
from datasets.values import is_chat, spelled_calls
from evals.results import Result
from experiments.columns import answerer_of
from experiments.comparison.pairing import ABSENT
from experiments.comparison.scenarios import Array
from experiments.comparison.sides import Side
from experiments.comparison.summary import Outcome
from experiments.grading import CellStatus
from experiments.models import Cell, Column, Preference, Scorer
from experiments.models.cell import FINISH_REASON, MARKS
from history.fields import as_text
from media.references import AUDIO, described, parse

PREVIEW_LENGTH = 300
FLAGS = ("cost_up", "any_fail", "flaky")
FILTERS: dict[str, str] = {
    "": "All",
    Outcome.REGRESSED: "Regressions",
    Outcome.IMPROVED: "Improvements",
    "cost_up": "Cost up",
    "any_fail": "Any fail",
    "flaky": "Flaky",
    **{outcome.value: outcome.label.capitalize() for outcome in list(Outcome)[2:]},
}


def matches(lines: Array, show: str) -> Array:
    if not show:
        return np.ones(len(lines), dtype=bool)
    return np.asarray(lines[show] if show in FLAGS else lines["outcome"] == Outcome(show).code)


@dataclass
class Answers:
    """One side's repetitions of one row."""

    side: Side
    position: int | None
    cells: list[Cell]
    lost: bool  # whether this is the side that did worse

    @property
    def telling(self) -> Cell | None:
        """The repetition that best shows why the row is in its class."""
        answered = [cell for cell in self.cells if not cell.error] or self.cells
        pick = min if self.lost else max
        return pick(answered, key=lambda cell: (cell.status != CellStatus.FAILED, cell.score or 0), default=None)

    @property
    def text(self) -> str | None:
        """The start of that one's answer, if it has one."""
        cell = self.telling
        return None if cell is None or cell.error else said(cell, self.side.column)

    @property
    def mark(self) -> str:
        """Whether that answer was cut off or refused, which may be the whole reason that it failed."""
        return MARKS.get(vars(self.telling)["finish_reason"], "") if self.telling else ""

    @property
    def in_full(self) -> list[tuple[Cell, str, list[tuple[Scorer, Result | None]]]]:
        scorers = self.side.revision.scorers
        return [
            (cell, said(cell, self.side.column), list(zip(scorers, cell.results, strict=False))) for cell in self.cells
        ]

    @property
    def reason(self) -> str:
        """That of the first required scorer that did not pass it, else of an optional one if this side did worse."""
        cell = self.telling
        results = zip(self.side.revision.scorers, cell.verdicts, cell.notes, strict=False) if cell else ()
        misses = [(scorer.required, note.get("reason", "")) for scorer, letter, note in results if letter != "P"]
        required, reason = max(misses, key=lambda miss: miss[0], default=(False, ""))
        return str(reason)[:PREVIEW_LENGTH] if required or self.lost else ""

    @property
    def score(self) -> float | None:
        scores = [cell.score for cell in self.cells if cell.score is not None]
        return sum(scores) / len(scores) if scores else None


@dataclass
class PairedRow:
    scenario: int
    outcome: Outcome
    flaky: bool
    cost_up: bool
    edited: bool
    inputs: dict[str, Any]
    expected: Any
    baseline: Answers
    candidate: Answers
    judged: Preference | None = None

    @property
    def sides(self) -> tuple[Answers, Answers]:
        return self.baseline, self.candidate

    @property
    def number(self) -> int:
        return 1 + next(side.position for side in reversed(self.sides) if side.position is not None)

    @property
    def preview(self) -> str:
        """The inputs that are text, else Expected: a recording is known by what is said in it."""
        values = [value for value in self.inputs.values() if not parse(value)]
        if self.inputs and not values and self.expected:
            values = [self.expected]
        return " · ".join(map(_gist, values))[:PREVIEW_LENGTH]

    @property
    def recordings(self) -> list[str]:
        """The audio of the input and of each side's answer, or "" where there is none."""
        places = [self.inputs.values(), [self.baseline.text], [self.candidate.text]]
        return [next((one for one in place if (file := parse(one)) and file.kind == AUDIO), "") for place in places]


def said(cell: Cell, column: Column) -> str:
    """The text of a cell that has `start`, and then its tool calls."""
    return "\n".join(filter(None, [vars(cell)["start"], *spelled_calls(column.final_calls(cell.tool_calls))]))


def paired_rows(baseline: Side, candidate: Side, lines: Array, length: int = PREVIEW_LENGTH) -> list[PairedRow]:
    """Each cell has the first `length` characters of its output as `start`."""
    old, new = _cells(baseline, lines["baseline"], length), _cells(candidate, lines["candidate"], length)
    removed = lines["candidate"] == ABSENT
    rows = _rows(baseline, lines["scenario"][removed]) | _rows(candidate, lines["scenario"][~removed])
    shown = []
    for line in lines:
        outcome, (side, row) = list(Outcome)[line["outcome"]], rows[line["scenario"]]
        before, after = (None if line[name] == ABSENT else int(line[name]) for name in ("baseline", "candidate"))
        shown.append(
            PairedRow(
                row.scenario,
                outcome,
                flaky=bool(line["flaky"]),
                cost_up=bool(line["cost_up"]),
                edited=bool(line["edited"]),
                inputs=answerer_of(side.column, side.experiment.snapshot).given(row.values),
                expected=side.revision.expected(row.values, row.expected),
                baseline=Answers(baseline, before, old[before], outcome == Outcome.IMPROVED),
                candidate=Answers(candidate, after, new[after], outcome == Outcome.REGRESSED),
            )
        )
    return shown


def first_answers(row: PairedRow) -> PairedRow:
    """The row with only each side's first answer, whatever its score: what a pairwise judge is shown."""
    old, new = (replace(side, cells=[cell for cell in side.cells if not cell.error][:1]) for side in row.sides)
    return replace(row, baseline=old, candidate=new)


def _cells(side: Side, positions: Array, length: int) -> dict[int | None, list[Cell]]:
    found: dict[int | None, list[Cell]] = defaultdict(list)
    cells = side.cells.filter(position__in=positions.tolist()).defer("output", "extras")
    for cell in cells.annotate(start=Left("output", length), finish_reason=FINISH_REASON).order_by("repetition"):
        found[cell.position].append(cell)
    return found


def _rows(side: Side, scenarios: Array) -> dict[int, tuple[Side, Row]]:
    rows = side.experiment.snapshot.rows.filter(scenario__in=scenarios.tolist()).order_by()
    return {row.scenario: (side, row) for row in rows}


def _gist(value: Any) -> str:
    """Of a conversation, its last turn."""
    return described(as_text(value[-1].get("content") or "" if is_chat(value) else value)[: 2 * PREVIEW_LENGTH])
