"""A baseline's answers, scored in a copy against a later version of the dataset."""

import pytest

from datasets.actions.columns import change_column
from prompts.actions import publish
from tests.datasets.factories import make_dataset
from tests.experiments.factories import STRONG, WEAK, accepted, act, cells_of, counts, make_sums, run, start, sums
from tests.support.provider import Answer, add_up

pytestmark = pytest.mark.usefixtures("provider", "pump")


def copy_of(editor, baseline, later):
    return act(editor, baseline, "rescore-like", like=later["id"])


def compared(editor, baseline, candidate):
    pair = {"baseline": baseline["columns"][0]["id"], "candidate": candidate["columns"][0]["id"]}
    return accepted(editor.api.get("/api/v1/compare", pair))


@pytest.mark.parametrize(
    ("sends", "sent"), [({"prompt": "qa"}, "Say: What is 1 + 1?"), ({"inputs": ["q"]}, "q: What is 1 + 1?")]
)
def test_a_column_that_was_renamed_since_is_scored_as_it_was_asked(editor, sends, sent):
    dataset = make_sums(editor, 2)
    publish("qa", [{"role": "user", "content": "Say: {{q}}"}], actor=editor.actor)
    baseline = run(editor, columns=[STRONG | sends])
    change_column(dataset, "q", "question", "input", actor=editor.actor)

    copy = copy_of(editor, baseline, run(editor))
    assert counts(copy, "passed") == [(2,)]
    cell = accepted(editor.api.get(f"/api/v1/experiments/{copy['id']}/cells/{cells_of(editor, copy)[0]['id']}"))
    assert cell["request"]["messages"] == [{"role": "user", "content": sent}]


def test_rows_that_were_added_since_leave_the_comparison_complete(editor):
    make_sums(editor, 4)
    baseline = run(editor)
    make_sums(editor, 10)
    later = run(editor, columns=[WEAK])
    copy = copy_of(editor, baseline, later)
    result = compared(editor, copy, later)
    assert (result["grade"], result["incomplete"], result["pass_rate"]["scenarios"]) == ("tie", False, 4)
    assert compared(editor, later, copy)["incomplete"]  # as a candidate, it has not answered what it should


def test_a_copy_of_a_run_that_stopped_early_keeps_the_test_that_allows_for_it(editor, mock):
    make_sums(editor, 400)
    mock.answer = lambda request: Answer(add_up(request) if request["model"] == "strong" else "0", delay=0.01)
    baseline = run(editor, columns=[STRONG, WEAK], early_stopping=True, concurrency=4)
    make_dataset(editor.actor, sums(401))
    later = run(editor, concurrency=64)
    assert compared(editor, copy_of(editor, baseline, later), later)["pass_rate"]["anytime_valid"]


def test_a_copy_takes_a_free_name_after_another_was_deleted(editor):
    make_sums(editor, 1)
    baseline = run(editor, name="old")
    make_sums(editor, 2)
    later = run(editor)
    first, second = copy_of(editor, baseline, later), copy_of(editor, baseline, later)
    editor.api.delete(f"/api/v1/experiments/{first['id']}")
    names = [second["name"], copy_of(editor, baseline, later)["name"]]
    assert names == ["old, re-scored on v2 (2)", "old, re-scored on v2"]


def test_a_run_in_progress_is_not_copied(editor, mock):
    make_sums(editor, 1)
    earlier = run(editor)
    make_sums(editor, 2)
    mock.answer = lambda request: Answer(delay=600)
    running = start(editor)
    refused = editor.api.post(f"/api/v1/experiments/{running['id']}/rescore-like", {"like": earlier["id"]})
    act(editor, running, "stop")
    assert "still running" in refused.text
