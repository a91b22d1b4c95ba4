"""From a span as it was sent to the columns that store it."""

import re
from typing import Any

import orjson

from datasets.values import spelled_calls
from history.fields import json_text
from history.storable import storable
from media import references
from traces.conventions import facts
from traces.conventions.content import content_of
from traces.pricing import Prices
from traces.spans import CLIENT_PARENT, TRACE_ID, Kind, SentSpan, is_trial
from traces.terms import NAMES_MEDIA, terms_of
from traces.text import outline, preview

MAX_ATTRIBUTES = 20_000
SPAN_ID = re.compile("(?!0{16})[0-9a-fA-F]{16}")
LABELS = ("name", "kind", "model", "provider", "span_id")


def columns_of(span: SentSpan, prices: Prices) -> dict[str, Any]:
    """JSON columns come as text. Raises ValueError, with the reason, for a span that cannot be stored."""
    parent_id = span.parent_id if span.parent_id.strip("0") and span.parent_id.lower() != CLIENT_PARENT else ""
    _check(span, parent_id)
    sent: list[Any] = [span.name, span.error, span.attributes, span.events, span.links]
    (name, error, attributes, events, links), repaired = storable(sent)
    name = name[: facts.LABEL_LENGTH]
    kind, usage = facts.kind_of(attributes), facts.usage_of(attributes)
    model, provider = facts.label(attributes, *facts.MODEL), facts.label(attributes, *facts.PROVIDER)
    content = content_of(attributes, kind, name)
    asked_calls = None if kind == Kind.TOOL else content.tool_calls
    agent = facts.label(attributes, *facts.AGENT)
    error = (error or _exception(events)) if span.failed else ""
    trial = is_trial(span.trace_id)
    columns: dict[str, Any] = {
        "span_id": span.span_id.lower(),
        "parent_id": parent_id.lower(),
        "name": name,
        "kind": kind,
        "agent": agent or (facts.label(attributes, "traceloop.entity.name") or name if kind == Kind.AGENT else ""),
        "service": facts.label(attributes, "service.name"),
        "user": facts.label(attributes, *facts.USER),
        "trial": trial,
        "session": "" if trial else facts.label(attributes, *facts.SESSION),
        "model": model,
        "provider": provider,
        "response_id": facts.label(attributes, *facts.RESPONSE),
        "started_at": span.started_at,
        "ended_at": span.ended_at,
        "duration_ms": (span.ended_at - span.started_at).total_seconds() * 1000,
        "errors": int(span.failed),
        "error": error,
        "input_tokens": usage.input,
        "output_tokens": usage.output,
        "tokens": usage.total,
        "cached_tokens": usage.cache_read,
        "reasoning_tokens": usage.reasoning,
        "cost": prices.cost(usage, kind, provider, model, facts.label(attributes, *facts.ASKED_MODEL)),
        "input_preview": preview(outline(content.input, "user")),
        "output_preview": preview(outline(content.output, "assistant") or "\n".join(spelled_calls(asked_calls))),
        "attributes": orjson.dumps(attributes).decode(),
    }
    for column, value in zip(
        (*content._fields, "events", "links"), (*content, events or None, links or None), strict=True
    ):
        columns[column] = None if value is None else json_text(value)
    # An attribute that holds JSON can hide an unstorable character in an escape, which shows only once it is parsed.
    shown = f"{columns['input']}{columns['output']}"
    columns["repaired"] = repaired or ("\ufffd" in shown and "\ufffd" not in columns["attributes"])
    labels = {f" {label}": columns[label] for label in LABELS}
    columns["terms"] = terms_of(
        [content.input, content.output, asked_calls, f"{name} {model}", error], attributes, labels
    )
    if any(references.PREFIX in text for text in columns.values() if isinstance(text, str)):
        columns["terms"] += f" {NAMES_MEDIA}"
    return columns


def _check(span: SentSpan, parent_id: str) -> None:
    if not TRACE_ID.fullmatch(span.trace_id):
        raise ValueError("A trace id is 16 bytes, not all zero. In JSON it is hex, not base64.")
    if not SPAN_ID.fullmatch(span.span_id) or (parent_id and not SPAN_ID.fullmatch(parent_id)):
        raise ValueError("A span id is 8 bytes, not all zero. In JSON it is hex, not base64.")
    if not 1970 <= span.started_at.year <= span.ended_at.year <= 2600:
        raise ValueError("A span's times are nanoseconds since 1970.")
    if len(span.attributes) > MAX_ATTRIBUTES:
        raise ValueError(f"A span may have {MAX_ATTRIBUTES:,} attributes.")


def _exception(events: list[dict[str, Any]]) -> str:
    raised: dict[str, Any] = next(
        (event["attributes"] for event in reversed(events) if event["name"] == "exception"), {}
    )
    return ": ".join(str(raised[key]) for key in ("exception.type", "exception.message") if raised.get(key))
