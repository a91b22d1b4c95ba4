"""Keeps an experiment's traces apart from production's, in a program that uses OpenTelemetry.

The server knows them by how their id starts. So whichever span arrives first, even one from another service, no live
eval scores it.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from importlib import import_module
from secrets import token_hex
from typing import Any

TRIAL = "e7a15173c11e"
NOBODY = 0xE7A15173C11E0000  # only a parent can choose a trace's id; the server takes this one's child for the root


@contextmanager
def experiment_trace(name: str = "task") -> Iterator[dict[str, str]]:
    """Starts a trace for one row's answer. Gives the `agent_run_id` for its output, if the trace is recorded."""
    if (trace := _opentelemetry()) is None:
        yield {}
        return
    with _trial(recorded=True), trace.get_tracer("evalsite_client").start_as_current_span(name) as span:
        yield {"agent_run_id": trace.format_trace_id(span.get_span_context().trace_id)} if span.is_recording() else {}


def untraced() -> AbstractContextManager[object]:
    """For scoring functions, whose calls belong neither to production nor to the answer's cost."""
    return _trial(recorded=False) if _opentelemetry() else nullcontext()


def _trial(*, recorded: bool) -> AbstractContextManager[object]:
    trace = _opentelemetry()
    parent = trace.SpanContext(int(TRIAL + token_hex(10), 16), NOBODY, True, trace.TraceFlags(int(recorded)))
    scope: AbstractContextManager[object] = trace.use_span(trace.NonRecordingSpan(parent))
    return scope


@cache
def _opentelemetry() -> Any:
    try:
        return import_module("opentelemetry.trace")
    except ImportError:
        return None
