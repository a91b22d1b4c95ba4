import pytest

from jobs import leases
from jobs.models import Pump, Unit
from monitoring.actions.grading import answer, correct
from monitoring.actions.watching import change_watch
from monitoring.models import Question, Result
from providers import patience
from tests.evals.support import triage
from tests.monitoring.support import (
    NO,
    YES,
    answers,
    approve,
    at_rest,
    contains,
    go_quiet,
    judge,
    publish,
    retried,
    verdicts,
)
from tests.support.provider import Answer, failure
from tests.support.pumps import eventually
from tests.traces.sending import said, send, span, trace_id
from traces.models import Span

URL = "/api/v1/evals/tone/rescore"


def rescore(member, **body):
    return member.api.post(URL, body or {"last_runs": 1000}, format="json").json()


def test_new_results_stand_beside_the_old(editor, pump):
    publish(editor)
    answers(editor, "yes", "yes", "yes")
    at_rest()
    publish(editor, check=contains("no"))
    assert verdicts(rescored=True) == []
    assert rescore(editor, last_runs=2)["estimate"]["runs"] == 2
    assert verdicts() == ["passed", "passed", "failed", "passed", "failed"]
    results = editor.api.get(f"/api/v1/traces/{trace_id(3)}").json()["spans"][0]["results"]
    assert [(result["version"], result["rescored"]) for result in results] == [(1, False), (2, True)]
    assert [editor.api.get(URL).json()[name] for name in ("status", "done", "total")] == ["completed", 2, 2]


def test_the_setting_rescores_a_window_of_time_when_production_changes(editor, pump):
    send(editor, span(1, 0, said("?", "no, long ago"), trace=99))
    answers(editor, "no")
    change_watch(publish(editor), rescore_hours=2, actor=editor.actor)
    publish(editor, check=contains("no"))
    assert verdicts(rescored=True) == ["passed"]


@pytest.mark.parametrize(("level", "count"), [("run", 2), ("conversation", 1)])
def test_runs_and_conversations_are_rescored(editor, pump, level, count):
    answers(editor, "yes", "yes", "yes", session_id="chat")
    go_quiet()
    publish(editor, level=level)
    rescore(editor, last_runs=2)
    assert verdicts() == ["passed"] * count


def test_it_goes_newest_first_and_behind_live_traffic(editor):
    answers(editor, "a", "b", "c")
    publish(editor)
    assert rescore(editor)["done"] == 0
    answers(editor, "d", first=4)
    outputs = dict(Span.objects.values_list("pk", "output"))
    assert [outputs[unit.key[0]] for unit in Unit.objects.order_by("-job__priority", "pk")] == ["d", "c", "b", "a"]


def test_a_changed_judge_waits_for_the_go_ahead(editor, provider, mock, pump):
    mock.answer = lambda request: YES
    answers(editor, "Hello", "Hi")
    publish(editor, check=judge())
    reply = rescore(editor)
    assert (reply["status"], reply["estimate"]["judge_calls"], reply["estimate"]["spend"]) == (
        "awaiting_go_ahead",
        2,
        None,
    )
    assert (verdicts(), mock.requests) == ([], [])
    rescore(editor, last_runs=10, confirm=True)
    assert verdicts() == ["passed", "passed"]


def test_an_unchanged_judge_is_not_asked_again(editor, provider, mock, pump):
    mock.answer = lambda request: '{"score": 0.8}'
    approve(editor, publish(editor, check=judge(answer="score")))
    answers(editor, "Hello")
    at_rest()
    publish(editor, check=judge(answer="score", threshold=0.9))
    assert rescore(editor)["status"] != "awaiting_go_ahead"
    assert (verdicts(), len(mock.requests)) == (["passed", "failed"], 1)


def test_a_call_that_the_estimate_missed_is_not_made(editor, provider, mock, pump, monkeypatch):
    monkeypatch.setattr("monitoring.estimate.SAMPLE", 1)
    mock.answer = lambda request: '{"score": 0.8}'
    answers(editor, "Never judged")
    approve(editor, publish(editor, check=judge(answer="score")))
    answers(editor, "Hello", first=2)
    at_rest()
    publish(editor, check=judge(answer="score", threshold=0.9))
    rescore(editor)
    assert (verdicts(rescored=True), len(mock.requests), editor.api.get(URL).json()["unasked"]) == (["failed"], 1, 1)
    assert rescore(editor)["status"] == "awaiting_go_ahead"


def test_nobody_is_asked_without_the_go_ahead(editor, provider, mock, pump):
    mock.answer = lambda request: NO
    answers(editor, "No refund.")
    publish(editor, graph=triage())
    assert rescore(editor)["estimate"]["questions"] == 1
    assert (verdicts(), Question.objects.count()) == ([], 0)
    editor.api.delete(URL)
    assert editor.api.get(URL).json()["status"] is None


def test_cancel_and_a_crash_leave_no_double_or_missing_result(editor, provider, mock, start_pump):
    mock.answer = lambda request: Answer(YES, delay=0.1)
    answers(editor, *map(str, range(400)))
    publish(editor, check=judge())
    rescore(editor, last_hours=2, confirm=True)
    first = start_pump()
    eventually(Result.objects.exists)
    assert editor.api.post(f"{URL}/cancel").json()["status"] == "stopped"
    kept = verdicts()
    assert (set(kept), len(kept) < 400) == ({"passed"}, True)
    assert rescore(editor, last_hours=2, confirm=True)["total"] == 400 - len(kept)
    eventually(lambda: Result.objects.count() > len(kept))
    first.kill()
    leases.dismiss(Pump.objects.all(), died=True)
    start_pump()
    assert verdicts() == ["passed"] * 400


@pytest.mark.parametrize(("cancelled", "left"), [(False, ["passed"]), (True, [])])
def test_it_is_unfinished_during_an_outage(editor, provider, mock, pump, cancelled, left, monkeypatch):
    monkeypatch.setattr(patience, "BACKOFF", (0.01,))
    mock.answer = lambda request: failure(503)
    answers(editor, "Hello")
    saved = publish(editor, check=judge())
    rescore(editor, last_runs=1, confirm=True)
    at_rest()
    assert [editor.api.get(URL).json()[name] for name in ("status", "done")] == ["running", 0]
    if cancelled:
        editor.api.post(f"{URL}/cancel")
        at_rest()
    mock.answer = lambda request: YES
    assert retried(saved) == left


def test_cancelling_during_an_outage_loses_no_correction(editor, provider, mock, pump, monkeypatch):
    monkeypatch.setattr(patience, "BACKOFF", (0.01,))
    mock.answer = lambda request: "hmm"
    answers(editor, "Hello")
    saved = publish(editor, check=judge())
    rescore(editor, last_runs=1, confirm=True)
    assert verdicts() == ["errored"]
    correct(Result.objects.get(), "passed", actor=editor.actor)
    mock.answer = lambda request: failure(503)
    rescore(editor, last_runs=1, confirm=True)
    assert verdicts() == ["delayed"]
    editor.api.post(f"{URL}/cancel")
    assert (verdicts(), saved.labels.count()) == (["errored"], 1)


def test_one_answer_settles_a_question_that_two_versions_ask(editor, provider, mock, pump):
    mock.answer = lambda request: NO
    answers(editor, "No refund.", "Never a refund.")
    for rubric in ("Is it polite?", "Is it kind?"):
        publish(editor, graph=triage(rubric=rubric))
        rescore(editor, last_runs=2, confirm=True)
        at_rest()
    answer(Question.objects.order_by("result__at", "pk").first(), "rude", actor=editor.actor)
    assert verdicts() == ["failed", "failed", "waiting", "waiting"]
    assert Question.objects.filter(answered_at=None).count() == 2


@pytest.mark.parametrize("body", [{"confirm": True}, {"last_runs": 1, "last_hours": 1}, {"last_runs": 0}])
def test_the_window_is_one_positive_number(editor, body):
    publish(editor)
    reply = editor.api.post(URL, body, format="json")
    assert (reply.status_code, "last_runs" in reply.text) == (400, True)
