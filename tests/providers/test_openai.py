from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from providers.failures import Cause, RequestError
from providers.formats.openai import ChatCompletions
from tests.providers.calling import question
from tests.support.provider import completion

WIRE = ChatCompletions("http://gateway/v1")
CALL = {"id": "1", "type": "function", "function": {"name": "f", "arguments": "{oops"}, "extra_content": {"a": 1}}


@pytest.mark.parametrize(
    ("url", "typed", "sent"),
    [
        ("https://api.openai.com/v1", "max_tokens", "max_completion_tokens"),
        ("http://localhost:11434/v1", "max_completion_tokens", "max_tokens"),
        ("http://gateway/v1", "max_tokens", "max_tokens"),
        ("http://gateway/v1", "max_completion_tokens", "max_completion_tokens"),
    ],
)
def test_the_cap_on_tokens_goes_by_the_name_that_the_server_heeds(url, typed, sent):
    chat = question(**{typed: 5})
    assert ChatCompletions(url).write_chat(chat) == {"model": "strong", "messages": chat.messages, sent: 5}
    assert chat.params == {typed: 5}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (completion(None, tool_calls=[CALL]), {"text": "", "tool_calls": [CALL]}),
        (completion("Hi", tool_calls=[]), {"tool_calls": None}),
        (completion(None, refusal="I can't."), {"text": "I can't.", "finish_reason": "refusal"}),
        (completion(None, "content_filter"), {"text": "", "finish_reason": "content_filter"}),
        (completion("", "length", reasoning="Hm"), {"text": "", "reasoning": "Hm", "finish_reason": "length"}),
        (completion("4", reasoning_content="Hm"), {"text": "4", "reasoning": "Hm"}),
        (completion([{"type": "thinking"}, {"type": "text", "text": "4"}]), {"text": "4"}),
        (completion("4", usage=None), {"input_tokens": None, "output_tokens": None, "cost": None}),
        (
            completion("4", usage={"prompt_tokens": 5, "completion_tokens": 1, "total_tokens": 90}),
            {"output_tokens": 85},
        ),
        (completion("4", usage={"prompt_tokens_details": {"cached_tokens": 800}}), {"cached_tokens": 800}),
        (completion("4", usage={"cost": 0.002}), {"cost": 0.002}),
        (completion("4", usage={"prompt_tokens": 10**30, "cost": -1}), {"input_tokens": None, "cost": None}),
    ],
)
def test_replies(body, expected):
    reply = WIRE.read_reply(200, body, "m")
    assert {name: getattr(reply, name) for name in expected} == expected


def error(**fields):
    return {"error": fields}


QUOTA_CODES = ["insufficient_quota", "credit_balance_exhausted", "billing_not_active"] + [
    f"{scope}_limit_exceeded"
    for scope in ("organization_spend", "project_spend", "api_key_spend", "organization_usage")
]


@pytest.mark.parametrize(
    ("status", "body", "cause", "words"),
    [
        *[(429, error(code=code), Cause.SETUP, "quota") for code in QUOTA_CODES],
        (429, error(code="rate_limit_exceeded"), Cause.THROTTLED, "rate"),
        (429, error(code="slow_down"), Cause.THROTTLED, "rate"),
        (429, error(message="Request too large for m on tokens per min"), Cause.REQUEST, "too large"),
        (402, error(code=402), Cause.SETUP, "credit"),
        (401, "", Cause.SETUP, "API key"),
        (400, [error(code=400, message="API key not valid.")], Cause.SETUP, "refused the API key"),
        (403, error(message="Country not supported"), Cause.DENIED, "Country"),
        (403, error(code=403, message="Input was flagged"), Cause.REQUEST, "flagged"),
        (400, error(code="content_filter", message="Filtered", innererror={}), Cause.REQUEST, "Filtered"),
        (404, error(message='model "m" not found, try pulling it first'), Cause.SETUP, "no model “m”"),
        (404, {"object": "error", "message": "The model `m` does not exist."}, Cause.SETUP, "no model “m”"),
        (404, [error(message="models/m is not found for API version v1")], Cause.SETUP, "no model “m”"),
        (400, error(message="m is not a valid model ID"), Cause.SETUP, "no model “m”"),
        (404, {"detail": "Not Found"}, Cause.DENIED, "ends in /v1"),
        (400, {"detail": "Server is pinned to 'a'; requested 'm'."}, Cause.SETUP, "no model “m”"),
        (400, error(message="Bad input: 'What is insufficient_quota?'"), Cause.REQUEST, "Bad input"),
        (500, error(message="Invalid model output"), Cause.FAULT, "500"),
        (500, error(code=500, type="exceed_context_size_error", message="Too long"), Cause.REQUEST, "Too long"),
        (503, error(code=503, type="unavailable_error", message="Loading model"), Cause.UNAVAILABLE, "Loading"),
        (400, error(code="unsupported_value", param="top_p", message="Not so."), Cause.REQUEST, "“top_p”: Not so."),
        (400, error(code="unsupported_parameter", param="stop", message="No 'stop'."), Cause.REQUEST, "No 'stop'."),
        (400, error(param="reasoning_effort", message="Use /v1/responses"), Cause.REQUEST, "“reasoning_effort”"),
        (404, error(code="DeploymentNotFound", message="No such deployment"), Cause.SETUP, "no model “m”"),
        (408, "", Cause.FAULT, "408"),
        (409, {"error": "Busy"}, Cause.FAULT, "Busy"),
        (200, error(code=429), Cause.THROTTLED, "rate"),
        (200, error(code=502, message="Model down"), Cause.UNAVAILABLE, "Model down"),
        (200, {"choices": [{"message": {"content": "Half"}, **error(code=402)}]}, Cause.SETUP, "credit"),
        (200, completion("Half", "error"), Cause.FAULT, "while it was answering"),
        (200, {"choices": []}, Cause.FAULT, "other than a chat completion"),
    ],
)
def test_errors(status, body, cause, words):
    with pytest.raises(RequestError) as raised:
        WIRE.read_reply(status, body, "m")
    assert raised.value.cause is cause
    assert words in raised.value.problem + raised.value.quote


NAMES = st.sampled_from(["choices", "message", "content", "error", "code", "usage", "cost", "tool_calls", "data", "id"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3),
)


@given(st.sampled_from([200, 400, 500]), JSON | st.builds(completion, JSON, JSON, JSON, tool_calls=JSON, refusal=JSON))
def test_any_json_is_an_answer_or_a_failure(status, body):
    with suppress(RequestError):
        assert isinstance(WIRE.read_reply(status, body, "m").text, str)
    with suppress(RequestError):
        assert all(isinstance(name, str) for name in WIRE.read_models(status, body))
