"""One page of an experiment's grid: which rows the filters leave, in what order, and a short form of their cells."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Case, F, Func, IntegerField, Q, QuerySet, When
from django.db.models.functions import Left
from numpy.typing import NDArray

from datasets.models import Row
from datasets.selection import Selection
from datasets.values import GLIMPSE_CHARACTERS, cell_of, glimpse
from experiments.comparison.verdict import verdicts_of
from experiments.grading import CellStatus, mean_score
from experiments.models import Cell, Column, Comparison, Revision
from experiments.models.cell import FINISH_REASON, MARKS
from experiments.scope import scope
from history.packing import numbers_of, packed

MEASURES = {"score": "score", "latency": "latency_ms", "cost": "cost"}
POSITION = ("position", ">i4")

Positions = NDArray[np.int64]


@dataclass(frozen=True)
class Filters:
    show: str = ""  # a cell's status, "missing", "split" (some pass and some fail), or a class of the verdict
    column: Column | None = None  # the one that `show`, `search` and `sort` look at, else all
    search: str = ""
    sort: str = ""  # one of MEASURES, with "-" before it for the highest first


class Glimpse(NamedTuple):
    """What the grid shows of a cell."""

    id: int
    repetition: int
    status: str
    score: float | None
    text: str
    size: int
    error: str
    finish_reason: str | None
    tool_calls: list[dict[str, Any]] | None
    overruled: str
    rates: list[tuple[str, float]]

    @property
    def mark(self) -> str:
        return MARKS.get(self.finish_reason or "", "")

    @property
    def calls(self) -> str:
        return glimpse({"tool_calls": self.tool_calls})


class Box(NamedTuple):
    """A row's cells in one column: one for each repetition so far."""

    column: Column
    cells: list[Glimpse]

    @property
    def score(self) -> float | None:
        return mean_score([cell.score for cell in self.cells])


class Line(NamedTuple):
    position: int
    inputs: list[tuple[str, str]]
    expected: str | None
    erased: bool
    boxes: list[Box]


def positions(revision: Revision, filters: Filters) -> Positions:
    """The rows that the filters leave, in order.

    Each condition is a query on one table, and they meet here: a join would rest on statistics that a new run lacks.
    """
    experiment = revision.experiment
    cells = revision.cells(*filter(None, [filters.column]))
    keep = np.ones(experiment.row_count, dtype=bool)

    def counts(chosen: QuerySet[Cell]) -> Positions:
        found = packed('int4send("position")', chosen.values("position"), np.dtype([POSITION]))
        return np.bincount(found["position"], minlength=experiment.row_count)

    if filters.show in ("regressed", "improved"):
        keep &= np.isin(np.arange(experiment.row_count), moved(revision, filters.column, filters.show))
    elif filters.show == "missing":
        keep &= counts(cells) < experiment.repetitions * (1 if filters.column else len(revision.columns))
    elif filters.show == "split":
        passes = Case(When(status=CellStatus.PASSED, then=1), When(status=CellStatus.FAILED, then=0))
        rates = _means(cells, passes, experiment.row_count)
        keep &= (rates > 0) & (rates < 1)
    elif filters.show:
        keep &= counts(cells.filter(status=filters.show)) > 0
    if text := filters.search:
        rows = numbers_of(Selection(text).of(experiment.snapshot).order_by())
        in_row = np.isin(scope(experiment.snapshot, experiment.row_count).rows, rows)
        keep &= in_row | (counts(cells.filter(Q(output__icontains=text) | Q(error__icontains=text))) > 0)

    kept = np.flatnonzero(keep)
    if filters.sort:
        means = _means(cells, F(MEASURES[filters.sort.lstrip("-")]), experiment.row_count)[kept]
        return kept[np.argsort(-means if filters.sort.startswith("-") else means, kind="stable")]  # unknown last
    return kept


def moved(revision: Revision, column: Column | None, outcome: str) -> list[int]:
    """The positions that the verdict put in this class: against the baseline run, or with none, the first column."""
    verdicts = verdicts_of(revision) or verdicts_of(revision, Comparison.Against.FIRST_COLUMN)
    chosen = [verdict for verdict in verdicts if column is None or verdict.column_id == column.pk]
    return [position for verdict in chosen for position in verdict.positions(outcome)]


def lines(revision: Revision, shown: list[int]) -> list[Line]:
    snapshot = revision.experiment.snapshot
    row_ids = scope(snapshot, revision.experiment.row_count).rows[shown].tolist()
    rows = Row.objects.only("values", "expected", "erased_at").in_bulk(row_ids)
    boxes: dict[tuple[int, object], list[Glimpse]] = defaultdict(list)
    size = Func("output", function="octet_length", output_field=IntegerField())
    short: list[Any] = [
        "pk",
        "repetition",
        "status",
        "score",
        Left("output", GLIMPSE_CHARACTERS),
        size,
        Left("error", GLIMPSE_CHARACTERS),
        FINISH_REASON,
    ]
    found = revision.cells().filter(position__in=shown).order_by("repetition")
    rated = [(scorer.place, name) for scorer in revision.scorers if (name := scorer.rate_name)]
    wanted = found.values_list("position", "column", "scores", *short, "tool_calls", "overruled")
    for position, column, scores, *cell in wanted:
        rates = [(name, scores[place]) for place, name in rated if scores and scores[place] is not None]
        boxes[position, column].append(Glimpse._make([*cell, rates]))

    read = {key for column in revision.columns for key in column.asks}
    return [
        Line(
            position,
            [(name, cell_of(value)) for name, value in snapshot.by_name(_only(row.values, read)).items()],
            None if (expected := revision.expected(row.values, row.expected)) is None else cell_of(expected),
            row.erased_at is not None,
            [Box(column, boxes[position, column.pk]) for column in revision.columns],
        )
        for position, row in zip(shown, map(rows.__getitem__, row_ids), strict=True)
    ]


def _means(cells: QuerySet[Cell], measure: F | Case, rows: int) -> NDArray[np.float64]:
    """Each row's mean of the measure over its cells, or NaN."""
    record = 'int4send("position") || float8send(value)'  # null, and so left out, where the value is
    found = packed(record, cells.values("position", value=measure), np.dtype([POSITION, ("value", ">f8")]))
    at = found["position"]
    with np.errstate(invalid="ignore"):
        return np.bincount(at, found["value"], rows) / np.bincount(at, minlength=rows)


def _only(values: dict[str, Any], keys: set[str]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key in keys}
