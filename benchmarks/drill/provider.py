"""A provider that adds up and judges, and spoils its next few replies when it is told to."""

import asyncio
import json
import socket
import struct
import threading
from asyncio import StreamReader, StreamWriter
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import cycle

from benchmarks.provider import LENGTH, completion, response

LATENCY = 0.15
JUDGE = "judge"
OK = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n"
BROKEN = cycle(
    [
        response(200, b'{"choices": [{"message": {"content": "The answer is'),
        response(200, b"<html>Bad gateway</html>", "text/html"),
        response(200, {"choices": [None]}),
        OK + b"content-length: 500\r\n\r\n{",
        OK + b"transfer-encoding: chunked\r\n\r\nnot a length\r\n",
        OK + b"content-encoding: gzip\r\ncontent-length: 8\r\n\r\nnot gzip",
        b"\x00\xff\xfe this is not HTTP\r\n\r\n",
    ]
)

Mischief = Callable[[StreamReader, StreamWriter], Awaitable[None]]


async def hang(reader: StreamReader, writer: StreamWriter) -> None:
    await reader.read()


async def trickle(reader: StreamReader, writer: StreamWriter) -> None:
    """Never silent for long, and never done."""
    writer.write(OK + b"content-length: 1000000\r\n\r\n")
    while not reader.at_eof():
        writer.write(b" ")
        await writer.drain()
        await asyncio.sleep(0.2)


async def reset(reader: StreamReader, writer: StreamWriter) -> None:
    writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    writer.transport.abort()


async def broken(reader: StreamReader, writer: StreamWriter) -> None:
    writer.write(next(BROKEN))


async def endless(reader: StreamReader, writer: StreamWriter) -> None:
    writer.write(OK + b'\r\n{"choices": [{"message": {"content": "')
    while not reader.at_eof():
        writer.write(b"and on " * 10_000)
        await writer.drain()
        await asyncio.sleep(0)


class Provider:
    url = ""

    def __init__(self) -> None:
        self.planned: list[Mischief] = []
        self.spoiling = 0  # connections that Evalsite has yet to give up
        self.excused: defaultdict[str, float] = defaultdict(float)  # how many errors each model's replies account for

    async def serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            while await self._answer(reader, writer):
                pass
        writer.close()

    async def _answer(self, reader: StreamReader, writer: StreamWriter) -> bool:
        """Whether the connection is good for another request."""
        length = LENGTH.search(await reader.readuntil(b"\r\n\r\n"))
        body = await reader.readexactly(int(length[1])) if length else b"{}"
        model = json.loads(body).get("model")
        if self.planned and model:
            self.spoiling += 1
            mischief = self.planned.pop()
            self.excused[model] += 1 if mischief is endless else 1 / 2  # after any other, a call is tried again
            try:
                await mischief(reader, writer)
            finally:
                self.spoiling -= 1
            return False
        await asyncio.sleep(LATENCY)
        if model == JUDGE:
            writer.write(response(200, {"choices": [{"message": {"content": '{"reason": "Fine", "score": 1}'}}]}))
        else:
            writer.write(completion(body))
        return True


@contextmanager
def provider() -> Iterator[Provider]:
    stand_in, loop = Provider(), asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(stand_in.serve, "127.0.0.1", 0))
    stand_in.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield stand_in
    finally:
        loop.call_soon_threadsafe(server.close)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
