"""`evalsite serve`: the database, the web process and the workers, kept running until we are told to stop."""

import socket
import threading
import time

import httpx
from django.conf import settings

from accounts.actions.people import ensure_owner
from accounts.links import sign_in_path
from evalsite.demo.project import run_sample
from evalsite.server.children import Child, ignore_signals, until_stopped
from evalsite.server.database import database
from evalsite.server.folders import ADDRESS
from evalsite.server.postgres import PrivatePostgres
from evalsite.server.web import listen

READY_SECONDS = 120


def serve(host: str, port: int, *, demo: bool) -> None:
    with until_stopped() as stack:
        # We hold the port, so requests wait, and are not refused, while the web process restarts.
        listener = stack.enter_context(listen(host, port))
        postgres = stack.enter_context(database(share=False))
        (settings.DATA_DIR / ADDRESS).write_text(_address(listener))
        children = [Child("worker"), Child("web", "--fd", str(listener.fileno()), keep_open=(listener.fileno(),))]
        for child in children:
            stack.callback(child.stop)
            child.start()
        stack.callback(ignore_signals)
        threading.Thread(target=_greet, args=(_address(listener), demo), daemon=True).start()
        _supervise([postgres, *children] if postgres else [*children])


def _supervise(parts: list[Child | PrivatePostgres]) -> None:
    while True:
        time.sleep(0.5)
        for part in parts:
            if not part.running:
                part.start()


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return str(httpx.URL(scheme="http", host={"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port=port))


def _greet(address: str, demo: bool) -> None:
    owner = ensure_owner()
    while not httpx.get(f"{address}/healthz", timeout=READY_SECONDS, trust_env=False).is_success:
        time.sleep(0.1)
    address = settings.PUBLIC_URL or address
    print(f"Evalsite is running at {address} (data in {settings.DATA_DIR})", flush=True)
    onward = ""
    if demo:
        verdict, page = run_sample()
        onward = f"?next={page}"
        print(verdict, flush=True)
    if demo or not owner.has_usable_password():
        print(f"Sign in with this one-time link: {address}{sign_in_path(owner)}{onward}", flush=True)
