from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from tests.support.team import last_audit
from tests.traces.sending import call, send, span, trace_id
from traces.actions import summaries
from traces.actions.upkeep import announce_quiet, delete_expired
from traces.models import Conversation, Run, Span

SETTINGS = "/api/v1/traces/settings"


def wait(seconds):
    for model in (Run, Conversation):
        model.objects.update(quiet_at=F("quiet_at") - timedelta(seconds=seconds))
    announce_quiet()


def age(number):
    Run.objects.filter(trace_id=trace_id(number)).update(last_seen_at=timezone.now() - timedelta(days=31))


@pytest.mark.parametrize("root_first", [False, True])
def test_a_long_run_sent_span_by_span_is_summed_up_seldom_and_ends_exact(editor, monkeypatch, root_first):
    sizes, summarise = [], summaries.summarise
    monkeypatch.setattr(summaries, "summarise", lambda spans: sizes.append(len(spans)) or summarise(spans))
    root, calls = span(1, 0, {"session.id": "a"}), [span(number, 1, call(2, 1)) for number in range(2, 562)]
    send(editor, *[root] * root_first, *calls[:520])
    for one in [*calls[520:], calls[0], root]:
        send(editor, one)
    assert Run.objects.get().span_count == 561
    if root_first:
        wait(10)
    assert sizes == [520 + root_first, 540, 561]
    for model in (Run, Conversation):
        assert model.objects.values_list("span_count", "tokens").get() == (561, 1680)


def test_runs_go_quiet_first_and_each_is_announced_once(editor, listener):
    send(editor, span(1, 0, {"session.id": "a"}), span(2, 1, trace=2))
    wait(0)
    assert listener.quiet == []
    wait(10)
    assert listener.quiet == ["run"]
    wait(600)
    wait(600)
    assert listener.quiet == ["run", "run", "conversation"]


def test_a_late_span_wakes_its_run_and_a_resent_one_does_not(editor, listener):
    for sent in (span(1), span(1), span(2, 1)):
        send(editor, sent)
        wait(10)
    assert listener.quiet == ["run", "run"]


def test_nothing_is_deleted_by_default(traffic):
    age(1)
    assert not delete_expired()
    assert Span.objects.count() == 6


def test_retention_takes_whole_runs_and_mends_their_conversation(traffic, admin, outsider, listener):
    send(outsider, span(1))
    admin.api.patch(SETTINGS, {"retention_days": 30})
    age(1)
    assert [delete_expired(), delete_expired()] == [True, False]
    assert listener.deleted == ["span"] * 3 + ["run"]
    assert Conversation.objects.values_list("run_count", "tokens", "input_preview").get() == (1, None, "我要退款")
    age(2)
    delete_expired()
    assert listener.deleted[-1] == "conversation"
    assert (Conversation.objects.count(), Run.objects.count(), Span.objects.count()) == (0, 2, 3)


def test_only_an_admin_changes_the_settings(editor, admin):
    assert editor.api.patch(SETTINGS, {"retention_days": 1}).status_code == 403
    assert (
        editor.client.post(
            "/p/support/traces/settings/", {"run_quiet_seconds": 1, "conversation_quiet_seconds": 1}
        ).status_code
        == 403
    )
    assert admin.api.patch(SETTINGS, {"retention_days": 0}).status_code == 400
    assert admin.api.patch(SETTINGS, {"retention_days": 7}).json()["retention_days"] == 7
    assert last_audit("traces.settings_changed").details == {
        "before": {"retention_days": None},
        "after": {"retention_days": 7},
    }
