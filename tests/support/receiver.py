"""A stand-in for whatever takes a webhook: a real HTTP server on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append((self.headers, self.rfile.read(int(self.headers["content-length"]))))
        status, headers, body = self.server.replies.pop(0) if self.server.replies else (200, {}, b"ok")
        time.sleep(self.server.delay)
        self.send_response(status)
        for name, value in {**headers, "content-length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Receiver(ThreadingHTTPServer):
    """`replies` are given in turn, each as status, headers and body. After them it answers 200."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.received, self.replies, self.delay = [], [], 0
        self.url = f"http://127.0.0.1:{self.server_port}/hooks/t0ps3cret"

    @property
    def bodies(self):
        return [json.loads(body) for _, body in self.received]

    @property
    def events(self):
        return [body["type"] for body in self.bodies]

    def handle_error(self, *arguments):
        """A sender that gave up has closed the connection."""


@pytest.fixture
def receiver():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
