import re

import pytest
from rest_framework.test import APIClient

from accounts.actions.keys import create_key, create_key_from_terminal
from accounts.models import ApiKey, Membership
from history.models import AuditEntry
from prompts.actions import publish
from prompts.models import PromptVersion
from tests.support.team import last_audit

PROMPT = {"name": "qa", "messages": [{"role": "user", "content": "Hi"}]}


def using(key):
    return APIClient(headers={"Authorization": f"Bearer {key}"})


def test_a_key_is_shown_once_and_never_stored(editor):
    page = editor.client.post("/p/support/keys/", {"name": "CI", "role": "editor"})
    key = re.search(r'value="(es_[\w-]+)"', page.text)[1]
    assert "no-store" in page["Cache-Control"]
    assert using(key).get("/api/v1/project").json()["role"] == "editor"
    stored = [*ApiKey.objects.values(), *AuditEntry.objects.values(), editor.client.get("/p/support/keys/").text]
    assert key not in str(stored)


@pytest.mark.parametrize("role", ["editor", "admin", "application"])
def test_nobody_makes_a_key_above_their_role(grader, role):
    assert grader.api.post("/api/v1/keys", {"name": "k", "role": role}).status_code == 403


def test_a_key_loses_the_rights_that_its_maker_loses(editor):
    api = editor.api
    Membership.objects.update(role="viewer")
    assert api.post("/api/v1/prompts", PROMPT).status_code == 403


def test_a_key_made_with_a_key_counts_as_the_same_person(editor):
    key = editor.api.post("/api/v1/keys", {"name": "child", "role": "editor"}).json()["key"]
    using(key).post("/api/v1/prompts", PROMPT)
    entry = last_audit("prompt.published")
    assert (entry.user, entry.actor) == (editor.user, f"{editor.user.name} (via child) {key[:9]}…")
    assert PromptVersion.objects.get().author_name == f"{editor.user.name} (via child)"


def test_a_key_made_in_the_terminal_signs_with_its_name(project):
    using(create_key_from_terminal(project.name, "editor", "Nightly")).post("/api/v1/prompts", PROMPT)
    assert PromptVersion.objects.get().author_name == "Nightly (API key)"


def test_a_revoked_key_stops_at_once(editor):
    made = editor.api.post("/api/v1/keys", {"name": "k", "role": "viewer"}).json()
    editor.client.post(f"/p/support/keys/{made['id']}/revoke/")
    assert using(made["key"]).get("/api/v1/project").status_code == 401
    assert last_audit("key.revoked").target_id == str(made["id"])


def test_only_an_admin_sees_and_revokes_the_keys_of_others(editor, approver, admin, outsider):
    path = f"/api/v1/keys/{editor.api.get('/api/v1/keys').json()['results'][0]['id']}"
    assert [key["made_by"] for key in approver.api.get("/api/v1/keys").json()["results"]] == ["Approver"]
    assert [member.api.delete(path).status_code for member in (approver, outsider, admin)] == [404, 404, 204]


def test_a_weak_key_cannot_revoke_a_stronger_one(editor):
    strong = editor.api.get("/api/v1/keys").json()["results"][0]["id"]
    assert using(create_key("weak", "viewer", actor=editor.actor)).delete(f"/api/v1/keys/{strong}").status_code == 403


def test_an_applications_key_only_reads_prompts(admin):
    publish(**PROMPT, actor=admin.actor)
    api = using(create_key("app", "application", actor=admin.actor))
    assert [api.get(f"/api/v1/{path}").status_code for path in ("prompts", "prompts/qa")] == [200, 200]
    refused = [api.get(f"/api/v1/{path}") for path in ("audit", "members", "keys", "prompts/qa/drafts")]
    refused += [api.post("/api/v1/prompts", PROMPT), api.post("/api/v1/keys", {"name": "k", "role": "viewer"})]
    assert {reply.status_code for reply in refused} == {403}
