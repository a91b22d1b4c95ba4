import csv
import io
from datetime import UTC, datetime

import pytest
from django.db import IntegrityError, connection
from django.utils.html import strip_tags

from history.audit import record
from history.models import AuditEntry
from history.reading import Fact, facts, phrase


def targets(member, **filters):
    return [entry["target"] for entry in member.api.get("/api/v1/audit", filters).json()["results"]]


def entry(project, target, action="dataset.created", **fields):
    return AuditEntry.objects.create(project=project, actor="Worker", action=action, target=target, **fields)


@pytest.mark.parametrize("sql", ["UPDATE history_auditentry SET actor = 'x'", "DELETE FROM history_auditentry"])
def test_the_database_refuses_to_change_the_log(project, sql):
    with pytest.raises(IntegrityError, match="append-only"), connection.cursor() as cursor:
        cursor.execute(sql)


@pytest.mark.parametrize(
    ("action", "sentence"),
    [
        ("provider.created", "created the provider X"),
        ("dataset.version_cut", "saved a version of the dataset X"),
        ("dataset.label_moved", "moved a label of the dataset X"),
        ("dataset.rows_edited", "edited rows of the dataset X"),
        ("alert.rule_deleted", "deleted the alert rule X"),
        ("eval.go_ahead_given", "gave the go-ahead for live scoring by the eval X"),
        ("member.removed", "removed X from the project"),
    ],
)
def test_an_action_reads_as_a_sentence(action, sentence):
    assert "X".join(phrase(action)) == sentence


def test_the_page_names_the_person_and_notes_their_key_apart(editor):
    editor.api.post("/api/v1/datasets", {"name": "qa", "columns": ["q"]})
    text = " ".join(strip_tags(editor.client.get("/p/support/audit/").text).split())
    assert f") created the dataset qa With key {editor.key[:9]}…" in text


def test_only_what_changed_is_shown_with_its_before():
    details = {
        "before": {"name": "a", "url": None},
        "after": {"name": "a", "url": "b"},
        "key_changed": False,
        "note": "",
    }
    assert facts(details) == [Fact("URL", "b", "none"), Fact("Key changed", "no")]


def test_the_page_shows_sentences_in_a_fixed_number_of_queries(viewer, admin, django_assert_num_queries):
    for _ in range(60):
        record(admin.actor, "member.role_changed", viewer.user, before={"role": "viewer"}, after={"role": "editor"})
    client = viewer.client
    with django_assert_num_queries(8):
        text = " ".join(strip_tags(client.get("/p/support/audit/").text).split())
    assert text.count("Admin changed the role of Viewer Role viewer → editor") == 50


def test_filters_narrow_the_list_within_the_project(viewer, editor, outsider, project):
    entry(project, "Orders")
    entry(project, "Refunds", "dataset.renamed", user=editor.user)
    entry(outsider.actor.project, "Orders abroad")
    assert targets(viewer, action="dataset") == ["Refunds", "Orders"]
    assert targets(viewer, action="dataset.created") == targets(viewer, q="orders") == ["Orders"]
    assert targets(viewer, person=editor.user.pk) == ["Refunds"]


def test_a_bad_filter_is_named(viewer):
    assert list(viewer.api.get("/api/v1/audit?since=soon").json()) == ["since"]
    assert "Since: Enter a valid date" in viewer.client.get("/p/support/audit/?since=soon&export=csv").text


def test_the_first_and_last_days_of_the_calendar_can_be_asked_for(viewer):
    viewer.client.cookies["evalsite_zone"] = "Asia%2FTokyo"
    assert "created the project" in viewer.client.get("/p/support/audit/?since=0001-01-01&until=9999-12-31").text


def test_days_are_those_of_the_readers_zone(viewer, project):
    entry(project, "Late", at=datetime(2026, 3, 1, 23, 30, tzinfo=UTC))
    viewer.client.cookies["evalsite_zone"] = "Europe%2FHelsinki"
    first, second = (
        viewer.client.get(f"/p/support/audit/?since={day}&until={day}") for day in ("2026-03-01", "2026-03-02")
    )
    assert "Late" not in first.text
    assert "2 Mar 2026, 01:30 EET" in second.text


def test_the_export_is_filtered_and_runs_no_formula(viewer, project):
    entry(project, "=1+1", details={"rows": 3})
    reply = viewer.client.get("/p/support/audit/?action=dataset&export=csv")
    [row] = csv.DictReader(io.StringIO(reply.getvalue().decode("utf-8-sig")))
    assert (row["target"], row["details"]) == ("'=1+1", '{"rows":3}')
    assert viewer.api.get("/api/v1/audit?action=dataset&export=csv").getvalue().count(b"\n") == 2
