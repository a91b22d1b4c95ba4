from itertools import product

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.models import ApiKey, Membership, User, digest_of
from prompts.actions import move_label, move_production, publish
from tests.prompts.conftest import saying
from tests.support.team import last_audit

STAGING = "/api/v1/prompts/qa?label=staging"


def test_a_moved_label_is_served_at_once_with_a_new_etag(editor, versions):
    editor.api.put("/api/v1/prompts/qa/labels/Staging", {"version": 1})
    first = editor.api.get(STAGING)
    known = {"If-None-Match": first["ETag"]}
    assert (first.json()["version"], editor.api.get(STAGING, headers=known).status_code) == (1, 304)
    editor.api.put("/api/v1/prompts/qa/labels/staging", {"version": 2})
    assert editor.api.get(STAGING, headers=known).json()["version"] == 2
    assert last_audit("label.moved").details == {"label": "staging", "before": {"version": 1}, "after": {"version": 2}}
    editor.api.delete("/api/v1/prompts/qa/labels/staging")
    assert editor.api.get(STAGING).status_code == 404


def test_label_version_hash_and_id_all_give_the_same_reply(editor, versions):
    first = versions[0]
    move_label("staging", first, actor=editor.actor)
    paths = [
        "qa?label=staging",
        "qa?version=1",
        f"qa?hash={first.version_hash[:8]}",
        f"{first.prompt_id}?label=staging",
    ]
    replies = [editor.api.get(f"/api/v1/prompts/{path}") for path in paths]
    assert len({(reply.content, reply["ETag"]) for reply in replies}) == 1
    assert replies[0].json()["messages"] == first.messages


@pytest.mark.parametrize(
    ("query", "status", "field"),
    [
        ("label=production", 404, "label"),
        ("label=", 400, "label"),
        ("version=9", 404, "version"),
        ("version=99999999999999999999", 404, "version"),
        ("version=x", 400, "version"),
        ("hash=00000000", 404, "hash"),
        ("hash=a", 400, "hash"),
        ("label=a&version=1", 400, "detail"),
    ],
)
def test_a_fetch_never_falls_back_to_another_version(editor, versions, query, status, field):
    reply = editor.api.get(f"/api/v1/prompts/qa?{query}")
    assert (reply.status_code, list(reply.json())) == (status, [field])


def test_the_one_statement_fetch_admits_exactly_the_keys_that_the_api_does(editor, outsider, versions, project):
    move_label("staging", versions[0], actor=editor.actor)
    Membership.objects.create(project=outsider.actor.project, user=editor.user, role="admin")
    seen = set()
    for case in product([True, False], repeat=6):
        revoked, personal, for_application, is_active, is_owner, is_member = case
        ApiKey.objects.filter(digest=digest_of(editor.key)).update(
            revoked_at=timezone.now() if revoked else None,
            user=editor.user if personal else None,
            for_application=for_application,
        )
        User.objects.filter(pk=editor.user.pk).update(is_active=is_active, is_owner=is_owner)
        project.memberships.all().delete()
        project.memberships.create(user=editor.user if is_member else outsider.user, role="viewer")
        with CaptureQueriesContext(connection) as queries:
            lean = editor.api.get(STAGING).status_code, len(queries) == 1
        in_full = editor.api.get("/api/v1/prompts/qa?version=1").status_code
        assert lean == (in_full, in_full == 200), case
        seen.add(in_full)
    assert seen == {200, 401}


def test_a_fetch_by_label_stays_in_the_keys_project(editor, outsider, versions):
    move_label("staging", versions[0], actor=editor.actor)
    assert outsider.api.get(STAGING).status_code == 404
    move_label("staging", publish("qa", saying("Theirs"), actor=outsider.actor), actor=outsider.actor)
    assert outsider.api.get(STAGING).json()["messages"] == saying("Theirs")


@pytest.mark.parametrize("name", ["production", "Production", " production ", "prοduction"])
def test_no_label_edit_touches_production(admin, versions, name):
    prompt = versions[0].prompt
    move_production(versions[0], replacing=None, actor=admin.actor)
    path = f"/api/v1/prompts/qa/labels/{name}"
    assert (admin.api.put(path, {"version": 2}).status_code, admin.api.delete(path).status_code) == (400, 400)
    for field in ("label", "remove"):
        admin.client.post(f"{prompt.get_absolute_url()}versions/2/labels/", {field: name})
    assert [(label.name, label.version) for label in prompt.labels.all()] == [("production", versions[0])]


def test_an_approver_moves_production_on_recorded_grounds(editor, approver, versions):
    with pytest.raises(PermissionDenied):
        move_production(versions[0], replacing=None, actor=editor.actor)
    move_production(versions[0], replacing=None, actor=approver.actor, override_reason="Outage")
    assert editor.api.get("/api/v1/prompts/qa?label=production").json()["version"] == 1
    assert last_audit("prompt.promoted").details["override_reason"] == "Outage"


def test_a_stale_promotion_is_refused(approver, versions):
    move_production(versions[0], replacing=None, actor=approver.actor)
    with pytest.raises(ValidationError, match="moved meanwhile"):
        move_production(versions[1], replacing=None, actor=approver.actor)


def test_a_fetch_by_label_takes_one_query(editor, versions, django_assert_num_queries):
    move_label("staging", versions[0], actor=editor.actor)
    api = editor.api
    with django_assert_num_queries(1):
        assert api.get(STAGING).json()["version"] == 1
