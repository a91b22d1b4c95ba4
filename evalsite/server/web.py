"""`evalsite web`: uvicorn."""

import socket

import uvicorn


def run_web(host: str, port: int, fd: int | None) -> None:
    config = uvicorn.Config(
        "evalsite.asgi:application",
        host=host,
        port=port,
        lifespan="off",
        log_level="warning",
        server_header=False,
        timeout_graceful_shutdown=2,
    )
    # uvicorn's own `fd` option takes every socket for a Unix one, and so loses the client's address.
    uvicorn.Server(config).run(sockets=None if fd is None else [socket.socket(fileno=fd)])
