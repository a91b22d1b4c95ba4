"""A chat completion that arrives as server-sent events, put together into the reply that one without would be."""

import json
import time
from collections import defaultdict
from typing import Any

from providers.failures import Cause, RequestError
from providers.openai import first_of, object_of, text_of

ASKING = {"stream": True, "stream_options": {"include_usage": True}}


class Stream:
    """`text` and `reasoning` can be read while it arrives. They start again if the call is retried."""

    def __init__(self) -> None:
        self.begin()

    def begin(self) -> None:
        self.first_token_ms: float | None = None
        self._began = time.perf_counter()
        self._line = bytearray()
        self._pieces: defaultdict[str, list[str]] = defaultdict(list)
        self._calls: dict[str, dict[str, Any]] = {}
        self._usage = self._finish_reason = self._failure = None
        self._started = self._done = False

    @property
    def text(self) -> str:
        return "".join(self._pieces["content"])

    @property
    def reasoning(self) -> str:
        return "".join(self._pieces["reasoning_content"] or self._pieces["reasoning"])

    def feed(self, chunk: bytes) -> None:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            self._read(bytes(self._line + end))
            self._line.clear()
        self._line += rest

    def completion(self, whole: Any) -> Any:
        """`whole` is the body read as one, which is what an error or a server that does not stream sends."""
        self.feed(b"\n")
        if self._failure or not self._started:
            return self._failure or whole
        if not (self._done or self._finish_reason):
            raise RequestError(Cause.UNAVAILABLE, "broke off its answer.")
        message = {name: "".join(pieces) for name, pieces in self._pieces.items()}
        choice = {"message": message | {"tool_calls": list(self._calls.values())}, "finish_reason": self._finish_reason}
        return {"choices": [choice], "usage": self._usage}

    def _read(self, line: bytes) -> None:
        field, _, data = line.decode(errors="replace").partition(":")
        if field != "data":
            return
        self._started = True
        if data.strip() == "[DONE]":
            self._done = True
        elif data.strip():
            try:
                self._take(object_of(json.loads(data, strict=False)))
            except (ValueError, RecursionError):
                raise RequestError(Cause.FAULT, "sent a part of its answer that cannot be read.") from None

    def _take(self, event: Any) -> None:
        choice = object_of(first_of(event.get("choices")))
        if event.get("error") or choice.get("error") or event.get("object") == "error":
            self._failure = event
        self._usage = event.get("usage") or self._usage
        self._finish_reason = choice.get("finish_reason") or self._finish_reason
        delta = object_of(choice.get("delta"))
        for name in ("content", "refusal", "reasoning", "reasoning_content"):
            if piece := text_of(delta.get(name)):
                self._pieces[name].append(piece)
                self.first_token_ms = self.first_token_ms or (time.perf_counter() - self._began) * 1000
        if isinstance(delta.get("tool_calls"), list):
            for fragment in map(object_of, delta["tool_calls"]):
                self._extend_call(fragment)

    def _extend_call(self, fragment: dict[str, Any]) -> None:
        blank = {"id": "", "type": "function", "function": {"name": "", "arguments": ""}}
        call = self._calls.setdefault(str(fragment.get("index", fragment.get("id"))), blank)
        function = object_of(fragment.get("function"))
        call["id"] = call["id"] or text_of(fragment.get("id"))
        call["function"]["name"] = call["function"]["name"] or text_of(function.get("name"))
        call["function"]["arguments"] += text_of(function.get("arguments"))
