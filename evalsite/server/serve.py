"""`evalsite serve`: the database, the web process and the workers, kept running until we are told to stop.

This process never loads the apps, which would hold 90 MB for as long as it runs. Its children do all that needs them.
"""

import socket
import sys
import time

import httpx
from django.conf import settings
from django.db import connection

from evalsite.server.children import Child, ignore_signals, until_stopped
from evalsite.server.database import connected
from evalsite.server.folders import ADDRESS
from evalsite.server.postgres import PrivatePostgres
from evalsite.server.web import listen


def serve(host: str, port: int, *, demo: bool) -> None:
    with until_stopped() as stack:
        # We hold the port, so requests wait, and are not refused, while the web process restarts.
        listener = stack.enter_context(listen(host, port))
        postgres = stack.enter_context(connected(share=False))
        connection.close()
        (settings.DATA_DIR / ADDRESS).write_text(_address(listener))
        migrating, worker = Child("migrate"), Child("worker")
        web = Child("web", "--fd", str(listener.fileno()), keep_open=(listener.fileno(),))
        for child in (migrating, worker, web):
            stack.callback(child.stop)
        stack.callback(ignore_signals)
        if status := migrating.start().wait():
            sys.exit(status)  # it has said why
        worker.start()
        web.start("--greet", "demo" if demo else "plain")
        _supervise([postgres, worker, web] if postgres else [worker, web])


def _supervise(parts: list[Child | PrivatePostgres]) -> None:
    while True:
        time.sleep(0.5)
        for part in parts:
            if not part.running:
                part.start()


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return str(httpx.URL(scheme="http", host={"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port=port))
