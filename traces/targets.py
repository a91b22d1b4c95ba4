"""Spans, runs and conversations as plain data, for evals and datasets. A batch of any size takes three queries."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.models import Q

from traces.listing import light
from traces.models import Run, Span
from traces.spans import Kind, Level
from traces.text import gist


@dataclass(slots=True)
class Target:
    """What is not known is None. That goes for a total of which a part is missing, too."""

    id: int
    input: Any  # for a conversation, its turns as chat messages, up to its last answer
    output: Any
    tool_calls: list[dict[str, Any]] | None  # in OpenAI's shape
    cost: float | None
    latency_ms: float
    fields: dict[str, Any]  # a span's attributes (a run's are those of the span with its input), then those below
    tools: list[Any] | None  # those that its models were offered


def targets(level: Level, ids: Collection[int]) -> dict[int, Target]:
    """One that retention has deleted is left out."""
    if level == Level.SPAN:
        return {span.pk: _of_span(span) for span in light(level).defer(None).defer("terms").filter(pk__in=ids)}
    if level == Level.RUN:
        return _of_runs(list(light(level).filter(pk__in=ids)))
    runs = list(light(Level.RUN).filter(conversation__in=ids).order_by("started_at", "trace_id"))
    parts, turns = _of_runs(runs), defaultdict(list)
    for run in runs:
        turns[run.conversation].append(parts[run.pk])
    return {conversation.pk: _of_conversation(conversation, each) for conversation, each in turns.items()}


def _of_span(span: Span) -> Target:
    fields = span.attributes | _common(span) | _of_run(span.run) | {"span_id": span.span_id, "kind": span.kind}
    fields |= {"model": span.model or None, "provider": span.provider or None, "error": span.error or None}
    return Target(span.pk, span.input, span.output, span.tool_calls, span.cost, span.duration_ms, fields, span.tools)


def _of_runs(runs: list[Run]) -> dict[int, Target]:
    ends = [pk for run in runs for pk in (run.input_span_id, run.output_span_id) if pk]
    spans = Span.objects.only("input", "output", "attributes").in_bulk(ends)
    busy = Span.objects.filter(~Q(tool_calls__isnull=True) | Q(kind=Kind.RETRIEVER), run__in=runs)
    steps = defaultdict(list)
    for span in busy.only("run", "kind", "tool_calls", "tools", "output").order_by("started_at", "span_id"):
        steps[span.run_id].append(span)
    found = {}
    for run in runs:
        first, last = spans.get(run.input_span_id), spans.get(run.output_span_id)
        served = [span for span in steps[run.pk] if span.kind == Kind.TOOL]
        # A call shows twice, as a model's request and as a tool's span. Where tools are traced, those count.
        calls = [call for span in served or steps[run.pk] for call in span.tool_calls or ()]
        context = [span.output for span in steps[run.pk] if span.kind == Kind.RETRIEVER and span.output]
        fields = (first.attributes if first else {}) | _common(run) | _of_run(run)
        fields |= {"context": context or None, "tool_results": [span.output for span in served] or None}
        given, answer, cost = first and first.input, last and last.output, None if run.unpriced else run.cost
        tools = _offered(steps[run.pk])
        found[run.pk] = Target(run.pk, given, answer, calls or None, cost, run.duration_ms, fields, tools)
    return found


def _of_conversation(conversation: Any, runs: list[Target]) -> Target:
    chat = [
        {"role": role, "content": text}
        for run in runs
        for role, said in (("user", run.input), ("assistant", run.output))
        if (text := gist(said, role))
    ]
    answer = chat.pop()["content"] if chat and chat[-1]["role"] == "assistant" else None
    calls = [call for run in runs for call in run.tool_calls or ()]
    fields = _common(conversation) | {"conversation": conversation.name, "runs": len(runs)}
    cost = None if conversation.unpriced else conversation.cost
    return Target(
        conversation.pk, chat or None, answer, calls or None, cost, conversation.duration_ms, fields, _offered(runs)
    )


def _offered(parts: list[Span] | list[Target]) -> list[Any] | None:
    return [tool for part in parts for tool in part.tools or ()] or None


def _common(traffic: Any) -> dict[str, Any]:
    whole = not getattr(traffic, "unmetered", 0)
    return {
        "name": traffic.name,
        "agent": traffic.agent or None,
        "user": traffic.user or None,
        "status": "error" if traffic.errors else "ok",
        **{name: getattr(traffic, name) if whole else None for name in ("input_tokens", "output_tokens", "tokens")},
    }


def _of_run(run: Run) -> dict[str, Any]:
    conversation = run.conversation and run.conversation.name
    return {
        "trace_id": run.trace_id,
        "agent": run.agent or None,
        "user": run.user or None,
        "conversation": conversation,
    }
