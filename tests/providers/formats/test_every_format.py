from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from providers.addresses import check_base_url
from providers.chat import Chat
from providers.failures import RequestError
from providers.formats import FORMATS
from providers.presets import PRESETS
from tests.providers.calling import ask, question
from tests.providers.formats.shapes import CALL, speaking


@pytest.mark.parametrize(
    ("kind", "chat", "named"),
    [
        ("anthropic", question(temperature=0, top_p=1, top_k=5), "“temperature” or “top_p” or “top_k”"),
        ("anthropic", question(response_format={"type": "json_object"}), "“response_format”"),
        ("anthropic", question(reasoning_effort="none"), "“reasoning_effort”"),
        ("anthropic", question(tool_choice="sometimes"), "“tool_choice”"),
        (
            "anthropic",
            Chat("m", [{"tool_calls": [CALL | {"function": {"name": "f", "arguments": "{"}}]}]),
            "“arguments”",
        ),
        ("responses", question(stop="END", seed=1), "“stop” or “seed”"),
        ("responses", question(tools=[{"type": "custom"}]), "“tools”"),
        ("responses", question([{"type": "file"}]), "“file”"),
        ("responses", Chat("m", [{"role": "user", "content": "Hi", "name": "a"}]), "“name”"),
    ],
)
def test_what_a_format_cannot_carry_is_named_and_nothing_is_sent(provider, mock, admin, kind, chat, named):
    assert named in ask(speaking(kind, provider, admin), chat)
    assert not mock.requests


def test_azures_newer_api_has_no_version_and_takes_the_newer_cap(provider, mock, admin):
    ask(speaking("azure", provider, admin, api_key="secret"), question(max_tokens=5))
    assert (mock.paths, mock.headers[0]["api-key"]) == (["/v1/chat/completions"], "secret")
    assert mock.requests[0]["max_completion_tokens"] == 5


def test_geminis_models_are_listed_as_requests_name_them():
    assert FORMATS["gemini"]("http://gateway").read_models(200, {"data": [{"id": "models/flash"}]}) == ["flash"]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_pasted_endpoint_leads_back_to_itself(kind):
    endpoint = FORMATS[kind]("http://gateway/v1").url(FORMATS[kind].chat_path, "m")
    assert FORMATS[kind](check_base_url(endpoint)).url(FORMATS[kind].chat_path, "m") == endpoint


def test_every_format_has_a_preset():
    assert {preset.kind for preset in PRESETS.values()} == set(FORMATS)


WORDS = st.sampled_from(
    [
        *("type", "content", "output", "error", "code", "usage", "status", "text", "name", "function", "arguments"),
        *("tool_calls", "tools", "tool_choice", "role", "tool", "assistant", "system", "message", "tool_use"),
        *("function_call", "delta", "index", "content_block", "message_delta", "choices", "input"),
    ]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)
OBJECT = st.dictionaries(WORDS, JSON, max_size=4)


@pytest.mark.parametrize("kind", ["openai", "responses", "anthropic"])
@given(objects=st.lists(OBJECT, min_size=1, max_size=3))
def test_any_json_either_way_is_understood_or_refused(kind, objects):
    wire = FORMATS[kind]("http://gateway/v1")
    for chat in Chat("m", objects), Chat("m", [], objects[0]):
        with suppress(RequestError):
            assert wire.write_chat(chat)["model"] == "m"
    gathering = wire.gathering()
    for event in objects:
        gathering.take(event)
    for body in objects[0], gathering.body(), {"content": objects, "output": objects}:
        with suppress(RequestError):
            assert isinstance(wire.read_reply(200, body, "m").text, str)
