import json
from html import unescape

import pytest

from tests.datasets.factories import make_dataset, post_file
from tests.evals.test_tool_checks import HIGHER, LAND, RISE, TOOLS
from tests.experiments.factories import STRONG, WEAK, accepted, cells_of, counts, make_sums, run
from tests.experiments.test_setup import Form, ask
from tests.providers.formats.shapes import message, response, speaking
from tests.support.provider import completion

pytestmark = pytest.mark.usefixtures("provider")

CHECKS = [{"check": kind} for kind in ("tool_name", "tool_arguments", "tool_schema", "tool_order")]


def make_flights(member):
    up = [{"role": "user", "content": "Up"}, {"role": "assistant", "tool_calls": [RISE]}]
    hello = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello there"}]
    rows = [{"messages": up, "tools": TOOLS, "parallel_tool_calls": False}, {"messages": hello}]
    return make_dataset(member.actor, rows, expected=None)


def sent(mock):
    return {one["messages"][0]["content"]: (one.get("tools"), one.get("parallel_tool_calls")) for one in mock.requests}


def test_a_rows_own_tools_go_with_it_and_a_row_may_have_none(editor, mock, pump):
    make_flights(editor)
    run(editor, scorers=CHECKS)
    assert sent(mock) == {"Up": (TOOLS, False), "Hi": (None, None)}


def test_a_columns_tools_replace_the_rows_and_are_those_that_calls_must_fit(editor, mock, pump):
    make_flights(editor)
    mock.answer = lambda _: completion(None, tool_calls=[RISE])
    column = STRONG | {"params": {"tools": TOOLS[1:]}}
    experiment = run(editor, columns=[column], scorers=[{"check": "tool_schema"}])
    assert sent(mock) == {"Up": (TOOLS[1:], False), "Hi": (TOOLS[1:], None)}
    assert cells_of(editor, experiment)[0]["results"][0]["reason"] == "“rise” is not one of the tools"


def test_calls_are_shown_with_their_arguments(editor, mock, pump):
    make_flights(editor)
    mock.answer = lambda one: completion("On it.", tool_calls=[RISE] if one["model"] == "strong" else [HIGHER, LAND])
    experiment = run(editor, columns=[STRONG, WEAK], scorers=CHECKS, limit=1)
    strong, weak = (column["id"] for column in experiment["columns"])
    cell = cells_of(editor, experiment, column=weak)[0]["id"]
    comparison = f"{editor.actor.project.get_absolute_url()}experiments/compare/?baseline={strong}&candidate={weak}"
    for address in experiment["url"], f"{experiment['url']}cells/{cell}/", comparison:
        page = unescape(editor.client.get(address).text)
        assert 'rise({"m": 1})' in page
        assert 'rise({"m": 2})' in page


def test_the_form_takes_tools_and_starts_with_checks_of_the_expected_calls(editor):
    make_flights(editor)
    form = Form(editor, "new/")
    column = form.values["columns"][0]
    form.press("refresh", **{f"{column}-tools": json.dumps(TOOLS), f"{column}-tool_choice": "required"})
    assert form.spec["columns"][0]["params"] == {"tools": TOOLS, "tool_choice": "required"}
    assert [scorer["check"] for scorer in form.spec["scorers"]] == ["tool_name", "tool_arguments"]


@pytest.mark.parametrize(
    "spec",
    [
        {"columns": [STRONG | {"params": {"temperature": 0}}], "scorers": []},
        {"columns": [STRONG], "scorers": [{"check": "judge", **STRONG, "params": {"temperature": 0}}]},
    ],
)
def test_a_setting_that_the_provider_cannot_carry_refuses_the_run(admin, provider, spec):
    make_sums(admin)
    speaking("anthropic", provider, admin)
    refusal = admin.api.post("/api/v1/experiments", {"dataset": "qa"} | spec)
    assert refusal.status_code == 400
    assert "cannot be sent “temperature”" in str(refusal.json())


def test_the_form_puts_such_a_refusal_at_the_settings_own_field(admin, provider):
    make_sums(admin)
    speaking("anthropic", provider, admin)
    form = Form(admin, "new/")
    column = form.values["columns"][0]
    form.press("refresh", **{f"{column}-model": "strong", f"{column}-temperature": "0"})
    assert list(form.problems) == [f"id_{column}-temperature"]


def test_a_prompts_setting_that_a_column_unsets_stays_unset_when_the_run_is_edited(admin, provider, mock, pump):
    make_sums(admin, 1)
    ask(admin, params={"temperature": 0})
    speaking("anthropic", provider, admin)
    mock.answer = lambda _: message()
    experiment = run(admin, columns=[STRONG | {"prompt": "ask", "params": {"temperature": None}}])
    form = Form(admin, f"{experiment['id']}/edit/")
    assert (form.spec["columns"][0]["params"], form.problems) == ({"temperature": None}, {})


@pytest.mark.parametrize(("reason", "mark"), [("length", "cut off"), ("content_filter", "filtered")])
def test_the_grid_marks_an_answer_that_is_not_whole(editor, mock, pump, reason, mark):
    make_sums(editor, 2)
    mock.answer = lambda one: completion("It is", reason if "1 + 1" in str(one) else "stop")
    assert editor.client.get(run(editor)["url"]).text.count(f">{mark}<") == 1


REPLIES = {
    "openai": lambda function: completion(None, tool_calls=[{"type": "function", "function": function}]),
    "responses": lambda function: response({"type": "function_call", **function}),
    "anthropic": lambda function: message(
        {"type": "tool_use", "name": function["name"], "input": json.loads(function["arguments"])}
    ),
}


@pytest.mark.parametrize("kind", REPLIES)
def test_the_drone_file_runs_and_is_scored_on_its_expected_calls(admin, provider, mock, pump, public_data, kind):
    """The stand-in makes each expected call, except that it never takes off higher than 1."""
    content = (public_data / "openai-cookbook" / "drone_training.jsonl").read_bytes()
    chats = [json.loads(line)["messages"] for line in content.splitlines()]
    calls = {chat[1]["content"]: chat[2]["tool_calls"][0]["function"] for chat in chats}
    takeoffs = sum(chat[2]["tool_calls"][0]["function"]["name"] == "takeoff_drone" for chat in chats)

    def answer(request):
        function = calls[request.get("messages", request.get("input"))[-1]["content"]]
        return REPLIES[kind](function | {"arguments": '{"altitude": 1}'} if "takeoff" in function["name"] else function)

    mock.answer = answer
    speaking(kind, provider, admin)
    assert accepted(post_file(admin, content, "drone_training.jsonl"))["rows"] == 103
    experiment = run(admin, scorers=CHECKS[:2])
    assert takeoffs > 0
    assert counts(experiment, "passed", "failed") == [(103 - takeoffs, takeoffs)]
    assert {len(request["tools"]) for request in mock.requests} == {16}
