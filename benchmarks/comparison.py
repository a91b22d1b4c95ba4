"""How often the statistics are wrong, and what early stopping saves."""

from collections.abc import Iterator

import numpy as np

from benchmarks.table import Line
from evals.statistics import ALPHA, Difference, Floats, anytime

TRIALS = 2000
RUN_ROWS = 2000
LOOK_EVERY = 25  # rows, as results are stored in batches


def main() -> Iterator[Line]:
    yield from false_alarms()
    yield from savings()


def simulate(random: np.random.Generator, rows: int, repetitions: int, gap: float, shared: bool) -> Floats:
    """Two systems that pass 60% and 60% + `gap`. With `shared`, the same rows are hard for both."""
    chance = random.uniform(0.3, 0.9, (rows, 1)) if shared else np.full((rows, 1), 0.6)
    old, new = ((random.random((rows, repetitions)) < chance + more).mean(axis=1) for more in (0, gap))
    return np.asarray(new - old)


def false_alarms() -> Iterator[Line]:
    random = np.random.default_rng(1)
    for rows, early in ((60, False), (RUN_ROWS, False), (RUN_ROWS, True)):
        for repetitions in (1, 3):
            runs = (simulate(random, rows, repetitions, 0, shared=True) for _ in range(TRIALS))
            rate = np.mean([Difference.of(run, anytime_valid=early).certain for run in runs])
            work = f"Equal systems, {rows:,} rows × {repetitions}{', stopping early' if early else ''}"
            yield Line(work, f"called different in {rate:.1%} of {TRIALS:,} trials", "at most 5%", bool(rate <= ALPHA))


def savings() -> Iterator[Line]:
    random = np.random.default_rng(2)
    for gap in (0.05, 0.1):
        for shared in (True, False):
            runs = (simulate(random, RUN_ROWS, 1, gap, shared) for _ in range(TRIALS // 4))
            looks = range(LOOK_EVERY, RUN_ROWS, LOOK_EVERY)
            used = [next((seen for seen in looks if anytime(run[:seen]) < ALPHA), RUN_ROWS) for run in runs]
            kind = "rows of uneven difficulty" if shared else "independent errors"
            work = f"Early stopping at a {gap * 100:.0f}-point gap, {kind}"
            yield Line(work, f"saves {1 - np.mean(used) / RUN_ROWS:.0%} of the calls of {RUN_ROWS:,} rows")
