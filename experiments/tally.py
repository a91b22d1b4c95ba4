"""A column's running totals. Every figure knows how many cells it stands on."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from math import ceil
from typing import Any, Protocol, Self

from evals.checks.error_rates import counts_in
from evals.statistics import wilson
from experiments.grading import VERDICTS, CellStatus

MAX_ERRORS = 5
MEASURES = ("score", "cost", "scoring_cost", "latency_ms", "input_tokens", "output_tokens", "tokens")


class Counted(Protocol):
    """What is read of a cell, besides its MEASURES."""

    @property
    def status(self) -> str: ...
    @property
    def error(self) -> str: ...
    @property
    def verdicts(self) -> str: ...
    @property
    def scores(self) -> list[float | None]: ...


@dataclass(slots=True)
class Sum:
    """The sum of the values that are known."""

    sum: float = 0.0
    known: int = 0

    def add(self, value: float | None) -> None:
        if value is not None:
            self.sum += value
            self.known += 1

    @property
    def total(self) -> float | None:
        return self.sum if self.known else None

    @property
    def mean(self) -> float | None:
        return self.sum / self.known if self.known else None


@dataclass(slots=True)
class Passes:
    passed: int = 0
    failed: int = 0
    errored: int = 0

    @property
    def scored(self) -> int:
        return self.passed + self.failed

    @property
    def pass_rate(self) -> float | None:
        return self.passed / self.scored if self.scored else None


@dataclass(slots=True)
class ScorerTally(Passes):
    skipped: int = 0
    score: Sum = field(default_factory=Sum)
    mistakes: int = 0  # of an error rate: the errors in `length` words or characters, over `counted` cells
    length: int = 0
    counted: int = 0

    @property
    def total(self) -> int:
        return self.scored + self.errored + self.skipped

    @property
    def error_rate(self) -> float | None:
        """Of the whole corpus. Unknown if a scored cell has no counts, as leaving it out would flatter the rate."""
        return self.mistakes / self.length if self.length and self.counted == self.scored else None


@dataclass(slots=True)
class Tally(Passes):
    total: int = 0  # the cells that a complete column has
    unscored: int = 0
    errors: dict[str, int] = field(default_factory=dict)  # the first few distinct messages, each with its count
    scorers: list[ScorerTally] = field(default_factory=list)
    score: Sum = field(default_factory=Sum)
    cost: Sum = field(default_factory=Sum)
    scoring_cost: Sum = field(default_factory=Sum)
    latency_ms: Sum = field(default_factory=Sum)
    input_tokens: Sum = field(default_factory=Sum)
    output_tokens: Sum = field(default_factory=Sum)
    tokens: Sum = field(default_factory=Sum)

    @classmethod
    def load(cls, stored: dict[str, Any] | None, total: int, scorers: int) -> Self:
        if stored is None:
            return cls(total=total, scorers=[ScorerTally() for _ in range(scorers)])
        parts: dict[str, Any] = {measure: Sum(**stored[measure]) for measure in MEASURES}
        parts["scorers"] = [ScorerTally(**one | {"score": Sum(**one["score"])}) for one in stored["scorers"]]
        parts["errors"] = dict(stored["errors"])
        return cls(**stored | parts)

    def dump(self) -> dict[str, Any]:
        return asdict(self)

    def add(self, cell: Counted, notes: Sequence[dict[str, Any]] = ()) -> None:
        """Only error rates need the cell's `notes`."""
        if cell.status == CellStatus.PENDING:
            return
        _count(self, cell.status)
        if cell.error and (cell.error in self.errors or len(self.errors) < MAX_ERRORS):
            self.errors[cell.error] = self.errors.get(cell.error, 0) + 1
        for measure in MEASURES:
            getattr(self, measure).add(getattr(cell, measure))
        for scorer, letter, score in zip(self.scorers, cell.verdicts, cell.scores, strict=False):
            _count(scorer, VERDICTS[letter])
            scorer.score.add(score)
        for scorer, note in zip(self.scorers, notes, strict=False):
            if counts := counts_in(note.get("reason", "")):
                scorer.mistakes += counts[0]
                scorer.length += counts[1]
                scorer.counted += 1

    def interval(self, repetitions: int) -> tuple[float, float] | None:
        """Of the pass rate, over rows: a row's repetitions are not independent evidence."""
        return None if self.pass_rate is None else wilson(self.pass_rate, ceil(self.scored / repetitions))

    @property
    def answered(self) -> int:
        return self.scored + self.unscored

    @property
    def left_out(self) -> int:
        """The cells that the pass rate does not count."""
        return self.total - self.scored

    @property
    def missing(self) -> int:
        """Cells that are still to come or, once the run has ended, that never came."""
        return self.total - self.answered - self.errored


def commonest_errors(tallies: Iterable[Tally]) -> list[tuple[str, int]]:
    return sum((Counter(tally.errors) for tally in tallies), Counter[str]()).most_common()


def _count(counts: Passes, outcome: str) -> None:
    setattr(counts, outcome, getattr(counts, outcome) + 1)
