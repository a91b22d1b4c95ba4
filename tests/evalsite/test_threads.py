import asyncio
import socket
import threading
from queue import Queue

import pytest
import uvicorn
from asgiref.sync import async_to_sync
from django.core.handlers.exception import convert_exception_to_response
from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpResponse

from datasets.files.writing import FORMATS
from evalsite.pages.downloads import download
from evalsite.server import threads
from evalsite.server.threads import OnThreads

HALF = {"type": "http.request", "body": b"text=Never", "more_body": True}


@pytest.mark.parametrize("framing", [(b"content-length", b"15"), (b"transfer-encoding", b"chunked")])
@pytest.mark.parametrize(
    ("rest", "taken"),
    [({"type": "http.request", "body": b"+mind"}, ["Never mind"]), ({"type": "http.disconnect"}, []), (None, [])],
    ids=["whole", "left", "stalled"],
)
def test_a_view_gets_a_whole_body_or_none(framing, rest, taken, monkeypatch):
    monkeypatch.setattr(threads, "STALL_SECONDS", 0.1)
    seen, messages = [], [HALF, rest]

    @convert_exception_to_response
    def view(request):
        seen.append(request.POST["text"])
        return HttpResponse()

    def wsgi(environ, start_response):
        start_response(f"{view(WSGIRequest(environ)).status_code} Done", [])
        return []

    async def receive():
        return messages.pop(0) or await asyncio.Future()

    async def send(message):
        pass

    headers = [framing, (b"content-type", b"application/x-www-form-urlencoded")]
    scope = {"method": "POST", "path": "/", "query_string": b"", "http_version": "1.1", "headers": headers}
    async_to_sync(OnThreads(wsgi))(scope, receive, send)
    assert seen == taken


@pytest.mark.parametrize("leaves", [True, False], ids=["left", "stalled"])
def test_an_export_that_nobody_reads_ends_on_its_own_thread(leaves, monkeypatch):
    monkeypatch.setattr(threads, "STALL_SECONDS", 60 if leaves else 0.2)
    ended, over = Queue(), threading.Event()

    def endless():
        began_on = threading.current_thread()
        try:
            while not over.is_set():
                yield bytes(2**16)
        finally:
            ended.put(threading.current_thread() is began_on)

    def wsgi(environ, start_response):
        start_response("200 OK", [])
        return download("rows", FORMATS["csv"], endless())

    server = uvicorn.Server(uvicorn.Config(OnThreads(wsgi), http="h11", lifespan="off", log_config=None))
    listener = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=server.run, args=[[listener]], daemon=True).start()
    with socket.create_connection(listener.getsockname()) as client:
        try:
            client.sendall(b"GET / HTTP/1.1\r\nHost: here\r\n\r\n")
            assert client.recv(12) == b"HTTP/1.1 200"
            if leaves:
                client.close()
            assert ended.get(timeout=20)
        finally:
            over.set()
            server.should_exit = True
