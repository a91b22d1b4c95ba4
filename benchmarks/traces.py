"""Time the intake of spans until they can be queried, and then lists and searches over them.

Each run is an agent with a retrieval, two model calls and a tool, as OpenInference writes them. Its root comes last.
"""

import argparse
import json
import random
import statistics
import sys
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, islice
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks import servers

SPANS_IN_RUN = 5
BATCH = 512  # as OpenTelemetry's SDKs send them
SENDERS = 3
VOCABULARY = ["".join(random.Random(rank).choices("aeioubcdfglmnprst", k=3 + rank % 7)) for rank in range(20_000)]
FREQUENCIES = list(accumulate(1 / rank for rank in range(1, len(VOCABULARY) + 1)))  # Zipf's law

QUERIES: dict[str, dict[str, Any]] = {
    "first page": {},
    "last page": {"cursor": "newer"},
    "common word": {"search": VOCABULARY[1]},
    "rare word": {"search": VOCABULARY[-1]},
    "absent word": {"search": f"{VOCABULARY[1]} zzzz"},
    "model": {"conditions": [{"field": "model", "value": "gpt-4o-mini"}]},
    "absent agent": {"conditions": [{"field": "agent", "value": "nobody"}]},
    "attribute": {"conditions": [{"field": "attribute", "key": "user.id", "value": "user-7"}]},
    "attribute has": {"conditions": [{"field": "attribute", "key": "user.id", "op": "contains", "value": "zz"}]},
    "attribute set": {"conditions": [{"field": "attribute", "key": "nothing", "op": "present"}]},
    "errors": {"conditions": [{"field": "status", "value": "error"}]},
    "very slow": {"conditions": [{"field": "duration_ms", "op": "at_least", "value": 10**9}]},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spans", type=int, default=100_000)
    runs = parser.parse_args().spans // SPANS_IN_RUN
    with servers.evalsite() as site:
        time_intake(site, runs)
        time_queries(site, QUERIES)


def requests_for(runs: int) -> list[bytes]:
    spans = (span for run in range(1, runs + 1) for span in _spans_of(run))
    return [_request(batch) for batch in iter(lambda: list(islice(spans, BATCH)), [])]


def send_runs(site: servers.Site, bodies: list[bytes]) -> None:
    address = site.api.base_url.copy_with(path="/v1/traces")

    def send(body: bytes) -> None:
        reply = site.api.post(address, content=body, headers={"Content-Type": "application/x-protobuf"})
        if reply.is_error or reply.content:
            sys.exit(f"Intake answered {reply.status_code}: {reply.text[:500]}")

    with ThreadPoolExecutor(SENDERS) as senders:
        list(senders.map(send, bodies))


def time_intake(site: servers.Site, runs: int) -> None:
    bodies = requests_for(runs)
    began, cpu = time.perf_counter(), cpu_seconds(site)
    send_runs(site, bodies)
    if len(site.call("GET", f"/traces/{runs:032x}")["spans"]) != SPANS_IN_RUN:
        sys.exit("The last run is not whole.")
    seconds, cpu, count = time.perf_counter() - began, cpu_seconds(site) - cpu, runs * SPANS_IN_RUN
    print(f"{count:,} spans of {sum(map(len, bodies)) // count:,} bytes in {seconds:.1f} s")
    print(f"{count / seconds:,.0f} a second, with {1e6 * cpu / count:.0f} µs of CPU each in server and database")


def time_queries(site: servers.Site, queries: Mapping[str, dict[str, Any]]) -> None:
    levels = ("span", "run", "conversation")
    print(f"{'Median ms':14}", *(f"{level:>12}" for level in levels))
    for name, query in queries.items():
        asked = query | {"limit": 50, "conditions": json.dumps(query.get("conditions", []))}
        timings = [[_milliseconds(site, asked | {"level": level}) for _ in range(3)] for level in levels]
        print(f"{name:14}", *(f"{statistics.median(each):12.0f}" for each in timings))


def _milliseconds(site: servers.Site, query: dict[str, Any]) -> float:
    began = time.perf_counter()
    site.call("GET", "/traces", params=query)
    return 1000 * (time.perf_counter() - began)


def cpu_seconds(site: servers.Site) -> float:
    return sum(sum(process.cpu_times()[:4]) for process in site.process.children(recursive=True))


def _spans_of(run: int) -> Iterator[dict[str, Any]]:
    chance = random.Random(run)
    question, document, answer = (
        " ".join(chance.choices(VOCABULARY, cum_weights=FREQUENCIES, k=k)) for k in (15, 50, 40)
    )
    order = json.dumps({"order": run})
    call = {
        "llm.model_name": "gpt-4o-mini",
        "llm.system": "openai",
        "llm.token_count.prompt": chance.randrange(100, 2000),
        "llm.token_count.completion": chance.randrange(10, 300),
        "llm.input_messages.0.message.role": "system",
        "llm.input_messages.0.message.content": f"Answer the customer from this article. {document}",
        "llm.input_messages.1.message.role": "user",
        "llm.input_messages.1.message.content": question,
        "llm.output_messages.0.message.role": "assistant",
    }
    asks = "llm.output_messages.0.message.tool_calls.0.tool_call.function"
    people = {"session.id": f"chat-{run // 4}", "user.id": f"user-{run // 4 % 1000}"}
    steps: list[tuple[str, str, dict[str, Any]]] = [
        ("search", "RETRIEVER", {"input.value": question, "retrieval.documents.0.document.content": document}),
        ("ChatCompletion", "LLM", call | {f"{asks}.name": "find_order", f"{asks}.arguments": order}),
        ("find_order", "TOOL", {"input.value": order, "output.value": "shipped"}),
        ("ChatCompletion", "LLM", call | {"llm.output_messages.0.message.content": answer}),
        ("support", "AGENT", {"input.value": question, "output.value": answer} | people),
    ]
    for number, (name, kind, attributes) in enumerate(steps, 1):
        is_root = number == SPANS_IN_RUN
        yield {
            "trace_id": run.to_bytes(16),
            "span_id": (run * 8 + number).to_bytes(8),
            "parent_span_id": b"" if is_root else (run * 8 + SPANS_IN_RUN).to_bytes(8),
            "name": name,
            "start_time_unix_nano": (1_770_000_000 + run + (0 if is_root else number - 1)) * 10**9,
            "end_time_unix_nano": (1_770_000_000 + run + number) * 10**9,
            "status": {"code": 2 if kind == "TOOL" and run % 500 == 0 else 1},
            "attributes": [
                {"key": key, "value": {"int_value" if isinstance(value, int) else "string_value": value}}
                for key, value in (attributes | {"openinference.span.kind": kind}).items()
            ],
        }


def _request(spans: list[Any]) -> bytes:
    request = ExportTraceServiceRequest()
    scope = request.resource_spans.add().scope_spans.add()
    for span in spans:
        scope.spans.add(**span)
    return request.SerializeToString()
