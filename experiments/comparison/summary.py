"""What a comparison found, and the rules that grade it."""

from dataclasses import dataclass, field
from enum import StrEnum

from evals.statistics import Difference

ROUNDING = 1e-9  # in floats, 0.75 - 0.70 is more than 0.05
SCORE_MOVE = 0.05
COST_MOVE = 0.10
LATENCY_MOVE = 0.20
LATENCY_MOVE_MS = 100


class Grade(StrEnum):
    IMPROVEMENT = "improvement"
    REGRESSION = "regression"
    TRADEOFF = "tradeoff"
    TIE = "tie"


class Outcome(StrEnum):
    """A scenario's class. Rows are listed in this order."""

    REGRESSED = "regressed"
    IMPROVED = "improved"
    NOT_COMPARABLE = "not_comparable"
    NEW = "new"
    REMOVED = "removed"
    UNCHANGED = "unchanged"

    @property
    def code(self) -> int:
        return list(Outcome).index(self)

    @property
    def label(self) -> str:
        return self.replace("_", " ")


@dataclass(frozen=True)
class Measure:
    """A mean on each side, over the scenarios that have it on both."""

    baseline: float | None = None
    candidate: float | None = None
    scenarios: int = 0

    @property
    def delta(self) -> float | None:
        if self.baseline is None or self.candidate is None or not self.scenarios:
            return None
        return round(self.candidate - self.baseline, 12) + 0.0

    @property
    def relative(self) -> float | None:
        return self.delta / self.baseline if self.delta is not None and self.baseline else None

    def direction(self, beyond: float = 0.0, share: float = 0.0) -> int:
        """1 if it rose by more than `beyond` and by more than `share` of the baseline, -1 if it fell so, else 0."""
        if self.delta is None or self.baseline is None:
            return 0
        if abs(self.delta) <= max(beyond, share * self.baseline) * (1 + ROUNDING):
            return 0
        return 1 if self.delta > 0 else -1


@dataclass(frozen=True)
class ScorerMeasures:
    name: str
    pass_rate: Measure
    score: Measure
    lower_is_better: bool


@dataclass(frozen=True)
class Change:
    dimension: str
    before: str
    after: str

    @property
    def label(self) -> str:
        return {"params": "Parameters"}.get(self.dimension, self.dimension.capitalize())


@dataclass
class Summary:
    counts: dict[Outcome, int]
    pass_rate: Measure
    score: Measure
    cost: Measure
    latency_ms: Measure
    scorers: list[ScorerMeasures]
    difference: Difference | None  # of the pass rate; None if no scenario was scored on both sides
    missing: int  # shared scenarios in which a cell or its judge errored, or never came
    if_missing: tuple[int, int]  # the direction of quality, were all of those to go against or for the candidate
    edited: int
    expected_edited: int
    unsampled: int
    flaky: int
    refused: str | None = None
    changes: list[Change] = field(default_factory=list)
    unshared_scorers: list[str] = field(default_factory=list)

    @property
    def shared(self) -> int:
        """How many scenarios are in both runs."""
        return sum(self.counts.values()) - self.counts[Outcome.NEW] - self.counts[Outcome.REMOVED]

    @property
    def gains(self) -> dict[str, int]:
        """For each thing that the grade weighs: 1 if the candidate is better, -1 if it is worse, else 0."""
        return {
            "quality": self.pass_rate.direction() or self.score.direction(SCORE_MOVE),
            "cost": -self.cost.direction(share=COST_MOVE),
            "latency": -self.latency_ms.direction(LATENCY_MOVE_MS, LATENCY_MOVE),
        }

    @property
    def grade(self) -> Grade | None:
        """An improvement that the missing cells could undo has not been shown, so it counts as a tie."""
        if self.refused:
            return None
        seen = _grade(self.gains)
        return Grade.TIE if seen is Grade.IMPROVEMENT and self.incomplete else seen

    @property
    def incomplete(self) -> bool:
        """Whether the missing cells could change the grade."""
        if self.refused or not self.missing:
            return bool(self.missing)
        return any(_grade(self.gains | {"quality": quality}) != _grade(self.gains) for quality in self.if_missing)

    @property
    def certain(self) -> bool:
        return self.difference is not None and self.difference.certain


def _grade(gains: dict[str, int]) -> Grade:
    if 1 in gains.values():
        return Grade.TRADEOFF if -1 in gains.values() else Grade.IMPROVEMENT
    return Grade.REGRESSION if -1 in gains.values() else Grade.TIE
