"""`evalsite web`: uvicorn."""

import logging
import os
import socket

import uvicorn
from django.conf import settings

from evalsite.server.children import until_stopped
from evalsite.server.database import await_shared_database
from evalsite.server.postgres import StartError

MAX_HEAD_BYTES = 2**17
IDLE_SECONDS = 75  # longer than clients and load balancers keep a connection, or they might use one that is closing

logger = logging.getLogger(__name__)


def run_web(host: str, port: int) -> None:
    with until_stopped():
        await_shared_database()
        listener = listen(host, port)
        logger.info("Listening on %s:%d", *listener.getsockname()[:2])
        _run(listener, grace_seconds=20)
    os._exit(0)  # Python would wait for the thread of every view that has outlasted the grace


def run_supervised(fd: int) -> None:
    # uvicorn's own `fd` option takes every socket for a Unix one, and so loses the client's address.
    _run(socket.socket(fileno=fd), grace_seconds=2)


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise StartError(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another port.") from error


def _run(listener: socket.socket, grace_seconds: int) -> None:
    config = uvicorn.Config(
        "evalsite.asgi:application",
        http="h11",  # httptools drops the body of a request that offers HTTP/2, as Java's do
        h11_max_incomplete_event_size=MAX_HEAD_BYTES,
        lifespan="off",
        log_config=None,
        access_log=False,
        forwarded_allow_ips=settings.PROXIES,
        server_header=False,
        timeout_keep_alive=IDLE_SECONDS,
        timeout_graceful_shutdown=grace_seconds,
    )
    uvicorn.Server(config).run(sockets=[listener])
