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
from experiments.comparison.setups import matching
from experiments.comparison.sides import SharedScorers, Side
from experiments.comparison.summary import SCORE_MOVE, Measure, Outcome, Summary
from experiments.models import Column, Comparison, Experiment, Revision
from experiments.naming import short_labels
from experiments.resolving import ANSWERS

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
        return query_for(self.baseline, self.candidate) if self.baseline else None

    @property
    def better(self) -> Side | None:
        return {"baseline": self.baseline, "candidate": self.candidate}.get(self.comparison.reading.better or "")

    @property
    def one_run(self) -> bool:
        return bool(self.baseline and self.baseline.experiment == self.candidate.experiment)

    @property
    def heads(self) -> list[str]:
        """What to call the two sides, above their answers."""
        if not self.baseline or self.baseline.column == self.candidate.column:
            return ["Baseline", "Candidate"]
        sides = self.baseline, self.candidate
        runs = [f"run {side.experiment.number}" for side in sides]
        old, new = short_labels([side.column for side in sides]) if self.one_run else runs
        return [f"Baseline: {old}", f"Candidate: {new}"]

    @property
    def is_text(self) -> bool:
        """Whether the answers are, as a pairwise judge needs."""
        return self.candidate.experiment.type not in ANSWERS

    @property
    def shares(self) -> list[tuple[Outcome, int, str, str]]:
        """Rows that early stopping spared are no fault, and would crowd out the rest."""
        summary, unpaired = self.summary, Outcome.NOT_COMPARABLE
        spared = (
            summary.difference and summary.difference.anytime_valid and summary.counts[unpaired] <= summary.unsampled
        )
        return shares(summary.counts | {unpaired: 0} if spared else summary.counts)

    @property
    def can_rescore(self) -> bool:
        old, new = self.baseline and self.baseline.experiment, self.candidate.experiment
        return bool(old and old != new and old.dataset_id == new.dataset_id)

    @cached_property
    def fresher(self) -> str | None:
        """The query of the same pair as it stands now, if either side has since been rerun or rescored."""
        if not self.baseline:
            return None
        old, new = self.baseline.experiment, self.candidate.experiment
        if self.summary.expected_edited or self.summary.unshared_scorers:
            copies = Experiment.objects.filter(copy_of=old, snapshot=new.snapshot_id)
            old = copies.order_by("number").last() or old
        if (old.latest_id, new.latest_id) == (self.baseline.revision.pk, self.candidate.revision.pk):
            return None
        return query_for(_now(self.baseline.column, old.current), _now(self.candidate.column, new.current))

    @property
    def standard_error(self) -> str | None:
        se = self.summary.difference.se if self.summary.difference else None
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
        yield from self._corpus_rates()
        yield _rate("Pass rate", summary.pass_rate)
        yield _score("Mean score", summary.score)
        yield _expense("Cost per answer", summary.cost, tags.money, summary.gains["cost"])
        yield _expense("Mean latency", summary.latency_ms, tags.duration, summary.gains["latency"])

    @property
    def scorers(self) -> list[tuple[str, Figure, Figure]]:
        names = {scorer.name: scorer.name_of_mean for scorer in self.candidate.revision.scorers}
        return [
            (
                names[one.name] + " (lower is better)" * one.lower_is_better,
                _rate("", one.pass_rate),
                _score("", one.score, one.lower_is_better),
            )
            for one in self.summary.scorers
        ]

    def _corpus_rates(self) -> Iterator[Figure]:
        """Each side's own, as in its grid. They have a delta only if both stand on just the rows that were paired."""
        if not self.baseline:
            return
        shared = SharedScorers(self.baseline, self.candidate)
        for scorer, measures, *places in zip(
            shared.of(self.candidate), self.summary.scorers, *map(shared.indexes, shared.sides), strict=False
        ):
            if not scorer.rate_name:
                continue
            rows, rates = measures.score.scenarios, []
            for side, place in zip(shared.sides, places, strict=True):
                own = side.revision.tally(side.column).scorers[place]
                rates.append(own.error_rate)
                if own.scored != rows * side.experiment.repetitions:
                    rows = 0
            measure = Measure(rates[0], rates[1], rows)
            yield _rate(f"{scorer.name}, whole corpus", measure, -measure.direction(SCORE_MOVE))


def _now(column: Column, revision: Revision) -> Side:
    return Side(column if column in revision.columns else matching(column, revision.columns), revision)


def _rate(label: str, measure: Measure, gain: int | None = None) -> Figure:
    delta = f"{points(measure.delta, '+')} points" if measure.delta else ""
    return _figure(label, measure, tags.percent, delta, measure.direction() if gain is None else gain)


def _score(label: str, measure: Measure, lower_is_better: bool = False) -> Figure:
    gain = measure.direction(SCORE_MOVE) * (-1 if lower_is_better else 1)
    return _figure(label, measure, tags.score, f"{measure.delta or 0:+.2f}", gain)


def _expense(label: str, measure: Measure, show: Any, gain: int) -> Figure:
    delta = f"+{show(measure.delta)}" if measure.relative is None else f"{measure.relative:+.0%}"
    return _figure(label, measure, show, delta, gain)


def _figure(label: str, measure: Measure, show: Any, delta: str, gain: int) -> Figure:
    if measure.delta is None:
        delta = ""
    elif not delta.strip("+-0.%"):
        delta = "no change"
    elif not gain:
        delta += " (too small to count)"
    before, after = show(measure.baseline), show(measure.candidate)
    return Figure(label, before, after, delta.replace("-", "−"), TONES[gain], measure.scenarios)
