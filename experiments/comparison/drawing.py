"""Where things go in a chart. Places are percentages, so a chart fits any width and its text keeps its size."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from evals.statistics import Difference
from experiments.comparison.preference import win_rate
from experiments.comparison.reading import TONES, points
from experiments.comparison.summary import Outcome


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    step: float

    @classmethod
    def around(cls, values: Iterable[float], least: float) -> Self:
        """With round ends and about four steps, and at least `least` long."""
        low, high = min(values := list(values)), max(values)
        rough = max(high - low, least) / 4
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * size for size in (1, 2, 5, 10) if unit * size >= rough * 0.999)
        first, last = math.floor(round(low / step, 9)), math.ceil(round(high / step, 9))
        if first == last:
            first, last = (first - 1, last) if first else (0, 1)
        return cls(first * step, last * step, step)

    @property
    def ticks(self) -> list[float]:
        return [round(self.low + n * self.step, 12) for n in range(round((self.high - self.low) / self.step) + 1)]

    def across(self, value: float) -> str:
        return f"{(value - self.low) / (self.high - self.low):.2%}"

    def down(self, value: float) -> str:
        return self.across(self.high + self.low - value)


@dataclass(frozen=True)
class Gap:
    """A difference and its interval, on an axis with zero in the middle."""

    difference: Difference
    reach: float

    @classmethod
    def together(cls, differences: Iterable[Difference]) -> list[Self]:
        """On one scale, so that they can be read against each other."""
        differences = list(differences)
        reach = max((abs(end) for difference in differences for end in difference.interval), default=0)
        return [cls(difference, 1.3 * reach) for difference in differences]

    @property
    def marks(self) -> dict[str, tuple[str, str]]:
        """The place and the label of each end, and of the difference itself."""
        axis, (low, high) = Axis(-self.reach, self.reach, self.reach), self.difference.interval
        values = {"low": low, "delta": self.difference.delta, "high": high}
        return {name: (axis.across(value), self.label(value)) for name, value in values.items()}

    def label(self, value: float) -> str:
        return points(value, "+" if value else "")

    @property
    def tone(self) -> str:
        return TONES[int(math.copysign(self.difference.certain, self.difference.delta))]


class WinGap(Gap):
    """A pairwise judge's margin, labelled as a win rate."""

    def label(self, value: float) -> str:
        return f"{win_rate(value):.1%}"


def shares(counts: dict[Outcome, int]) -> list[tuple[Outcome, int, str, str]]:
    """Each class that has rows, with its count and where its part of a bar starts and how wide it is."""
    widths = {outcome: max(count, sum(counts.values()) / 150) for outcome, count in counts.items() if count}
    whole, start, parts = sum(widths.values()), 0.0, []
    for outcome, width in widths.items():
        parts.append((outcome, counts[outcome], f"{start / whole:.2%}", f"{width / whole:.2%}"))
        start += width
    return parts
