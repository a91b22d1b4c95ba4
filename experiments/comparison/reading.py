"""A comparison in plain words, for someone who knows no statistics."""

from dataclasses import dataclass
from typing import NamedTuple

from evals.statistics import Difference
from experiments.comparison.summary import Grade, Outcome, Summary

TONES = {1: "good", 0: "", -1: "bad"}
EXPENSE_WORDS = {"cost": {1: "cheaper", -1: "costs more"}, "latency": {1: "faster", -1: "slower"}}


class Mark(NamedTuple):
    label: str
    tone: str
    icon: str


MARKS = {
    Grade.IMPROVEMENT: Mark("Improvement", "good", "trending-up"),
    Grade.REGRESSION: Mark("Regression", "bad", "trending-down"),
    Grade.TRADEOFF: Mark("Tradeoff", "warn", "scale"),
    Grade.TIE: Mark("Tie", "", "equal"),
}


def points(fraction: float, sign: str = "") -> str:
    """Percentage points, with a second decimal where the first would show a gap as none."""
    return f"{fraction * 100:{sign}.{2 if 0 < abs(fraction) < 0.0005 else 1}f}".replace("-", "−")


def rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def sentence(difference: Difference) -> str:
    low, high = sorted(map(abs, difference.interval))
    if difference.certain:
        way = "Better" if difference.delta > 0 else "Worse"
        return (
            f"{way} by {points(abs(difference.delta))} points ({points(low)} to {points(high)}): unlikely to be noise."
        )
    if more := difference.rows_to_settle:
        return f"Too close to call: about {more:,} more row{'s' * (more != 1)} would settle it."
    return f"The same pass rate: any true gap is likely within {points(high)} points."


@dataclass(frozen=True)
class Reading:
    summary: Summary

    @property
    def headline(self) -> str:
        counts = self.summary.counts
        return f"{counts[Outcome.REGRESSED]:,} regressed, {counts[Outcome.IMPROVED]:,} improved"

    @property
    def expenses(self) -> str:
        """How cost and latency moved, which the counts of rows do not show."""
        gains = self.summary.gains
        return ", ".join(words[gains[name]] for name, words in EXPENSE_WORDS.items() if gains[name])

    @property
    def mark(self) -> Mark:
        """A grade that errors could overturn is not shown as one, and one that may be noise has no colour."""
        if self.summary.grade is None:
            return Mark("No verdict", "", "circle-slash")
        if self.summary.incomplete:
            return Mark("Incomplete", "warn", "circle-dashed")
        mark = MARKS[self.summary.grade]
        return mark._replace(tone="") if self.in_doubt else mark

    @property
    def grounds(self) -> str:
        """What the grade rests on, such as "Higher pass rate, but dearer"."""
        summary = self.summary
        if summary.incomplete:
            return f"{rows(summary.missing)} errored or missing: enough to change the grade"
        quality = "pass rate" if summary.pass_rate.delta else "mean score"
        words = {"quality": {1: f"higher {quality}", -1: f"lower {quality}"}, **EXPENSE_WORDS}
        sides = (", ".join(words[name][way] for name, gain in summary.gains.items() if gain == way) for way in (1, -1))
        return (", but ".join(filter(None, sides)) or "no gain and no loss").capitalize()

    @property
    def sentence(self) -> str:
        summary = self.summary
        if summary.difference is None:
            return summary.refused or ""
        said = sentence(summary.difference)
        return f"On the rows without errors, {said.lower()}" if summary.incomplete and summary.certain else said

    @property
    def in_doubt(self) -> bool:
        """Whether the grade rests on a change in quality that may be noise."""
        return bool(self.summary.gains["quality"]) and not self.summary.certain

    @property
    def better(self) -> str | None:
        if self.summary.incomplete or self.summary.grade is None:
            return None
        return {Grade.IMPROVEMENT: "candidate", Grade.REGRESSION: "baseline"}.get(self.summary.grade)
