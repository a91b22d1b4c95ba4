import pytest
from django.apps import apps
from django.contrib.admin import site as admin_site
from django.test import Client
from django.urls import reverse

from accounts.actions.invitations import invite
from accounts.actions.people import ensure_owner
from accounts.models import ApiKey, Invitation
from accounts.roles import Role
from evalsite.admin import large
from history.models import AuditEntry
from prompts.actions import move_label, publish, save_draft
from prompts.models import PromptVersion
from tests.support.browser import assert_accessible
from tests.support.team import last_audit

HELLO = [{"role": "user", "content": "Hello"}]


def address(model, page="changelist", *arguments):
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{page}", args=arguments)


def fill(member, name):
    move_label("staging", publish(name, HELLO, actor=member.actor), actor=member.actor)
    save_draft(name, HELLO, actor=member.actor)
    invite(f"{name}@example.com", Role.VIEWER, actor=member.actor)
    return member.key


def every_page(client):
    """Each list, and each record of the instance, whoever it belongs to."""
    for model in admin_site._registry:
        yield client.get(address(model), {"q": "e"})
        yield client.get(address(model))
        for pk in model._default_manager.values_list("pk", flat=True):
            yield client.get(address(model, "change", pk))


@pytest.fixture
def owner(db):
    client = Client()
    client.force_login(ensure_owner())
    return client


def test_django_q_is_absent(owner):
    assert not any(admin_site.is_registered(model) for model in apps.get_app_config("django_q").get_models())
    assert owner.get("/admin/django_q/schedule/add/").status_code == 404


@pytest.mark.parametrize("app", ["accounts", "history", "prompts"])
def test_every_model_is_there(app):
    assert [model for model in apps.get_app_config(app).get_models() if not admin_site.is_registered(model)] == []


def test_the_owner_sees_every_page_and_no_secret(owner, admin):
    fill(admin, "ours")
    admin.user.set_password("a long password")
    admin.user.save()
    pages = list(every_page(owner))
    assert {page.status_code for page in pages} == {200}
    secrets = [admin.user.password, ApiKey.objects.get().digest, Invitation.objects.get().digest]
    assert not [secret for secret in secrets for page in pages if secret in page.text]


def test_nothing_of_another_project_shows(admin, outsider):
    fill(admin, "ours")
    fill(outsider, "theirs")
    text = "".join(page.text for page in every_page(admin.client))
    assert "ours v1" in text
    assert not [word for word in ("theirs", "Elsewhere", "Outsider") if word in text]


def test_it_needs_the_editor_role_and_accounts_need_the_owner(grader, editor, admin):
    assert grader.client.get("/admin/", follow=True).status_code == 403
    assert editor.client.get(address(ApiKey)).status_code == 403
    assert admin.client.get("/admin/accounts/user/").status_code == 403


def test_a_large_list_leads_through_all_its_records_a_stretch_at_a_time(admin, monkeypatch):
    monkeypatch.setattr(large, "STRETCH", 4)
    monkeypatch.setattr(admin_site._registry[AuditEntry], "list_per_page", 2)
    for name in "abc":
        fill(admin, name)
    seen, query = [], "?o=1"
    while query:
        shown = admin.client.get(address(AuditEntry) + query).context["cl"]
        seen += [entry.pk for entry in shown.result_list]
        query = shown.get_query_string({"p": 2}) if shown.multi_page and shown.page_num == 1 else shown.older
    assert seen == list(AuditEntry.objects.order_by("-pk").values_list("pk", flat=True))
    assert len(seen) > 8


def test_a_hidden_column_cannot_be_filtered_on(admin):
    assert admin.client.get(address(ApiKey), {"digest__startswith": "a"}).status_code == 400
    assert admin.client.get(address(ApiKey), {"project": "support"}).status_code == 200


@pytest.mark.parametrize("path", ["password_change/", "r/1/1/"])
def test_djangos_side_doors_are_shut(owner, path):
    assert owner.get(f"/admin/{path}").status_code == 404


@pytest.mark.parametrize("page", ["change", "delete"])
def test_no_form_writes(owner, admin, page):
    fill(admin, "ours")
    for model in admin_site._registry:
        if model._meta.app_label in ("accounts", "history", "prompts") and (record := model._default_manager.first()):
            assert owner.post(address(model, page, record.pk), {"post": "yes"}).status_code == 403


def test_a_write_goes_through_its_action(admin):
    fill(admin, "ours")
    for model, action in ((ApiKey, "revoke"), (PromptVersion, "restore")):
        admin.client.post(address(model), {"action": action, "_selected_action": model.objects.get().pk})
    assert (last_audit("key.revoked").user, last_audit("prompt.published").details["after"]) == (
        admin.user,
        {"version": 2},
    )


def test_only_the_owner_makes_a_sign_in_link(owner, admin, viewer):
    asked = {"action": "sign_in_links", "_selected_action": viewer.user.pk}
    assert admin.client.post("/admin/accounts/user/", asked).status_code == 403
    assert f"/sign-in/{viewer.user.pk}/" in owner.post("/admin/accounts/user/", asked).text
    assert last_audit("account.link_issued").target == "Viewer"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_looks_like_the_portal_with_no_console_error(site, server, scheme):
    site.api.post("/prompts", json={"name": "qa", "messages": HELLO})
    page, errors = site.open("prompts/"), []
    page.emulate_media(color_scheme=scheme)
    background = "getComputedStyle(document.body).backgroundColor"
    portal = page.evaluate(background)
    page.on("console", lambda line: line.type == "error" and errors.append(line.text))
    for name in ("Admin", "Prompt versions", "qa v1"):
        page.get_by_role("link", name=name, exact=True).first.click()
        page.wait_for_load_state()
        assert page.evaluate(background) == portal
        assert_accessible(page)
    assert not errors
