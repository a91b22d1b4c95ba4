"""What a call to a model takes and gives, whatever the wire format."""

from dataclasses import dataclass, field
from typing import Any

from history.fingerprint import fingerprint

Params = dict[str, Any]
VERBATIM = "verbatim"  # in an assistant's message, the key for `Reply.verbatim`


@dataclass(frozen=True, slots=True)
class Chat:
    """A request, in OpenAI's names and shapes. Only the parameters that are set are sent."""

    model: str
    messages: list[dict[str, Any]]
    params: Params = field(default_factory=dict)

    @property
    def set_params(self) -> Params:
        return {name: value for name, value in self.params.items() if value is not None}

    @property
    def fingerprint(self) -> str:
        messages = [sorted(message.items()) for message in self.messages]
        return fingerprint([self.model, messages, sorted(self.set_params.items())])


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
    cached_tokens: int | None = None  # among the input tokens
    cache_write_tokens: int | None = None  # among them too
    media: bytes | None = field(default=None, repr=False)  # the audio or the image
    units: dict[str, float] = field(default_factory=dict)  # what else it may be billed by, such as "input_characters"
    tier: dict[str, str] = field(default_factory=dict)  # how it was served, which sets the rate: {"speed": "fast"}
    verbatim: list[dict[str, Any]] | None = None  # its parts as they came, if the API wants them back with tool results


class CallError(Exception):
    """A call failed for good. The message is for the user, and never holds the key."""

    def __init__(self, message: str, *, outage: bool = False, mishap: bool = False) -> None:
        super().__init__(message)
        self.outage = outage  # the request is not at fault, so it may succeed another time
        self.mishap = mishap  # an outage, unless it is this one request that the model cannot finish
