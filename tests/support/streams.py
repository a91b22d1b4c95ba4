"""Streamed answers, for the mock provider to give."""

import asyncio
import json

from tests.support.provider import USAGE, Answer


def event(finish_reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def line(data):
    return f"data: {data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)}\n\n".encode()


ENDING = [event("stop"), {"choices": [], "usage": USAGE}, "[DONE]"]


def streamed(*steps):
    """Each step is an event to send, or a function that must give true before the stream goes on."""

    async def body():
        for step in steps:
            if not callable(step):
                yield line(step)
                continue
            while not step():  # noqa: ASYNC110 (the test that says when is on another thread)
                await asyncio.sleep(0.01)

    return Answer(body())
