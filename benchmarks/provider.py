"""A near-free stand-in for an OpenAI-compatible provider, for timing eval runners.

It listens on loopback only and needs nothing but the standard library.

    python -m benchmarks.provider --port 8099 --latency 0.2 --rps 50 --fail 0.05

POST /v1/chat/completions answers "The answer is N." for the last "A + B" in the request,
else "OK". A model whose name holds "weak" is off by one whenever A is a multiple of 5;
a "long" one says 20 KB first, a "judge" passes everything, and an "agent" first calls its tool.
/audio/speech gives a WAV that holds its text, which /audio/transcriptions reads back; a "weak"
model drops the last word. /images/generations and /images/edits give a PNG of coloured squares.
GET /stats gives the counters; GET /reset gives them and clears them.
"""

import argparse
import asyncio
import base64
import hashlib
import io
import json
import random
import re
import struct
import time
import wave
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

SUM = re.compile(r"(\d+) \+ (\d+)")
LENGTH = re.compile(rb"content-length: *(\d+)", re.I)
USAGE = {"prompt_tokens": 40, "completion_tokens": 8, "total_tokens": 48}
ESSAY = " ".join("".join(random.Random(word).choices("aeioubcdfglmnprst", k=7)) for word in range(2500)) + ". "
RATE = 8000
HUM = bytes([124] * 20 + [132] * 20)


@dataclass
class Stats:
    requests: int = 0
    answered: int = 0
    throttled: int = 0
    failed: int = 0
    in_flight: int = 0
    peak_in_flight: int = 0
    first_request_at: float = 0.0
    last_answer_at: float = 0.0


def response(status: int, body: object, kind: str = "application/json", extra: str = "") -> bytes:
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    head = f"HTTP/1.1 {status} X\r\ncontent-type: {kind}\r\n{extra}content-length: {len(data)}\r\n\r\n"
    return head.encode() + data


def spoken(text: str, model: str = "") -> bytes:
    """A real WAV, of a quiet hum that lasts a twentieth of a second for each character, and then the text."""
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 1, RATE, 0, "NONE", ""))
        sound.writeframes(HUM * 10 * len(text) + b"<said>%s</said>" % _slurred(text, model).encode())
    return file.getvalue()


def hear(audio: bytes, model: str = "") -> dict[str, Any]:
    said = re.search(rb"<said>(.*)</said>", audio, re.S)
    text = _slurred(said[1].decode(), model) if said else ""
    return {"text": text, "usage": {"type": "duration", "seconds": round(len(audio) / RATE)}}


def _slurred(text: str, model: str) -> str:
    return text.rpartition(" ")[0] if "weak" in model else text


def picture(seed: str) -> bytes:
    """A real PNG, of 4 by 4 squares."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    colours = io.BytesIO(hashlib.sha384(seed.encode()).digest())
    lines = b"".join((b"\0" + b"".join(colours.read(3) * 64 for _ in range(4))) * 64 for _ in range(4))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 256, 256, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(lines)) + chunk(b"IEND", b"")


def speech(body: bytes) -> bytes:
    request = json.loads(body)
    return response(200, spoken(request["input"], request["model"]), "audio/wav")


def transcription(body: bytes) -> bytes:
    return response(200, hear(body, _form_field(body, "model")))


def image(body: bytes) -> bytes:
    seed = body.decode() if body.startswith(b"{") else _form_field(body, "prompt") + _form_field(body, "model")
    return response(200, {"created": 1, "data": [{"b64_json": base64.b64encode(picture(seed)).decode()}]})


def _form_field(body: bytes, name: str) -> str:
    return body.partition(f'name="{name}"\r\n\r\n'.encode())[2].partition(b"\r\n--")[0].decode()


def completion(body: bytes) -> bytes:
    request = json.loads(body)
    model = request.get("model", "")
    text = "OK"
    if sums := SUM.findall(json.dumps(request.get("messages"))):
        a, b = map(int, sums[-1])
        text = f"The answer is {a + b + ('weak' in model and a % 5 == 0)}."
    if "judge" in model:
        text = '{"reason": "It gives a sum.", "score": 1}'
    message: dict[str, Any] = {"role": "assistant", "content": ESSAY + text if "long" in model else text}
    if "agent" in model and request["messages"][-1]["role"] != "tool":
        function = {"name": request["tools"][0]["function"]["name"], "arguments": "{}"}
        message |= {"content": None, "tool_calls": [{"id": "call_1", "type": "function", "function": function}]}
    base: dict[str, Any] = {"id": "chatcmpl-1", "created": int(time.time()), "model": model}
    if not request.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return response(200, base | {"object": "chat.completion", "choices": [choice], "usage": USAGE})
    base["object"] = "chat.completion.chunk"
    chunks = [
        base | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        base | {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
        base | {"choices": [], "usage": USAGE},
    ]
    events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
    return response(200, events.encode(), "text/event-stream")


ENDPOINTS = {
    "/chat/completions": completion,
    "/audio/speech": speech,
    "/audio/transcriptions": transcription,
    "/images/generations": image,
    "/images/edits": image,
}


class Provider:
    def __init__(self, latency: float, rps: float, fail: float) -> None:
        self.latency, self.rps, self.fail = latency, rps, fail
        self.stats = Stats()
        self.random = random.Random(0)
        self.tokens, self.refilled = rps, time.monotonic()

    def admit(self) -> bool:
        """Token bucket that holds one second of requests."""
        if not self.rps:
            return True
        now = time.monotonic()
        self.tokens = min(self.rps, self.tokens + (now - self.refilled) * self.rps)
        self.refilled = now
        if self.tokens < 1:
            return False
        self.tokens -= 1
        return True

    async def call(self, answer: Callable[[bytes], bytes], body: bytes) -> bytes:
        stats = self.stats
        stats.requests += 1
        stats.first_request_at = stats.first_request_at or time.time()
        if not self.admit():
            stats.throttled += 1
            error = {"message": "Rate limit reached", "type": "requests", "code": "rate_limit_exceeded"}
            return response(429, {"error": error}, extra="retry-after: 1\r\n")
        if self.fail and self.random.random() < self.fail:
            stats.failed += 1
            return response(500, {"error": {"message": "The server had an error", "type": "server_error"}})
        stats.in_flight += 1
        stats.peak_in_flight = max(stats.peak_in_flight, stats.in_flight)
        if self.latency:
            await asyncio.sleep(self.latency)
        stats.in_flight -= 1
        stats.answered += 1
        stats.last_answer_at = time.time()
        return answer(body)

    async def route(self, path: str, body: bytes) -> bytes:
        for ending, answer in ENDPOINTS.items():
            if path.endswith(ending):
                return await self.call(answer, body)
        if path.endswith("/models"):
            models = [{"id": name, "object": "model"} for name in ("strong", "weak")]
            return response(200, {"object": "list", "data": models})
        if path not in ("/stats", "/reset"):
            return response(404, {"error": {"message": f"No route {path}"}})
        counters = asdict(self.stats)
        if path == "/reset":
            self.stats = Stats()
        return response(200, counters)

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                length = LENGTH.search(head)
                body = await reader.readexactly(int(length[1])) if length else b""
                writer.write(await self.route(head.split(b" ", 2)[1].decode().split("?")[0], body))
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--port", type=int, default=8099)
    parser.add_argument("--latency", type=float, default=0, help="seconds before each answer")
    parser.add_argument("--rps", type=float, default=0, help="answer 429 above this many requests a second")
    parser.add_argument("--fail", type=float, default=0, help="share of requests answered 500")
    args = parser.parse_args()
    provider = Provider(args.latency, args.rps, args.fail)
    server = await asyncio.start_server(provider.serve, "127.0.0.1", args.port, backlog=4096)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
