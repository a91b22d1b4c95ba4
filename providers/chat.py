"""What a call to a model takes and gives, whatever the wire format."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Chat:
    """A request, in OpenAI's names and shapes. Only the parameters that are set are sent."""

    model: str
    messages: list[dict[str, Any]]
    params: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Reply:
    """An answer as it came: not yet made storable. A figure that the provider did not give is None."""

    text: str
    tool_calls: list[dict[str, Any]] | None = None
    finish_reason: str = ""
    reasoning: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    latency_ms: float | None = None


class CallError(Exception):
    """A call failed for good. The message is for the user, and never holds the key."""
