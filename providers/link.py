"""Single requests to one provider, with no retries. Only here is its key in the clear."""

import json
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import httpx
from cryptography.fernet import InvalidToken

from history.storable import storable
from providers.chat import Chat, Reply
from providers.failures import Cause, RequestError
from providers.formats import format_of
from providers.models import Provider
from providers.network import Network, proxy_for
from providers.streaming import Stream

MAX_QUOTE = 400
SHORTEST_SECRET = 4  # a shorter key is a placeholder, and hiding it would garble every word that holds it
HEADERS = {"User-Agent": "evalsite", "Content-Type": "application/json", "Accept-Encoding": "identity"}

T = TypeVar("T")
_decode = json.JSONDecoder(parse_constant=lambda _: None, strict=False).decode


class Link:
    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self._key: str | None = None
        with suppress(InvalidToken):
            self._key = provider.decrypt_key()
        self._format = format_of(provider)
        self._headers = httpx.Headers(HEADERS | self._format.headers(self._key or ""))
        self._proxy = proxy_for(httpx.URL(provider.base_url))

    async def chat(self, network: Network, chat: Chat, stream: Stream | None = None) -> Reply:
        wire = self._format
        body = json.dumps(wire.write_chat(chat) | (wire.ask_for_stream if stream else {})).encode()
        request = httpx.Request("POST", wire.chat_url(chat.model), headers=self._headers, content=body)
        began = time.perf_counter()
        reply = await self._send(
            network, request, lambda status, body: wire.read_reply(status, body, chat.model), stream
        )
        return replace(reply, latency_ms=(time.perf_counter() - began) * 1000)

    async def models(self, network: Network) -> list[str]:
        request = httpx.Request("GET", self._format.models_url(), headers=self._headers)
        return await self._send(network, request, self._format.read_models)

    def explain(self, error: RequestError) -> str:
        """The failure as the user reads it."""
        quote = error.quote
        if self._key and len(self._key) >= SHORTEST_SECRET:
            quote = quote.replace(self._key, "[the key]")
        quote = " ".join(quote[:MAX_QUOTE].split()) + "…" * (len(quote) > MAX_QUOTE)
        return storable(f"Provider “{self.provider.name}” {error.problem}" + (quote and f" It said: {quote}"))[0]

    async def _send(
        self, network: Network, request: httpx.Request, read: Callable[[int, Any], T], stream: Stream | None = None
    ) -> T:
        if self._key is None:
            problem = "has a key that was stored under another EVALSITE_ENCRYPTION_KEY. An admin must enter it again."
            raise RequestError(Cause.SETUP, problem)
        if stream:
            stream.begin(self._format.gathering())
        response, body = await network.exchange(
            request, self._proxy, self.provider.timeout_seconds, stream.feed if stream else None
        )
        try:
            return read(response.status_code, stream.completion(_parse(body)) if stream else _parse(body))
        except RequestError as error:
            _heed(response.headers, error)
            raise


def _parse(body: bytes) -> Any:
    """JSON, else the text if it is a plain message."""
    text = body.decode(errors="replace").strip()
    try:
        return _decode(text)
    except (ValueError, RecursionError):
        return "" if text.startswith(("<", "{", "[")) else text


def _heed(headers: httpx.Headers, error: RequestError) -> None:
    """Take the provider's word on whether to try again, and when."""
    error.wait = seconds_to_wait(headers)
    advice = headers.get("x-should-retry")
    if advice == "false" and error.cause not in (Cause.SETUP, Cause.DENIED):
        error.cause = Cause.REQUEST
    elif advice == "true" and error.cause is Cause.REQUEST:
        error.cause = Cause.FAULT


def seconds_to_wait(headers: httpx.Headers) -> float | None:
    readings: list[Callable[[], float]] = [
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
    ]
    for reading in readings:
        with suppress(KeyError, ValueError, OverflowError):
            if math.isfinite(seconds := reading()):
                return max(seconds, 0)
    return None
