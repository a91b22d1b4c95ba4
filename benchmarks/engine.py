"""Time experiments through the REST API, from the POST until every result is stored and the run is completed.

Each workload asks two models for sums, and checks that the answer contains the right one.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks import servers

MODELS = ("strong", "weak")
PEERS = ("promptfoo", "inspect", "phoenix")
POLL_SECONDS = 0.1
WEIGH_SECONDS = 2  # reading the memory of the workers takes time from the run
HEADINGS = ("Workload", "Tool", "Cells", "Seconds", "Cells/s", "Of ideal", "Errored", "Requests/cell", "Peak MB")


class Workload(NamedTuple):
    rows: int
    concurrency: int
    latency: float = 0
    rps: float = 0
    fail: float = 0

    @property
    def cells(self) -> int:
        return self.rows * len(MODELS)

    @property
    def ideal_seconds(self) -> float:
        """What the provider's latency allows, or its rate limit, which faults use up too, after the first burst."""
        limited = (self.cells / (1 - self.fail) - self.rps) / self.rps + self.latency if self.rps else 0
        return max(self.cells * self.latency / self.concurrency, limited)


WORKLOADS = {
    "overhead": Workload(2_000, 64),
    "wide": Workload(2_000, 256, latency=0.5),
    "hostile": Workload(500, 64, latency=0.1, rps=50, fail=0.05),
    "big": Workload(10_000, 64),
}


class Result(NamedTuple):
    tool: str
    seconds: float
    errored: int
    requests: int
    peak_mb: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", action="append", choices=WORKLOADS, help="may be repeated; by default, all")
    parser.add_argument("--peers-driver", type=Path, metavar="PATH", help="a script that times other tools")
    parser.add_argument("--peers", type=Path, metavar="DIR", help="where that script installed them")
    parser.add_argument("--peer", action="append", choices=PEERS, help="may be repeated; by default, all")
    options = parser.parse_args()
    if bool(options.peers_driver) != bool(options.peers):
        parser.error("--peers-driver and --peers go together")

    _print_row(*HEADINGS)
    for name in options.workload or WORKLOADS:
        load = WORKLOADS[name]
        with servers.evalsite() as site:
            ours = measure(site, name, load)
        _report(name, load, ours)
        peers = []
        for result in _time_peers(options, name) if options.peers else ():
            _report(name, load, result)
            peers.append(result)
        if peers:
            fastest = min(peers, key=lambda result: result.seconds)
            print(f"{name:10}{fastest.seconds / ours.seconds:.1f} times the fastest peer, {fastest.tool}", flush=True)


def measure(site: servers.Site, name: str, load: Workload) -> Result:
    with servers.provider(f"--latency={load.latency}", f"--rps={load.rps}", f"--fail={load.fail}") as provider:
        site.call("POST", "/providers", json={"name": name, "base_url": str(provider.base_url.join("/v1"))})
        table = "q,a\n" + "".join(f"What is {a} + {a % 89}?,{a + a % 89}\n" for a in range(1, load.rows + 1))
        site.call("POST", "/datasets/import", files={"file": ("sums.csv", table)}, data={"name": name, "expected": "a"})
        spec = {
            "dataset": name,
            "columns": [{"provider": name, "model": model} for model in MODELS],
            "scorers": [{"check": "contains"}],
            "concurrency": load.concurrency,
        }
        workers, peak = site.workers(), 0
        began = weighed = time.perf_counter()
        experiment = site.call("POST", "/experiments", json=spec)
        while experiment["status"] in ("pending", "running"):
            time.sleep(POLL_SECONDS)
            experiment = site.call("GET", f"/experiments/{experiment['id']}")
            if time.perf_counter() > weighed + WEIGH_SECONDS:
                peak, weighed = max(peak, _resident_bytes(workers)), time.perf_counter()
        seconds = time.perf_counter() - began
        peak = max(peak, _resident_bytes(workers))
        requests = provider.get("/stats").json()["requests"]

    passed, errored = (sum(column[count] for column in experiment["columns"]) for count in ("passed", "errored"))
    if experiment["status"] != "completed" or (not errored and passed != load.cells - load.rows // 5):
        sys.exit(f"The {name} run is {experiment['status']} with {passed} passed, which is wrong.")
    return Result("evalsite", seconds, errored, requests, peak / 2**20)


def _resident_bytes(workers: list[psutil.Process]) -> int:
    """Of all worker processes together, with each page that they share counted once where the system tells."""
    total = 0
    for worker in workers:
        with suppress(psutil.NoSuchProcess):
            memory = worker.memory_full_info()
            total += getattr(memory, "pss", memory.rss)
    return total


def _time_peers(options: argparse.Namespace, workload: str) -> Iterator[Result]:
    """A peer is timed from its first request, so its start-up is not held against it."""
    for peer in options.peer or PEERS:
        command = [sys.executable, options.peers_driver, "run", options.peers, "--peer", peer, "--workload", workload]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
        if ran.returncode:
            sys.exit(f"{peer} could not be timed: {ran.stderr.strip()}")
        figures = json.loads(ran.stdout)
        if figures["errored"] is None:
            print(f"{workload:10}{peer} was stopped, unfinished, after {figures['seconds']:.0f} seconds", flush=True)
        else:
            yield Result(peer, figures["busy_seconds"], figures["errored"], figures["requests"], figures["peak_mb"])


def _report(name: str, load: Workload, result: Result) -> None:
    _print_row(
        name,
        result.tool,
        f"{load.cells:,}",
        f"{result.seconds:.2f}",
        f"{load.cells / result.seconds:,.0f}",
        f"{load.ideal_seconds / result.seconds:.0%}" if load.ideal_seconds else "–",
        f"{result.errored:,}",
        f"{result.requests / load.cells:.2f}",
        f"{result.peak_mb:.0f}",
    )


def _print_row(workload: str, tool: str, *figures: str) -> None:
    widths = (len(heading) + 3 for heading in HEADINGS[2:])
    print(f"{workload:10}{tool:10}" + "".join(map(str.rjust, figures, widths)), flush=True)
