"""An answer that arrives as server-sent events, whatever the wire format."""

import json
import time
from typing import Any

from providers.failures import Cause, RequestError
from providers.formats.base import Gathering
from providers.formats.errors import is_error
from providers.formats.openai import Chunks
from providers.formats.reading import object_of


class Stream:
    """`text` and `reasoning` can be read while it arrives. They start again if the call is retried."""

    def __init__(self) -> None:
        self.begin(Chunks())

    def begin(self, gathering: Gathering) -> None:
        self.first_token_ms: float | None = None
        self._gathering = gathering
        self._began = time.perf_counter()
        self._line = bytearray()
        self._failure: dict[str, Any] | None = None
        self._started = self._done = False

    @property
    def text(self) -> str:
        return "".join(self._gathering.text)

    @property
    def reasoning(self) -> str:
        return "".join(self._gathering.reasoning)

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
        if not (self._done or self._gathering.ended):
            raise RequestError(Cause.UNAVAILABLE, "broke off its answer.")
        return self._gathering.body()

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

    def _take(self, event: dict[str, Any]) -> None:
        if is_error(event):
            self._failure = event
        self._gathering.take(event)
        if self.first_token_ms is None and (self._gathering.text or self._gathering.reasoning):
            self.first_token_ms = (time.perf_counter() - self._began) * 1000
