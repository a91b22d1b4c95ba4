"""Ingesting and scoring through the Python client, against a real server."""

import argparse
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
from evalsite_client import Client, Experiment

from benchmarks import servers
from benchmarks.table import Line

SCORERS = [{"check": "number", "extract": {"after": "A: "}}]
WORKING = "First take the larger number, then count on from it by the smaller one. " * 3


def main() -> Iterator[Line]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    rows = parser.parse_args().rows
    with servers.evalsite() as site:
        client = Client(str(site.api.base_url), site.api.headers["Authorization"].removeprefix("Bearer "))
        client.push_dataset("sums", [{"question": f"{a} + 1", "expected": str(a + 1)} for a in range(rows)])

        def ingest() -> Experiment:
            outputs = ({"item_position": a, "output": _answer(a)} for a in range(rows))
            return client.ingest_experiment("sums", outputs, scorers=SCORERS)

        def evaluate() -> Experiment:
            def task(inputs: dict[str, str]) -> str:
                return _answer(int(inputs["question"].split()[0]))

            return client.evaluate("sums", task, scorers=SCORERS, progress=False)

        yield _measure("Client ingest", ingest, site, rows)
        yield _measure("Client evaluate, with a verdict", evaluate, site, rows)


def _answer(a: int) -> str:
    """Every tenth is wrong."""
    return f"{WORKING}A: {a + bool(a % 10)}"


def _measure(name: str, run: Callable[[], Experiment], site: servers.Site, rows: int) -> Line:
    """Memory is the peak of each kind's largest process."""
    [web] = [child for child in site.process.children() if "web" in child.cmdline()]
    kinds, peaks = [[web, *web.children(recursive=True)], site.workers(), [psutil.Process()]], [0, 0, 0]
    started = time.perf_counter()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run)
        while not running.done():
            for place, processes in enumerate(kinds):
                with suppress(psutil.NoSuchProcess):
                    peaks[place] = max(peaks[place], *(one.memory_info().rss // 2**20 for one in processes))
            time.sleep(0.1)
    seconds, column = time.perf_counter() - started, running.result()["columns"][0]
    assert (column["passed"] + column["failed"], column["failed"]) == (rows, len(range(0, rows, 10))), column
    web_peak, worker_peak, client_peak = peaks
    memory = f"MB: web {web_peak}, worker {worker_peak}, client {client_peak}"
    return Line(f"{name}: {rows:,} outputs and a check", f"{seconds:.1f} s; {memory}")
