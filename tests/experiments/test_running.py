import pytest

from providers.actions import set_price
from tests.experiments.factories import (
    NUMBER,
    STRONG,
    WEAK,
    accepted,
    act,
    cells_of,
    counts,
    finished,
    make_sums,
    run,
    start,
)
from tests.support.provider import Answer, add_up, failure
from tests.support.pumps import eventually

pytestmark = pytest.mark.usefixtures("provider", "pump")

JUDGE = {"check": "judge", "provider": "local", "model": "judge"}


def asked(request):
    return request["messages"][-1]["content"]


def test_a_cell_passes_when_every_required_scorer_does_and_shows_their_mean(editor):
    make_sums(editor, 1)
    never = {"check": "contains", "value": "banana"}
    strict, lenient = (run(editor, scorers=[NUMBER, never | {"required": required}]) for required in (True, False))
    assert [(cell["status"], cell["score"]) for cell in cells_of(editor, strict)] == [("failed", 0.5)]
    assert [(cell["status"], cell["score"]) for cell in cells_of(editor, lenient)] == [("passed", 0.5)]


def test_a_judge_error_is_never_a_zero(editor, mock):
    make_sums(editor, 2)

    def answer(request):
        if request["model"] != "judge":
            return add_up(request)
        return '{"score": 1, "reason": "good"}' if "1 + 1" in str(request) else "hmm"

    mock.answer = answer
    experiment = run(editor, scorers=[JUDGE])
    assert counts(experiment, "passed", "failed", "unscored", "pass_rate", "mean_score") == [(1, 0, 1, 1, 1)]
    assert cells_of(editor, experiment)[1]["results"][0]["raw"] == "hmm"
    assert "1 of 2 scored, 1 judge error" in editor.client.get(experiment["url"]).text


@pytest.mark.parametrize("text", ["a\x00b", "a\ud800b"])
def test_unstorable_characters_in_a_reply_are_replaced_and_flagged(editor, mock, text):
    make_sums(editor, 2)
    mock.answer = lambda request: text if "1 + 1" in asked(request) else "3"
    cells = cells_of(editor, run(editor))
    assert [(cell["output"], cell["repaired"]) for cell in cells] == [("a\ufffdb", True), ("3", False)]


def test_a_refused_setting_shows_the_providers_message_and_is_not_retried(editor, mock):
    make_sums(editor, 1)
    mock.answer = lambda request: failure(400, "No temperature here") if "temperature" in request else "2"
    experiment = run(editor, columns=[STRONG, STRONG | {"params": {"temperature": 0}}])
    assert experiment["status"] == "completed"
    assert [cell["status"] for cell in cells_of(editor, experiment)] == ["passed", "errored"]
    assert "No temperature here" in cells_of(editor, experiment, status="errored")[0]["error"]
    assert len(mock.requests) == 2


def test_a_wrong_key_fails_the_run_with_one_message(editor, mock):
    make_sums(editor, 200)
    mock.answer = lambda request: failure(401, "Incorrect API key", code="invalid_api_key")
    experiment = run(editor, concurrency=4)
    assert experiment["status"] == "failed"
    assert experiment["columns"][0]["errors"] == [{"message": experiment["error"], "cells": 200}]
    assert "key" in experiment["error"]
    assert len(mock.requests) <= 4
    assert experiment["verdict"] is None


def test_concurrency_holds_over_all_columns_and_pumps(editor, mock, start_pump):
    start_pump()
    make_sums(editor, 60)
    mock.answer = lambda request: Answer(add_up(request), delay=0.03)
    assert counts(run(editor, columns=[STRONG, WEAK], concurrency=6), "passed") == [(60,), (48,)]
    assert mock.peak_in_flight == 6


def test_a_providers_cap_holds_across_runs_and_pumps(editor, mock, provider, start_pump):
    start_pump()
    provider.max_concurrency = 3
    provider.save()
    make_sums(editor, 40)
    mock.answer = lambda request: Answer(add_up(request), delay=0.02)
    runs = [start(editor, concurrency=8) for _ in range(3)]
    assert [counts(finished(editor, one), "passed") for one in runs] == [[(40,)]] * 3
    assert mock.peak_in_flight == 3


def test_a_small_run_is_not_stuck_behind_a_large_one(editor, mock, provider):
    provider.max_concurrency = 2
    provider.save()
    make_sums(editor, 2000)
    mock.answer = lambda request: Answer(add_up(request), delay=0.05)
    large = start(editor, concurrency=500)
    eventually(lambda: mock.requests)
    assert run(editor, limit=3)["status"] == "completed"
    assert len(mock.requests) < 300
    assert act(editor, large, "stop")["status"] == "stopped"


@pytest.mark.parametrize("held_up", [Answer("late", delay=600), failure(429, headers={"retry-after": "100"})])
def test_stop_errors_what_is_in_flight_keeps_the_rest_and_can_go_on(editor, mock, held_up):
    make_sums(editor, 20)
    mock.answer = lambda request: add_up(request) if len(mock.requests) <= 5 else held_up
    experiment = start(editor, concurrency=1)
    eventually(lambda: len(mock.requests) == 6)
    stopped = accepted(editor.api.post(f"/api/v1/experiments/{experiment['id']}/stop"))
    assert (stopped["status"], stopped["verdict"], counts(stopped)) == ("stopped", None, [(5, 0, 1, 0, 14)])
    assert (
        cells_of(editor, stopped, status="errored")[0]["error"]
        == "Stopped by " + editor.actor.for_key(editor.key).name + "."
    )


def test_a_stopped_run_goes_on_from_where_it_was(editor, mock):
    make_sums(editor, 20)
    mock.answer = lambda request: add_up(request) if len(mock.requests) <= 5 else Answer(delay=600)
    experiment = start(editor, concurrency=2)
    eventually(lambda: len(mock.requests) == 7)
    act(editor, experiment, "stop")
    mock.answer = add_up
    resumed = act(editor, experiment, "rerun", only="errored")
    assert (resumed["status"], counts(resumed)) == ("completed", [(20, 0, 0, 0, 0)])
    assert len(mock.requests) == 7 + 15


def test_stopping_a_judge_keeps_the_answer(editor, mock):
    make_sums(editor, 1)
    mock.answer = lambda request: Answer(delay=600) if request["model"] == "judge" else add_up(request)
    experiment = start(editor, scorers=[NUMBER, JUDGE])
    eventually(lambda: len(mock.requests) == 2)
    (cell,) = cells_of(editor, act(editor, experiment, "stop"))
    assert (cell["status"], cell["output"]) == ("unscored", "The answer is 2.")
    assert [result["verdict"] for result in cell["results"]] == ["passed", "errored"]


def test_a_spending_cap_stops_the_run_at_that_cost(editor, admin, provider, mock, start_pump):
    start_pump(), start_pump()
    set_price(provider, "strong", input=25_000, output=0, actor=admin.actor)  # a dollar a call
    make_sums(editor, 1000)
    mock.answer = lambda request: Answer(add_up(request), delay=0.1)
    experiment = run(editor, spending_cap=50, concurrency=200)
    assert (experiment["status"], experiment["stop_reason"]) == ("stopped", "It reached its spending cap of $50.")
    assert experiment["spent"] == pytest.approx(len(mock.requests))
    assert 50 <= len(mock.requests) <= 57  # a pump that lags may hold an eighth of the cap
    assert counts(experiment, "errored") == [(0,)]


def test_early_stopping_ends_once_the_winner_is_settled(editor, mock):
    make_sums(editor, 2000)
    mock.answer = lambda request: Answer(add_up(request), delay=0.01)
    experiment = run(editor, columns=[STRONG, WEAK], early_stopping=True, concurrency=8)
    assert (experiment["status"], experiment["stopped_early"]) == ("completed", True)
    assert len(mock.requests) < 2000
    assert max(cell["position"] for cell in cells_of(editor, experiment)) > 1500
    page = editor.client.get(experiment["url"]).text
    assert ("not asked" in page, "not comparable" in page) == (True, False)
    strong, weak = (column["id"] for column in experiment["columns"])
    comparison = accepted(editor.api.get("/api/v1/compare", {"baseline": strong, "candidate": weak}))
    assert (comparison["grade"], comparison["certain"], comparison["incomplete"]) == ("regression", True, False)
