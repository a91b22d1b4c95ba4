"""Two sides, lined up by scenario id: each scenario's class, and the summary of them all."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evals.statistics import Difference, Floats
from experiments.comparison.scenarios import Array, Scenarios, ratio
from experiments.comparison.summary import (
    COST_MOVE,
    ROUNDING,
    SCORE_MOVE,
    Measure,
    Outcome,
    ScorerMeasures,
    Summary,
)

ABSENT = -1
# A row in a run's scope. `turn` is its place in the order of sampling.
ROW = np.dtype([("scenario", ">i8"), ("id", ">i8"), ("turn", ">i4")])
# What is stored of each scenario. `baseline` and `candidate` are its positions there.
LINE = np.dtype(
    [
        ("scenario", "<i8"),
        ("turn", "<i4"),
        ("baseline", "<i4"),
        ("candidate", "<i4"),
        ("outcome", "u1"),
        ("cost_up", "?"),
        ("any_fail", "?"),
        ("flaky", "?"),
        ("edited", "?"),
        ("answered", "?"),  # on both sides, and not edited
        ("before", "<f8"),
        ("after", "<f8"),
        ("even", "<f8"),
    ]
)


@dataclass(frozen=True)
class Alignment:
    """The rows of both sides, and the positions at which they share a scenario."""

    baseline: Array
    candidate: Array

    @cached_property
    def positions(self) -> tuple[Array, Array]:
        _, old, new = np.intersect1d(self.baseline["scenario"], self.candidate["scenario"], True, True)
        return old, new


def sampling_order(rows: Array) -> Array:
    """The indexes of rows or lines, in the order in which a run that may stop early takes them."""
    return np.lexsort((rows["scenario"], rows["turn"]))


def difference_of(lines: Array, *, anytime_valid: bool) -> Difference | None:
    paired = lines[~np.isnan(lines["before"])]
    if not len(paired):
        return None
    if anytime_valid:
        paired = paired[sampling_order(paired)]
    return Difference.of(paired["after"] - paired["before"], paired["even"], anytime_valid=anytime_valid)


class Pairing:
    def __init__(
        self,
        alignment: Alignment,
        baseline: Scenarios,
        candidate: Scenarios,
        edited: Array,
        lower_is_better: list[bool],
    ) -> None:
        """`edited` marks the shared scenarios in which something that both sides read has changed."""
        self.alignment, self.baseline, self.candidate, self.edited = alignment, baseline, candidate, edited
        self.lower_is_better = lower_is_better  # for each scorer
        self.old, self.new = baseline.at(alignment.positions[0]), candidate.at(alignment.positions[1])
        self.paired = ~edited & ~np.isnan(self.old.pass_rate + self.new.pass_rate)

    @cached_property
    def scores(self) -> tuple[Floats, Floats]:
        """Over the scorers that gave both sides a score, so that a judge's error moves nothing."""
        both = ~np.isnan(self.old.scorer_scores + self.new.scorer_scores) & self.paired[:, None]
        sides = (self.old.scorer_scores, self.new.scorer_scores)
        upright = (np.where(self.lower_is_better, 1 - scores, scores) for scores in sides)
        old, new = (ratio(scores.sum(1, where=both), both.sum(1)) for scores in upright)
        return old, new

    @cached_property
    def crossings(self) -> Floats:
        return _move(self.old.pass_rate, self.new.pass_rate) * self.paired

    @cached_property
    def moves(self) -> Floats:
        """Crossing between pass and fail outweighs any move in score."""
        return np.where(self.crossings != 0, self.crossings, _move(*self.scores))

    @cached_property
    def lines(self) -> Array:
        """A line for each scenario of either side, by class. Within one, those that moved most come first."""
        at_old, at_new = self.alignment.positions
        removed = np.delete(np.arange(len(self.alignment.baseline)), at_old)
        count = len(self.alignment.candidate)
        lines = np.zeros(count + len(removed), LINE)
        for name in ("scenario", "turn"):
            lines[name] = np.append(self.alignment.candidate[name], self.alignment.baseline[name][removed])
        lines["candidate"] = np.append(np.arange(count), np.full(len(removed), ABSENT))
        lines["baseline"] = np.append(np.full(count, ABSENT), removed)
        lines["baseline"][at_new] = at_old
        lines["outcome"][:count], lines["outcome"][count:] = Outcome.NEW.code, Outcome.REMOVED.code
        lines["outcome"][at_new] = self._outcomes()
        lines["edited"][at_new] = self.edited
        lines["answered"][at_new] = self.old.answered & self.new.answered & ~self.edited
        lines["cost_up"][at_new] = self.new.cost > self.old.cost * (1 + COST_MOVE) * (1 + ROUNDING)
        for name, side in (("baseline", self.baseline), ("candidate", self.candidate)):
            there = lines[name] != ABSENT
            lines["any_fail"] |= there & (side.failed + side.missing > 0)[lines[name]]
            lines["flaky"] |= there & side.flaky[lines[name]]
        lines["before"] = lines["after"] = np.nan
        lines["before"][at_new[self.paired]] = self.old.pass_rate[self.paired]
        lines["after"][at_new[self.paired]] = self.new.pass_rate[self.paired]
        lines["even"][at_new] = np.nan_to_num(self.new.even_pass_rate - self.old.even_pass_rate)
        distance = np.zeros(len(lines))
        distance[at_new] = np.abs(self.moves).round(6) + (self.crossings != 0)
        return lines[np.lexsort((-distance, lines["outcome"]))]

    def summary(self, scorers: list[str], *, expected_edited: int, anytime_valid: bool) -> Summary:
        old, new = self.old, self.new
        counts = np.bincount(self.lines["outcome"], minlength=len(Outcome))
        unsampled = (old.unsampled | new.unsampled) & ~self.edited
        # A scenario that a scorer skipped on one side will never be paired, whatever the other side gives.
        open_to_change = ~self.edited & ~np.isnan(
            old.pass_rate_if(missing_pass=True) + new.pass_rate_if(missing_pass=True)
        )
        worst, best = (
            self._measure(old.pass_rate_if(missing_pass=not lucky), new.pass_rate_if(missing_pass=lucky)).direction()
            for lucky in (False, True)
        )
        return Summary(
            counts={outcome: int(counts[outcome.code]) for outcome in Outcome},
            pass_rate=self._measure(old.pass_rate, new.pass_rate),
            score=self._measure(*self.scores),
            cost=self._measure(old.cost, new.cost),
            latency_ms=self._measure(old.latency_ms, new.latency_ms),
            scorers=[
                ScorerMeasures(
                    name,
                    self._measure(old.scorer_pass_rates[:, index], new.scorer_pass_rates[:, index]),
                    self._measure(old.scorer_scores[:, index], new.scorer_scores[:, index]),
                    self.lower_is_better[index],
                )
                for index, name in enumerate(scorers)
            ],
            difference=difference_of(self.lines, anytime_valid=anytime_valid),
            missing=int((open_to_change & (old.missing + new.missing > 0)).sum()),
            if_missing=(worst, best),
            edited=int(self.edited.sum()),
            expected_edited=expected_edited,
            unsampled=int(unsampled.sum()),
            flaky=int(self.lines["flaky"].sum()),
        )

    def _outcomes(self) -> Array:
        return np.select(
            [~self.paired, self.moves < 0, self.moves > 0],
            [Outcome.NOT_COMPARABLE.code, Outcome.REGRESSED.code, Outcome.IMPROVED.code],
            Outcome.UNCHANGED.code,
        )

    def _measure(self, old: Floats, new: Floats) -> Measure:
        both = ~self.edited & ~np.isnan(old + new)
        return Measure(float(old[both].mean()), float(new[both].mean()), int(both.sum())) if both.any() else Measure()


def _move(old: Floats, new: Floats) -> Floats:
    return np.where(np.abs(new - old) > SCORE_MOVE + ROUNDING, new - old, 0.0)
