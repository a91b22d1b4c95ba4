from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from providers.addresses import check_base_url
from providers.chat import Chat
from providers.failures import Cause, RequestError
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


def test_azure_is_sent_audio_to_transcribe_at_its_deployment():
    url = FORMATS["azure"]("http://resource/openai/v1").url("/audio/transcriptions", "ears")
    assert url == "http://resource/openai/deployments/ears/audio/transcriptions?api-version=2025-04-01-preview"


@pytest.mark.parametrize(
    ("choice", "reason"),
    [
        ({"finish_reason": "content_filter: PROHIBITED_CONTENT"}, "content_filter"),
        ({"finish_reason": "content_filter: RECITATION", "message": {"role": "assistant"}}, "content_filter"),
        ({"finish_reason": "function_call_filter: MALFORMED_FUNCTION_CALL", "message": {}}, "incomplete"),
        ({"finish_reason": "model_length", "message": {"content": ""}}, "length"),
    ],
)
def test_an_answer_that_was_stopped_in_a_providers_own_words_is_marked(provider, mock, choice, reason):
    mock.answer = lambda request: {"choices": [choice]}
    reply = ask(provider)
    assert (reply.text, reply.finish_reason, len(mock.requests)) == ("", reason, 1)


@pytest.mark.parametrize(
    ("quota", "cause", "wait"), [("PerMinute", Cause.THROTTLED, 26.5), ("PerDay", Cause.SETUP, None)]
)
def test_geminis_details_say_whether_to_wait_and_how_long(quota, cause, wait):
    details = [{"violations": [{"quotaId": f"GenerateRequests{quota}PerProjectPerModel"}]}, {"retryDelay": "26.5s"}]
    with pytest.raises(RequestError) as raised:
        FORMATS["gemini"]("http://gateway").read_reply(429, [{"error": {"code": 429, "details": details}}], "m")
    assert (raised.value.cause, raised.value.wait) == (cause, wait)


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
