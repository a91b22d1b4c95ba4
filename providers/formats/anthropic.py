"""Anthropic's Messages API."""

import json
from contextlib import suppress
from itertools import takewhile
from typing import Any

from providers.chat import VERBATIM, Params, Reply
from providers.failures import Cause, RequestError
from providers.formats.base import Format, Gathering
from providers.formats.errors import raise_if_error
from providers.formats.reading import count_of, object_of, objects_of, text_of, tier_of
from providers.formats.translating import (
    CHAT_ONLY,
    cannot_take,
    content_of,
    function_of,
    listed,
    nest,
    pop_cap,
    refuse,
    tool_call,
)
from providers.models import ModelType

VERSION = "2026-10-21"
USUAL_CAP = 8192  # the API insists on one
REFUSED = ("temperature", "top_p", "top_k", "top_logprobs", "verbosity", "store", *CHAT_ONLY)
CHOICES = {"auto": "auto", "required": "any", "none": "none"}
FINISH_REASONS = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
    "": "",
}


class Events(Gathering):
    def __init__(self) -> None:
        super().__init__()
        self._message: dict[str, Any] = {}
        self._usage: dict[str, Any] = {}
        self._calls: dict[str, dict[str, Any]] = {}

    def take(self, event: dict[str, Any]) -> None:
        kind, index = event.get("type"), str(event.get("index"))
        delta, block = object_of(event.get("delta")), object_of(event.get("content_block"))
        usage = object_of((object_of(event.get("message")) or event).get("usage"))
        self._usage |= {name: count for name, count in usage.items() if count is not None}  # each is a running total
        if kind == "message_delta":
            self._message |= delta
        elif kind == "message_stop":
            self.ended = True
        elif block.get("type") == "tool_use":
            self._calls[index] = block | {"partial_json": ""}
        elif index in self._calls:
            self._calls[index]["partial_json"] += text_of(delta.get("partial_json"))
        elif text := text_of((delta or block).get("text")):
            self.text.append(text)
        elif thought := text_of((delta or block).get("thinking")):
            self.reasoning.append(thought)

    def body(self) -> Any:
        said = [{"type": "thinking", "thinking": "".join(self.reasoning)}, {"type": "text", "text": "".join(self.text)}]
        return self._message | {"content": [*said, *self._calls.values()], "usage": self._usage}


class Messages(Format):
    chat_path = "/v1/messages"
    models_path = "/v1/models?limit=1000"
    gathering = Events
    types = (ModelType.LLM,)

    def __init__(self, base_url: str) -> None:
        super().__init__(base_url.removesuffix("/v1"))  # Anthropic's SDKs take the URL without it, and OpenAI's with

    def headers(self, key: str) -> dict[str, str]:
        return super().headers(key) | {"anthropic-version": VERSION}

    def write_messages(self, messages: list[dict[str, Any]]) -> dict[str, Any]:
        turns = [_turn(message) for message in messages]
        opening = [turn["content"] for turn in takewhile(lambda turn: turn["role"] == "system", turns)]
        system = opening[0] if len(opening) == 1 else [block for content in opening for block in _blocks(content)]
        return ({"system": system} if system else {}) | {"messages": turns[len(opening) :]}

    def write_params(self, params: Params) -> Params:
        refuse(params, REFUSED)
        params.pop("n", None)  # it can only be 1
        params["max_tokens"] = pop_cap(params) or USUAL_CAP
        if stop := params.pop("stop", None):
            params["stop_sequences"] = [stop] if isinstance(stop, str) else stop
        if params.get("reasoning_effort") in ("none", "minimal"):
            raise cannot_take("a “reasoning_effort” below “low”")
        nest(params, "output_config", "effort", params.pop("reasoning_effort", None))
        nest(params, "output_config", "format", _output_format(params.pop("response_format", {"type": "text"})))
        nest(params, "metadata", "user_id", params.pop("user", None))
        if "tools" in params:
            params["tools"] = [_tool(function_of(tool, "tools")) for tool in listed(params["tools"], "tools")]
        if "tool_choice" in params:
            params["tool_choice"] = _choice(params["tool_choice"])
        if params.pop("parallel_tool_calls", True) is False and params.get("tools"):
            choice = params.get("tool_choice", {"type": "auto"})
            params["tool_choice"] = choice | ({} if choice["type"] == "none" else {"disable_parallel_tool_use": True})
        return params

    def read_reply(self, status: int, body: Any, model: str) -> Reply:
        raise_if_error(status, body, model)
        if not isinstance(object_of(body).get("content"), list):
            raise RequestError(Cause.FAULT, "sent something other than a message. Check its URL.")
        blocks, stop = objects_of(body["content"]), text_of(body.get("stop_reason"))
        if stop == "schema_enforcement_failed":
            raise RequestError(Cause.REQUEST, "could not make its answer fit the schema, so the answer is discarded.")
        usage = object_of(body.get("usage"))
        fresh, cached, kept = (
            count_of(usage.get(f"{part}input_tokens")) for part in ("", "cache_read_", "cache_creation_")
        )
        for_an_hour = count_of(object_of(usage.get("cache_creation")).get("ephemeral_1h_input_tokens"))
        return Reply(
            text=text_of(blocks) or text_of(object_of(body.get("stop_details")).get("explanation")),
            tool_calls=[_call(block) for block in blocks if block.get("type") == "tool_use"] or None,
            finish_reason=FINISH_REASONS.get(stop, "incomplete"),
            reasoning="".join(text_of(block.get("thinking")) for block in blocks),
            input_tokens=None if fresh is None else fresh + (cached or 0) + (kept or 0),
            output_tokens=count_of(usage.get("output_tokens")),
            cached_tokens=cached,
            cache_write_tokens=kept,
            units={"cache_write_1h_tokens": for_an_hour} if for_an_hour else {},
            tier=tier_of(usage, "speed"),
            verbatim=blocks if any(map(_is_signed, blocks)) else None,
        )


def _is_signed(block: dict[str, Any]) -> bool:
    """The API refuses a tool's result if such thinking before the call is missing, changed or moved."""
    return "signature" in block or block.get("type") == "redacted_thinking"


def _turn(message: dict[str, Any]) -> dict[str, Any]:
    """Results of tools need no gathering into one turn, as the API merges neighbours of one role."""
    role, content = message.get("role"), content_of(message, _image)
    if role == "tool":
        result = {"type": "tool_result", "tool_use_id": message.get("tool_call_id"), "content": content}
        return {"role": "user", "content": [result]}
    if VERBATIM in message:
        content = objects_of(message[VERBATIM])
    elif calls := listed(message.get("tool_calls"), "tool_calls"):
        content = [*_blocks(content), *map(_tool_use, calls)]
    return {"role": "system" if role == "developer" else role, "content": content}


def _image(url: str, detail: Any) -> dict[str, Any]:
    if detail != "auto":
        raise cannot_take("an image's “detail”")
    if not url.startswith("data:"):
        return {"type": "image", "source": {"type": "url", "url": url}}
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def _blocks(content: str | list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{"type": "text", "text": content}] if content and isinstance(content, str) else list(content or [])


def _tool_use(call: Any) -> dict[str, Any]:
    function = function_of(call, "tool_calls")
    arguments = function.get("arguments") or "{}"
    with suppress(TypeError, ValueError, RecursionError):
        arguments = json.loads(arguments)
    if not isinstance(arguments, dict):
        raise cannot_take("an earlier call whose “arguments” are not a JSON object")
    return {"type": "tool_use", "id": call.get("id"), "name": function["name"], "input": arguments}


def _tool(function: dict[str, Any]) -> dict[str, Any]:
    tool = {name: value for name, value in function.items() if value is not None}
    schema = object_of(tool.pop("parameters", None))
    return tool | {"input_schema": {"type": "object"} | schema}


def _choice(choice: Any) -> dict[str, Any]:
    if isinstance(choice, str) and choice in CHOICES:
        return {"type": CHOICES[choice]}
    return {"type": "tool", "name": function_of(choice, "tool_choice")["name"]}


def _output_format(wanted: dict[str, Any]) -> dict[str, Any] | None:
    if wanted.get("type") == "text":
        return None
    if not (schema := object_of(wanted.get("json_schema")).get("schema")):
        raise cannot_take("a “response_format” without a schema")
    return {"type": "json_schema", "schema": schema}


def _call(block: dict[str, Any]) -> dict[str, Any]:
    arguments = text_of(block.get("partial_json")) or json.dumps(block.get("input", {}), ensure_ascii=False)
    return tool_call(text_of(block.get("id")), text_of(block.get("name")), arguments)
