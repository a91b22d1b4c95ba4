"""Time four workloads through the REST API, with Chromium watching the grid, and other tools on the same ones."""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks import runs, servers
from benchmarks.browser import browser
from benchmarks.runs import Timing
from benchmarks.table import Line

PEERS = ("promptfoo", "inspect", "phoenix")


class Workload(NamedTuple):
    rows: int
    concurrency: int
    latency: float = 0
    rps: float = 0
    fail: float = 0

    @property
    def cells(self) -> int:
        return self.rows * len(runs.MODELS)

    @property
    def ideal_seconds(self) -> float:
        """What the provider's latency allows, or its rate limit, which faults use up too, after the first burst."""
        limited = (self.cells / (1 - self.fail) - self.rps) / self.rps + self.latency if self.rps else 0
        return max(self.cells * self.latency / self.concurrency, limited)


WORKLOADS = {
    "overhead": Workload(2_000, 64),
    "big": Workload(10_000, 64),
    "wide": Workload(2_000, 256, latency=0.5),
    "hostile": Workload(500, 64, latency=0.1, rps=50, fail=0.05),
}


def main() -> Iterator[Line]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", action="append", choices=WORKLOADS, help="may be repeated; by default, all")
    parser.add_argument("--peers-driver", type=Path, metavar="PATH", help="a script that times other tools")
    parser.add_argument("--peers", type=Path, metavar="DIR", help="where that script installed them")
    parser.add_argument("--peer", action="append", choices=PEERS, help="may be repeated; by default, all")
    options = parser.parse_args()
    if bool(options.peers_driver) != bool(options.peers):
        parser.error("--peers-driver and --peers go together")

    for name in options.workload or WORKLOADS:
        load, work = WORKLOADS[name], name.title()
        ours, requests = measure(name, load)
        yield Line(f"{work}: {load.cells:,} cells, {load.concurrency} at once", _described(ours))
        if load.ideal_seconds:
            over = ours.seconds / load.ideal_seconds - 1
            yield Line(f"{work}: against the provider's limit", f"{over:.1%} over", "within 15%", over <= 0.15)
        if load.fail:
            each = requests / load.cells
            yield Line(f"{work}: errored cells", f"{ours.errored:,}", "none", not ours.errored)
            yield Line(f"{work}: requests a cell", f"{each:.2f}", "at most 1.25", each <= 1.25)
        peers = {peer: _time_peer(options, peer, name) for peer in options.peer or PEERS} if options.peers else {}
        for peer, theirs in peers.items():
            yield Line(f"{work}: {peer}", _described(theirs) if theirs else "stopped, unfinished")
        if fastest := max((theirs.rate for theirs in peers.values() if theirs), default=0):
            times = ours.rate / fastest
            target = ("", None) if load.ideal_seconds else ("10 times", times >= 10)
            yield Line(f"{work}: against the fastest peer", f"{times:.1f} times", *target)


def measure(name: str, load: Workload) -> tuple[Timing, int]:
    """A run and its requests. One of five rows goes before it, since no peer's start-up is counted either."""
    options = f"--latency={load.latency}", f"--rps={load.rps}", f"--fail={load.fail}"
    with servers.evalsite() as site, servers.provider(*options) as provider, browser(site) as page:
        spec = runs.prepare(site, provider, name, load.rows) | {"concurrency": load.concurrency, "baseline": None}
        for rows in (5, load.rows):
            time.sleep(1)  # for the provider's allowance to fill again
            provider.get("/reset")
            timing = runs.timed(site, spec | {"limit": rows}, lambda address: page.goto(address, wait_until="commit"))
            page.get_by_text(f"of {rows:,} passed").first.wait_for()
        return timing, provider.get("/stats").json()["requests"]


def _time_peer(options: argparse.Namespace, peer: str, workload: str) -> Timing | None:
    """A peer is timed from its first request, so its start-up is not held against it."""
    command = [sys.executable, options.peers_driver, "run", options.peers, "--peer", peer, "--workload", workload]
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    if ran.returncode:
        sys.exit(f"{peer} could not be timed: {ran.stderr.strip()}")
    figures = json.loads(ran.stdout)
    if figures["errored"] is None:
        return None
    return Timing(figures["cells"], figures["busy_seconds"], figures["errored"], figures["peak_mb"])


def _described(timing: Timing) -> str:
    return f"{timing.rate:,.0f} cells/s, {timing.seconds:.2f} s, {timing.errored:,} errored, {timing.peak_mb:.0f} MB"
