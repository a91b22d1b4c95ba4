"""The wire format of OpenAI's chat completions, as OpenAI and the servers that imitate it speak it."""

from typing import Any, ClassVar

import httpx

from providers.chat import Params, Reply
from providers.failures import Cause, RequestError
from providers.formats.base import Format, Gathering
from providers.formats.errors import raise_if_error
from providers.formats.reading import amount_of, count_of, first_of, object_of, objects_of, text_of, tier_of
from providers.formats.translating import pop_cap, tool_call

OLLAMA_PORT = 11434
FINISH_REASONS = {"function_call_filter": "incomplete", "model_length": "length"}  # Gemini's and Mistral's own


class Chunks(Gathering):
    def __init__(self) -> None:
        super().__init__()
        self._refusal: list[str] = []
        self._calls: list[dict[str, Any]] = []
        self._open: dict[str, dict[str, Any]] = {}  # by index
        self._usage = self._tier = self._finish_reason = self._error = None

    def take(self, event: dict[str, Any]) -> None:
        choice = object_of(first_of(event.get("choices")))
        self._error = choice.get("error") or self._error
        self._usage = event.get("usage") or self._usage
        self._tier = event.get("service_tier") or self._tier
        self._finish_reason = choice.get("finish_reason") or self._finish_reason
        self.ended = bool(self._finish_reason or self._error)
        delta = object_of(choice.get("delta"))
        reasoning = delta.get("reasoning_content") or delta.get("reasoning")
        for pieces, piece in (
            (self.text, delta.get("content")),
            (self._refusal, delta.get("refusal")),
            (self.reasoning, reasoning),
        ):
            if text := text_of(piece):
                pieces.append(text)
        for fragment in objects_of(delta.get("tool_calls")):
            self._extend_call(fragment)

    def body(self) -> Any:
        said = {"content": self.text, "refusal": self._refusal, "reasoning": self.reasoning}
        message = {name: "".join(pieces) for name, pieces in said.items()} | {"tool_calls": self._calls}
        choice = {"message": message, "finish_reason": self._finish_reason, "error": self._error}
        return {"choices": [choice], "usage": self._usage, "service_tier": self._tier}

    def _extend_call(self, fragment: dict[str, Any]) -> None:
        index, function = str(fragment.get("index")), object_of(fragment.get("function"))
        call_id, name = text_of(fragment.get("id")), text_of(function.get("name"))
        call = self._open.get(index)
        if call is None or (name and call_id and call_id != call["id"]):  # Gemini gives its calls no index of their own
            call = self._open[index] = tool_call(call_id, "", "")
            self._calls.append(call)
        call["id"] = call["id"] or call_id
        call["function"]["name"] = call["function"]["name"] or name
        call["function"]["arguments"] += text_of(function.get("arguments"))
        if extra := fragment.get("extra_content"):  # Gemini wants it back with the call
            call["extra_content"] = extra


class ChatCompletions(Format):
    chat_path = "/chat/completions"
    gathering = Chunks
    ask_for_stream: ClassVar[Params] = {"stream": True, "stream_options": {"include_usage": True}}

    def __init__(self, base_url: str) -> None:
        super().__init__(base_url)
        # OpenAI's reasoning models refuse the older name of the cap, and Ollama ignores the newer without a word.
        url = httpx.URL(base_url)
        self.cap = "max_completion_tokens" if url.host == "api.openai.com" else "max_tokens" * (url.port == OLLAMA_PORT)

    def write_messages(self, messages: list[dict[str, Any]]) -> dict[str, Any]:
        return {"messages": messages}

    def write_params(self, params: Params) -> Params:
        if self.cap and (cap := pop_cap(params)):
            params[self.cap] = cap
        return params

    def read_reply(self, status: int, body: Any, model: str) -> Reply:
        choice = object_of(first_of(object_of(body).get("choices")))
        raise_if_error(status, choice if choice.get("error") else body, model)
        stop = text_of(choice.get("finish_reason")).partition(":")[0]  # Gemini adds why: "content_filter: RECITATION"
        message = choice.get("message", {} if stop.endswith("_filter") else None)
        if stop == "error":
            raise RequestError(Cause.FAULT, "failed while it was answering.")
        if not isinstance(message, dict):
            raise RequestError(Cause.FAULT, "sent something other than a chat completion. Check its URL.")
        text, refusal = text_of(message.get("content")), text_of(message.get("refusal"))
        usage = object_of(body.get("usage"))
        read, written, total = (count_of(usage.get(f"{part}_tokens")) for part in ("prompt", "completion", "total"))
        if read is not None and total is not None and total - read > (written or 0):
            written = total - read  # Gemini bills its thinking, yet counts it only in the total
        cache = object_of(usage.get("prompt_tokens_details"))
        return Reply(
            text=text or refusal,
            tool_calls=objects_of(message.get("tool_calls")) or None,
            finish_reason="refusal" if refusal else FINISH_REASONS.get(stop, stop[:20]),
            reasoning=text_of(message.get("reasoning_content") or message.get("reasoning")),
            input_tokens=read,
            output_tokens=written,
            cached_tokens=count_of(cache.get("cached_tokens")),
            cache_write_tokens=count_of(cache.get("cache_write_tokens")),
            cost=amount_of(usage.get("cost")),
            tier=tier_of(body, "service_tier"),
        )
