"""An agent's second request must carry what each API wants back from its first reply."""

import pytest

from tests.agents.support import published, run, step
from tests.providers.formats.shapes import (
    CALL,
    FUNCTION_CALL,
    SCHEMA,
    TOOL_USE,
    message,
    response,
    said,
    speaking,
    text,
)
from tests.support.provider import completion

WEATHER = {"name": "weather", "kind": "fixed", "reply": "Snow", "parameters": SCHEMA}
QUESTION = {"role": "user", "content": "Weather?"}
THOUGHTS = [{"type": "thinking", "thinking": "", "signature": "c2ln"}, {"type": "redacted_thinking", "data": "ZGF0"}]
REASONING = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "ZW5j"}
RESULT = {"type": "function_call_output", "call_id": "c1", "output": "Snow"}


@pytest.fixture
def second_request(admin, provider, mock):
    def converse(kind, *replies):
        speaking(kind, provider, admin)
        mock.answer = lambda request: replies[len(mock.requests) - 1]
        solve = step("solve", "Weather?", tools=["weather"], params={"tool_choice": "required"})
        outcome = run(published(admin.actor, solve, tools=[WEATHER]))
        assert (outcome.error, outcome.output, outcome.tokens) == ("", "Cold", 96)
        assert [call["function"] for call in outcome.tool_calls] == [CALL["function"]]
        assert ["tool_choice" in request for request in mock.requests] == [True, False]
        return mock.requests[1]

    return converse


@pytest.mark.parametrize("thoughts", [[], THOUGHTS])
def test_anthropic_gets_its_thinking_back_unchanged(second_request, thoughts):
    blocks = [*thoughts, text("Looking."), TOOL_USE]
    assert second_request("anthropic", message(*blocks, stop_reason="tool_use"), message(text("Cold")))["messages"] == [
        QUESTION,
        {"role": "assistant", "content": blocks},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "Snow"}]},
    ]


def test_responses_gets_its_encrypted_reasoning_back(second_request):
    items = [REASONING, FUNCTION_CALL | {"id": "fc_1"}]
    assert second_request("responses", response(*items), response(said("Cold")))["input"] == [QUESTION, *items, RESULT]


def test_responses_is_not_asked_for_reasoning_that_it_did_not_store(second_request):
    first = response(REASONING | {"encrypted_content": None}, FUNCTION_CALL | {"id": "fc_1"})
    assert second_request("responses", first, response(said("Cold")))["input"] == [QUESTION, FUNCTION_CALL, RESULT]


def test_gemini_gets_its_thought_signature_back(second_request):
    signed = CALL | {"extra_content": {"google": {"thought_signature": "c2ln"}}}
    assert second_request("gemini", completion(None, tool_calls=[signed]), completion("Cold"))["messages"] == [
        QUESTION,
        {"role": "assistant", "content": None, "tool_calls": [signed]},
        {"role": "tool", "tool_call_id": "c1", "content": "Snow"},
    ]
