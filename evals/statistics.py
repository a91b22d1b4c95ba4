"""Whether a difference is noise. The unit is the scenario: repetitions are averaged before anything comes here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

ALPHA = 0.05
POWER = 0.8  # "N more rows would settle it" comes true this often, if the gap is as large as it looks
COMMON_DENOMINATOR = 2520  # of the pass rates of up to ten repetitions
MAX_SPREAD = 4096  # of the permutation test's whole-number sum, which bounds its time and memory
PRIOR_ROWS = 15  # makes the anytime-valid test keenest once about 120 rows have differed


def z_of(p: float) -> float:
    """How many standard errors from zero a two-sided p lies."""
    return -NormalDist().inv_cdf(max(p, 1e-300) / 2)


def wilson(rate: float, scenarios: float) -> tuple[float, float]:
    """The 95% interval of a rate."""
    if not scenarios:
        return 0.0, 1.0
    pull = z_of(ALPHA) ** 2 / scenarios
    centre = (rate + pull / 2) / (1 + pull)
    half = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(rate, centre - half)), min(1.0, max(rate, centre + half))


def mcnemar(gains: int, losses: int) -> float:
    """The exact two-sided p of so uneven a split, were gains and losses equally likely."""
    changed, fewer = gains + losses, min(gains, losses)
    if changed - 2 * fewer <= 1:
        return 1.0
    steps = np.arange(1, fewer + 1)
    log_ways = np.append(0.0, np.cumsum(np.log((changed - steps + 1) / steps)))
    return float(2 * np.exp(log_ways - changed * math.log(2)).sum())


def permutation(differences: Floats) -> float:
    """The two-sided p of the sum of the differences, over every way to flip their signs. Nothing is sampled."""
    steps = np.rint(differences * COMMON_DENOMINATOR).astype(np.int64)
    steps = steps[steps != 0]
    if len(np.unique(np.abs(steps))) <= 1:
        return mcnemar(int((steps > 0).sum()), int((steps < 0).sum()))
    steps //= np.gcd.reduce(steps)
    # Rounding treats a gain and a loss alike, so the test stays exact for the rounded sizes.
    steps = np.rint(steps * min(1.0, MAX_SPREAD / math.sqrt(steps @ steps))).astype(np.int64)
    seen, spread = abs(int(steps.sum())), math.sqrt(steps @ steps)
    if seen > 7 * spread:  # below what floats can resolve, so Hoeffding's bound stands in
        return 2 * math.exp(-((seen / spread) ** 2) / 2)
    # The sum's characteristic function is a product of cosines, and its inverse transform is the distribution.
    width = 2 ** math.ceil(math.log2(20 * spread))
    angles = 2 * np.pi * np.fft.rfftfreq(width)
    sizes, counts = np.unique(np.abs(steps), return_counts=True)
    chances = np.fft.irfft(math.prod(np.cos(size * angles) ** count for size, count in zip(sizes, counts, strict=True)))
    return float(np.clip(2 * chances[seen : width // 2].sum(), 1e-15, 1.0))


def anytime(differences: Floats) -> float:
    """A p that stays valid however often it is looked at. The differences come in the order of sampling.

    While signs are as likely either way, Robbins's normal mixture is a supermartingale, so by Ville's inequality it
    ever reaches 1/p with a chance of at most p.
    """
    sums, squares = np.cumsum(differences), np.cumsum(differences**2) + PRIOR_ROWS
    log_evidence = sums**2 / (2 * squares) - np.log(squares / PRIOR_ROWS) / 2
    return math.exp(-log_evidence.max(initial=0.0))


def holm(ps: Sequence[float]) -> list[float]:
    """Each p, corrected for there being several."""
    corrected, floor = list(ps), 0.0
    for done, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        corrected[index] = floor = min(1.0, max(floor, (len(ps) - done) * ps[index]))
    return corrected


@dataclass(frozen=True)
class Difference:
    """The mean of paired differences, each from -1 to 1, and how sure it is."""

    scenarios: int
    delta: float
    squares: float
    p_alone: float
    p: float  # corrected for the other differences that were tested with it
    anytime_valid: bool = False

    @classmethod
    def of(cls, differences: Floats, even: Floats | None = None, *, anytime_valid: bool = False) -> Self:
        """`even` has the differences over as many repetitions on one side as on the other.

        Both tests need that: one try against the mean of ten is lopsided even where the systems are the same.
        """
        even = differences if even is None else even
        delta = round(float(differences.mean()), 12) + 0.0  # thirds must cancel, and leave no minus sign
        if not delta:
            p = 1.0
        elif anytime_valid:
            p = anytime(even)
        elif np.array_equal(even, differences):
            p = permutation(differences)
        else:
            p = max(permutation(differences), permutation(even))
        return cls(len(differences), delta, float((differences**2).sum()), p, p, anytime_valid)

    @property
    def certain(self) -> bool:
        return self.p < ALPHA

    @property
    def se(self) -> float | None:
        if self.scenarios < 2:
            return None
        return math.sqrt(max(0.0, self.squares / self.scenarios - self.delta**2) / (self.scenarios - 1))

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval, corrected as `p` is. It leaves out zero exactly when the difference is certain."""
        half, size = self._margin(), abs(self.delta)
        if (half < size) != self.certain:  # the approximation gives way to the test
            half = size * z_of(self._alpha) / max(z_of(self.p_alone), z_of(self._alpha) / 2)
        return max(-1.0, self.delta - half), min(1.0, self.delta + half)

    @property
    def rows_to_settle(self) -> int | None:
        """About how many more scenarios a gap of this size needs to become certain."""
        if self.certain or not self.delta:
            return None
        needed = (z_of(self._alpha) + NormalDist().inv_cdf(POWER)) ** 2 * self.squares / self.scenarios / self.delta**2
        more = math.ceil(max(needed - self.scenarios, self.scenarios / 4))
        return round(more, 2 - len(str(more)))

    @property
    def _alpha(self) -> float:
        """What `p_alone` has to beat."""
        return ALPHA * self.p_alone / self.p if self.p_alone else ALPHA

    def _margin(self) -> float:
        if self.anytime_valid:
            squares = self.squares + PRIOR_ROWS
            return math.sqrt(squares * math.log(squares / PRIOR_ROWS / self._alpha**2)) / self.scenarios
        # Bonett and Price's one more gain and one more loss: a few rows that all agree do not prove a gap of zero.
        rows = self.scenarios + 2
        return z_of(self._alpha) * math.sqrt(
            ((self.squares + 2) / rows - (self.delta * self.scenarios / rows) ** 2) / rows
        )


def corrected(differences: Sequence[Difference]) -> list[Difference]:
    ps = holm([difference.p_alone for difference in differences])
    return [replace(difference, p=p) for difference, p in zip(differences, ps, strict=True)]
