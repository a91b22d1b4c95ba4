"""A stand-in for a model provider: a real HTTP server on loopback, whose answers a test can replace."""

import asyncio
import base64
import inspect
import json
import re
import threading
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import pytest
from aiohttp import web

from accounts.actor import Actor
from benchmarks.provider import hear, picture, spoken
from providers.actions import create_provider

USAGE = {"prompt_tokens": 40, "completion_tokens": 8, "total_tokens": 48}
ENDPOINTS = dict.fromkeys(["/chat/completions", "/responses", "/messages"], "answer") | {
    "/audio/speech": "speak",
    "/audio/transcriptions": "transcribe",
    "/images/generations": "draw",
    "/images/edits": "draw",
}


@dataclass
class Answer:
    """A reply in full. With status 200, a text `body` is the model's answer. Bytes are sent as they are."""

    body: object = "OK"
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


def completion(content, finish_reason="stop", usage=USAGE, **message):
    message = {"role": "assistant", "content": content, **message}
    return {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}], "usage": usage}


def failure(status, message="It went wrong", headers=None, **error):
    return Answer({"error": {"message": message, **error}}, status, headers or {})


def add_up(request):
    """ "The answer is N." for the last "A + B". A model named "weak" is off by one when A is a multiple of 5."""
    sums = re.findall(r"(\d+) \+ (\d+)", json.dumps(request["messages"]))
    if not sums:
        return "OK"
    a, b = map(int, sums[-1])
    return f"The answer is {a + b + ('weak' in request['model'] and a % 5 == 0)}."


def speak(request):
    """A WAV that `transcribe` hears as the text. A model named "weak" leaves out the last word."""
    return spoken(request["input"], request["model"])


def transcribe(request):
    """The text that `spoken` put into the file. A model named "weak" misses the last word."""
    return hear(request["file"].data, request["model"])


def draw(request):
    return {
        "created": 1,
        "data": [{"b64_json": base64.b64encode(picture(request["prompt"] + request["model"])).decode()}],
    }


class Upload(NamedTuple):
    filename: str
    content_type: str
    data: bytes


async def fields_of(request):
    """Of JSON or of a form, in which a name that ends in [] holds a list."""
    if request.content_type != "multipart/form-data":
        return await request.json()
    fields = {}
    for name, value in (await request.post()).items():
        if isinstance(value, web.FileField):
            with value.file:
                value = Upload(value.filename, value.content_type, value.file.read())
        fields[name] = [*fields.get(name, []), value] if name.endswith("[]") else value
    return fields


class Mock:
    """`answer` turns a request's body into text, a JSON body or an `Answer`. It may be async, and must not block.

    `speak`, `transcribe` and `draw` do the same for the other endpoints."""

    def __init__(self):
        self.answer, self.speak, self.transcribe, self.draw = add_up, speak, transcribe, draw
        self.models = Answer({"data": [{"id": "strong"}, {"id": "weak"}]})
        self.file = Answer(picture("file"))
        self.requests, self.headers, self.paths = [], [], []
        self.in_flight = self.peak_in_flight = self.port = 0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.start()
        self.url = f"http://127.0.0.1:{self.port}/v1"

    def start(self):
        asyncio.run_coroutine_threadsafe(self._listen(), self._loop).result()

    def stop(self):
        """Stop listening and drop every connection, as a server that died would. `start` brings it back."""
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()

    def close(self):
        if self._runner.sites:
            self.stop()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _listen(self):
        app = web.Application(client_max_size=2**26)
        for base in ("/v1", "/openai/deployments/{name}"):
            app.add_routes([web.post(base + path, partial(self._call, name)) for path, name in ENDPOINTS.items()])
        app.add_routes([web.get(path, partial(self._get, "models")) for path in ("/v1/models", "/openai/models")])
        app.add_routes([web.get("/v1/file", partial(self._get, "file"))])
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port, backlog=1024).start()
        self.port = self._runner.addresses[0][1]

    async def _get(self, name, request):
        self.headers.append(request.headers)
        self.paths.append(request.raw_path)
        return await self._respond(getattr(self, name))

    async def _call(self, name, request):
        body = await fields_of(request)
        self.requests.append(body)
        self.headers.append(request.headers)
        self.paths.append(request.raw_path)
        self.in_flight += 1
        self.peak_in_flight = max(self.peak_in_flight, self.in_flight)
        try:
            answer = getattr(self, name)(body)
            answer = await answer if inspect.isawaitable(answer) else answer
            return await self._respond(answer if isinstance(answer, Answer) else Answer(answer))
        finally:
            self.in_flight -= 1

    async def _respond(self, answer):
        await asyncio.sleep(answer.delay)
        body = completion(answer.body) if isinstance(answer.body, str) and answer.status == 200 else answer.body
        if not (isinstance(body, bytes) or inspect.isasyncgen(body)):
            body = json.dumps(body).encode()
        return web.Response(body=body, status=answer.status, headers=answer.headers, content_type="application/json")


@pytest.fixture
def mock():
    server = Mock()
    yield server
    server.close()


@pytest.fixture
def provider(project, mock):
    return create_provider(
        name="local", base_url=mock.url, known_models=["strong", "weak"], actor=Actor.system(project)
    )
