"""Counting the mock's requests shows that each kind of rerun calls only what it must."""

import time
from collections import Counter

import pytest

from experiments.comparison.sides import Side
from experiments.comparison.stored import compare
from experiments.models import Column, Comparison
from jobs import leases
from jobs.models import Pump
from tests.datasets.factories import make_dataset
from tests.experiments.factories import (
    NUMBER,
    STRONG,
    WEAK,
    accepted,
    act,
    cells_of,
    counts,
    finished,
    ingest,
    make_sums,
    record_of,
    run,
    start,
    sums,
)
from tests.support.provider import Answer, add_up, failure
from tests.support.pumps import eventually
from tests.support.team import last_audit

pytestmark = pytest.mark.usefixtures("provider", "pump")

JUDGE = {"check": "judge", "provider": "local", "model": "judge", "name": "judge"}


def healthy(request):
    return '{"score": 1, "reason": "fine"}' if request["model"] == "judge" else add_up(request)


@pytest.fixture
def calls(mock):
    """The requests since it was last asked, by model."""
    mock.answer = healthy

    def since():
        made, mock.requests[:] = Counter(request["model"] for request in mock.requests), []
        return made

    return since


@pytest.fixture
def experiment(editor, calls):
    make_sums(editor)
    experiment = run(editor, columns=[STRONG, WEAK], scorers=[NUMBER, JUDGE])
    assert calls() == {"strong": 10, "weak": 10, "judge": 20}
    return experiment


def weak(experiment):
    return experiment["columns"][1]["id"]


def test_everything(editor, experiment, calls):
    assert counts(act(editor, experiment, "rerun")) == counts(experiment)
    assert calls() == {"strong": 10, "weak": 10, "judge": 20}
    assert last_audit("experiment.rerun").details == {"revision": 2, "what": "Reran everything"}


def test_a_column(editor, experiment, calls):
    assert counts(act(editor, experiment, "rerun", column=weak(experiment))) == counts(experiment)
    assert calls() == {"weak": 10, "judge": 10}


def test_one_output(editor, experiment, calls, mock):
    mock.answer = lambda request: healthy(request) if request["model"] == "judge" else "6"
    again = act(editor, experiment, "rerun", column=weak(experiment), position=4)
    assert counts(again, "passed", "failed") == [(10, 0), (9, 1)]
    assert calls() == {"weak": 1, "judge": 1}


def test_one_eval_cell(editor, experiment, calls):
    act(editor, experiment, "rerun", column=weak(experiment), position=4, scorer="judge")
    assert calls() == {"judge": 1}


def test_one_eval_over_all_rows(editor, experiment, calls):
    assert counts(act(editor, experiment, "rerun", scorer=experiment["scorers"][0]["name"])) == counts(experiment)
    assert calls() == {}
    act(editor, experiment, "rerun", scorer="judge")
    assert calls() == {"judge": 20}


def test_errored_cells_and_errored_scores(editor, calls, mock):
    def flaky(request):
        broken = "is 1 + 1" in str(request) if request["model"] == "judge" else "is 2 + 1" in str(request)
        return failure(400) if broken else healthy(request)

    make_sums(editor)
    mock.answer = flaky
    experiment = run(editor, columns=[STRONG, WEAK], scorers=[NUMBER, JUDGE])
    assert counts(experiment) == [(8, 0, 1, 1, 0), (6, 2, 1, 1, 0)]
    calls()
    mock.answer = healthy
    again = act(editor, experiment, "rerun", only="errored", column=weak(experiment))
    assert counts(again) == [(8, 0, 1, 1, 0), (8, 2, 0, 0, 0)]
    assert calls() == {"weak": 1, "judge": 2}


def test_an_edit_calls_only_the_changed_column(editor, experiment, calls):
    columns = [STRONG | {"params": {"temperature": 0}}, WEAK]
    path = f"/api/v1/experiments/{experiment['id']}/edit/preview"
    forecast = accepted(editor.api.post(path, {"columns": columns}))
    assert (forecast["calls"], forecast["judge_calls"], forecast["rescored"]) == (10, 10, 0)
    edited = act(editor, experiment, "edit", columns=columns)
    assert calls() == {"strong": 10, "judge": 10}
    assert counts(edited, "params", "passed") == [({"temperature": 0}, 10), ({}, 8)]
    assert weak(edited) == weak(experiment)


def test_a_changed_eval_rescores_stored_outputs_with_no_call(editor, experiment, calls):
    edited = act(editor, experiment, "edit", scorers=[JUDGE, {"check": "contains", "value": "is 2."}])
    assert calls() == {}
    assert counts(edited, "passed", "failed") == [(1, 9), (1, 9)]
    assert cells_of(editor, edited)[0]["results"][0]["reason"] == "fine"


def test_a_base_column_can_be_added_later(editor, calls):
    make_dataset(editor.actor, [{"q": "1 + 1", "old": "2"}, {"q": "1 + 2", "old": "7"}, {"q": "1 + 3"}])
    experiment = run(
        editor, columns=[STRONG | {"inputs": ["q"]}], scorers=[NUMBER, {"check": "json_valid", "required": False}]
    )
    calls()
    edited = act(editor, experiment, "edit", base_column="old")
    assert (counts(experiment), counts(edited), calls()) == ([(0, 0, 0, 3, 0)], [(1, 1, 0, 1, 0)], {})
    skipped, scored = cells_of(editor, edited)[2]["results"]
    assert (skipped["verdict"], scored["score"]) == ("skipped", 0)
    assert "missing" in skipped["reason"].lower()


def test_an_edit_that_changes_nothing_opens_no_revision(editor, experiment):
    assert act(editor, experiment, "edit", concurrency=3)["revision"] == 1


def test_earlier_revisions_read_as_they_did(editor, experiment, mock):
    second = run(editor, columns=[WEAK], scorers=[NUMBER, JUDGE])
    before = cells_of(editor, second)
    mock.answer = lambda request: "0"
    act(editor, second, "rerun")
    act(editor, second, "edit", columns=[STRONG], scorers=[NUMBER])
    act(editor, experiment, "rerun")
    assert accepted(editor.api.get(f"/api/v1/experiments/{second['id']}", {"revision": 1})) == second
    assert cells_of(editor, second, revision=1) == before
    assert editor.client.get(second["url"], {"revision": 1}).status_code == 200
    assert editor.client.get(f"{second['url']}cells/{before[0]['id']}/").status_code == 200


def test_a_running_experiment_is_not_rerun(editor, mock):
    make_sums(editor)
    mock.answer = lambda request: Answer(delay=600)
    response = editor.api.post(f"/api/v1/experiments/{start(editor)['id']}/rerun", {})
    assert response.status_code == 400
    assert "still running" in response.json()["detail"][0]


def test_an_ingested_run_is_only_scored_again(editor, calls):
    make_sums(editor, 3)
    experiment = ingest(editor, ["2", {"item_position": 1, "error": "Boom"}], scorers=[JUDGE])
    calls()
    assert counts(act(editor, experiment, "rerun")) == [(1, 0, 1, 0, 1)]
    assert calls() == {"judge": 1}


def test_a_baseline_is_rescored_with_later_scorers(editor, calls):
    make_sums(editor)
    baseline, later = run(editor, columns=[WEAK], scorers=[]), run(editor)
    calls()
    rescored = act(editor, baseline, "rescore-like", like=later["id"])
    assert (rescored["id"], counts(rescored, "passed"), calls()) == (baseline["id"], [(8,)], {})


def test_and_against_later_labels_in_a_copy(editor, calls):
    make_dataset(editor.actor, sums(3), key="q")
    baseline = run(editor)
    make_dataset(editor.actor, [sums(3)[2] | {"expected": "99"}, *sums(1), {"q": "new", "expected": "1"}], key="q")
    later = run(editor)
    calls()
    copy = act(editor, baseline, "rescore-like", like=later["id"])
    assert [(cell["position"], cell["status"]) for cell in cells_of(editor, copy)] == [(0, "failed"), (1, "passed")]
    assert (calls(), finished(editor, baseline)) == ({}, baseline)
    assert run(editor)["baseline"] == later["id"]


def assert_counts_match_cells(member, experiment):
    cells = cells_of(member, experiment)
    for column in experiment["columns"]:
        found = Counter(cell["status"] for cell in cells if cell["column"] == column["id"])
        statuses = ("passed", "failed", "errored", "unscored")
        assert [column[status] for status in statuses] == [found[status] for status in statuses]
        assert column["missing"] == column["total"] - found.total() + found["pending"]


@pytest.mark.parametrize(
    ("action", "body", "passed"),
    [
        ("rerun", {"only": "errored"}, [10, 8]),
        ("rerun", {"scorer": "judge"}, [10, 8]),
        ("edit", {"scorers": [NUMBER]}, [10, 8]),
        ("edit", {"columns": [WEAK], "scorers": [JUDGE]}, None),
        ("rerun", {"position": 9}, None),
    ],
)
def test_going_on_from_an_interrupted_rescoring(editor, experiment, mock, action, body, passed):
    path = f"/api/v1/experiments/{experiment['id']}"
    act(editor, experiment, "edit", concurrency=2)
    mock.answer = lambda request: healthy(request) if len(mock.requests) <= 5 else Answer(delay=600)
    accepted(editor.api.post(f"{path}/rerun", {"scorer": "judge"}))
    eventually(lambda: len(mock.requests) == 7)
    stopped = act(editor, experiment, "stop")
    left = cells_of(editor, stopped)
    assert "pending" in {cell["status"] for cell in left}
    assert_counts_match_cells(editor, stopped)

    mock.answer = healthy
    again = act(editor, experiment, action, **body)
    assert_counts_match_cells(editor, again)
    assert (again["status"], counts(again, "missing")[0]) == ("completed", (0,))
    assert passed in (None, [column["passed"] for column in again["columns"]])
    assert cells_of(editor, stopped, revision=2) == left


def test_going_on_from_a_run_that_stopped_early(editor, calls, mock):
    make_sums(editor, 400)
    mock.answer = lambda request: Answer(add_up(request) if request["model"] == "strong" else "0", delay=0.01)
    experiment = run(editor, columns=[STRONG, WEAK], early_stopping=True, concurrency=4)
    answered = len(cells_of(editor, experiment))
    assert answered < 800
    calls()
    edited = act(editor, experiment, "edit", scorers=[{"check": "contains", "value": "answer"}], concurrency=64)
    assert (edited["status"], len(cells_of(editor, edited)), calls()) == ("completed", answered, {})
    assert_counts_match_cells(editor, edited)
    assert_counts_match_cells(editor, act(editor, experiment, "rerun", column=weak(experiment)))
    assert counts(act(editor, experiment, "rerun", only="errored")) == [(400, 0, 0, 0, 0), (0, 400, 0, 0, 0)]


def test_a_comparison_is_of_the_revisions_that_it_began_with(editor, experiment, mock):
    def sides(column):
        return Side.at(Column.objects.get(pk=column)), Side.at(Column.objects.get(pk=experiment["columns"][0]["id"]))

    before = sides(weak(experiment))
    mock.answer = lambda request: Answer(healthy(request) if request["model"] == "judge" else "0", delay=0.2)
    accepted(editor.api.post(f"/api/v1/experiments/{experiment['id']}/rerun", {}))
    during = sides(weak(experiment))
    compare(*during)
    finished(editor, experiment)
    compare(*during)
    assert not Comparison.objects.filter(against="").exists()
    rates = [compare(*pair).summary.pass_rate for pair in (before, sides(weak(experiment)))]
    assert [(rate.baseline, rate.candidate, rate.scenarios) for rate in rates] == [(0.8, 1, 10), (0, 0, 10)]


def test_a_worker_that_takes_over_in_an_outage_waits_for_the_provider(editor, mock, pump, start_pump):
    make_sums(editor)
    mock.answer = lambda request: add_up(request) if len(mock.requests) <= 3 else Answer(delay=600)
    experiment = start(editor, concurrency=1)
    eventually(lambda: record_of(experiment).latest.job.done == 3)
    pump.kill()
    mock.stop()
    leases.dismiss(Pump.objects.all(), died=True)
    start_pump()
    eventually(lambda: record_of(experiment).latest.job.waiting)
    time.sleep(2)  # longer than a provider that never answered is waited for
    mock.answer = add_up
    mock.start()
    assert counts(finished(editor, experiment), "passed", "errored") == [(10, 0)]


def test_an_edit_gives_no_two_columns_one_label(editor):
    make_sums(editor, 1)
    cold = STRONG | {"params": {"temperature": 0}}
    edited = act(editor, run(editor, columns=[cold]), "edit", columns=[cold, STRONG])
    assert [column["label"] for column in edited["columns"]] == ["strong", "strong (2)"]


def test_an_edit_keeps_to_the_limit_of_cells(editor, monkeypatch):
    make_sums(editor)
    experiment = run(editor)
    monkeypatch.setattr("experiments.resolving.MAX_CELLS", 19)
    refused = editor.api.post(f"/api/v1/experiments/{experiment['id']}/edit", {"columns": [STRONG, WEAK]})
    assert refused.json() == {"columns": ["This would be 20 cells, and a run may have 19."]}


def test_a_cap_that_would_count_nothing_is_refused_in_an_edit_and_an_ingest(editor):
    make_sums(editor, 1)
    outputs = {"dataset": "qa", "outputs": [{"item_position": 0, "output": "2"}], "judge": WEAK}
    for path, body, model in ((f"{run(editor)['id']}/edit", {}, "strong"), ("ingest", outputs, "weak")):
        refused = editor.api.post(f"/api/v1/experiments/{path}", body | {"spending_cap": 1})
        assert f"{model} has none" in refused.json()["spending_cap"][0]


def test_the_compare_page_opens_while_answers_wait_to_be_scored_again(project, editor, mock):
    make_sums(editor, 5)
    baseline, later = run(editor), run(editor, columns=[WEAK])
    mock.answer = lambda request: Answer(delay=600)
    accepted(editor.api.post(f"/api/v1/experiments/{later['id']}/edit", {"scorers": [JUDGE, NUMBER]}))
    old, new = (one["columns"][0]["id"] for one in (baseline, later))
    page = editor.client.get(f"/p/{project.slug}/experiments/compare/?baseline={old}&candidate={new}", follow=True)
    act(editor, later, "stop")
    assert "The answer is 7." in page.text
