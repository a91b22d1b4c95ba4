"""HTTP to one project: the key, retries, errors and paging."""

import os
import random
import time
from collections.abc import Iterator
from functools import cached_property
from typing import Any
from urllib.parse import quote
from uuid import uuid4

import httpx

from evalsite_client.encoding import to_json
from evalsite_client.errors import EvalsiteError, UnavailableError

PAGE = 1000
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 30
CONNECT_SECONDS = 5
BUSY = (408, 429, 502, 503, 504)


class Connection:
    def __init__(self, url: str | None, api_key: str | None, timeout: float, retries: int) -> None:
        self._url, self._api_key = url, api_key
        self.timeout, self.retries = timeout, retries

    @cached_property
    def url(self) -> str:
        url = _setting(self._url, "url", "EVALSITE_URL").rstrip("/").removesuffix("/api/v1")
        if not url.startswith(("http://", "https://")):
            raise EvalsiteError(f"Evalsite's address must start with http:// or https://, and “{url}” does not.")
        return url

    @cached_property
    def http(self) -> httpx.Client:
        key = _setting(self._api_key, "api_key", "EVALSITE_API_KEY")
        if not (key.isascii() and key.isprintable()):  # httpx would quote it in its own error
            raise EvalsiteError("The API key has characters that no key has.")
        try:
            return httpx.Client(base_url=f"{self.url}/api/v1", headers={"Authorization": f"Bearer {key}"})
        except httpx.InvalidURL as error:
            raise EvalsiteError(f"“{self.url}” is not an address: {error}") from None

    def close(self) -> None:
        if http := vars(self).pop("http", None):
            http.close()

    def call(self, method: str, path: str, body: Any = None, *, repeatable: bool = False, **options: Any) -> Any:
        """A POST that may have arrived is sent again only if it is `repeatable`. `options` are httpx's."""
        if body is not None:
            options["content"] = body if isinstance(body, bytes) else to_json(body)
            options["headers"] = {"Content-Type": "application/json", **options.get("headers", {})}
        for attempt in range(self.retries):
            try:
                return self.attempt(method, path, self.timeout, **options)
            except UnavailableError as error:
                unsent = isinstance(error.__cause__, httpx.ConnectError | httpx.ConnectTimeout)
                if not (unsent or (error.status in (None, *BUSY) and (repeatable or method != "POST"))):
                    raise
            time.sleep(min(FIRST_PAUSE * 2**attempt, LONGEST_PAUSE) * random.uniform(0.75, 1.25))
        return self.attempt(method, path, self.timeout, **options)

    def create(self, path: str, body: Any) -> Any:
        """Make an experiment. Every attempt carries the same key, so the server makes only one."""
        return self.call("POST", path, body, repeatable=True, headers={"Idempotency-Key": str(uuid4())})

    def attempt(self, method: str, path: str, seconds: float, *, raw: bool = False, **options: Any) -> Any:
        timeout = httpx.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS))
        try:
            reply = self.http.request(method, path, timeout=timeout, **options)
        except httpx.RequestError as error:
            raise UnavailableError(f"No reply from {self.url}: {str(error) or type(error).__name__}") from error
        if not reply.is_success:
            raise _refusal(reply)
        if raw:
            return reply.content
        try:
            return reply.json() if reply.content else None
        except ValueError:
            raise UnavailableError(f"{self.url} did not answer with JSON. Is it Evalsite?", reply.status_code) from None

    def pages(self, path: str, **query: Any) -> Iterator[Any]:
        params = httpx.QueryParams(given(limit=PAGE, **query))
        while True:
            page = self.call("GET", path, params=params)
            yield from page["results"]
            if not page["next"]:
                return
            params = httpx.URL(page["next"]).params  # not its host: behind a proxy that may be an inner one


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def segment(name: str) -> str:
    return quote(name, safe="")


def _setting(value: str | None, argument: str, variable: str) -> str:
    if found := (value or os.environ.get(variable, "")).strip():
        return found
    raise EvalsiteError(f"Set {variable}, or give the client its {argument}.")


def _refusal(reply: httpx.Response) -> EvalsiteError:
    try:
        fields = {field: [said] if isinstance(said, str) else list(said) for field, said in reply.json().items()}
    except (ValueError, AttributeError, TypeError):  # a proxy's own page
        fields = {}
    lines = [f"{'' if field == 'detail' else f'{field}: '}{one}" for field, said in fields.items() for one in said]
    moved = f", to {reply.headers['Location']}" if reply.has_redirect_location else ""
    message = "\n".join(lines) or f"{reply.url.path} answered {reply.status_code} {reply.reason_phrase}{moved}."
    kind = UnavailableError if reply.is_server_error or reply.status_code in BUSY else EvalsiteError
    return kind(message, reply.status_code, fields)
