"""Re-score stored spans with a Python eval, and meanwhile time new spans from being sent until they have a result."""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks import servers, traces

CODE = "def evaluate(output):\n    return len(output.split()) > 3"
IDLE_SECONDS = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spans", type=int, default=100_000)
    runs = parser.parse_args().spans // traces.SPANS_IN_RUN
    with servers.evalsite() as site:
        _publish(site, {"check": "contains", "value": "a"})
        print("Intake, with a live eval:")
        began = time.perf_counter()
        traces.time_intake(site, runs)
        while site.call("GET", "/evals/long/live")["backlog"]["queued"]:
            time.sleep(0.2)
        print(f"All were scored {time.perf_counter() - began:.1f} s after the spans began to be made")
        _publish(site, {"check": "python", "code": CODE})
        time_rescoring(site, runs)
        time_queries(site)
        cpu = traces.cpu_seconds(site)
        time.sleep(IDLE_SECONDS)
        print(f"Idle: {(traces.cpu_seconds(site) - cpu) / IDLE_SECONDS:.1%} of a core")


def time_rescoring(site: servers.Site, runs: int) -> None:
    began, cpu = time.perf_counter(), traces.cpu_seconds(site)
    count = site.call("POST", "/evals/long/rescore", json={"last_runs": runs})["estimate"]["targets"]
    print(f"Planned {count:,} spans in {time.perf_counter() - began:.1f} s")
    waits: list[float] = []
    while (status := site.call("GET", "/evals/long/rescore")["status"]) in ("pending", "running"):
        waits.append(_seconds(lambda: _score_one(site, 2**100 + len(waits))))
        time.sleep(0.25)
    if status != "completed":
        sys.exit(f"Re-scoring ended as {status}.")
    seconds, cpu = time.perf_counter() - began, traces.cpu_seconds(site) - cpu
    print(f"Re-scored {count / seconds:,.0f} a second, with {1e6 * cpu / count:.0f} µs of CPU each")
    p95 = sorted(waits)[len(waits) * 95 // 100]
    print(f"{len(waits)} new spans had their result after {statistics.median(waits):.2f} s, p95 {p95:.2f} s")


def time_queries(site: servers.Site) -> None:
    queries: dict[str, tuple[str, dict[str, Any]]] = {"results": ("/evals/long/results", {})}
    for verdict in ("failed", "errored"):
        queries[f"results, {verdict}"] = "/evals/long/results", {"verdict": verdict}
        conditions = json.dumps([{"field": "eval", "key": "long", "value": verdict}])
        for level in ("span", "run", "conversation"):
            queries[f"{level}s, {verdict}"] = "/traces", {"level": level, "conditions": conditions}
    for name, (path, query) in queries.items():
        timings = [_seconds(partial(site.call, "GET", path, params=query | {"limit": 50})) for _ in range(3)]
        print(f"{name:24} {1000 * statistics.median(timings):6.0f} ms")


def _publish(site: servers.Site, check: dict[str, str]) -> None:
    version = site.call("POST", "/evals", json={"name": "long", "level": "span", "check": check})["version"]
    site.call("POST", "/evals/long/production", json={"version": version})


def _score_one(site: servers.Site, number: int) -> None:
    span = {"traceId": f"{number:032x}", "spanId": f"{1:016x}", "name": "new", "startTimeUnixNano": time.time_ns()}
    body = {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}
    site.api.post(site.api.base_url.copy_with(path="/v1/traces"), json=body).raise_for_status()
    while not site.call("GET", f"/traces/{span['traceId']}")["spans"][0]["results"]:
        time.sleep(0.05)


def _seconds(deed: Callable[[], object]) -> float:
    began = time.perf_counter()
    deed()
    return time.perf_counter() - began
