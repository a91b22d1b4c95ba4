"""Providers' replies and streams, and the tool calls in them."""

import json
from contextlib import suppress

import pytest
from hypothesis import strategies as st

from evals.checks import CHECKS
from history.storable import storable
from providers.failures import RequestError
from providers.formats import FORMATS
from providers.formats.reading import objects_of
from providers.streaming import Stream
from tests.agents.support import ADD, calling
from tests.bad_input.fuzz import TEXT, assert_storable, damaged, given, values
from tests.evals.support import program, run
from tests.experiments import factories as experiments
from tests.support.provider import Answer
from tests.support.streams import ENDING, event

CALLS = calling("add", {"a": 1})["choices"][0]["message"]["tool_calls"]
TOOLS = [{"type": "function", "function": {"name": "add", "parameters": ADD["parameters"]}}]
TOOL_CHECKS = [kind for kind, check in CHECKS.items() if check.__module__.endswith(".tools")]
USAGE = {"input_tokens": 3, "output_tokens": 1}
BLOCK = {"type": "tool_use", "id": "1", "name": "add", "input": {}}
OUTPUT = [
    {"type": "message", "content": [{"type": "output_text", "text": "Hi"}]},
    {"type": "function_call", "call_id": "1", "name": "add", "arguments": "{}"},
]
STREAMS = {
    "openai": [event(content="Hi"), event(tool_calls=CALLS), *ENDING[:2]],
    "anthropic": [
        {"type": "message_start", "message": {"usage": USAGE}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Hi"}},
        {"type": "content_block_start", "index": 1, "content_block": BLOCK},
        {"type": "content_block_delta", "index": 1, "delta": {"type": "input_json_delta", "partial_json": "{}"}},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": USAGE},
        {"type": "message_stop"},
    ],
    "responses": [
        {"type": "response.output_text.delta", "delta": "Hi"},
        {"type": "response.completed", "response": {"status": "completed", "output": OUTPUT, "usage": USAGE}},
    ],
}


def heard(kind, events, size=1000):
    wire, stream = FORMATS[kind]("http://gateway/v1"), Stream()
    stream.begin(wire.gathering())
    sent = "".join(f"data: {json.dumps(one)}\n\n" for one in events).encode()
    for start in range(0, len(sent), size):
        stream.feed(sent[start : start + size])
    return wire.read_reply(200, stream.completion(None), "m")


@pytest.mark.parametrize("kind", STREAMS)
@given(st.data())
def test_a_damaged_stream_is_a_sound_reply_or_a_failure(kind, data):
    whole = heard(kind, STREAMS[kind], data.draw(st.integers(1, 50)))
    assert (whole.text, whole.tool_calls[0]["function"]["name"]) == ("Hi", "add")
    with suppress(RequestError):
        reply = heard(kind, data.draw(damaged(STREAMS[kind])))
        assert all(isinstance(text, str) for text in (reply.text, reply.reasoning, reply.finish_reason))
        assert all(0 <= (count or 0) < 2**31 for count in (reply.input_tokens, reply.output_tokens))


@given(st.dictionaries(TEXT, values(TEXT | st.integers(-9, 9))), st.integers(1, 9))
def test_a_tool_calls_arguments_are_the_same_wherever_they_are_cut(arguments, size):
    text = json.dumps(arguments)
    pieces = [{"arguments": text[start : start + size]} for start in range(0, len(text), size)]
    events = [event(tool_calls=[{"index": 0, "function": function}]) for function in [{"name": "add"}, *pieces]]
    assert json.loads(heard("openai", [*events, event("stop")]).tool_calls[0]["function"]["arguments"]) == arguments


@pytest.mark.parametrize("check", TOOL_CHECKS)
@given(damaged({"tool_calls": CALLS, "tools": TOOLS, "expected": {"tool_calls": CALLS}}))
def test_damaged_tool_calls_get_a_verdict_with_a_reason(check, said):
    try:
        said = storable(said)[0]
    except ValueError:
        return
    calls, tools = objects_of(said.get("tool_calls")), objects_of(said.get("tools"))
    result = run(program(check), "", said.get("expected"), tool_calls=calls, tools=tools)
    assert result.reason
    assert_storable([result.reason, result.score])


@pytest.mark.parametrize("odd", ["1e999", "[" * 100 + "]" * 100, "[" * 900 + "]" * 900], ids=["huge", "deep", "deeper"])
def test_a_tool_call_that_cannot_be_stored_is_its_cells_error(pump, editor, provider, mock, odd):
    mock.answer = lambda _: Answer(json.dumps(calling("add", {})).replace('"id"', f'"more": {odd}, "id"').encode())
    experiments.make_sums(editor, 1)
    (cell,) = experiments.cells_of(editor, experiments.run(editor))
    assert cell["status"] == "errored"
    assert "cannot be stored" in cell["error"]
