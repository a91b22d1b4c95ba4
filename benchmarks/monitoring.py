"""Re-score stored spans with a Python eval, and meanwhile time new spans from being sent until they have a result."""

import sys
import time
from collections.abc import Iterator

from benchmarks import servers, traces
from benchmarks.table import Line

CODE = "def evaluate(output):\n    return len(output.split()) > 3"
RUNS = 20_000


def main() -> Iterator[Line]:
    with servers.evalsite() as site:
        traces.send_runs(site, traces.requests_for(RUNS))
        site.call("POST", "/evals", json={"name": "long", "level": "span", "check": {"check": "python", "code": CODE}})
        site.call("POST", "/evals/long/production", json={"version": 1})
        began = time.perf_counter()
        count = site.call("POST", "/evals/long/rescore", json={"last_runs": RUNS})["estimate"]["targets"]
        waits: list[float] = []
        while (status := site.call("GET", "/evals/long/rescore")["status"]) in ("pending", "running"):
            waits.append(_seconds_to_score(site, 2**100 + len(waits)))
            time.sleep(0.25)
        rate = count / (time.perf_counter() - began)
    if status != "completed":
        sys.exit(f"Re-scoring ended as {status}.")
    p95 = sorted(waits)[len(waits) * 95 // 100]
    yield Line(f"Re-scoring {count:,} spans with a Python eval", f"{rate:,.0f} a second", "1,000", rate >= 1000)
    yield Line("A new span meanwhile, until it has its result", f"p95 {p95:.2f} s", "under 2 s", p95 < 2)


def _seconds_to_score(site: servers.Site, number: int) -> float:
    began = time.perf_counter()
    span: dict[str, object] = {
        "traceId": f"{number:032x}",
        "spanId": f"{1:016x}",
        "name": "new",
        "startTimeUnixNano": time.time_ns(),
    }
    span["attributes"] = [{"key": "output.value", "value": {"stringValue": "An answer to score"}}]
    body = {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}
    site.api.post(site.api.base_url.copy_with(path="/v1/traces"), json=body).raise_for_status()
    while not site.call("GET", f"/traces/{span['traceId']}")["spans"][0]["results"]:
        time.sleep(0.1)
    return time.perf_counter() - began
