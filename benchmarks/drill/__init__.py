"""Run experiments, ingests, trace intake and re-scoring through a series of faults, and check what is left."""

import argparse
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from random import Random

from benchmarks.drill.checks import CHECKS, unfinished
from benchmarks.drill.faults import FAULTS, await_progress, schedule
from benchmarks.drill.grids import Grids, tabs
from benchmarks.drill.rig import Rig, rig
from benchmarks.drill.traffic import Traffic
from benchmarks.programs import until
from benchmarks.table import Line


def main() -> Iterator[Line]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=100, help=f"the first {len(FAULTS)} are one of each kind")
    parser.add_argument("--seed", type=int, default=0, help="decides their order, and whom each strikes")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped too
    log = Path(tempfile.mkdtemp(prefix="evalsite-drill-"), "servers.log")
    print(f"The servers write to {log}, which is kept if the drill fails.", file=sys.stderr)
    passed = True
    for line in drill(options.faults, options.seed, log):
        passed &= line.met is not False
        yield line
    if not passed:
        sys.exit("The drill failed.")
    log.unlink()
    log.parent.rmdir()


def drill(faults: int, seed: int, log: Path) -> Iterator[Line]:
    began = time.monotonic()
    with rig(log) as servers, tabs(servers.site) as context:
        traffic, browser = Traffic(servers), Grids(servers, context)
        ledger = traffic.ledger
        with traffic.flowing():
            _strike(servers, traffic, browser, faults, Random(seed))
        with suppress(TimeoutError):  # the checks say what is left
            until(lambda: not any(unfinished(servers, ledger)), "all work has ended")
        work = (
            f"{len(ledger.runs)} runs, {len(ledger.ingests)} ingests, {len(ledger.spans):,} spans, "
            f"{len(ledger.rescorings)} re-scorings"
        )
        yield Line(f"Drill: {faults} faults with seed {seed}, in {time.monotonic() - began:.0f} s", work)
        for promise, check in CHECKS.items():
            problems = "; ".join(check(servers, ledger))
            yield Line(f"Drill: {promise}", problems or "yes", "yes", not problems)
        browser.check()
        result = f"{sum(browser.checked)} of {len(browser.checked)}"
        yield Line("Drill: open grids have caught up", result, "all", set(browser.checked) == {True})


def _strike(servers: Rig, traffic: Traffic, browser: Grids, faults: int, chance: Random) -> None:
    """The next fault comes as soon as the site answers and a run moves, so it often meets the last one's aftermath."""
    began = time.monotonic()
    for number, name in enumerate(schedule(faults, chance), 1):
        servers.site.server.await_answer("/healthz")
        traffic.raise_errors()
        await_progress(servers)
        browser.watch(until(lambda: traffic.ledger.runs, "a run has started")[-1])
        print(f"{time.monotonic() - began:5.0f} s  {number:3}  {name}", file=sys.stderr, flush=True)
        FAULTS[name](servers, Random(chance.random()))
