from asyncio import CancelledError
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from secrets import token_hex
from typing import Any

from django.utils import timezone

from providers.chat import CallError
from traces.spans import Kind, SentSpan, trial_id

INTERRUPTED = "Interrupted."


@dataclass(slots=True)
class Outcome:
    """One run, not yet made storable. One that failed has an `error` and no output, but keeps its spend and spans.

    `store_spans` knows the spans for a trial's by their trace id. They stay until `delete_trials` is given that id.
    """

    output: str = ""
    error: str = ""
    tool_calls: list[dict[str, Any]] | None = None
    finish_reason: str = ""
    cost: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    tokens: int | None = None
    latency_ms: float | None = None  # without waits for a turn or a retry, as a prompt's is
    metadata: dict[str, Any] = field(default_factory=dict)
    trace_id: str = field(default_factory=trial_id)
    spans: list[SentSpan] = field(default_factory=list)
    open_spans: set[str] = field(default_factory=set)

    @contextmanager
    def span(self, name: str, kind: Kind, parent: SentSpan | None = None) -> Iterator[SentSpan]:
        now, attributes = timezone.now(), {"openinference.span.kind": kind.upper()}
        span = SentSpan(self.trace_id, token_hex(8), parent.span_id if parent else "", name, now, now, attributes)
        self.spans.append(span)
        self.open_spans.add(span.span_id)
        try:
            yield span
        except CallError as error:
            span.failed, span.error = True, str(error)
            raise
        except CancelledError:
            span.failed, span.error = True, INTERRUPTED
            raise
        finally:
            span.ended_at = timezone.now()
            self.open_spans.remove(span.span_id)

    def so_far(self) -> "Outcome":
        """A copy, in which all that is under way has been interrupted now."""
        cut: dict[str, Any] = {"failed": True, "error": INTERRUPTED, "ended_at": timezone.now()}
        return replace(
            self, spans=[replace(one, **cut) if one.span_id in self.open_spans else one for one in self.spans]
        )


def note(span: SentSpan, side: str, value: Any) -> None:
    """A span's input or output. Text stays text, even if it looks like JSON."""
    span.attributes[f"{side}.value"] = value
    span.attributes[f"{side}.mime_type"] = "text/plain" if isinstance(value, str) else "application/json"


def note_spend(span: SentSpan, read: int | None, written: int | None, cost: float | None) -> None:
    figures = {"llm.token_count.prompt": read, "llm.token_count.completion": written, "llm.cost.total": cost}
    span.attributes |= {name: figure for name, figure in figures.items() if figure is not None}
