"""Ranks a run's columns by a weighted rating, from 0 to 10."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evals.statistics import Difference, Floats

MAX_WEIGHT = 10
STEPS = 120  # differences are rounded to this many sizes, which keeps the exact test quick


@dataclass(frozen=True)
class Metric:
    """A value for each column and row, in the order of sampling. What is not known is NaN."""

    key: str
    label: str
    values: Floats
    less_is_better: bool = False

    @cached_property
    def common(self) -> NDArray[np.bool]:
        """The rows that every column has, so that none gains by erroring on the hard ones."""
        return np.asarray(~np.isnan(self.values).any(axis=0))

    @property
    def rows(self) -> int:
        return int(self.common.sum())

    @cached_property
    def means(self) -> list[float]:
        return list(self.values[:, self.common].mean(axis=1).tolist())

    @cached_property
    def scaled(self) -> list[float]:
        """From 0 to 1. Best ÷ own keeps a tiny gap tiny, where min-max scaling would make it 0 against 1."""
        if not self.less_is_better:
            return self.means
        return [min(self.means) / mean if mean else 1.0 for mean in self.means]

    def by_row(self, column: int) -> Floats:
        """Each row's part in the column's scaled value, such that their mean is that value."""
        mean, scaled = self.means[column], self.scaled[column]
        slope = (-scaled / mean if mean else 0.0) if self.less_is_better else 1.0
        return scaled + slope * np.where(self.common, self.values[column] - mean, 0.0) * len(self.common) / self.rows


@dataclass(frozen=True)
class Ranking:
    metrics: Sequence[Metric]  # each has rows in common
    weights: Mapping[str, float]
    columns: int
    anytime_valid: bool = False

    @cached_property
    def shares(self) -> list[tuple[Metric, float]]:
        total = sum(self.weights[metric.key] for metric in self.metrics)
        return [(metric, self.weights[metric.key] / total) for metric in self.metrics if self.weights[metric.key]]

    @cached_property
    def ratings(self) -> list[float]:
        return [
            round(MAX_WEIGHT * sum(share * metric.scaled[column] for metric, share in self.shares), 9)
            for column in range(self.columns)
        ]

    @property
    def order(self) -> list[int]:
        return sorted(range(self.columns), key=lambda column: -self.ratings[column])

    def rank(self, column: int) -> int:
        """Equal ratings share a rank."""
        return 1 + sum(rating > self.ratings[column] for rating in self.ratings)

    @cached_property
    def lead(self) -> Difference | None:
        """The test of the first against the second, row by row. Only its certainty means anything, not its size."""
        if self.columns < 2 or not self.shares:
            return None
        first, second = self.order[:2]
        gaps = np.sum([share * (one.by_row(first) - one.by_row(second)) for one, share in self.shares], axis=0)
        gaps = np.rint(gaps / max(np.abs(gaps).max(), 1e-6) * STEPS) / STEPS
        return Difference.of(gaps, anytime_valid=self.anytime_valid)


def frontier(quality: Sequence[float], cost: Sequence[float]) -> list[bool]:
    """For each column: whether no other is as good and as cheap, and more so in one of the two."""
    points = [(round(good, 12), round(dear, 12)) for good, dear in zip(quality, cost, strict=True)]
    return [not any(other != own and other[0] >= own[0] and other[1] <= own[1] for other in points) for own in points]
