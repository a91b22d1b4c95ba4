"""Spans for tests. Small numbers stand for ids, and seconds after START for times."""

from datetime import UTC, datetime, timedelta

from traces.actions.intake import store_spans
from traces.spans import SentSpan

START = datetime(2026, 3, 1, 23, 30, tzinfo=UTC)


def trace_id(number):
    return f"{number:032x}"


def span(number, parent=0, attributes=None, *, trace=1, name=None, start=0, end=None, error=""):
    times = [START + timedelta(seconds=seconds) for seconds in (start, start + 1 if end is None else end)]
    ids = trace_id(trace), f"{number:016x}", f"{parent:016x}" if parent else ""
    return SentSpan(*ids, name or f"span {number}", *times, attributes or {}, bool(error), error)


def said(question, answer, **more):
    return {"input.value": question, "output.value": answer} | {key.replace("_", "."): more[key] for key in more}


def call(read, written, model="gpt-4o-mini"):
    return {"llm.model_name": model, "llm.token_count.prompt": read, "llm.token_count.completion": written}


def send(member, *spans):
    assert store_spans(spans, actor=member.actor) == []


def export(*attributes, **fields):
    """An OTLP/JSON request with one span. Attributes are pairs of a key and an OTLP value."""
    one = {"traceId": trace_id(1), "spanId": "00000000000000aa", "name": "chat"}
    one["attributes"] = [{"key": key, "value": value} for key, value in attributes]
    return {"resourceSpans": [{"scopeSpans": [{"spans": [one | fields]}]}]}
