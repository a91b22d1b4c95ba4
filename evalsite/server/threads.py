"""Django's views, on a fixed pool of threads inside uvicorn.

Every view is synchronous. Here each thread keeps its database connection, and exports stream; Django's ASGI handler
would start a thread for each request, and gather a stream in memory first.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import Any

from a2wsgi.wsgi import WSGIResponder
from django.conf import settings
from django.core.exceptions import BadRequest

THREADS = 16
PIECE_BYTES = 2**20
BUFFERED_MESSAGES = 10
PLAIN_REPLY_MESSAGES = 3  # its headers, its body and its end
STALL_SECONDS = 300  # uvicorn has no such limit, and a laptop that is shut during a transfer would keep its thread


class ClientLeftError(BadRequest):
    """It hung up, or has stalled."""


class Responder(WSGIResponder):
    sent = 0

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        self.receive = receive
        with suppress(ClientLeftError):  # nobody is left to answer
            await super().__call__(scope, self._receive_body, send)

    def wsgi(self, environ: Any, start_response: Any) -> None:
        if "HTTP_TRANSFER_ENCODING" not in environ:
            return super().wsgi(environ, start_response)
        # Django takes a body with no Content-Length for an empty one, so a chunked one is first measured.
        with SpooledTemporaryFile(PIECE_BYTES) as body:
            while body.tell() <= settings.MAX_REQUEST_BYTES and (piece := environ["wsgi.input"].read(PIECE_BYTES)):
                body.write(piece)
            environ |= {"CONTENT_LENGTH": str(body.tell()), "wsgi.input": body}
            body.seek(0)
            return super().wsgi(environ, start_response)

    def send(self, message: Any) -> None:
        """Only a stream has to wait for the event loop to take each part. That wait costs as much as a quick view."""
        self.sent += 1
        if self.sent <= PLAIN_REPLY_MESSAGES:
            self.loop.call_soon_threadsafe(self.send_queue.put_nowait, message)
        else:
            asyncio.run_coroutine_threadsafe(self._stream(message), self.loop).result()

    async def _receive_body(self) -> Any:
        """a2wsgi would take a lost connection for the end of the body, and a view would act on half a form."""
        with suppress(TimeoutError):
            async with asyncio.timeout(STALL_SECONDS):
                if (message := await self.receive())["type"] == "http.request":
                    return message
        raise ClientLeftError

    async def _stream(self, message: Any) -> None:
        """uvicorn drops what is sent to a client that has left, so a cancelled export would run to its end."""
        with suppress(TimeoutError):
            async with asyncio.timeout(0):  # only a message that is there already
                if (await self.receive())["type"] == "http.disconnect":
                    raise ClientLeftError
        try:
            await asyncio.wait_for(self.send_queue.put(message), STALL_SECONDS)
        except TimeoutError:
            raise ClientLeftError from None


class OnThreads:
    def __init__(self, wsgi: Any) -> None:
        self.wsgi = wsgi
        self.threads = ThreadPoolExecutor(THREADS)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        await Responder(self.wsgi, self.threads, BUFFERED_MESSAGES)(scope, receive, send)
