"""Time the intake of spans until they can be queried.

Each run is an agent with a retrieval, two model calls and a tool, as OpenInference writes them. Its root comes last.
"""

import json
import random
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, islice
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks import servers
from benchmarks.table import Line

RUNS, SPANS_IN_RUN = 20_000, 5
BATCH = 512  # as OpenTelemetry's SDKs send them
SENDERS = 3
VOCABULARY = ["".join(random.Random(rank).choices("aeioubcdfglmnprst", k=3 + rank % 7)) for rank in range(20_000)]
FREQUENCIES = list(accumulate(1 / rank for rank in range(1, len(VOCABULARY) + 1)))  # Zipf's law


def main() -> Iterator[Line]:
    bodies, count = requests_for(RUNS), RUNS * SPANS_IN_RUN
    with servers.evalsite() as site:
        began = time.perf_counter()
        send_runs(site, bodies)
        if len(site.call("GET", f"/traces/{RUNS:032x}")["spans"]) != SPANS_IN_RUN:
            sys.exit("The last run is not whole.")
        rate = count / (time.perf_counter() - began)
    work = f"Intake of {count:,} spans of {sum(map(len, bodies)) // count:,} bytes"
    yield Line(work, f"{rate:,.0f} a second", "5,000", rate >= 5000)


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
