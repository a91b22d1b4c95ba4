import asyncio
import json

import pytest

from evals.results import Verdict
from evals.subjects import subject_found
from tests.evals.support import program
from tests.traces.sending import send, span, trace_id

ANSWER = "llm.output_messages.0.message"
ADD = {"name": "add", "parameters": {"required": ["a"]}}


def verdict(member, level, kind, **options):
    subject = subject_found(member.actor.project, level, trace_id(1))
    return asyncio.run(program(kind, **options).run(subject, None)).verdict


@pytest.mark.parametrize(
    ("attributes", "error", "right"),
    [
        ({}, "", Verdict.SKIPPED),
        ({}, "Timed out", Verdict.FAILED),
        ({"output.value": ""}, "", Verdict.FAILED),
        ({f"{ANSWER}.role": "assistant"}, "", Verdict.FAILED),
        ({"gen_ai.output.messages": '[{"role": "assistant", "parts": []}]'}, "", Verdict.FAILED),
    ],
)
def test_an_answer_that_was_not_recorded_is_not_an_empty_one(editor, attributes, error, right):
    send(editor, span(1, attributes=attributes, error=error))
    assert verdict(editor, "span", "contains", value="Hello") == right


@pytest.mark.parametrize("level", ["span", "run", "conversation"])
@pytest.mark.parametrize(("arguments", "right"), [('{"a": 1}', Verdict.PASSED), ("{}", Verdict.FAILED)])
def test_a_traced_call_is_checked_against_the_tools_that_were_offered(editor, level, arguments, right):
    called = f"{ANSWER}.tool_calls.0.tool_call.function"
    attributes = {f"{called}.name": "add", f"{called}.arguments": arguments, "session.id": "chat"}
    send(editor, span(1, attributes=attributes | {"llm.tools.0.tool.json_schema": json.dumps({"function": ADD})}))
    assert verdict(editor, level, "tool_schema") == right
