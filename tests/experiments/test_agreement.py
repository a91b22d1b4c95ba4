import pytest
from hypothesis import given
from hypothesis import strategies as st

from datasets.actions.erasure import erase_row
from datasets.actions.rows import Change, edit_row
from experiments.agreement.voting import normalised, read_groups, winner
from providers.actions import set_price
from tests.datasets.factories import make_dataset, rows_of
from tests.experiments.factories import act, finished, run, start
from tests.support.provider import Answer, completion, failure
from tests.support.pumps import eventually

COLUMNS = [{"provider": "local", "model": model} for model in "abc"]


@pytest.fixture
def answering(editor, provider, mock):
    """Makes a dataset whose rows spell what the models a, b and c answer, with "|" between. "!" is an error."""

    def answer(request):
        if "groups" in request["messages"][0]["content"]:
            return '{"groups": [[1, 2], [3]]}' if "three" in str(request) else "hmm"
        said = request["messages"][0]["content"].split("|")["abc".index(request["model"])]
        return failure(400) if said == "!" else said

    mock.answer = answer
    return lambda *rows: make_dataset(editor.actor, [row if isinstance(row, dict) else {"q": row} for row in rows])


def agree(editor, **rule):
    return run(editor, columns=COLUMNS, scorers=[], agreement={"match": "text"} | rule)


def labels(editor):
    return [row["expected"] for row in rows_of(editor)]


def test_the_majority_becomes_expected_in_a_named_version(editor, answering, pump, mock):
    rows = ["Oslo| oslo\n|Bergen", "x|y|z", "||x", "!|!|x", "!|x|X", '{"a":1,"b":2}|no|{"b": 2, "a": 1}']
    dataset = answering(*rows, {"q": "x|x|x", "expected": "mine"})
    experiment = agree(editor)
    assert labels(editor) == ["Oslo", None, None, None, "x", '{"a":1,"b":2}', "mine"]
    label = rows_of(editor)[0]["label"]
    assert [label[name] for name in ("source", "status", "weight", "run")] == [
        "derived",
        "confirmed",
        0.6,
        experiment["id"],
    ]
    assert [snapshot.name for snapshot in dataset.snapshots.all()] == ["run 1 agreement", "Imported rows.jsonl"]
    assert [experiment["agreement"][name] for name in ("confirmed", "disagreed", "kept")] == [3, 3, 1]
    page = editor.client.get(experiment["url"]).text
    assert "3 rows got Expected · 3 left empty" in page
    assert [page.count(f">{word}<") for word in ("Got Expected", "Disagreed", "Kept", "agreed")] == [3, 3, 1, 9]
    assert "This run has no scorer" in page
    assert len(mock.requests) == 21


def test_a_labelled_row_is_not_left_empty_by_a_disagreement(editor, answering, pump):
    answering("x|y|z", {"q": "x|z|y", "expected": "mine"})
    agreed = agree(editor, overwrite=True)["agreement"]
    assert (agreed["disagreed"], agreed["kept"], labels(editor)) == (1, 1, [None, "mine"])


def test_all_and_overwrite(editor, answering, pump):
    answering("x|x|y", {"q": "x|x|x", "expected": "mine"})
    agree(editor, quorum="all", overwrite=True)
    assert labels(editor) == [None, "x"]


def test_a_row_edited_since_the_snapshot_is_left_alone(editor, answering, start_pump):
    dataset = answering("x|x|x", "y|y|y", "z|z|z")
    experiment = start(editor, columns=COLUMNS, scorers=[], agreement={"match": "text"})
    for row, change in zip(rows_of(editor), [Change(inputs={"q": "other"}), Change(add_tags=["t"])], strict=False):
        edit_row(dataset, row["id"], row["revision"], change, actor=editor.actor)
    start_pump()
    assert finished(editor, experiment)["agreement"]["edited"] == 1
    assert labels(editor) == [None, "y", "z"]


def test_the_first_model_judges_once_a_row_and_is_not_asked_again(editor, answering, pump, mock):
    answering("3|three|4", "5|5|5", "1|2|3")
    experiment = agree(editor, match="judge")
    assert labels(editor) == ["3", "5", None]
    assert (experiment["agreement"]["errored"], [request["model"] for request in mock.requests[9:]]) == (1, ["a", "a"])
    assert '"groups"' in mock.requests[-1]["messages"][-1]["content"].rpartition("</answer-")[2]
    again = act(editor, experiment, "rerun", only="errored")
    assert (len(mock.requests), again["agreement"]) == (12, experiment["agreement"])


def test_a_failed_judge_says_why_until_the_row_is_erased(admin, editor, answering, pump, mock):
    dataset, answer = answering("1|2|3", "4|5|6"), mock.answer
    mock.answer = lambda request: failure(400) if "groups" in str(request) else answer(request)
    page = f"/p/support/experiments/{agree(editor, match='judge')['id']}/"
    assert editor.client.get(page).text.count("Provider “local”") == 3  # in each row, and in the notice
    erase_row(dataset, rows_of(editor)[1]["id"], actor=admin.actor)
    assert editor.client.get(page).text.count("Provider “local”") == 2


def test_a_rerun_still_counts_the_rows_that_the_run_labelled(editor, answering, pump, mock):
    answering("x|x|!", "y|!|!", {"q": "z|z|!", "expected": "z"})
    experiment = agree(editor)
    mock.answer = lambda request: request["messages"][0]["content"][0]
    agreed = act(editor, experiment, "rerun", only="errored")["agreement"]
    assert (labels(editor), agreed["confirmed"], agreed["kept"]) == (["x", "y", "z"], 2, 1)


def test_answers_that_call_tools_agree_only_if_the_calls_do(editor, answering, pump, mock):
    def call(model, arguments):
        return {"id": model, "type": "function", "function": {"name": "look", "arguments": arguments}}

    def answer(request):
        arguments = request["messages"][0]["content"].split("|")["abc".index(request["model"])]
        return Answer(completion("One moment.", tool_calls=[call(request["model"], arguments)]))

    answering('{"a":1}|{"a":2}|{"a":3}', '{"a":1,"b":2}|{"b": 2, "a": 1}|{}')
    mock.answer = answer
    agree(editor)
    assert labels(editor) == [None, {"content": "One moment.", "tool_calls": [call("a", '{"a":1,"b":2}')]}]


def test_a_run_stopped_while_the_judge_works_labels_nothing_until_it_goes_on(editor, answering, pump, mock):
    answering("3|three|4", "5|5|5")
    answer = mock.answer
    mock.answer = lambda request: Answer(delay=600) if "groups" in str(request) else answer(request)
    experiment = start(editor, columns=COLUMNS, scorers=[], agreement={"match": "judge"})
    eventually(lambda: len(mock.requests) == 7)
    assert (act(editor, experiment, "stop")["status"], labels(editor)) == ("stopped", [None, None])
    mock.answer = answer
    assert act(editor, experiment, "rerun", only="errored")["agreement"]["confirmed"] == 2
    assert (labels(editor), len(mock.requests)) == (["3", "5"], 8)


@pytest.mark.parametrize(("match", "status", "label"), [("text", "completed", "3"), ("judge", "stopped", None)])
def test_a_cap_that_the_last_cell_reaches_stops_only_a_judge(
    editor, admin, answering, provider, pump, match, status, label
):
    for model in "abc":
        set_price(provider, model, input=25_000, output=0, actor=admin.actor)  # a dollar a call
    answering("3|three|3")
    experiment = run(editor, columns=COLUMNS, scorers=[], agreement={"match": match}, spending_cap=2.5)
    assert (experiment["status"], experiment["spent"], labels(editor)) == (status, 3, [label])


def test_one_column_cannot_agree(editor, answering):
    answering("x|x|x")
    spec = {"dataset": "qa", "columns": COLUMNS[:1], "repetitions": 3, "agreement": {"match": "text"}}
    assert list(editor.api.post("/api/v1/experiments", spec).json()) == ["agreement"]


@pytest.mark.parametrize(
    ("answers", "columns", "won"),
    [
        ({0: "aaa", 1: "b", 2: "c"}, 3, None),
        ({0: "aab", 1: "a", 2: "bbb"}, 3, ("a", [0, 1])),
        ({0: "ab", 1: "a"}, 2, None),
        ({0: "a", 1: "a", 2: "b", 3: "c"}, 4, None),
        ({0: "a"}, 1, None),
    ],
)
def test_repetitions_are_one_vote_and_half_is_no_majority(answers, columns, won):
    assert winner(answers, columns, "majority") == won


@given(st.text())
def test_case_and_surrounding_space_never_matter(text):
    assert normalised(f" {text.casefold()}\n") == normalised(text)


@pytest.mark.parametrize("groups", ["[[1]]", "[[1, 2], [2]]", "[[1, 3]]", "[1, 2]", "7", '[[1], ["2"]]'])
def test_groups_that_are_no_partition_are_unreadable(groups):
    with pytest.raises(ValueError, match="exactly one group"):
        read_groups(f'{{"groups": {groups}}}', ["x", "y"])


def test_an_edit_cannot_leave_one_column_to_agree_with_itself(editor, answering, pump):
    answering("1|2|3")
    experiment = agree(editor, quorum="all")
    refused = editor.api.post(f"/api/v1/experiments/{experiment['id']}/edit", {"columns": COLUMNS[:1]})
    assert "at least two columns" in refused.json()["columns"][0]
