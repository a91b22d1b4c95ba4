"""One job's requests to one service: capped and retried. Only here is its secret in the clear."""

import asyncio
import json
import time
from contextlib import nullcontext, suppress
from typing import Any

import httpx
from cryptography.fernet import InvalidToken

from agents.models import Service
from jobs.context import Context
from providers.chat import CallError
from providers.encryption import decrypt
from providers.failures import Cause, RequestError
from providers.link import HEADERS, explained, seconds_to_wait
from providers.network import Network, proxy_for
from providers.patience import Attempts, Patience
from traces.spans import SentSpan

THROTTLED_SECONDS = 1
UNMISTAKABLE = 12  # a shorter secret could be a word of an honest answer
CAUSES = {401: Cause.SETUP, 403: Cause.DENIED, 408: Cause.TIMEOUT, 429: Cause.THROTTLED} | dict.fromkeys(
    (502, 503), Cause.UNAVAILABLE
)


class Line:
    def __init__(self, service: Service, context: Context) -> None:
        self._service, self._context = service, context
        self._secret: str | None = None
        with suppress(InvalidToken):
            self._secret = decrypt(service.encrypted_secret)
        self._headers = HEADERS | ({service.header: self._secret} if self._secret else {})
        self._proxy = proxy_for(httpx.URL(service.url))
        self._patience = Patience()

    async def post(self, body: Any, span: SentSpan, *, may_act: bool = False) -> tuple[str, float]:
        """The reply, and the milliseconds that it took. Raises CallError.

        With `may_act`, a request that the service failed at, or took too long over, is not sent again.
        """
        call = f"{span.trace_id}-{span.span_id}"
        headers = self._headers | {"traceparent": f"00-{call}-01", "Idempotency-Key": call}
        request = httpx.Request("POST", self._service.url, headers=headers, content=json.dumps(body).encode())
        patience, attempts, clock = self._patience, Attempts(), asyncio.get_running_loop().time
        while True:
            try:
                answer = await self._attempt(request)
            except RequestError as error:
                if may_act and error.cause in (Cause.FAULT, Cause.TIMEOUT):
                    error.cause = Cause.REQUEST
                delay = patience.retry_in(error, attempts, clock())
                if delay is None:
                    last = patience.final or error
                    outage = bool(patience.final) or error.cause not in (Cause.REQUEST, Cause.DENIED)
                    raise CallError(self.explain(last), outage=outage) from None
                await asyncio.sleep(delay or error.wait or THROTTLED_SECONDS)
            else:
                patience.answered(clock())
                return answer

    def explain(self, error: RequestError) -> str:
        return explained(f"Service “{self._service.name}”", error, *self._secrets)

    @property
    def _secrets(self) -> list[str]:
        """With and without a scheme such as `Bearer`."""
        return [self._secret, self._secret.rpartition(" ")[2]] if self._secret else []

    async def _attempt(self, request: httpx.Request) -> tuple[str, float]:
        service, context = self._service, self._context
        if self._secret is None:
            problem = "has a secret from another EVALSITE_ENCRYPTION_KEY. An admin must enter it again."
            raise RequestError(Cause.SETUP, problem)
        cap = service.max_concurrency
        async with context.slot(f"service:{service.pk}", cap) if cap else nullcontext():
            if final := self._patience.final:
                raise RequestError(final.cause, final.problem)
            began = time.perf_counter()
            network = context.commons.service(Network)
            async with context.socket():
                response, body = await network.exchange(request, self._proxy, service.timeout_seconds)
        status, text = response.status_code, body.decode(errors="replace")
        if response.is_success:
            for secret in self._secrets:  # or one that echoes its headers would hand it to a model, and to every member
                text = text.replace(secret, "[the key]") if len(secret) >= UNMISTAKABLE else text
            return text, (time.perf_counter() - began) * 1000
        if response.is_redirect:
            raise RequestError(Cause.SETUP, f"answered {status}, and redirects are not followed.")
        cause = CAUSES.get(status, Cause.FAULT if status >= 500 else Cause.REQUEST)
        said = "" if text.lstrip().startswith("<") else text
        raise RequestError(cause, f"answered {status}.", said, seconds_to_wait(response.headers))
