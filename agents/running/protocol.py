"""What a service that stands as a column replies for a row."""

from typing import Annotated, Any

import orjson
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from pydantic import ConfigDict, Field

from agents.running.outcome import Outcome
from history.fields import as_text
from history.validating import StrictShape, refusals
from providers.failures import Cause, RequestError


class Function(StrictShape):
    model_config = ConfigDict(extra="ignore")

    name: str = Field(min_length=1, max_length=200)
    arguments: str | dict[str, Any] = {}


class Call(StrictShape):
    model_config = ConfigDict(extra="ignore")

    id: str = ""
    function: Function


class Answer(StrictShape):
    model_config = ConfigDict(extra="ignore")

    output: Any = None
    tool_calls: list[Call] = Field([], max_length=1000)
    cost: Annotated[float, Field(ge=0, le=10**6)] | None = None
    tokens: Annotated[int, Field(ge=0, le=10**9)] | None = None
    metadata: dict[str, Any] = {}
    agent_run_id: str = Field("", max_length=200)


def take_answer(text: str, outcome: Outcome) -> None:
    """Raises RequestError."""
    try:
        answer = Answer.read(orjson.loads(text))
        if answer.output is None and not answer.tool_calls:
            raise ValidationError({"output": "This field is required."})
    except orjson.JSONDecodeError:
        raise RequestError(Cause.REQUEST, "did not reply with JSON.", text) from None
    except ValidationError as error:
        path, messages = next(refusals(error))
        where = "the reply" if path == NON_FIELD_ERRORS else f"“{path}”"
        raise RequestError(Cause.REQUEST, f"sent a reply that cannot be used. As for {where}: {messages[0]}") from None
    outcome.output = "" if answer.output is None else as_text(answer.output)
    outcome.cost, outcome.tokens, outcome.metadata = answer.cost, answer.tokens, answer.metadata
    outcome.tool_calls = [
        {"id": call.id, "type": "function", "function": {"name": one.name, "arguments": as_text(one.arguments)}}
        for call in answer.tool_calls
        for one in [call.function]
    ] or None
    if answer.agent_run_id and answer.agent_run_id.lower() != outcome.trace_id:
        outcome.trace_id, outcome.spans = answer.agent_run_id, []  # the service keeps a trace of its own
