"""A comparison as pages show it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import urlencode

import numpy as np
from django.db.models import BinaryField
from django.db.models.functions import Substr

from evalsite.pages import tags
from experiments.comparison.drawing import Gap, shares
from experiments.comparison.pairing import LINE
from experiments.comparison.reading import TONES, points
from experiments.comparison.rows import PairedRow, paired_rows
from experiments.comparison.sides import Side
from experiments.comparison.summary import SCORE_MOVE, Measure, Outcome, Summary
from experiments.models import Comparison

FIRST_REGRESSIONS = 3


class Figure(NamedTuple):
    label: str
    before: str
    after: str
    delta: str
    tone: str
    scenarios: int


def query_for(baseline: Side, candidate: Side) -> str:
    """Names the revisions, so that the address shows the same for ever."""
    query: dict[str, Any] = {}
    for name, side in (("baseline", baseline), ("candidate", candidate)):
        query |= {name: side.column.pk, f"{name}_revision": side.revision.number}
    return urlencode(query)


@dataclass
class Shown:
    comparison: Comparison
    baseline: Side | None  # None once it has been deleted
    candidate: Side
    gap: Gap | None = None

    @classmethod
    def together(cls, *triples: tuple[Comparison, Side | None, Side]) -> list["Shown"]:
        shown = [cls(*triple) for triple in triples]
        tested = [one for one in shown if one.summary.difference]
        for one, gap in zip(
            tested, Gap.together(filter(None, (one.summary.difference for one in tested))), strict=True
        ):
            one.gap = gap
        return shown

    @property
    def summary(self) -> Summary:
        summary: Summary = self.comparison.summary
        return summary

    @property
    def query(self) -> str | None:
        return self.baseline and query_for(self.baseline, self.candidate)

    @property
    def shares(self) -> list[tuple[Outcome, int, str, str]]:
        return shares(self.summary.counts)

    @property
    def can_rescore(self) -> bool:
        old, new = self.baseline and self.baseline.experiment, self.candidate.experiment
        return bool(old and old != new and old.dataset_id == new.dataset_id)

    @property
    def standard_error(self) -> str | None:
        se = self.summary.difference and self.summary.difference.se
        return None if se is None else f"{se * 100:.3f}"

    @cached_property
    def first_regressions(self) -> list[PairedRow]:
        """Regressions are stored first, so only the start of the lines is read."""
        count = min(FIRST_REGRESSIONS, self.summary.counts[Outcome.REGRESSED])
        if not (count and self.baseline):
            return []
        start = Substr("packed_lines", 1, count * LINE.itemsize, output_field=BinaryField())
        packed = Comparison.objects.values_list(start, flat=True).get(pk=self.comparison.pk)
        return paired_rows(self.baseline, self.candidate, np.frombuffer(packed, LINE))

    @property
    def figures(self) -> Iterator[Figure]:
        summary = self.summary
        yield _rate("Pass rate", summary.pass_rate)
        yield _score("Mean score", summary.score)
        yield _expense("Cost per answer", summary.cost, tags.money, summary.gains["cost"])
        yield _expense("Mean latency", summary.latency_ms, tags.duration, summary.gains["latency"])

    @property
    def scorers(self) -> list[tuple[str, Figure, Figure]]:
        return [(one.name, _rate("", one.pass_rate), _score("", one.score)) for one in self.summary.scorers]


def _rate(label: str, measure: Measure) -> Figure:
    delta = f"{points(measure.delta, '+')} points" if measure.delta else ""
    return _figure(label, measure, tags.percent, delta, measure.direction())


def _score(label: str, measure: Measure) -> Figure:
    return _figure(label, measure, tags.score, f"{measure.delta or 0:+.2f}", measure.direction(SCORE_MOVE))


def _expense(label: str, measure: Measure, show: Any, gain: int) -> Figure:
    delta = f"+{show(measure.delta)}" if measure.relative is None else f"{measure.relative:+.0%}"
    return _figure(label, measure, show, delta, gain)


def _figure(label: str, measure: Measure, show: Any, delta: str, gain: int) -> Figure:
    if measure.delta is None:
        delta = ""
    elif not delta.strip("+-0.%"):
        delta = "no change"
    before, after = show(measure.baseline), show(measure.candidate)
    return Figure(label, before, after, delta.replace("-", "−"), TONES[gain], measure.scenarios)
