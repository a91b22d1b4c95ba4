"""Django's views, on a fixed pool of threads inside uvicorn.

Every view is synchronous. Here each thread keeps its database connection, and exports stream; Django's ASGI handler
would start a thread for each request, and gather a stream in memory first.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from a2wsgi.wsgi import WSGIResponder

THREADS = 16
BUFFERED_MESSAGES = 10
PLAIN_REPLY_MESSAGES = 3  # its headers, its body and its end


class Responder(WSGIResponder):
    sent = 0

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
        await Responder(self.wsgi, self.threads, BUFFERED_MESSAGES)(scope, receive, send)
