import pytest

from providers.actions import set_price
from tests.agents.support import ADD, calling, calls_once, published, run, step
from tests.support.provider import Answer, completion, failure

pytestmark = pytest.mark.usefixtures("provider")


def echo(request):
    return f"<{request['messages'][-1]['content']}>"


def test_a_step_reads_those_that_it_names_whatever_their_order(editor, mock):
    mock.answer = echo
    version = published(editor.actor, step("last", "{{first}} {{tone}}"), step("first", "{{question}}"))
    assert version.variables == ["question", "tone"]
    assert run(version, question="{{tone}}", tone="dry", first="a column").output == "<<{{tone}}> dry>"


def test_independent_steps_run_at_once_and_latency_is_the_slowest_way(editor, mock):
    mock.answer = lambda request: Answer("x", delay=0.05)
    outcome = run(published(editor.actor, step("a", "1"), step("b", "2"), step("c", "{{a}}{{b}}")))
    calls = [
        (span.ended_at - span.started_at).total_seconds() * 1000 for span in outcome.spans if span.name == "strong"
    ]
    assert mock.peak_in_flight == 2
    assert 100 <= outcome.latency_ms <= max(calls[:2]) + calls[2]


def test_cost_and_tokens_are_summed_over_every_call(admin, provider, mock):
    set_price(provider, "strong", input=1000, output=5000, actor=admin.actor)
    mock.answer = calls_once("add", {"a": 2, "b": 3})
    outcome = run(published(admin.actor, step("sum", "Add", tools=["add"]), step("say", "It is {{sum}}"), tools=[ADD]))
    assert outcome.output == "It is 5"
    assert (outcome.input_tokens, outcome.output_tokens, outcome.tokens) == (120, 24, 144)
    assert outcome.cost == pytest.approx(0.24)
    assert [call["function"] for call in outcome.tool_calls] == [{"name": "add", "arguments": '{"a": 2, "b": 3}'}]


def test_one_unknown_cost_makes_the_sum_unknown(admin, provider):
    set_price(provider, "strong", input=1, output=1, actor=admin.actor)
    outcome = run(published(admin.actor, step("a", "x", model="weak"), step("b", "{{a}}")))
    assert (outcome.cost, outcome.tokens) == (None, 96)


def test_the_limit_is_an_error_that_keeps_spend_and_trace(editor, mock):
    mock.answer = lambda request: calling("add", {"a": 1, "b": 1})
    outcome = run(
        published(editor.actor, step("sum", "x", tools=["add"], max_rounds=2), step("b", "{{sum}}"), tools=[ADD])
    )
    assert outcome.error == "Step “sum”: The model was still calling tools after its limit of 2 rounds."
    assert (outcome.output, outcome.tokens, len(outcome.tool_calls)) == ("", 144, 3)
    assert [span.name for span in outcome.spans] == ["helper v1", "sum", "strong", "add", "strong", "add", "strong"]


@pytest.mark.parametrize(
    ("name", "arguments", "told"),
    [
        ("add", '{"a": 1,', "The arguments are not a JSON object."),
        ("add", "[1]", "The arguments are not a JSON object."),
        ("add", {"a": "one"}, "do not fit the tool's schema. At $.a"),
        ("add", {"a": 1}, "TypeError"),
        ("subtract", {}, "There is no tool “subtract”. The tools are: add."),
    ],
)
def test_the_model_is_told_of_a_call_that_failed(editor, mock, name, arguments, told):
    mock.answer = calls_once(name, arguments)
    outcome = run(published(editor.actor, step("sum", "x", tools=["add"]), tools=[ADD]))
    assert not outcome.error
    assert told in outcome.output
    assert [span.name for span in outcome.spans if span.failed] == [name]


def test_unreadable_arguments_are_recorded_but_not_sent_back_as_a_call(editor, mock):
    mock.answer = calls_once("add", "{oops")
    outcome = run(published(editor.actor, step("sum", "x", tools=["add"]), tools=[ADD]))
    assert outcome.tool_calls[0]["function"]["arguments"] == "{oops"
    assert mock.requests[1]["messages"][1]["tool_calls"][0]["function"]["arguments"] == "{}"


def test_a_required_call_is_required_only_once(editor, mock):
    mock.answer = calls_once("hours", {})
    tool = {"name": "hours", "kind": "fixed", "reply": "9 to 5"}
    asking = step("ask", "x", tools=["hours"], params={"tool_choice": "required"})
    assert run(published(editor.actor, asking, tools=[tool])).output == "9 to 5"
    assert [request.get("tool_choice") for request in mock.requests] == ["required", None]


def test_after_a_failure_a_call_under_way_is_counted_and_no_other_is_made(editor, mock):
    mock.answer = lambda request: failure(400) if request["model"] == "weak" else Answer("x", delay=0.1)
    outcome = run(published(editor.actor, step("a", "1", model="weak"), step("b", "2"), step("c", "{{a}}{{b}}")))
    assert outcome.error.startswith("Step “a”: Provider “local”")
    assert (outcome.tokens, len(mock.requests)) == (48, 2)


def test_a_step_that_was_cut_off_marks_the_answer(editor, mock):
    mock.answer = lambda request: completion("x", "length" if request["model"] == "weak" else "stop")
    assert run(published(editor.actor, step("a", "1", model="weak"), step("b", "{{a}}"))).finish_reason == "length"


def test_a_missing_input_costs_nothing(editor, mock):
    outcome = run(published(editor.actor, step("a", "1"), step("b", "{{a}} {{topic}}")))
    assert (outcome.error, mock.requests) == ("There is no value for {{topic}}.", [])
