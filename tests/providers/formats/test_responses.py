import pytest

from providers.actions import check_connection
from providers.failures import Cause, RequestError
from providers.formats.responses import Responses
from providers.streaming import Stream
from tests.providers.calling import Job, question
from tests.providers.formats.shapes import CALL, FUNCTION_CALL, response, said, speaking
from tests.support.streams import streamed

WIRE = Responses("https://api.openai.com/v1")


def test_parameters_join_those_given_in_the_apis_own_words():
    params = {"max_tokens": 20, "reasoning_effort": "low", "reasoning": {"summary": "auto"}, "store": True, "n": 1}
    params |= {"verbosity": "low", "response_format": {"type": "json_object"}, "tool_choice": "required"}
    assert WIRE.write_params(params) == {
        "max_output_tokens": 20,
        "reasoning": {"summary": "auto", "effort": "low"},
        "store": True,
        "text": {"verbosity": "low", "format": {"type": "json_object"}},
        "tool_choice": "required",
    }


def cut_short(reason):
    return response(said("Fi"), status="incomplete", incomplete_details={"reason": reason})


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            response({"type": "reasoning", "summary": [{"text": "Hm"}]}, said("Five")),
            {"text": "Five", "reasoning": "Hm", "finish_reason": "stop", "input_tokens": 40, "output_tokens": 8},
        ),
        (response(FUNCTION_CALL), {"text": "", "tool_calls": [CALL], "finish_reason": "tool_calls"}),
        (
            response({"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}),
            {"text": "No.", "finish_reason": "refusal"},
        ),
        (cut_short("max_output_tokens"), {"text": "Fi", "finish_reason": "length"}),
        (cut_short("content_filter"), {"finish_reason": "content_filter"}),
        (cut_short("reasoning_deadline_exceeded"), {"finish_reason": "incomplete"}),
        (
            response(usage={"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 800}}),
            {"input_tokens": 1000, "cached_tokens": 800},
        ),
        (response(usage=None), {"input_tokens": None, "output_tokens": None}),
    ],
)
def test_replies(body, expected):
    reply = WIRE.read_reply(200, body, "m")
    assert {name: getattr(reply, name) for name in expected} == expected


def failed(code):
    return response(status="failed", error={"code": code, "message": "It went wrong"})


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (200, failed("server_error"), Cause.FAULT),
        (200, failed("rate_limit_exceeded"), Cause.THROTTLED),
        (200, failed("invalid_prompt"), Cause.REQUEST),
        (200, failed("bio_policy"), Cause.REQUEST),
        (200, {"type": "error", "code": "insufficient_quota", "message": "Spent"}, Cause.SETUP),
        (200, response(status="queued"), Cause.FAULT),
        (429, {"error": {"type": "insufficient_quota"}}, Cause.SETUP),
    ],
)
def test_errors(status, body, cause):
    with pytest.raises(RequestError) as raised:
        WIRE.read_reply(status, body, "m")
    assert raised.value.cause is cause


def test_testing_the_connection(provider, mock, admin):
    mock.answer = lambda _: response(said("OK"))
    assert check_connection(speaking("responses", provider, admin), "strong", actor=admin.actor).reply.text == "OK"


@pytest.mark.parametrize(
    "broken",
    [
        [],
        [{"type": "error", "code": "server_error"}],
        [{"type": "response.failed", "response": failed("server_error")}],
    ],
)
def test_a_stream_is_heard_as_it_comes_and_asked_for_again_if_it_breaks(provider, mock, admin, broken):
    stream, piece = Stream(), {"type": "response.output_text.delta", "delta": "Fi"}
    end = {"type": "response.completed", "response": response(said("Five"), FUNCTION_CALL)}
    answers = iter([streamed(piece | {"delta": "Fo"}, *broken), streamed(piece, lambda: stream.text == "Fi", end)])
    mock.answer = lambda _: next(answers)
    job = Job(speaking("responses", provider, admin))
    reply = job.run(job.caller.call(job.provider_id, question(), stream))
    assert (reply.text, reply.tool_calls, reply.output_tokens) == ("Five", [CALL], 8)
