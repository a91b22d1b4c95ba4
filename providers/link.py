"""Single requests to one provider, with no retries. Only here is its key in the clear."""

import asyncio
import json
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import Any, TypeVar

import httpx
from cryptography.fernet import InvalidToken

from history.storable import storable
from providers.addresses import may_be_reached
from providers.calls import Call, Drawing, MediaCall, Speech
from providers.chat import Chat, Reply
from providers.failures import Cause, RequestError
from providers.formats import format_of, media
from providers.formats.errors import raise_if_error
from providers.formats.media import Post
from providers.formats.reading import object_of
from providers.models import Provider
from providers.network import Network, proxy_for
from providers.streaming import Stream

MAX_QUOTE = 400
MAX_MEDIA_MB = 70  # the largest file that is kept, in base64
SHORTEST_SECRET = 4  # a shorter key is a placeholder, and hiding it would garble every word that holds it
HEADERS = {"User-Agent": "evalsite", "Accept-Encoding": "identity"}

T = TypeVar("T")
_decode = json.JSONDecoder(parse_constant=lambda _: None, strict=False).decode
_url = lru_cache(maxsize=1024)(httpx.URL)  # parsing one is a good part of a call's cost


class Link:
    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self._key: str | None = None
        with suppress(InvalidToken):
            self._key = provider.decrypt_key()
        self._format = format_of(provider)
        self._headers = httpx.Headers(HEADERS | self._format.headers(self._key or ""))
        self._json_headers = httpx.Headers({**self._headers, "Content-Type": "application/json"})
        self._proxy = proxy_for(httpx.URL(provider.base_url))

    async def call(self, network: Network, call: Call, stream: Stream | None = None) -> Reply:
        """The latency leaves out our own work on a file."""
        if isinstance(call, Chat):
            began = time.perf_counter()
            reply, ended = await self._chat(network, call, stream), time.perf_counter()
        else:
            request = self._request(await asyncio.to_thread(self._format.write_media, call), call.model)
            began = time.perf_counter()
            received, ended = await self._media(network, request, call), time.perf_counter()
            reply = await asyncio.to_thread(media.read_media, call, *received)
        return replace(reply, latency_ms=(ended - began) * 1000)

    async def models(self, network: Network) -> list[str]:
        request = httpx.Request("GET", self._format.models_url(), headers=self._headers)
        return await self._send(network, request, lambda status, body: self._format.read_models(status, _parse(body)))

    def explain(self, error: RequestError) -> str:
        return explained(f"Provider “{self.provider.name}”", error, self._key or "")

    async def _chat(self, network: Network, chat: Chat, stream: Stream | None) -> Reply:
        wire = self._format

        def read(status: int, body: bytes) -> Reply:
            reply = wire.read_reply(status, stream.completion(_parse(body)) if stream else _parse(body), chat.model)
            try:
                storable([[reply.tool_calls]])  # as deep as they lie in a trace's message
            except ValueError as error:
                raise RequestError(Cause.REQUEST, f"sent a tool call that cannot be stored. {error}") from None
            return reply

        post = Post(wire.chat_path, wire.write_chat(chat) | (wire.ask_for_stream if stream else {}), [])
        return await self._send(network, self._request(post, chat.model), read, stream)

    async def _media(self, network: Network, request: httpx.Request, call: MediaCall) -> tuple[dict[str, Any], bytes]:
        """The JSON that came, and any file that came outside it."""

        def read(status: int, raw: bytes) -> tuple[dict[str, Any], bytes]:
            body = _parse(raw) if status >= 300 or raw[:100].lstrip().startswith((b"{", b"[")) else None
            raise_if_error(status, body, call.model)
            return object_of(body), raw if isinstance(call, Speech) else b""

        body, file = await self._send(network, request, read, megabytes=MAX_MEDIA_MB)
        if isinstance(call, Drawing) and (url := media.image_address(body)):
            file = await self._fetch(network, url)
        return body, file

    async def _fetch(self, network: Network, url: str) -> bytes:
        """Without the key. A failure is final, as another attempt would draw, and cost, again."""
        problem = "gave its image as a URL"
        if not may_be_reached(url):
            raise RequestError(Cause.REQUEST, f"{problem} that is link-local, or no web address.")
        request = httpx.Request("GET", url, headers=HEADERS)
        try:
            response, image = await network.exchange(
                request, proxy_for(request.url), self.provider.timeout_seconds, megabytes=MAX_MEDIA_MB
            )
        except RequestError as error:
            raise RequestError(Cause.REQUEST, f"{problem}, whose server {error.problem}") from None
        if response.status_code != 200:
            raise RequestError(Cause.REQUEST, f"{problem}, which answered HTTP {response.status_code}.")
        return image

    def _request(self, post: Post, model: str) -> httpx.Request:
        url = _url(self._format.url(post.path, model))
        if post.files:
            request = httpx.Request("POST", url, headers=self._headers, data=post.fields, files=post.files)
        else:  # as a stream, so that httpx does not work out the headers that the transport adds anyway
            body = httpx.ByteStream(json.dumps(post.fields).encode())
            request = httpx.Request("POST", url, headers=self._json_headers, stream=body)
        request.read()
        return request

    async def _send(
        self,
        network: Network,
        request: httpx.Request,
        read: Callable[[int, bytes], T],
        stream: Stream | None = None,
        megabytes: int = 0,
    ) -> T:
        if self._key is None:
            problem = "has a key that was stored under another EVALSITE_ENCRYPTION_KEY. An admin must enter it again."
            raise RequestError(Cause.SETUP, problem)
        if stream:
            stream.begin(self._format.gathering())
        response, body = await network.exchange(
            request, self._proxy, self.provider.timeout_seconds, stream.feed if stream else None, megabytes
        )
        try:
            return read(response.status_code, body)
        except RequestError as error:
            _heed(response.headers, error)
            raise


def explained(who: str, error: RequestError, *keys: str) -> str:
    """The failure as the user reads it."""
    quote = error.quote
    for key in keys:
        if len(key) >= SHORTEST_SECRET:
            quote = quote.replace(key, "[the key]")
    quote = " ".join(quote[:MAX_QUOTE].split()) + "…" * (len(quote) > MAX_QUOTE)
    return storable(f"{who} {error.problem}" + (quote and f" It said: {quote}"))[0]


def _parse(body: bytes) -> Any:
    """JSON, else the text if it is a plain message."""
    text = body.decode(errors="replace").strip()
    try:
        return _decode(text)
    except (ValueError, RecursionError):
        return "" if text.startswith(("<", "{", "[")) else text


def _heed(headers: httpx.Headers, error: RequestError) -> None:
    """Take the provider's word on whether to try again, and when."""
    if (wait := seconds_to_wait(headers)) is not None:
        error.wait = wait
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
