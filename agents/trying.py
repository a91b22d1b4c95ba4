"""Trying an agent or a service once. Nothing is saved. Models and tools are really called, while the person waits."""

import asyncio
from collections.abc import Awaitable, Mapping
from contextlib import aclosing
from typing import Any, Literal

from asgiref.sync import async_to_sync
from typing_extensions import TypedDict

from accounts.actor import Actor
from accounts.roles import Role
from agents.graph import Graph
from agents.models import Service
from agents.running import Outcome, Runner
from datasets.values import spelled_calls
from history.figures import total
from history.storable import storable
from jobs.guest import Guest
from providers.caller import Caller
from providers.models import Provider
from traces.conventions.content import content_of
from traces.conventions.facts import kind_of, usage_of
from traces.spans import Kind, SentSpan

SECONDS = 120


class Spent(TypedDict):
    cost: float | None
    tokens: int | None
    latency_ms: float | None


class TriedCall(Spent):
    """To a model, whose input is messages, or to a tool, whose input is arguments."""

    kind: Literal["model", "tool"]
    name: str
    input: Any
    output: str
    error: str


class TriedStep(Spent):
    name: str
    output: str
    error: str
    calls: list[TriedCall]


class Tried(Spent):
    output: str
    error: str
    finish_reason: str
    tool_calls: list[dict[str, Any]]
    metadata: dict[str, Any]
    steps: list[TriedStep]


def try_agent(graph: Graph, inputs: Mapping[str, Any], *, actor: Actor) -> Tried:
    actor.require(Role.EDITOR)
    guest = Guest()
    runner = Runner(guest, services=Service.objects.filter(project=actor.project, pk__in=graph.service_ids))
    caller = Caller(guest, Provider.objects.filter(project=actor.project, pk__in=graph.provider_ids))
    return _awaited(runner.try_out(graph, inputs, caller, SECONDS), guest)


def try_service(service: Service, inputs: Mapping[str, Any], *, actor: Actor) -> Tried:
    actor.require(Role.EDITOR, service.project_id)
    guest = Guest()
    runner = Runner(guest, services=[service])

    async def ask() -> Outcome:
        try:
            return await asyncio.wait_for(runner.ask(service, inputs), SECONDS)
        except TimeoutError:
            return Outcome(error=f"It did not answer within {SECONDS} seconds.")

    return _awaited(ask(), guest)


def _awaited(work: Awaitable[Outcome], guest: Guest) -> Tried:
    async def finish() -> Outcome:
        async with aclosing(guest.commons):
            return await work

    outcome = async_to_sync(finish)()
    steps = [span for span in outcome.spans if kind_of(span.attributes) == Kind.CHAIN]
    tried: Tried = {
        "output": outcome.output,
        "error": outcome.error,
        "finish_reason": outcome.finish_reason,
        "tool_calls": outcome.tool_calls or [],
        "metadata": outcome.metadata,
        "cost": outcome.cost,
        "tokens": outcome.tokens,
        "latency_ms": outcome.latency_ms,
        "steps": [_step(span, outcome.spans) for span in steps],
    }
    return storable(tried)[0]


def _step(span: SentSpan, spans: list[SentSpan]) -> TriedStep:
    calls = [_call(one) for one in spans if one.parent_id == span.span_id]
    asked = [call for call in calls if call["kind"] == "model"]
    return {
        "name": span.name,
        "output": span.attributes.get("output.value", ""),
        "error": span.error,
        "cost": total([call["cost"] for call in asked]),
        "tokens": total([call["tokens"] for call in asked]),
        "latency_ms": _milliseconds(span),
        "calls": calls,
    }


def _call(span: SentSpan) -> TriedCall:
    kind, usage = kind_of(span.attributes), usage_of(span.attributes)
    content, is_tool = content_of(span.attributes, kind, span.name), kind == Kind.TOOL
    said = [content.output, *(() if is_tool else spelled_calls(content.tool_calls))]
    return {
        "kind": "tool" if is_tool else "model",
        "name": span.name,
        "input": span.attributes["input.value"] if is_tool else content.input,
        "output": "\n".join(filter(None, said)),
        "error": span.error,
        "cost": usage.cost,
        "tokens": usage.total,
        "latency_ms": _milliseconds(span),
    }


def _milliseconds(span: SentSpan) -> float:
    return (span.ended_at - span.started_at).total_seconds() * 1000
