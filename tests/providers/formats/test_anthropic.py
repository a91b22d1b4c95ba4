import pytest

from providers.actions import check_connection, set_price
from providers.failures import Cause, RequestError
from providers.formats.anthropic import Messages
from providers.models import Provider
from providers.prices import PriceList
from providers.streaming import Stream
from tests.providers.calling import Job, ask, question
from tests.providers.formats.shapes import CALL, TOOL, TOOL_USE, message, speaking, text
from tests.support.provider import Answer
from tests.support.streams import streamed

WIRE = Messages("https://api.anthropic.com/v1")


@pytest.fixture
def claude(provider, admin):
    return speaking("anthropic", provider, admin)


@pytest.mark.parametrize(
    ("params", "sent"),
    [
        ({"n": 1, "response_format": {"type": "text"}, "temperature": None}, {"max_tokens": 8192}),
        ({"max_tokens": 5, "stop": "END"}, {"max_tokens": 5, "stop_sequences": ["END"]}),
        (
            {"user": "u", "thinking": {"type": "adaptive"}},
            {"metadata": {"user_id": "u"}, "thinking": {"type": "adaptive"}},
        ),
        ({"tool_choice": "auto"}, {"tool_choice": {"type": "auto"}}),
        ({"tool_choice": "required"}, {"tool_choice": {"type": "any"}}),
        (
            {"tools": [{"function": {"name": "f"}}], "tool_choice": "none", "parallel_tool_calls": False},
            {"tools": [{"name": "f", "input_schema": {"type": "object"}}], "tool_choice": {"type": "none"}},
        ),
    ],
)
def test_parameters(params, sent):
    chat = question(**params)
    assert WIRE.write_chat(chat) == {"model": "strong", "messages": chat.messages, "max_tokens": 8192} | sent
    assert chat.params == params


def test_the_opening_instructions_are_the_system_prompt_and_later_ones_keep_their_place():
    turns = [{"role": role, "content": role} for role in ("system", "developer", "user", "system")]
    assert WIRE.write_messages(turns) == {"system": [text("system"), text("developer")], "messages": turns[2:]}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            message({"type": "thinking", "thinking": "Hm"}, text("Fi"), text("ve")),
            {"text": "Five", "reasoning": "Hm", "finish_reason": "stop", "tool_calls": None},
        ),
        (message(TOOL_USE, stop_reason="tool_use"), {"text": "", "tool_calls": [CALL], "finish_reason": "tool_calls"}),
        (message(stop_reason="stop_sequence"), {"finish_reason": "stop"}),
        (message(stop_reason="max_tokens"), {"finish_reason": "length"}),
        (message(stop_reason="model_context_window_exceeded"), {"finish_reason": "length"}),
        (message(stop_reason="pause_turn"), {"finish_reason": "incomplete"}),
        (message(stop_reason="a_new_reason"), {"finish_reason": "incomplete"}),
        (
            message(stop_reason="refusal", stop_details={"explanation": "No."}),
            {"text": "No.", "finish_reason": "refusal"},
        ),
        (message(usage={"input_tokens": 7, "cache_read_input_tokens": None}), {"input_tokens": 7}),
        (message(usage={"output_tokens": 9, "output_tokens_details": {"thinking_tokens": 4}}), {"output_tokens": 9}),
        (message(usage=None), {"input_tokens": None, "output_tokens": None}),
    ],
)
def test_replies(body, expected):
    reply = WIRE.read_reply(200, body, "m")
    assert {name: getattr(reply, name) for name in expected} == expected


def error(kind, words="It went wrong", **fields):
    return {"type": "error", "error": {"type": kind, "message": words, **fields}, "request_id": "req_1"}


@pytest.mark.parametrize(
    ("status", "body", "cause", "words"),
    [
        (400, error("invalid_request_error", "This model does not support prefill"), Cause.REQUEST, "prefill"),
        (400, error("invalid_request_error", "tool_choice: any is not supported"), Cause.REQUEST, "tool_choice"),
        (
            400,
            error("invalid_request_error", "You have reached your specified API usage limits."),
            Cause.SETUP,
            "quota",
        ),
        (401, error("authentication_error"), Cause.SETUP, "API key"),
        (402, error("billing_error"), Cause.SETUP, "billing"),
        (403, error("permission_error"), Cause.DENIED, "denied"),
        (404, error("not_found_error", "model: m"), Cause.SETUP, "no model “m”"),
        (404, error("not_found_error", "Not Found"), Cause.DENIED, "Check its URL"),
        (413, error("request_too_large"), Cause.REQUEST, "413"),
        (429, error("rate_limit_error"), Cause.THROTTLED, "rate"),
        (429, error("rate_limit_error", details={"error_code": "enforced_spend_limit_reached"}), Cause.SETUP, "quota"),
        (500, error("api_error"), Cause.FAULT, "500"),
        (504, error("timeout_error"), Cause.UNAVAILABLE, "504"),
        (529, error("overloaded_error"), Cause.UNAVAILABLE, "529"),
        (200, error("overloaded_error"), Cause.UNAVAILABLE, "529"),
        (200, message(text("{"), stop_reason="schema_enforcement_failed"), Cause.REQUEST, "discarded"),
        (200, {"choices": []}, Cause.FAULT, "other than a message"),
    ],
)
def test_errors(status, body, cause, words):
    with pytest.raises(RequestError) as raised:
        WIRE.read_reply(status, body, "m")
    assert raised.value.cause is cause
    assert words in raised.value.problem + raised.value.quote


def test_cached_tokens_that_are_counted_apart_are_part_of_the_input(claude, mock, admin):
    set_price(claude, "strong", input=2, cached_input=0.5, output=10, actor=admin.actor)
    mock.answer = lambda _: message(usage={"input_tokens": 200, "cache_read_input_tokens": 800, "output_tokens": 0})
    reply = ask(claude)
    assert (reply.input_tokens, reply.cost) == (1000, pytest.approx(0.0008))


def test_writing_to_the_cache_has_its_published_price(db):
    prices = PriceList(Provider(base_url="https://api.anthropic.com/v1"))
    usages = [{"input_tokens": 1000}, {"input_tokens": 0, "cache_creation_input_tokens": 1000}]
    replies = [WIRE.read_reply(200, message(usage=usage | {"output_tokens": 0}), "m") for usage in usages]
    fresh, kept = (prices.cost("claude-haiku-4-5", reply) for reply in replies)
    assert kept == pytest.approx(fresh * 1.25)


def test_an_overloaded_server_is_asked_again(claude, mock):
    answers = iter([Answer(error("overloaded_error"), 529), message(text("Five"))])
    mock.answer = lambda _: next(answers)
    assert ask(claude).text == "Five"


def test_testing_the_connection(claude, mock, admin):
    mock.answer = lambda _: message(text("OK"))
    assert check_connection(claude, "strong", actor=admin.actor).message == "Connected. “strong” answered."


def delta(index, **fields):
    return {"type": "content_block_delta", "index": index, "delta": fields}


START = {"type": "message_start", "message": message(usage={"input_tokens": 40, "output_tokens": 1}, stop_reason=None)}


@pytest.mark.parametrize("broken", [[], [error("overloaded_error")]])
def test_a_stream_is_heard_as_it_comes_and_asked_for_again_if_it_breaks(claude, mock, broken):
    stream = Stream()
    whole = streamed(
        START,
        {"type": "ping"},
        delta(0, type="thinking_delta", thinking="Hm"),
        {"type": "content_block_start", "index": 1, "content_block": text("")},
        delta(1, type="text_delta", text="Fi"),
        lambda: stream.text == "Fi",
        delta(1, type="text_delta", text="ve"),
        {"type": "content_block_start", "index": 2, "content_block": TOOL_USE | {"input": {}}},
        delta(2, type="input_json_delta", partial_json='{"city": '),
        delta(2, type="input_json_delta", partial_json='"Åre"}'),
        {"type": "content_block_stop", "index": 2},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use"},
            "usage": {"input_tokens": None, "output_tokens": 8},
        },
        {"type": "message_stop"},
    )
    answers = iter([streamed(START, delta(0, text="Fo"), *broken), whole])
    mock.answer = lambda _: next(answers)
    job = Job(claude)
    reply = job.run(job.caller.call(job.provider_id, question(tools=[TOOL]), stream))
    assert (reply.text, reply.reasoning, reply.tool_calls, reply.finish_reason) == ("Five", "Hm", [CALL], "tool_calls")
    assert (reply.input_tokens, reply.output_tokens) == (40, 8)
