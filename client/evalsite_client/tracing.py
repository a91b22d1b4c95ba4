"""Ties an output to the trace of the call that gave it, in a program that uses OpenTelemetry."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def own_trace(name: str, row: int) -> Iterator[dict[str, str]]:
    """Starts a trace for one call of a task, and gives what its output says of that."""
    if (trace := sys.modules.get("opentelemetry.trace")) is None:
        yield {}
        return
    no_parent = trace.set_span_in_context(trace.INVALID_SPAN)
    tracer = trace.get_tracer("evalsite_client")
    with tracer.start_as_current_span(name, no_parent, attributes={"evalsite.row": row}) as span:
        yield {"agent_run_id": trace.format_trace_id(span.get_span_context().trace_id)} if span.is_recording() else {}
