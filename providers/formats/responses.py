"""OpenAI's Responses API, used without its stored state."""

from collections.abc import Iterator
from typing import Any

from providers.chat import VERBATIM, Params, Reply
from providers.failures import Cause, RequestError
from providers.formats.base import Format, Gathering
from providers.formats.errors import raise_if_error
from providers.formats.reading import amount_of, count_of, object_of, objects_of, text_of, tier_of
from providers.formats.translating import CHAT_ONLY, content_of, function_of, listed, nest, pop_cap, refuse, tool_call

REFUSED = ("stop", *CHAT_ONLY)
CUT_SHORT = {"max_output_tokens": "length", "content_filter": "content_filter"}


class Events(Gathering):
    """The last event holds the whole response, so the others are only for showing."""

    _response: Any = None

    def take(self, event: dict[str, Any]) -> None:
        kind = event.get("type")
        if kind in ("response.output_text.delta", "response.refusal.delta"):
            self.text.append(text_of(event.get("delta")))
        elif kind in ("response.reasoning_summary_text.delta", "response.reasoning_text.delta"):
            self.reasoning.append(text_of(event.get("delta")))
        elif kind in ("response.completed", "response.incomplete", "response.failed"):
            self._response, self.ended = event.get("response"), True

    def body(self) -> Any:
        return self._response


class Responses(Format):
    chat_path = "/responses"
    gathering = Events

    def write_messages(self, messages: list[dict[str, Any]]) -> dict[str, Any]:
        return {
            "input": [item for message in messages for item in objects_of(message.get(VERBATIM)) or _items(message)]
        }

    def write_params(self, params: Params) -> Params:
        """Unless told otherwise, this API stores answers and takes tools as strict. Chat completions does neither."""
        refuse(params, REFUSED)
        params.pop("n", None)  # it can only be 1
        if cap := pop_cap(params):
            params["max_output_tokens"] = cap
        nest(params, "reasoning", "effort", params.pop("reasoning_effort", None))
        nest(params, "text", "verbosity", params.pop("verbosity", None))
        if wanted := params.pop("response_format", None):
            nest(params, "text", "format", {"type": wanted.get("type")} | object_of(wanted.get("json_schema")))
        if "tools" in params:
            usual = {"type": "function", "parameters": None, "strict": False}
            params["tools"] = [usual | function_of(tool, "tools") for tool in listed(params["tools"], "tools")]
        if isinstance(choice := params.get("tool_choice"), dict):
            params["tool_choice"] = {"type": "function", "name": function_of(choice, "tool_choice")["name"]}
        return {"store": False} | params

    def read_reply(self, status: int, body: Any, model: str) -> Reply:
        raise_if_error(status, body, model)
        state = object_of(body).get("status", "completed")
        if state not in ("completed", "incomplete") or not isinstance(object_of(body).get("output"), list):
            raise RequestError(Cause.FAULT, "sent something other than a finished response. Check its URL.")

        def items(kind: str) -> list[dict[str, Any]]:
            return [item for item in objects_of(body["output"]) if item.get("type") == kind]

        parts = [part for item in items("message") for part in objects_of(item.get("content"))]
        refusal = "".join(text_of(part.get("refusal")) for part in parts)
        calls = [
            tool_call(*(text_of(item.get(name)) for name in ("call_id", "name", "arguments")))
            for item in items("function_call")
        ]
        finish_reason = "refusal" if refusal else "tool_calls" if calls else "stop"
        if state == "incomplete":
            finish_reason = CUT_SHORT.get(text_of(object_of(body.get("incomplete_details")).get("reason")), state)
        usage = object_of(body.get("usage"))
        cache = object_of(usage.get("input_tokens_details"))
        sealed = [item.get("encrypted_content") for item in items("reasoning")]  # without it, an id leads nowhere
        return Reply(
            text=text_of(parts) or refusal,
            tool_calls=calls or None,
            finish_reason=finish_reason,
            reasoning="".join(text_of(item.get("content") or item.get("summary")) for item in items("reasoning")),
            input_tokens=count_of(usage.get("input_tokens")),
            output_tokens=count_of(usage.get("output_tokens")),
            cached_tokens=count_of(cache.get("cached_tokens")),
            cache_write_tokens=count_of(cache.get("cache_write_tokens")),
            cost=amount_of(usage.get("cost")),
            tier=tier_of(body, "service_tier"),
            verbatim=objects_of(body["output"]) if sealed and all(sealed) else None,
        )


def _image(url: str, detail: Any) -> dict[str, Any]:
    return {"type": "input_image", "image_url": url, "detail": detail}


def _input(part: dict[str, Any]) -> dict[str, Any]:
    return part | {"type": "input_text"} if part["type"] == "text" else part


def _items(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    role, content = message.get("role"), content_of(message, _image)
    calls = listed(message.get("tool_calls"), "tool_calls")
    if isinstance(content, list):
        content = text_of(content) if role == "assistant" else [_input(part) for part in content]
    if role == "tool":
        yield {"type": "function_call_output", "call_id": message.get("tool_call_id"), "output": content}
    elif content or not calls:
        yield {"role": role, "content": content}
    for call in calls:
        function = function_of(call, "tool_calls")
        yield {
            "type": "function_call",
            "call_id": call.get("id"),
            "name": function["name"],
            "arguments": function.get("arguments", "{}"),
        }
