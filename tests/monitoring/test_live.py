import hashlib
import threading

import pytest
from django.db import IntegrityError, connection

from evals.actions import save_eval
from jobs import actions as jobs
from jobs.models import Job, Unit
from monitoring.actions.grading import correct
from monitoring.actions.watching import change_watch
from monitoring.models import Label, Result, Watch
from monitoring.running.retrying import reopen_failed
from monitoring.running.rounds import enqueue
from monitoring.running.storing import write
from monitoring.traffic import watched
from tests.monitoring.support import answers, at_rest, contains, go_quiet, publish, verdicts
from tests.support.team import last_audit
from tests.traces.sending import START, said, send, span, trace_id
from traces.actions.upkeep import change_settings, delete_expired
from traces.models import Run, Span


def test_a_production_version_scores_every_new_span(editor, pump):
    answers(editor, "yes, from before")
    editor.api.post("/api/v1/evals", {"name": "tone", "level": "span", "check": contains("yes")}, format="json")
    editor.api.post("/api/v1/evals/tone/production", {"version": 1}, format="json")
    answers(editor, "yes", "no", first=2)
    assert verdicts() == ["passed", "failed"]
    [result] = editor.api.get(f"/api/v1/traces/{trace_id(3)}").json()["spans"][0]["results"]
    assert [result[name] for name in ("eval", "version", "verdict", "rescored")] == ["tone", 1, "failed", False]


def test_an_eval_that_was_only_saved_stays_offline(editor):
    save_eval("tone", check=contains("yes"), actor=editor.actor)
    answers(editor, "yes")
    assert not Unit.objects.exists()


def test_one_that_was_switched_off_stays_off_under_a_new_version(editor):
    saved = publish(editor)
    editor.api.patch("/api/v1/evals/tone/live", {"enabled": False}, format="json")
    publish(editor, check=contains("no"))
    answers(editor, "yes")
    assert (Unit.objects.count(), Watch.of(saved).status) == (0, "off")
    assert last_audit("eval.live_settings_changed").details["after"] == {"enabled": False}


def test_results_keep_the_version_that_scored_them(editor, pump):
    publish(editor)
    answers(editor, "yes")
    publish(editor, check=contains("no"))
    answers(editor, "yes", first=2)
    assert (verdicts(version__number=1), verdicts(version__number=2)) == (["passed"], ["failed"])


def test_a_missing_field_is_a_visible_skip(editor, pump):
    publish(editor, check={"check": "exact_match"})
    answers(editor, "yes")
    assert verdicts() == ["skipped"]
    assert Result.objects.get().reason == "skipped: missing Expected"


def test_work_delivered_twice_to_two_pumps_gives_one_result(editor, start_pump):
    saved = publish(editor)
    answers(editor, *["yes"] * 300)
    enqueue(Watch.of(saved).round, Span.objects.all())
    start_pump(), start_pump()
    assert verdicts() == ["passed"] * 300
    twin = Result.objects.first()
    twin.pk = None
    with pytest.raises(IntegrityError, match="one_result_per_target"):
        twin.save()


@pytest.mark.parametrize("replacing", [False, True])
def test_a_slower_pump_does_not_replace_a_verdict(editor, pump, replacing):
    saved = publish(editor)
    answers(editor, "yes")
    at_rest()
    late = {
        "target_id": Span.objects.get().pk,
        "verdict": "errored",
        "route": [],
        "reason": "",
        "path": [],
        "mishaps": 0,
    }
    assert (write(Watch.of(saved).round, [late], replacing=replacing), verdicts()) == ({}, ["passed"])


def test_no_span_is_missed_while_the_job_ends_and_reopens(editor, pump):
    publish(editor)

    def sender(first):
        for number in range(first, first + 25):
            answers(editor, "yes", first=number)
        connection.close()

    senders = [threading.Thread(target=sender, args=[first]) for first in (1, 101, 201)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, senders))
    assert len(verdicts()) == 75


def test_a_fault_of_the_job_loses_nothing(editor, start_pump):
    publish(editor)
    answers(editor, "yes")
    jobs.fail(Job.objects.get(), "It broke.")
    assert editor.api.get("/api/v1/evals/tone/live").json()["backlog"]["queued"] == 1
    reopen_failed()
    start_pump()
    assert verdicts() == ["passed"]


@pytest.mark.parametrize("level", ["run", "conversation"])
def test_runs_and_conversations_are_scored_once_when_quiet(editor, pump, level):
    publish(editor, level=level)
    answers(editor, "yes", session_id="chat")
    assert verdicts() == []
    go_quiet()
    assert verdicts() == ["passed"]
    publish(editor, check=contains("no"))
    send(editor, span(2, 1))
    go_quiet()
    assert verdicts() == ["passed"]


def test_a_filter_picks_spans(editor, pump):
    conditions = [{"field": "span_name", "op": "is", "value": "reply"}]
    change_watch(publish(editor), filter={"conditions": conditions}, actor=editor.actor)
    send(editor, span(1, 0, said("?", "no")), span(2, 1, said("?", "yes"), name="reply"))
    assert verdicts() == ["passed"]


def test_a_filter_on_the_run_waits_for_its_root(editor, pump):
    conditions = [{"field": "run_name", "op": "is", "value": "checkout"}]
    change_watch(publish(editor), filter={"conditions": conditions}, actor=editor.actor)
    send(editor, span(2, 1, said("?", "yes")), span(1, trace=2))
    send(editor, span(1, 0, said("?", "yes"), name="checkout"))
    go_quiet()
    assert verdicts() == ["passed", "passed"]


@pytest.mark.parametrize(
    ("level", "own_id", "path"),
    [
        ("span", "{}/0000000000000001", "run__trace_id"),
        ("run", "{}", "trace_id"),
        ("conversation", "c{}", "runs__trace_id"),
    ],
)
def test_sampling_is_decided_by_the_id(editor, level, own_id, path):
    watch = change_watch(publish(editor, level=level), sampling=0.25, actor=editor.actor)
    send(editor, *(span(1, 0, {"session.id": f"c{trace_id(n)}"}, trace=n) for n in range(1, 401)))
    drawn = {one for one in map(trace_id, range(1, 401)) if hashlib.md5(own_id.format(one).encode()).hexdigest() < "4"}
    assert set(watched(watch).values_list(path, flat=True)) == drawn
    go_quiet()
    assert 75 < Unit.objects.count() == len(drawn) < 125


def test_retention_takes_results_and_labels_along(admin, pump):
    publish(admin)
    answers(admin, "yes", "yes")
    at_rest()
    correct(Result.objects.earliest("at"), "failed", actor=admin.actor)
    change_settings(retention_days=1, actor=admin.actor)
    Run.objects.filter(trace_id=trace_id(1)).update(last_seen_at=START)
    delete_expired()
    assert (Result.objects.count(), Label.objects.count()) == (1, 0)


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"sampling": 0}, "sampling"),
        ({"sampling": "NaN"}, "sampling"),
        ({"daily_cap": -1}, "daily_cap"),
        ({"filter": [1]}, "filter"),
        ({"filter": {"level": "run"}}, "filter"),
        ({"filter": {"conditions": [{"field": "mood"}]}}, "filter"),
        ({"filter": {"conditions": [{"field": "eval", "key": "cheap", "value": "failed"}]}}, "filter"),
        ({"rescore_runs": 5, "rescore_hours": 5}, "rescore_runs"),
    ],
)
def test_bad_settings_are_refused_by_name(editor, body, field):
    publish(editor)
    reply = editor.api.patch("/api/v1/evals/tone/live", body, format="json")
    assert (reply.status_code, field in reply.text) == (400, True)


def test_only_editors_of_the_project_change_settings(editor, grader, outsider):
    publish(editor)
    replies = [who.api.patch("/api/v1/evals/tone/live", {"enabled": False}) for who in (grader, outsider)]
    assert [reply.status_code for reply in replies] == [403, 404]
