"""An experiment that asks two models for sums, timed from the POST until it is completed with every cell stored."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import httpx
import psutil

from benchmarks.servers import Site

MODELS = ("strong", "weak")
POLL_SECONDS = 0.1
WEIGH_SECONDS = 2  # reading the memory of the workers takes time from the run


class Timing(NamedTuple):
    cells: int
    seconds: float
    errored: int
    peak_mb: float

    @property
    def rate(self) -> float:
        return self.cells / self.seconds


def prepare(site: Site, provider: httpx.Client, name: str, rows: int) -> dict[str, Any]:
    """Add a provider and a dataset of that name, and give the spec of a run."""
    site.call("POST", "/providers", json={"name": name, "base_url": str(provider.base_url.join("/v1"))})
    table = "q,a\n" + "".join(f"What is {a} + {a % 89}?,{a + a % 89}\n" for a in range(1, rows + 1))
    site.call("POST", "/datasets/import", files={"file": ("sums.csv", table)}, data={"name": name, "expected": "a"})
    columns = [{"provider": name, "model": model} for model in MODELS]
    return {"dataset": name, "columns": columns, "scorers": [{"check": "contains"}], "concurrency": 64}


def timed(site: Site, spec: dict[str, Any], started: Callable[[str], object] = id) -> Timing:
    """`started` is given the address of the run's page, on the clock."""
    workers, peak = site.workers(), 0.0
    began = weighed = time.perf_counter()
    experiment = site.call("POST", "/experiments", json=spec)
    started(page_of(experiment))
    while experiment["status"] in ("pending", "running"):
        time.sleep(POLL_SECONDS)
        experiment = site.call("GET", f"/experiments/{experiment['id']}")
        if time.perf_counter() > weighed + WEIGH_SECONDS:
            peak, weighed = max(peak, megabytes(workers)), time.perf_counter()
    seconds = time.perf_counter() - began
    cells, passed, errored = (
        sum(one[count] for one in experiment["columns"]) for count in ("total", "passed", "errored")
    )
    if experiment["status"] != "completed" or (not errored and passed != cells * 9 // 10):  # "weak" misses a fifth
        sys.exit(f"The run on {spec['dataset']} is {experiment['status']} with {passed} passed, which is wrong.")
    return Timing(cells, seconds, errored, max(peak, megabytes(workers)))


def page_of(experiment: dict[str, Any]) -> str:
    return f"/p/benchmark/experiments/{experiment['id']}/"


def megabytes(processes: list[psutil.Process]) -> float:
    """Of all together, with each page that they share counted once where the system tells."""
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            memory = process.memory_full_info()
            total += getattr(memory, "pss", memory.rss)
    return total / 2**20
