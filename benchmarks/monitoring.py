"""Re-score stored spans with a Python eval, and meanwhile time new spans from being sent until they have a result.

Then count the results of a smaller re-scoring that is cancelled, started again, and has its workers killed.
"""

import argparse
import statistics
import sys
import time
from contextlib import suppress
from typing import Any

import psutil

from benchmarks import servers, traces

CODE = "def evaluate(output):\n    return len(output.split()) > {words}"
UNFINISHED = ("pending", "running")
UPSET_RUNS = 2000
COUNTS = """
    SELECT count(*), count(DISTINCT target_id) FROM monitoring_result
    WHERE version_id = (SELECT id FROM evals_evalversion WHERE number = 2) AND verdict IN ('passed', 'failed')
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spans", type=int, default=100_000)
    runs = parser.parse_args().spans // traces.SPANS_IN_RUN
    with servers.evalsite() as site:
        traces.send_runs(site, traces.requests_for(runs))
        time_rescoring(site, runs)
        upset_rescoring(site)


def time_rescoring(site: servers.Site, runs: int) -> None:
    _publish(site, words=3)
    began, cpu = time.perf_counter(), traces.cpu_seconds(site)
    count = _rescore(site, runs)
    waits: list[float] = []
    while _progress(site)["status"] in UNFINISHED:
        waits.append(_seconds_to_score(site, 2**100 + len(waits)))
        time.sleep(0.25)
    seconds, cpu = time.perf_counter() - began, traces.cpu_seconds(site) - cpu
    _finish(site)
    rate, each = count / seconds, 1e6 * cpu / count
    print(f"Re-scored {count:,} spans at {rate:,.0f} a second (target 1,000), with {each:.0f} µs of CPU each")
    median, p95 = statistics.median(waits), sorted(waits)[len(waits) * 95 // 100]
    print(f"{len(waits)} new spans had their result within {p95:.2f} s at p95 (target 2), median {median:.2f} s")


def upset_rescoring(site: servers.Site) -> None:
    _publish(site, words=4)
    count = _rescore(site, UPSET_RUNS)
    _get_going(site)
    site.call("POST", "/evals/long/rescore/cancel")
    _finish(site, "stopped")
    _rescore(site, UPSET_RUNS)
    _get_going(site)
    for worker in site.workers():
        with suppress(psutil.NoSuchProcess):
            worker.kill()
    _finish(site)
    with site.database() as database:
        [(results, scored)] = database.execute(COUNTS)
    print(f"After Cancel and kill -9, of {count:,} spans: {results - scored} doubled, {count - scored} missing")


def _publish(site: servers.Site, words: int) -> None:
    check = {"check": "python", "code": CODE.format(words=words)}
    version = site.call("POST", "/evals", json={"name": "long", "level": "span", "check": check})["version"]
    site.call("POST", "/evals/long/production", json={"version": version})


def _rescore(site: servers.Site, runs: int) -> int:
    return int(site.call("POST", "/evals/long/rescore", json={"last_runs": runs})["estimate"]["targets"])


def _progress(site: servers.Site) -> Any:
    return site.call("GET", "/evals/long/rescore")


def _get_going(site: servers.Site) -> None:
    while not (progress := _progress(site))["done"]:
        time.sleep(0.05)
    if progress["status"] not in UNFINISHED:
        sys.exit("Re-scoring was over before it could be interrupted.")


def _finish(site: servers.Site, expected: str = "completed") -> None:
    while (status := _progress(site)["status"]) in UNFINISHED:
        time.sleep(0.25)
    if status != expected:
        sys.exit(f"Re-scoring ended as {status}.")


def _seconds_to_score(site: servers.Site, number: int) -> float:
    began = time.perf_counter()
    span = {"traceId": f"{number:032x}", "spanId": f"{1:016x}", "name": "new", "startTimeUnixNano": time.time_ns()}
    span["attributes"] = [{"key": "output.value", "value": {"stringValue": "An answer to score"}}]
    body = {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}
    site.api.post(site.api.base_url.copy_with(path="/v1/traces"), json=body).raise_for_status()
    while not site.call("GET", f"/traces/{span['traceId']}")["spans"][0]["results"]:
        time.sleep(0.1)
    return time.perf_counter() - began
