from datetime import date

import pytest

from evals.actions import set_production
from jobs.models import Unit
from monitoring.actions.watching import change_watch
from monitoring.models import Result, Watch
from monitoring.running.retrying import release_kept
from providers import patience
from providers.models import Price
from tests.evals.support import ending, step
from tests.monitoring.support import YES, answers, approve, at_rest, judge, publish, retried, verdicts
from tests.support.provider import Answer, failure
from tests.support.team import last_audit
from tests.traces.sending import START


@pytest.fixture(autouse=True)
def polite(mock, provider):
    mock.answer = lambda request: YES


@pytest.fixture
def a_dollar_a_call(provider):
    Price.objects.create(provider=provider, model="m", input=25_000, output=0)


def status(editor):
    return editor.api.get("/api/v1/evals/tone/live").json()["status"]


def test_no_judge_is_called_before_the_go_ahead(editor, mock, pump):
    publish(editor, check=judge())
    editor.api.patch("/api/v1/evals/tone/live", {"enabled": True}, format="json")
    answers(editor, "Hello")
    assert (verdicts(), mock.requests, status(editor)) == ([], [], "awaiting_go_ahead")
    editor.api.post("/api/v1/evals/tone/go-ahead", {"version": 1, "daily_cap": 5}, format="json")
    answers(editor, "Hello", first=2)
    assert verdicts() == ["passed"]
    assert last_audit("eval.go_ahead_given").details == {"version": 1, "daily_cap": 5}


@pytest.mark.parametrize(
    ("body", "field"), [({"version": 1}, "daily_cap"), ({"version": 2, "daily_cap": 1}, "version")]
)
def test_a_go_ahead_names_the_version_and_a_cap(editor, body, field):
    publish(editor, check=judge())
    reply = editor.api.post("/api/v1/evals/tone/go-ahead", body, format="json")
    assert (reply.status_code, field in reply.text, status(editor)) == (400, True, "awaiting_go_ahead")


def test_a_provider_stays_while_a_live_eval_calls_it(editor, admin):
    saved = approve(editor, publish(editor, check=judge())).eval
    assert "“tone” calls “local” on live traffic" in admin.api.delete("/api/v1/providers/local").json()["detail"][0]
    change_watch(saved, enabled=False, actor=editor.actor)
    assert admin.api.delete("/api/v1/providers/local").status_code == 204


def test_the_go_ahead_shows_a_days_volume(editor, a_dollar_a_call):
    answers(editor, "Hello", "Hi", "Hey")
    publish(editor, check=judge())
    estimate = editor.api.get("/api/v1/evals/tone/go-ahead").json()["estimate"]
    assert (estimate["targets"], estimate["judge_calls"], estimate["spend"] > 0) == (3, 3, True)


def test_a_changed_judge_or_an_added_person_needs_it_again(editor):
    approve(editor, publish(editor, check=judge(answer="score")))
    publish(editor, check=judge(answer="score", threshold=0.9))
    assert status(editor) == "live"
    person = [step("ask", "human", {"pass": "pass", "fail": "fail"}), ending("pass"), ending("fail")]
    for changed in ({"check": judge("Is it kind?")}, {"graph": {"steps": person}}):
        publish(editor, **changed)
        answers(editor, "Hello")
        assert (status(editor), Unit.objects.count()) == ("awaiting_go_ahead", 0)


@pytest.fixture
def interrupted(editor, pump):
    approve(editor, publish(editor, check=judge()))
    saved = publish(editor, check=judge("Is it kind?"))
    answers(editor, "Hello", "Hi")
    release_kept()
    return saved


def test_what_comes_while_a_new_version_waits_is_scored_after_its_go_ahead(editor, mock, interrupted):
    assert (verdicts(), mock.requests) == ([], [])
    assert editor.api.get("/api/v1/evals/tone/live").json()["backlog"]["queued"] == 2
    assert "kept in the backlog" in editor.client.get(f"{interrupted.get_absolute_url()}live/").text
    approve(editor, interrupted)
    release_kept()
    assert verdicts(version__number=2, rescored=False) == ["passed", "passed"]
    assert editor.api.get("/api/v1/evals/tone/live").json()["backlog"]["queued"] == 0


def test_or_by_the_version_that_is_put_back(editor, interrupted):
    set_production(interrupted.version(1), actor=editor.actor)
    release_kept()
    assert verdicts(version__number=1) == ["passed", "passed"]


def test_switching_off_drops_what_was_kept(editor, interrupted):
    change_watch(interrupted, enabled=False, actor=editor.actor)
    answers(editor, "Hey", first=3)
    approve(editor, interrupted)
    release_kept()
    assert verdicts() == []


def test_a_target_that_always_breaks_its_judge_is_tried_less_often_and_then_given_up(editor, mock, pump, monkeypatch):
    monkeypatch.setattr(patience, "BACKOFF", ())
    saved = approve(editor, publish(editor, check=judge())).eval
    mock.answer = lambda request: failure(500)
    answers(editor, "Hello")
    assert (verdicts(), retried(saved), len(mock.requests)) == (["delayed"], ["delayed"], 1)
    Result.objects.update(scored_at=START, mishaps=12)
    assert retried(saved) == ["delayed"]
    Result.objects.update(scored_at=START)
    assert (retried(saved), len(mock.requests)) == (["errored"], 3)


def test_an_outage_delays_results_and_loses_none(editor, mock, pump, monkeypatch):
    monkeypatch.setattr(patience, "BACKOFF", (0.01,))
    saved = approve(editor, publish(editor, check=judge())).eval
    mock.answer = lambda request: failure(503)
    answers(editor, "Hello", "Hi")
    assert verdicts() == ["delayed", "delayed"]
    backlog = editor.api.get("/api/v1/evals/tone/live").json()["backlog"]
    assert (backlog["delayed"], "local" in backlog["note"]) == (2, True)
    mock.answer = lambda request: YES
    assert retried(saved) == ["passed", "passed"]


def test_an_unreadable_reply_is_an_error_and_not_tried_again(editor, mock, pump):
    saved = approve(editor, publish(editor, check=judge())).eval
    mock.answer = lambda request: "Who can say?\x00"
    answers(editor, "Hello")
    assert verdicts() == retried(saved) == ["errored"]
    assert len(mock.requests) == 1


def test_the_daily_cap_delays_results_until_the_next_day(editor, mock, pump, a_dollar_a_call):
    saved = approve(editor, publish(editor, check=judge()), cap=1).eval
    answers(editor, "Hello")
    at_rest()
    answers(editor, "Hi", first=2)
    assert verdicts() == retried(saved) == ["passed", "delayed"]
    assert (len(mock.requests), Watch.of(saved).spent_today, Result.objects.earliest("at").cost) == (1, 1, 1)
    Watch.objects.update(spent_on=date(2020, 1, 1))
    assert retried(saved) == ["passed", "passed"]


def test_the_daily_cap_holds_over_several_pumps(editor, mock, start_pump, a_dollar_a_call):
    saved = approve(editor, publish(editor, check=judge()), cap=12).eval
    mock.answer = lambda request: Answer(YES, delay=0.3)
    answers(editor, *map(str, range(200)))
    start_pump(), start_pump()
    assert verdicts().count("passed") == len(mock.requests) == Watch.of(saved).spent_today
    assert len(mock.requests) in (12, 13)  # a pump's first call has no cost to be booked at


def test_a_call_that_fails_takes_nothing_from_the_daily_cap(editor, mock, pump, a_dollar_a_call):
    saved = approve(editor, publish(editor, check=judge()), cap=100).eval
    mock.answer = lambda request: failure(400) if len(mock.requests) > 1 else YES
    answers(editor, "Hello", "Hi", "Hey")
    assert verdicts().count("passed") == 1
    assert (Watch.of(saved).spent_today, Watch.of(saved).unpriced_today) == (1, 0)


def test_calls_at_an_unknown_price_are_capped_by_number(editor, mock, pump, start_pump):
    start_pump()
    approve(editor, publish(editor, check=judge()), daily_unpriced_calls=5)
    answers(editor, *map(str, range(200)))
    found = verdicts()
    assert (len(found), found.count("passed"), len(mock.requests)) == (200, 5, 5)
    assert Result.objects.filter(verdict="passed").first().cost is None
