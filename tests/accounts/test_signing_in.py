import re
from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.test import Client
from django.utils import timezone

from accounts import throttle
from accounts.actions.people import ensure_owner, reset_password, set_active, update_account
from accounts.links import sign_in_path
from accounts.models import Attempt, User
from tests.accounts.conftest import PASSWORD, signed_in
from tests.support.team import last_audit


def sign_in(client, password=PASSWORD, email="editor@example.com", **extra):
    return client.post("/sign-in/", {"email": email, "password": password}, **extra)


def test_the_case_of_an_email_does_not_matter(known, client):
    sign_in(client, email=" Editor@Example.COM")
    assert signed_in(client)


def test_a_deactivated_person_is_shut_out(known, client):
    api, session = known.api, known.client
    set_active(known.user, False, owner=ensure_owner())
    sign_in(client)
    assert not signed_in(client)
    assert (api.get("/api/v1/prompts").status_code, session.get("/p/support/prompts/").status_code) == (401, 302)


def test_five_wrong_passwords_stop_that_address_for_a_while(known, client):
    assert [sign_in(client, "wrong").status_code for _ in range(5)] == [200] * 5
    assert (sign_in(client).status_code, signed_in(client)) == (429, False)
    assert sign_in(Client(), REMOTE_ADDR="192.0.2.9").status_code == 302
    Attempt.objects.update(at=timezone.now() - timedelta(minutes=16))
    assert sign_in(client).status_code == 302


@pytest.mark.parametrize(
    ("limit", "vary"),
    [("by_email", lambda n: {"REMOTE_ADDR": f"192.0.2.{n}"}), ("by_address", lambda n: {"email": f"{n}@example.com"})],
)
def test_spreading_guesses_does_not_escape_the_limit(known, client, monkeypatch, limit, vary):
    monkeypatch.setitem(throttle.LIMITS, limit, 2)
    assert [sign_in(client, "wrong", **vary(n)).status_code for n in range(3)] == [200, 200, 429]


def test_a_link_signs_in_once(known, client):
    link = sign_in_path(known.user)
    assert client.get(link, {"next": "/p/support/keys/?page=2"}).url == "/p/support/keys/?page=2"
    second = Client()
    second.get(link)
    assert (signed_in(client), signed_in(second)) == (True, False)


@pytest.mark.parametrize("target", ["https://example.org/", "//example.org", "/\\example.org", "javascript:1", "/a\nb"])
def test_next_leads_only_to_this_site(known, client, target):
    assert client.get(sign_in_path(known.user), {"next": target}).url == "/"
    assert sign_in(Client(), query_params={"next": target}).url == "/"


def test_a_reset_link_sets_a_password_once_and_ends_other_sessions(known, client, sends_email, mailoutbox):
    elsewhere = known.client
    client.post("/password/", {"email": "EDITOR@example.com"})
    link = re.search(r"https://evals\.example\.com(\S+)", mailoutbox[0].body)[1]
    assert Client().get(link).status_code == 200  # as a mail scanner would
    assert "too short" in client.post(link, {"password": "short"}).text
    client.post(link, {"password": "a much better one"})
    assert signed_in(client)
    assert Client().get(link).url == "/password/"
    assert elsewhere.get("/account/").status_code == 302


def test_a_reset_does_not_tell_who_has_an_account(known, sends_email, mailoutbox):
    replies = [Client().post("/password/", {"email": f"{name}@example.com"}, follow=True) for name in ("editor", "x")]
    assert all("If that address has an account" in reply.text for reply in replies)
    assert len(mailoutbox) == 1


def test_reset_emails_are_throttled(known, client, sends_email, mailoutbox):
    for _ in range(7):
        client.post("/password/", {"email": "editor@example.com"})
    assert len(mailoutbox) == 5


def test_without_email_the_page_says_how_to_get_back_in(client, db):
    assert "evalsite sign-in-link" in client.get("/password/").text


def test_the_owner_sets_up_an_account_after_the_first_link(client, db):
    client.get(sign_in_path(ensure_owner()))
    client.post("/account/", {"name": "Lead", "email": "Lead@Example.com", "password": PASSWORD})
    assert client.get("/account/").status_code == 200
    assert sign_in(Client(), email="lead@example.com").status_code == 302


@pytest.mark.parametrize("change", [{"email": "new@example.com"}, {"password": "another good one"}])
def test_changing_email_or_password_needs_the_current_one(known, change):
    form = {"name": "Editor", "email": "editor@example.com"} | change
    assert "not your current password" in known.client.post("/account/", form).text
    assert known.client.post("/account/", form | {"current": PASSWORD}).status_code == 302


def test_a_link_lets_a_forgotten_password_be_replaced(known, client):
    client.get(sign_in_path(known.user))
    client.post("/account/", {"name": "Editor", "email": "editor@example.com", "password": "another good one"})
    assert sign_in(Client(), "another good one").status_code == 302


def test_an_email_that_is_taken_is_refused(known, viewer):
    reply = known.client.post("/account/", {"name": "E", "email": "VIEWER@example.com", "current": PASSWORD})
    assert "already exists" in reply.text


def test_a_new_name_is_audited(known):
    known.client.post("/account/", {"name": "Approver", "email": "editor@example.com"})
    details = last_audit("account.changed").details
    assert (details["before"]["name"], details["after"]["name"]) == ("Editor", "Approver")


def test_a_change_under_way_cannot_bring_an_old_password_back(known):
    reset_password(User.objects.get(pk=known.user.pk), "a much better one")
    with pytest.raises(PermissionDenied):
        update_account(known.user, name="Editor", email="editor@example.com")
