import pytest
from hypothesis import given
from hypothesis import strategies as st

from providers.actions import set_price
from providers.chat import CallError
from providers.streaming import Stream
from tests.providers.calling import Job, question
from tests.support.provider import failure
from tests.support.streams import ENDING, event, line, streamed


def ask(provider, stream=None):
    job = Job(provider)
    return job.run(job.caller.call(job.provider_id, question(), stream or Stream()))


@given(st.lists(st.text(st.characters(codec="utf-8"))), st.integers(1, 40), st.booleans())
def test_the_text_is_the_same_wherever_the_bytes_are_cut(pieces, size, crlf):
    sent = b": keep-alive\n\n" + b"".join(line(event(content=piece)) for piece in pieces)
    sent, stream = sent.replace(b"\n", b"\r\n") if crlf else sent, Stream()
    for start in range(0, len(sent), size):
        stream.feed(sent[start : start + size])
    assert stream.text == "".join(pieces)


def test_text_is_heard_before_the_end_and_the_whole_is_priced(provider, mock, admin):
    set_price(provider, "strong", input=1_000, output=5_000, actor=admin.actor)
    stream = Stream()
    mock.answer = lambda _: streamed(
        {"choices": []}, event(content="Fi"), lambda: stream.text, event(content="ve"), *ENDING
    )
    reply = ask(provider, stream)
    assert (reply.text, reply.finish_reason, reply.output_tokens, reply.cost) == ("Five", "stop", 8, 0.08)
    assert mock.requests[0]["stream_options"] == {"include_usage": True}


def test_tool_calls_are_put_together_by_index(provider, mock):
    fragments = [(0, {"name": "add", "arguments": '{"a"'}), (1, {"name": "stop"}), (0, {"arguments": ": 2}"})]
    events = [event(tool_calls=[{"index": index, "function": function}]) for index, function in fragments]
    mock.answer = lambda _: streamed(*events, *ENDING)
    calls = [call["function"] for call in ask(provider).tool_calls]
    assert calls == [{"name": "add", "arguments": '{"a": 2}'}, {"name": "stop", "arguments": ""}]


def test_geminis_calls_stay_apart_and_keep_their_signatures(provider, mock):
    signed = {"extra_content": {"google": {"thought_signature": "abc"}}}
    calls = [{"id": name, "type": "function", "function": {"name": name, "arguments": "{}"}} | signed for name in "ab"]
    mock.answer = lambda _: streamed(*(event(tool_calls=[call | {"index": 0}]) for call in calls), *ENDING)
    assert ask(provider).tool_calls == calls


def test_a_server_that_does_not_stream_is_understood(provider):
    assert ask(provider).text == "The answer is 5."


@pytest.mark.parametrize("end", [[], ["{not json"], [{"error": {"code": 502, "message": "Down"}}, "[DONE]"]])
def test_half_an_answer_is_asked_for_again_and_not_kept(provider, mock, end):
    answers = iter([streamed(event(content="Fo"), *end), streamed(event(content="Five"), *ENDING)])
    mock.answer = lambda _: next(answers)
    assert ask(provider).text == "Five"


@pytest.mark.parametrize("refusal", [lambda: failure(401), lambda: streamed({"error": {"code": 401}})])
def test_errors_are_those_of_any_call(provider, mock, refusal):
    mock.answer = lambda _: refusal()
    with pytest.raises(CallError, match="refused the API key"):
        ask(provider)
