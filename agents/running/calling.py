"""Serving one tool call. What the model could mend, it is told. A service that is down fails the run instead."""

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import orjson

from agents.running.line import Line
from agents.running.outcome import note
from agents.tools import MAX_RESULT, Tool
from evals.checks.base import clip, quote
from history.fields import as_text
from history.storable import storable
from jobs import sandbox
from providers.chat import CallError
from traces.spans import SentSpan


async def serve(
    call: dict[str, Any], tools: Mapping[str, Tool], lines: Mapping[str, Line], span: SentSpan
) -> tuple[str, float]:
    """What the model is told, and the milliseconds that the tool took."""
    name, written = call["function"]["name"], call["function"]["arguments"]
    span.attributes |= {"tool.name": name, "tool.id": call["id"], "input.value": written}
    began, waited = time.perf_counter(), None
    try:
        if name not in tools:
            raise CallError(f"There is no tool {quote(name)}. The tools are: {', '.join(tools) or 'none'}.")
        tool = tools[name]
        arguments = _arguments(written, tool)
        if tool.service:
            if tool.service not in lines:
                raise CallError(f"The service of the tool {quote(name)} has been deleted.", outage=True)
            result, waited = await lines[tool.service].post(arguments, span, may_act=True)
        elif tool.code:
            result = as_text((await sandbox.call(tool.code, name, arguments)).value)
        else:
            result = tool.reply or ""
        if len(result) > MAX_RESULT:
            raise CallError(f"The result is longer than {MAX_RESULT:,} characters.")
    except (CallError, sandbox.CodeError) as error:
        if isinstance(error, CallError) and error.outage:
            raise
        span.failed, span.error, result = True, str(error), f"Error: {error}"
    note(span, "output", result)
    return result, (time.perf_counter() - began) * 1000 if waited is None else waited


def as_recalled(call: dict[str, Any]) -> dict[str, Any]:
    """For the next request. Many servers refuse a whole chat that has a call whose arguments they cannot read."""
    if _parsed(call["function"]["arguments"]) is None:
        return call | {"function": call["function"] | {"arguments": "{}"}}
    return call


def _arguments(written: str, tool: Tool) -> dict[str, Any]:
    if (arguments := _parsed(written)) is None:
        raise CallError(f"The arguments are not a JSON object. They were: {clip(written, 500)}")
    if problem := tool.validator.problem(arguments):
        raise CallError(f"The arguments do not fit the tool's schema. {problem}")
    return arguments


def _parsed(written: str) -> dict[str, Any] | None:
    with suppress(ValueError):
        if isinstance(arguments := storable(orjson.loads(written))[0], dict):
            return arguments
    return None
