"""Spans, runs and conversations as the API gives them."""

from datetime import datetime
from typing import Any, Literal, TypeVar

from typing_extensions import TypedDict

from evalsite.api.shapes import filled
from traces.listeners import scores_of
from traces.spans import Kind, Level

T = TypeVar("T")


class ScoreJson(TypedDict):
    eval: str
    version: int
    verdict: str
    score: float | None
    reason: str
    rescored: bool
    address: str


class Traffic(TypedDict):
    id: int
    name: str
    agent: str
    user: str
    status: Literal["ok", "error"]
    started_at: datetime
    ended_at: datetime
    duration_ms: float
    errors: int
    input_tokens: int | None
    output_tokens: int | None
    tokens: int | None
    cost: float | None
    input_preview: str
    output_preview: str
    results: list[ScoreJson]


class Traced(Traffic):
    trace_id: str
    conversation: str | None


class Summary(Traffic):
    span_count: int
    unmetered: int
    unpriced: int
    last_seen_at: datetime


class SpanJson(Traced):
    span_id: str
    parent_id: str | None
    kind: Kind
    model: str | None
    provider: str | None
    cached_tokens: int | None
    reasoning_tokens: int | None
    error: str


class RunJson(Traced, Summary):
    rooted: bool


class ConversationJson(Summary):
    run_count: int


class WholeSpanJson(SpanJson):
    input: Any
    output: Any
    tool_calls: Any
    tools: Any
    attributes: dict[str, Any]
    events: list[dict[str, Any]] | None
    links: list[dict[str, Any]] | None
    repaired: bool


class TraceJson(RunJson):
    input: Any
    output: Any
    spans: list[WholeSpanJson]


def described(shape: type[T], level: Level, items: list[Any], **others: Any) -> list[T]:
    scores = scores_of(level, [item.pk for item in items])
    return [
        filled(
            shape, item, **others, **_derived(level, item), results=[filled(ScoreJson, one) for one in scores[item.pk]]
        )
        for item in items
    ]


def _derived(level: Level, item: Any) -> dict[str, Any]:
    derived: dict[str, Any] = {"status": "error" if item.errors else "ok"}
    if level != Level.CONVERSATION:
        run = item.run if level == Level.SPAN else item
        derived |= {"trace_id": run.trace_id, "conversation": run.conversation and run.conversation.name}
        derived |= {"agent": run.agent, "user": run.user}
    if level == Level.SPAN:
        derived |= {name: getattr(item, name) or None for name in ("model", "provider", "parent_id")}
    return derived
