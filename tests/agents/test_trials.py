from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.agents.support import ADD, calls_once, published, run, step
from traces.actions.intake import store_spans
from traces.actions.upkeep import change_settings, delete_expired, delete_trials
from traces.filters import Filter
from traces.listeners import LISTENERS, Listener
from traces.models import Conversation, Run, Span
from traces.spans import CLIENT_TRIAL, Level


@pytest.fixture
def outcome(editor, provider, mock):
    mock.answer = calls_once("add", {"a": 2, "b": 3})
    return run(published(editor.actor, step("sum", "{{q}}", tools=["add"]), tools=[ADD]), q="2 and 3", secret="x")


def as_traffic(outcome):
    return [replace(span, trace_id="ab" * 16) for span in outcome.spans]


def test_the_stored_trace_says_what_the_run_did(editor, outcome):
    assert store_spans(outcome.spans, actor=editor.actor) == []
    stored = Run.objects.get(trace_id=outcome.trace_id)
    assert (stored.name, stored.agent, stored.tokens, stored.output_preview) == ("helper v1", "helper", 96, "5")
    root, _, asked, tool, told = stored.spans.order_by("pk")
    assert root.input == {"q": "2 and 3"}
    assert asked.tool_calls == outcome.tool_calls
    assert (tool.kind, tool.input, tool.output) == ("tool", {"a": 2, "b": 3}, "5")
    assert [message["role"] for message in told.input] == ["user", "assistant", "tool"]


def test_a_trial_is_not_traffic_nor_is_what_a_service_adds_to_it(editor, outcome):
    heard = []

    class Hearing(Listener):
        def arrived(self, project_id, span_ids):
            heard.extend(span_ids)

    added = replace(outcome.spans[1], span_id="cd" * 8, attributes={"session.id": "chat"})
    LISTENERS.append(Hearing())
    try:
        store_spans([added], actor=editor.actor)
        store_spans([*outcome.spans, *as_traffic(outcome)], actor=editor.actor)
    finally:
        LISTENERS.pop()
    project, traffic = editor.actor.project, Run.objects.get(trace_id="ab" * 16)
    assert (
        set(heard) == {span.pk for span in Filter(Level.SPAN).queryset(project)} == {s.pk for s in traffic.spans.all()}
    )
    assert list(Filter().queryset(project)) == list(Run.objects.exclude(quiet_at=None)) == [traffic]
    assert not Conversation.objects.exists()


def test_retention_leaves_a_trial(admin, outcome):
    store_spans([*outcome.spans, *as_traffic(outcome)], actor=admin.actor)
    change_settings(retention_days=1, actor=admin.actor)
    Run.objects.update(last_seen_at=timezone.now() - timedelta(days=2))
    delete_expired()
    assert Run.objects.get().trace_id == outcome.trace_id


def test_retention_takes_a_clients_trial_which_no_cell_may_ever_name(admin, outcome):
    store_spans([replace(span, trace_id=CLIENT_TRIAL + "ab" * 10) for span in outcome.spans], actor=admin.actor)
    change_settings(retention_days=1, actor=admin.actor)
    delete_expired()
    assert Run.objects.filter(trial=True).update(last_seen_at=timezone.now() - timedelta(days=2)) == 1
    delete_expired()
    assert not Span.objects.exists()


def test_deleting_trials_leaves_traffic(editor, outcome):
    store_spans([*outcome.spans, *as_traffic(outcome)], actor=editor.actor)
    delete_trials(editor.actor.project.pk, [outcome.trace_id, "ab" * 16])
    assert (Run.objects.get().trace_id, Span.objects.count()) == ("ab" * 16, 5)
