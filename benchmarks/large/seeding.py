"""The part of the large project that is made as a user would make it, through the API."""

import json
import random
import time
from collections.abc import Iterator
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks import traces
from benchmarks.servers import Site

TOPICS = "billing delivery returns account sizing stock warranty privacy payment gifts repairs other".split()  # noqa: SIM905
SMALL_RUN = 150  # rows, in each of two columns
SCORERS = [{"check": "number"}]
ENDS = [{"id": end, "kind": "verdict", "options": {"verdict": end}} for end in ("pass", "fail")]
ASKING = {"id": "ask", "kind": "human", "options": {"choices": ["fine", "rude"]}}


def rows(count: int) -> Iterator[dict[str, str]]:
    """Of about 300 bytes, with words as uneven as a language's. One in a thousand repeats the one before it."""
    for number in range(1, count + 1):
        a = number - (number % 1000 == 0)
        chance = random.Random(a)
        context = " ".join(chance.choices(traces.VOCABULARY, cum_weights=traces.FREQUENCIES, k=35)).capitalize()
        topic = chance.choice(TOPICS)
        yield {"question": f"What is {a} + {a % 89}?", "context": context, "topic": topic, "answer": str(a + a % 89)}


def outputs(count: int, wrong_every: int) -> list[dict[str, Any]]:
    return [
        {
            "item_position": place,
            "output": f"{row['context'][::-1]}. So it is {int(row['answer']) + (place % wrong_every == 0)}.",
            "latency_ms": 300 + place * 7919 % 2000,
            "cost": (100 + place * 104_729 % 900) / 10**7,
        }
        for place, row in enumerate(rows(count))
    ]


def seed_traffic(site: Site, spans: int) -> None:
    """The last hours' runs, all scored by one eval, and the last few waiting for a person."""
    for check in ({"check": "json_valid"}, {"check": "contains", "value": traces.VOCABULARY[0]}):
        version = site.call("POST", "/evals", json={"name": "tone", "level": "span", "check": check})["version"]
    site.call("POST", "/evals/tone/production", json={"version": version})
    *bodies, last = map(_recent(spans // traces.SPANS_IN_RUN), traces.requests_for(spans // traces.SPANS_IN_RUN))
    traces.send_runs(site, bodies)
    graph = {"steps": [ASKING | {"routes": {"fine": "pass", "rude": "fail"}}, *ENDS]}
    site.call("POST", "/evals", json={"name": "manners", "level": "span", "graph": graph})
    site.call("POST", "/evals/manners/production", json={"version": 1})
    site.call("POST", "/evals/manners/go-ahead", json={"version": 1, "daily_cap": 10})
    traces.send_runs(site, [last])


def seed_experiments(site: Site, provider: str, count: int) -> None:
    def post(path: str, **body: Any) -> Any:
        return site.call("POST", path, json=body)

    post("/providers", name="mock", base_url=f"{provider}/v1")
    post("/alerts/channels", name="team", kind="webhook", url=provider)
    post("/alerts/rules", name="Tone drops", eval="tone", metric="pass_rate", threshold=0.01, channels=["team"])
    question = [{"role": "user", "content": "{{question}}"}]
    for seed in range(3):
        post("/prompts", name="sums", messages=question, params={"seed": seed})
    post("/prompt-drafts", name="sums", messages=[{"role": "user", "content": "Briefly: {{question}}"}])
    steps = [{"name": "answer", "messages": question, "provider": "mock", "model": "strong"}]
    post("/agents", name="adder", steps=steps)
    site.call("PUT", "/agents/adder/draft", json={"steps": [steps[0] | {"model": "weak"}]})
    post("/services", name="shop", url=provider)
    for name, size in (("small", SMALL_RUN), ("large", count)):
        file = {"file": ("rows.jsonl", "\n".join(map(json.dumps, rows(size))))}
        site.call("POST", "/datasets/import", files=file, data={"name": name, "expected": "answer"})
    site.call("POST", "/datasets/uploads", data={"name": "later"}, files={"file": ("rows.csv", "question\nWhy?")})
    for topic in TOPICS[:3]:
        post("/datasets/large/rows/edit", where={"q": topic, "column": "topic"}, add_tags=[topic, "checked"])
    post("/datasets/large/versions")

    columns = [
        {"provider": "mock", "model": model, "prompt": "sums", "version": version}
        for model, version in (("weak", 1), ("strong", 3))
    ]
    spec = {"dataset": "large", "columns": columns, "scorers": SCORERS, "concurrency": 64}
    for name in ("First try", "Second try"):
        small = site.finished(post("/experiments", **spec, name=name, limit=SMALL_RUN))
    pair = "baseline={id}&candidate={}".format(small["columns"][1]["id"], **small["columns"][0])
    post(f"/compare/pairwise?{pair}", provider="mock", model="strong", limit=60)
    post("/evals/tone/exams", dataset="small", output="context", passing="2")
    for name, wrong_every in (("Agent 1", 4), ("Agent 2", 5)):
        answers = outputs(count, wrong_every)
        site.finished(post("/experiments/ingest", dataset="large", name=name, outputs=answers, scorers=SCORERS))
    large = site.finished(post("/experiments", **spec, name="Whole dataset"))
    post("/prompts/sums/promote", version=1, override_reason="The first")
    post("/prompts/sums/promote", version=3, experiment=large["id"], ask_for_review=True)


def _recent(runs: int) -> Any:
    """Moves a request's spans to just before now, and gives each a number among its attributes."""
    shift = (int(time.time()) - 1_770_000_000 - runs - 60) * 10**9

    def move(body: bytes) -> bytes:
        request = ExportTraceServiceRequest.FromString(body)
        for span in request.resource_spans[0].scope_spans[0].spans:
            span.start_time_unix_nano += shift
            span.end_time_unix_nano += shift
            span.attributes.add(key="queue.wait_ms").value.double_value = int.from_bytes(span.span_id) * 7919 % 900 / 2
        return bytes(request.SerializeToString())

    return move
