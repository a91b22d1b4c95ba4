"""Django's views, on a fixed pool of threads inside uvicorn.

Every view is synchronous. Here each thread keeps its database connection, and exports stream; Django's ASGI handler
would start a thread for each request, and gather a stream in memory first.
"""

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


class Responder(WSGIResponder):
    sent = 0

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
            super().send(message)


class OnThreads:
    def __init__(self, wsgi: Any) -> None:
        self.wsgi = wsgi
        self.threads = ThreadPoolExecutor(THREADS)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        async def receive_body() -> Any:
            """a2wsgi would take a lost connection for the end of the body, and a view would act on half a form."""
            message = await receive()
            if message["type"] == "http.disconnect":
                raise BadRequest("The client left before its request had been read.")
            return message

        with suppress(BadRequest):  # while a chunked body is measured; nobody is left to answer
            await Responder(self.wsgi, self.threads, BUFFERED_MESSAGES)(scope, receive_body, send)
