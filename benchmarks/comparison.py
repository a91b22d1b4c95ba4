"""How often the statistics are wrong, what early stopping saves, and how fast large runs compare.

python -m benchmarks comparison [ROWS]
"""

import json
import sys
from typing import Any

import numpy as np

from benchmarks.servers import Site, evalsite
from evals.statistics import ALPHA, Difference, Floats, anytime

TRIALS = 2000
RUN_ROWS = 2000
LOOK_EVERY = 25  # rows, as results are stored in batches


def main() -> None:
    false_alarms()
    savings()
    with evalsite() as site:
        timings(site, int(sys.argv[1]) if sys.argv[1:] else 100_000)


def simulate(random: np.random.Generator, rows: int, repetitions: int, gap: float, shared: bool) -> Floats:
    """Two systems that pass 60% and 60% + `gap`. With `shared`, the same rows are hard for both."""
    chance = random.uniform(0.3, 0.9, (rows, 1)) if shared else np.full((rows, 1), 0.6)
    old, new = ((random.random((rows, repetitions)) < chance + more).mean(axis=1) for more in (0, gap))
    return np.asarray(new - old)


def false_alarms() -> None:
    print(f"Equal systems called different, in {TRIALS:,} trials")
    random = np.random.default_rng(1)
    for rows, early in ((60, False), (RUN_ROWS, False), (RUN_ROWS, True)):
        for repetitions in (1, 3):
            runs = (simulate(random, rows, repetitions, 0, shared=True) for _ in range(TRIALS))
            rate = np.mean([Difference.of(run, anytime_valid=early).certain for run in runs])
            print(f"  {rows:>5,} rows × {repetitions}{', looked at after every row' if early else ''}: {rate:.1%}")


def savings() -> None:
    print(f"Early stopping, in a run of {RUN_ROWS:,} rows")
    random = np.random.default_rng(2)
    for gap in (0.05, 0.1):
        for shared in (True, False):
            runs = (simulate(random, RUN_ROWS, 1, gap, shared) for _ in range(TRIALS // 4))
            looks = range(LOOK_EVERY, RUN_ROWS, LOOK_EVERY)
            used = [next((seen for seen in looks if anytime(run[:seen]) < ALPHA), RUN_ROWS) for run in runs]
            kind = "rows of uneven difficulty" if shared else "independent errors"
            print(f"  a {gap * 100:.0f}-point gap, {kind}: saves {1 - np.mean(used) / RUN_ROWS:.0%} of the calls")


def timings(site: Site, rows: int) -> None:
    lines = (json.dumps({"q": f"What is {n} + 1?", "topic": f"topic {n % 12}", "a": str(n + 1)}) for n in range(rows))
    file, fields = {"file": ("rows.jsonl", "\n".join(lines))}, {"name": "sums", "expected": "a"}
    site.call("POST", "/datasets/import", files=file, data=fields)
    old, new = (ingest(site, rows, wrong_every) for wrong_every in (4, 5))
    pair = f"baseline={old['columns'][0]['id']}&candidate={new['columns'][0]['id']}"
    page = "/p/benchmark/experiments/compare"

    print(f"Two runs of {rows:,} rows")
    site.page_milliseconds(f"{page}/?runs={old['id']}", times=1)  # a new process first compiles its templates
    print(f"  the first opening: {site.page_milliseconds(f'{page}/?{pair}', times=1):.0f} ms")
    scenario = site.call("GET", f"/compare/rows?{pair}&limit=1")["results"][0]["row"]
    for name, address in {
        "opening it again": f"{page}/?{pair}",
        "the last page of regressions": f"{page}/?{pair}&show=regressed&page={rows}",
        "opening a row": f"{page}/rows/{scenario}/?{pair}&view=diff",
        "12 slices": f"{page}/slices/?{pair}&by=column:topic",
        "a page of one slice": f"{page}/?{pair}&by=column:topic&value=topic 3",
    }.items():
        first, later = site.page_milliseconds(address, times=1), site.page_milliseconds(address)
        print(f"  {name}: {first:.0f} ms, then {later:.0f} ms")


def ingest(site: Site, rows: int, wrong_every: int) -> Any:
    outputs = [{"item_position": n, "output": f"It is {n + bool(n % wrong_every)}."} for n in range(rows)]
    request = {"dataset": "sums", "outputs": outputs, "scorers": [{"check": "number"}], "baseline": None}
    return site.finished(site.call("POST", "/experiments/ingest", json=request))
