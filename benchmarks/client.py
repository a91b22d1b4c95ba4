"""Ingesting and scoring through the Python client, against a real server."""

import argparse
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
from evalsite_client import Client, Experiment

from benchmarks import servers

SCORERS = [{"check": "number", "extract": {"after": "A: "}}]
WORKING = "First take the larger number, then count on from it by the smaller one. " * 3


def main() -> None:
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

        print(f"{rows:,} outputs of about {len(_answer(rows))} characters, scored by one check")
        print(f"{'':28}{'Seconds':>8}{'CPU s':>8}{'Web MB':>8}{'Worker MB':>11}{'Client MB':>11}")
        for name, run in {
            "Ingest": ingest,
            "Ingest, with a verdict": ingest,
            "Evaluate, with a verdict": evaluate,
        }.items():
            _measure(name, run, site, rows)


def _answer(a: int) -> str:
    """Every tenth is wrong."""
    return f"{WORKING}A: {a + bool(a % 10)}"


def _measure(name: str, run: Callable[[], Experiment], site: servers.Site, rows: int) -> None:
    """CPU is that of the client, the server and its database. Memory is the peak of each kind's largest process."""
    [web] = [child for child in site.process.children() if "web" in child.cmdline()]
    kinds, peaks = [[web, *web.children(recursive=True)], site.workers(), [psutil.Process()]], [0, 0, 0]
    cpu_before, started = _cpu(), time.perf_counter()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run)
        while not running.done():
            for place, processes in enumerate(kinds):
                with suppress(psutil.NoSuchProcess):
                    peaks[place] = max(peaks[place], *(one.memory_info().rss // 2**20 for one in processes))
            time.sleep(0.1)
    seconds, column = time.perf_counter() - started, running.result()["columns"][0]
    assert (column["passed"] + column["failed"], column["failed"]) == (rows, len(range(0, rows, 10))), column
    print(f"{name:28}{seconds:8.1f}{_cpu() - cpu_before:8.1f}{peaks[0]:8}{peaks[1]:11}{peaks[2]:11}", flush=True)


def _cpu() -> float:
    total, own = 0.0, psutil.Process()
    for process in [own, *own.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total
