from io import BytesIO

import psycopg
import pytest
from botocore.exceptions import EndpointConnectionError
from django.db import connection

from media.bucket import BucketStorage
from providers import actions, api
from providers.models import Provider
from tests.media.samples import image


@pytest.mark.parametrize(
    ("cause", "status"),
    [(psycopg.OperationalError, 503), (psycopg.errors.AdminShutdown, 503), (psycopg.errors.ProgramLimitExceeded, 500)],
)
def test_only_a_fault_that_will_pass_asks_to_be_tried_again(viewer, cause, status):
    def refuse(*_):
        with connection.wrap_database_errors:
            raise cause

    viewer.api.raise_request_exception = viewer.client.raise_request_exception = False
    with connection.execute_wrapper(refuse):
        replies = [viewer.api.get("/api/v1/experiments"), viewer.client.get("/")]
    assert [(reply.status_code, "Retry-After" in reply) for reply in replies] == [(status, status == 503)] * 2


def test_a_browser_is_refused_with_a_page_and_a_program_with_json(client):
    cause = "The address holds a NUL character."
    assert client.get("/?q=%00").json() == {"detail": cause}
    for headers in ({"Accept": "text/html,*/*;q=0.8"}, {"HX-Request": "true"}):
        page = client.get("/?q=%00", headers=headers)
        assert (page.status_code, f'<p id="cause">{cause}</p>' in page.text) == (400, True)


def test_a_member_who_is_refused_keeps_the_projects_sidebar(viewer, outsider):
    replies = [member.client.get("/p/support/providers/add/") for member in (viewer, outsider)]
    seen = [(reply.status_code, "/p/support/datasets/" in reply.text) for reply in replies]
    assert seen == [
        (403, True),
        (404, False),
    ]


def test_a_read_that_a_deletion_overtakes_is_a_404(viewer, provider, monkeypatch):
    def overtaken(found):
        Provider.objects.filter(pk=found.pk).delete()
        found.refresh_from_db()

    monkeypatch.setattr(api, "provider_json", overtaken)
    assert viewer.api.get(f"/api/v1/providers/{provider.pk}").status_code == 404


def test_a_true_fault_is_still_a_500_and_only_a_read_is_tried_again(admin, provider, monkeypatch):
    tries = []
    monkeypatch.setattr(api, "provider_json", lambda found: tries.append(found) or {}["missing"])
    admin.api.raise_request_exception = False
    address = f"/api/v1/providers/{provider.pk}"
    assert (admin.api.get(address).status_code, len(tries)) == (500, 2)
    assert (admin.api.patch(address, {}).status_code, len(tries)) == (500, 3)


def test_a_write_that_a_deletion_overtakes_is_refused(admin, provider, monkeypatch):
    monkeypatch.setattr(api.ProviderEndpoint, "provider", lambda *_: provider)
    actions.delete_provider(provider, actor=admin.actor)
    admin.api.raise_request_exception = False
    changed = admin.api.patch("/api/v1/providers/gone", {})
    assert (changed.status_code, changed.json()) == (404, {"detail": [f"“{provider}” has been deleted."]})

    with connection.cursor() as cursor:
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")  # as at a commit
    monkeypatch.setattr("providers.models.Price.clean_fields", lambda _: None)
    assert admin.api.post("/api/v1/providers/gone/prices", {"model": "strong"}).status_code == 409


def test_a_bucket_that_is_away_asks_to_be_tried_again(editor, settings, monkeypatch):
    def away(*_):
        raise EndpointConnectionError(endpoint_url="http://127.0.0.1")

    monkeypatch.setattr(BucketStorage, "save", away)
    settings.STORAGES = settings.STORAGES | {"default": {"BACKEND": "media.bucket.BucketStorage"}}
    editor.api.raise_request_exception = False
    reply = editor.api.post("/api/v1/media", {"file": BytesIO(image())}, format="multipart")
    assert (reply.status_code, "media storage" in reply.json()["detail"]) == (503, True)


def test_a_deleted_provider_is_named_to_its_own_project_alone(admin, outsider, provider):
    actions.delete_provider(provider, actor=admin.actor)
    judge = {"check": "judge", "provider": str(provider.pk), "model": "strong"}
    ours, theirs = (one.api.post("/api/v1/evals", {"name": "kind", "check": judge}).text for one in (admin, outsider))
    assert f"“{provider}” has been deleted. Choose another" in ours
    assert f"has no provider “{provider.pk}”" in theirs
