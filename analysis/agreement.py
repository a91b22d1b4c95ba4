"""An eval's verdicts against the right ones."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple, Self

from evals.statistics import wilson

FEW = 30  # cases: with fewer, kappa is mostly noise
LEAST_GRADED = 10

Pairs = Counter[tuple[bool, bool | None]]  # whether it should pass, and whether it did. None is no verdict


@dataclass(frozen=True)
class Confusion:
    true_pass: int = 0
    false_pass: int = 0
    false_fail: int = 0
    true_fail: int = 0
    no_verdict: int = 0

    @classmethod
    def of(cls, pairs: Pairs) -> Self:
        undecided = pairs[True, None] + pairs[False, None]
        return cls(pairs[True, True], pairs[False, True], pairs[True, False], pairs[False, False], undecided)

    @property
    def agreed(self) -> int:
        return self.true_pass + self.true_fail

    @property
    def cases(self) -> int:
        return self.agreed + self.false_pass + self.false_fail

    @property
    def agreement(self) -> float | None:
        return self.agreed / self.cases if self.cases else None

    @property
    def interval(self) -> tuple[float, float]:
        return wilson(self.agreement or 0, self.cases)

    @property
    def kappa(self) -> float | None:
        """Cohen's: how much of the way from chance agreement to full agreement. None if chance alone gives it all."""
        said, right, cases = self.true_pass + self.false_pass, self.true_pass + self.false_fail, self.cases
        chance = said * right + (cases - said) * (cases - right)
        return (self.agreed * cases - chance) / (cases**2 - chance) if chance < cases**2 else None

    @property
    def strength(self) -> tuple[str, str]:
        """In words, with their tone. The bands are those of Landis and Koch, with the lower ones joined."""
        if self.cases < FEW:
            return "Too few cases to tell", ""
        if self.kappa is None:
            return "Only one kind of case", ""
        if self.kappa > 0.6:
            return ("Very strong agreement" if self.kappa > 0.8 else "Strong agreement"), "good"
        return ("Moderate agreement", "warn") if self.kappa > 0.4 else ("Weak agreement", "bad")


class Estimate(NamedTuple):
    rate: float
    low: float
    high: float


def corrected_rate(passed: int, failed: int, sample: Confusion) -> Estimate | None:
    """The share of all results that people would pass, from the eval's counts and a random sample of those results.

    The sample says how many of the eval's passes, and of its fails, should pass. Unlike Rogan and Gladen's division,
    weighting those two stays between 0 and 1 with any judge. Their intervals combine as in Zou and Donner's MOVER.
    """
    if sample.cases < LEAST_GRADED:
        return None
    strata = [(passed, sample.true_pass, sample.false_pass, 1.0), (failed, sample.false_fail, sample.true_fail, 0.0)]
    rate = below = above = 0.0
    for size, should_pass, should_fail, as_judged in strata:
        weight, graded = size / (passed + failed), should_pass + should_fail
        share = should_pass / graded if graded else as_judged
        half = 0.5 / max(graded, 1)  # a continuity correction: without it, small samples are covered 93% of the time
        low, high = wilson(max(0, share - half), graded)[0], wilson(min(1, share + half), graded)[1]
        rate += weight * share
        below += (weight * (share - low)) ** 2
        above += (weight * (high - share)) ** 2
    return Estimate(rate, max(0.0, rate - math.sqrt(below)), min(1.0, rate + math.sqrt(above)))
