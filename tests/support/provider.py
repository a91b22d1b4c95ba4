"""A stand-in for a model provider: a real HTTP server on loopback, whose answers a test can replace."""

import asyncio
import inspect
import json
import re
import threading
from dataclasses import dataclass, field

import pytest
from aiohttp import web

from accounts.actor import Actor
from providers.actions import create_provider

USAGE = {"prompt_tokens": 40, "completion_tokens": 8, "total_tokens": 48}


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


class Mock:
    """`answer` turns a request's body into text, a JSON body or an `Answer`. It may be async, and must not block."""

    def __init__(self):
        self.answer = add_up
        self.models = Answer({"data": [{"id": "strong"}, {"id": "weak"}]})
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
        chats = ["/v1/chat/completions", "/v1/responses", "/v1/messages", "/openai/deployments/{name}/chat/completions"]
        app.add_routes([web.post(path, self._chat) for path in chats])
        app.add_routes([web.get(path, self._list) for path in ("/v1/models", "/openai/models")])
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port, backlog=1024).start()
        self.port = self._runner.addresses[0][1]

    async def _list(self, request):
        self.headers.append(request.headers)
        self.paths.append(request.raw_path)
        return await self._respond(self.models)

    async def _chat(self, request):
        body = await request.json()
        self.requests.append(body)
        self.headers.append(request.headers)
        self.paths.append(request.raw_path)
        self.in_flight += 1
        self.peak_in_flight = max(self.peak_in_flight, self.in_flight)
        try:
            answer = self.answer(body)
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
