"""What users do meanwhile, each kind on a thread of its own, and the ledger of what Evalsite acknowledged."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import httpx
from evalsite_client import Client, UnavailableError

from benchmarks.drill.provider import JUDGE
from benchmarks.drill.rig import Rig
from benchmarks.programs import until

ROWS = 100
MODELS = ("strong", "weak")
RUNS_IN_BATCH, SPANS_IN_RUN = 3, 3
RESCORED_RUNS = 100
PADDING = "." * 10_000  # makes an ingest too large for one request
PAUSE_SECONDS = 1
CONTAINS = [{"check": "contains"}]
LIVE_EVALS: dict[str, dict[str, Any]] = {
    "even": {"level": "span", "check": {"check": "contains", "value": "even"}},
    "judged": {"level": "run", "check": {"check": "judge", "provider": "drill", "model": JUDGE, "rubric": "Polite"}},
}


@dataclass
class Ledger:
    runs: list[str] = field(default_factory=list)  # the ids of experiments
    ingests: list[str] = field(default_factory=list)
    spans: list[tuple[str, str]] = field(default_factory=list)  # each with its trace's id
    rescorings: list[int] = field(default_factory=list)  # versions of the eval "history"


def answer(model: str, position: int) -> str:
    """What the provider says, and for a model of "" what is ingested."""
    return f"The answer is {1000 + position + (model != 'strong' and position % 5 == 0)}."


class Traffic:
    def __init__(self, rig: Rig) -> None:
        self.site, self.ledger = rig.site, Ledger()
        key = self.site.api.headers["Authorization"].removeprefix("Bearer ")
        self.client = client = Client(self.site.server.url, key, retries=12)
        client.request("POST", "/providers", {"name": "drill", "base_url": rig.provider.url, "timeout_seconds": 3})
        client.push_dataset("sums", [{"q": f"What is {a} + 1000?", "expected": str(a + 1000)} for a in range(ROWS)])
        client.request("PATCH", "/traces/settings", {"run_quiet_seconds": 1})
        for name, body in LIVE_EVALS.items():
            client.request("POST", "/evals", {"name": name, **body})
            client.request("POST", f"/evals/{name}/production", {"version": 1})
        go_ahead = {"version": 1, "daily_cap": 1000, "daily_unpriced_calls": 1_000_000}
        client.request("POST", "/evals/judged/go-ahead", go_ahead)
        self._ending = threading.Event()
        self._errors: list[Exception] = []

    @contextmanager
    def flowing(self) -> Iterator[None]:
        """At the end, each user finishes what they were doing."""
        users = {self.run: 0, self.ingest: 2 * PAUSE_SECONDS, self.trace: PAUSE_SECONDS, self.rescore: PAUSE_SECONDS}
        threads = [threading.Thread(target=self._repeat, args=user, daemon=True) for user in users.items()]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._ending.set()
            self.raise_errors()  # which may be why the block broke off
        until(lambda: not any(thread.is_alive() for thread in threads), "every user has finished")
        self.raise_errors()

    def raise_errors(self) -> None:
        if self._errors:
            raise ExceptionGroup("Evalsite failed its users.", self._errors)

    def run(self, number: int) -> None:
        """Two overlap, so that one which waits for a dead worker's lease leaves no lull."""
        columns = [{"provider": "drill", "model": model} for model in MODELS]
        run = self.client.run_experiment("sums", columns, scorers=CONTAINS, concurrency=4, wait=False)
        self.ledger.runs.append(run["id"])
        for earlier in self.ledger.runs[-2:-1]:
            self._await_end(f"/experiments/{earlier}")

    def ingest(self, number: int) -> None:
        metadata = {"padding": PADDING} if number % 2 else {}
        outputs = [{"item_position": at, "output": answer("", at), "metadata": metadata} for at in range(ROWS)]
        self.ledger.ingests.append(self.client.ingest_experiment("sums", outputs, scorers=CONTAINS, wait=False)["id"])

    def trace(self, number: int) -> None:
        """Roots arrive after their children, as they do from an SDK."""
        spans = [_span(number * RUNS_IN_BATCH + run, at) for run in range(RUNS_IN_BATCH) for at in range(SPANS_IN_RUN)]
        for roots in (False, True):
            batch = [span for span in spans if roots != bool(span["parentSpanId"])]
            self._export(batch)
            self.ledger.spans += [(span["traceId"], span["spanId"]) for span in batch]

    def rescore(self, number: int) -> None:
        """These two requests are not sent again, so one whose reply is lost is owed nothing."""
        check = {"check": "python", "code": f"def evaluate(output):\n    return 'even' in output and {number} > 0"}
        try:
            saved = self.client.request("POST", "/evals", {"name": "history", "level": "span", "check": check})
            version = saved["version"]
            self.client.request("POST", "/evals/history/rescore", {"last_runs": RESCORED_RUNS, "version": version})
        except UnavailableError as error:
            if error.status not in (None, 503):
                raise
        else:
            self.ledger.rescorings.append(version)
            self._await_end("/evals/history/rescore")

    def _repeat(self, step: Callable[[int], None], pause: float) -> None:
        try:
            for number in count(1):
                step(number)
                if self._ending.wait(pause):
                    return
        except Exception as error:
            self._errors.append(error)

    def _await_end(self, path: str) -> None:
        while self.client.request("GET", path)["status"] in ("pending", "running") and not self._ending.wait(0.5):
            pass

    def _export(self, spans: list[dict[str, Any]]) -> None:
        """As OTLP has it: a lost connection and a 503 are tried again, and nothing else is."""
        body = {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}

        def accepted() -> bool:
            with suppress(httpx.TransportError):
                reply = self.site.api.post(f"{self.site.server.url}/v1/traces", json=body)
                return reply.status_code != 503 and reply.raise_for_status().is_success
            return False

        until(accepted, "spans are accepted")


def _span(run: int, place: int) -> dict[str, Any]:
    values = {"input.value": "Odd or not?", "output.value": "odd" if place % 2 else "even"}
    return {
        "traceId": f"{run:032x}",
        "spanId": f"{place + 1:016x}",
        "parentSpanId": f"{1:016x}" if place else "",
        "name": values["output.value"],
        "startTimeUnixNano": time.time_ns(),
        "endTimeUnixNano": time.time_ns(),
        "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in values.items()],
    }
