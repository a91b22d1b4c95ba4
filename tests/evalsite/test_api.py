"""What every endpoint shares."""

import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from evalsite.api.errors import flatten
from history.models import AuditEntry
from tests.datasets.factories import make_dataset


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer es_unknown", "Basic abc", "Bearer é"])
@pytest.mark.parametrize("path", ["audit", "prompts/qa?label=production"])
def test_a_missing_or_unknown_key_is_401(db, header, path):
    reply = APIClient().get(f"/api/v1/{path}", headers={"Authorization": header})
    assert (reply.status_code, reply["WWW-Authenticate"]) == (401, "Bearer")
    assert "key" in reply.json()["detail"]


def test_a_browsers_session_is_no_key(admin):
    assert admin.client.get("/api/v1/audit").status_code == 401


def test_the_role_is_checked_before_the_body(viewer):
    reply = viewer.api.post("/api/v1/prompts", "{", content_type="application/json")
    assert (reply.status_code, reply.json()["detail"]) == (403, "This needs the editor role, and yours is viewer.")


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"[]",
        b"null",
        b"\xff",
        b'{"name": NaN}',
        b"[" * 100_000,
        b"9" * 5000,
        b'{"name": "\\ud800", "messages": 1}',
    ],
    ids=lambda body: repr(body[:12]),
)
def test_an_unusable_body_is_400(editor, body):
    reply = editor.api.post("/api/v1/prompts", body, content_type="application/json")
    assert reply.status_code == 400
    assert reply.json()


def test_every_missing_field_is_named(editor):
    assert list(editor.api.post("/api/v1/prompts", {}).json()) == ["name", "messages"]


def test_a_nested_error_is_named_by_its_path():
    assert list(flatten({"columns": [{}, {"model": ["Unknown."]}]})) == [("columns[1].model", "Unknown.")]


def test_an_unknown_path_is_answered_in_json(viewer):
    reply = viewer.api.get("/api/v1/audit/")
    assert reply.status_code == 404
    assert "trailing slash" in reply.json()["detail"]


def test_a_nul_in_an_address_is_400(viewer):
    assert viewer.api.get("/api/v1/prompts/a%00b").status_code == 400


def test_a_request_that_is_too_large_is_413(editor, settings):
    settings.MAX_REQUEST_BYTES = 10
    assert editor.api.post("/api/v1/prompts", {"name": "long enough"}).status_code == 413


def test_records_with_one_timestamp_each_appear_once(viewer, project):
    now = timezone.now()
    AuditEntry.objects.bulk_create(AuditEntry(project=project, at=now, action="a.b", target=name) for name in "xyz")
    seen, address = [], "/api/v1/audit?limit=1&action=a"
    while address:
        page = viewer.api.get(address).json()
        seen += [entry["target"] for entry in page["results"]]
        address = page["next"]
    assert seen == ["z", "y", "x"]


def test_a_page_holds_at_most_a_thousand(viewer, project):
    AuditEntry.objects.bulk_create(AuditEntry(project=project) for _ in range(1001))
    page = viewer.api.get("/api/v1/audit?limit=5000").json()
    assert (len(page["results"]), bool(page["next"])) == (1000, True)


@pytest.mark.parametrize("cursor", ["nonsense", "cD14", "cD0lMDA="])  # the last two say p=x and p=NUL
@pytest.mark.parametrize("path", ["audit", "prompts"])
def test_a_damaged_cursor_is_no_server_error(viewer, path, cursor):
    assert viewer.api.get(f"/api/v1/{path}", {"cursor": cursor}).status_code < 500


def test_an_export_can_be_asked_for_by_its_type(editor):
    make_dataset(editor.actor, [{"q": "Why?"}])
    reply = editor.api.get("/api/v1/datasets/qa/export?format=csv", headers={"Accept": "text/csv"})
    assert (reply.status_code, b"Why?" in reply.getvalue()) == (200, True)


def test_a_request_that_offers_http2_keeps_its_body(server):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMAAABk"}
    with server.api("Java") as api:
        assert api.post("/datasets", json={"name": "qa", "columns": ["q"]}, headers=offer).status_code == 201
