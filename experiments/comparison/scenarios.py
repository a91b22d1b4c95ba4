"""One side's cells, folded into one value for each scenario. What is not known is NaN."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evals.statistics import Floats

Array = NDArray[Any]
EXPENSES = ("cost", "latency_ms", "output_tokens", "tokens")


def cell_type(scorers: int) -> np.dtype[np.void]:
    """What is read of a cell, in the byte order in which PostgreSQL sends it."""
    return np.dtype(
        [
            ("position", ">i4"),
            ("repetition", ">i2"),
            ("answered", "?"),
            ("overruled", "S1"),  # the first letter of the status that a person gave it, or a space
            *((name, ">f8") for name in EXPENSES),
            ("verdicts", "S1", (scorers,)),
            ("scores", ">f8", (scorers,)),
        ]
    )


def ratio(part: Array, whole: Array) -> Floats:
    return np.asarray(np.divide(part, whole, out=np.full(part.shape, np.nan), where=whole > 0))


@dataclass(frozen=True)
class Scenarios:
    """Each array has an item for each row in scope, by position."""

    passed: Array  # a count of repetitions, like the next two
    failed: Array
    missing: Array
    unsampled: Array
    answered: Array
    even_pass_rate: Floats  # over the repetitions that the other side has too
    cost: Floats
    latency_ms: Floats
    output_tokens: Floats
    tokens: Floats
    scorer_pass_rates: Floats  # a line for each scenario, with an item for each scorer
    scorer_scores: Floats

    @classmethod
    def of(
        cls, cells: Array, rows: int, repetitions: int, *, required: Sequence[bool], even: int, sampled: bool
    ) -> Self:
        """`sampled` says that a cell that never came is not missed, as in a run that stopped early."""
        positions = cells["position"].astype(np.intp)

        def total(values: Array) -> Array:
            return np.bincount(positions, values, rows)

        def mean(values: Array) -> Floats:
            return ratio(total(np.nan_to_num(values)), total(~np.isnan(values)))

        def by_scorer(values: Array) -> Floats:
            return np.array([mean(one) for one in values.T]).reshape(len(required), rows).T

        verdicts = cells["verdicts"]
        deciding = verdicts[:, np.array(required, dtype=bool)]
        overruled = cells["overruled"] != b" "
        failed = np.where(overruled, cells["overruled"] == b"f", (deciding == b"F").any(axis=1))
        abstained = deciding == b"A"
        silent = abstained.all(axis=1)  # as it is where no scorer is required
        all_pass = ((deciding == b"P") | abstained).all(axis=1) & ~silent
        passed = np.where(overruled, cells["overruled"] == b"p", all_pass) & any(required)
        failed &= any(required)
        skipped = (deciding == b"S").any(axis=1) | silent  # no rerun would score it
        present = total(np.ones(len(cells)))
        early = cells["repetition"] < even
        return cls(
            passed=total(passed),
            failed=total(failed),
            missing=(present if sampled else repetitions) - total(passed | failed | skipped),
            unsampled=(present == 0) & sampled,
            answered=total(cells["answered"]) > 0,
            even_pass_rate=ratio(total(passed & early), total((passed | failed) & early)),
            **{name: mean(cells[name]) for name in EXPENSES},
            scorer_pass_rates=by_scorer(np.select([verdicts == b"P", verdicts == b"F"], [1.0, 0.0], np.nan)),
            scorer_scores=by_scorer(np.where(overruled[:, None], np.nan, cells["scores"])),  # a person set them aside
        )

    def at(self, positions: Array) -> Self:
        return type(self)(*(getattr(self, field.name)[positions] for field in fields(self)))

    @property
    def pass_rate(self) -> Floats:
        return ratio(self.passed, self.passed + self.failed)

    def pass_rate_if(self, *, missing_pass: bool) -> Floats:
        return ratio(self.passed + self.missing * missing_pass, self.passed + self.failed + self.missing)

    @property
    def flaky(self) -> Array:
        return np.logical_and(self.passed, self.failed)
