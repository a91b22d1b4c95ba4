from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import connection
from django.test import Client
from django.utils import timezone

from accounts.actions.invitations import admit_verified, invite
from accounts.actions.members import change_role, remove_member
from accounts.actions.people import ensure_owner, issue_sign_in_link
from accounts.models import Invitation, Membership, User
from accounts.roles import Role
from history.models import AuditEntry
from tests.accounts.conftest import PASSWORD, signed_in
from tests.support.team import Member, last_audit

NEWCOMER = {"name": "Newcomer", "password": PASSWORD}


def membership(member):
    return Membership.objects.get(user=member.user, project=member.actor.project)


def test_an_invitation_makes_an_account_with_its_role_once(admin, client):
    link = admin.api.post("/api/v1/invitations", {"email": "New@Example.com", "role": "grader"}).json()["link"]
    assert client.post(link, NEWCOMER).url == "/p/support/"
    assert Membership.objects.get(user__email="new@example.com").role == "grader"
    assert Client().post(link, NEWCOMER).status_code == 404
    assert link.rpartition("/")[2] not in str(list(AuditEntry.objects.values()))


@pytest.mark.parametrize(("address", "warned"), [("http://127.0.0.1:8000", True), ("https://evals.example.com", False)])
def test_a_link_that_no_other_computer_can_open_says_so(admin, settings, address, warned):
    settings.PUBLIC_URL = address
    page = admin.client.post("/p/support/people/", {"email": "new@example.com", "role": "approver"}).text
    assert ("only on this computer" in page) == warned


@pytest.mark.parametrize(("page", "role"), [("people", "approver"), ("keys", "application")])
def test_a_link_can_choose_the_role_that_a_form_opens_with(admin, page, role):
    assert f'value="{role}" selected' in admin.client.get(f"/p/support/{page}/?role={role}").text
    assert 'value="editor" selected' in admin.client.get(f"/p/support/{page}/").text


def test_an_invitation_is_emailed_where_email_is_set(admin, sends_email, mailoutbox):
    issued = invite("new@example.com", Role.VIEWER, actor=admin.actor)
    assert (issued.emailed, mailoutbox[0].to) == (True, ["new@example.com"])
    assert f"https://evals.example.com{issued.path}" in mailoutbox[0].body


def test_an_address_that_no_email_can_carry_still_gets_its_link(admin, sends_email):
    issued = invite("new@אa.example", Role.VIEWER, actor=admin.actor)
    assert (issued.emailed, bool(issued.path)) == (False, True)


def test_an_invitation_never_opens_an_account_that_exists(admin, outsider, client):
    path = invite(outsider.user.email, Role.VIEWER, actor=admin.actor).path
    assert "Sign in to accept" in client.post(path, NEWCOMER).text
    assert not signed_in(client)
    assert admin.client.post(path).status_code == 403
    assert outsider.client.post(path).url == "/p/support/"


def test_claiming_an_address_gives_no_right_to_its_invitations(admin, outsider, client):
    client.post(invite("target@example.com", Role.VIEWER, actor=admin.actor).path, NEWCOMER)
    invite("target@example.com", Role.ADMIN, actor=outsider.actor)
    assert client.get("/p/elsewhere/people/").status_code == 404


def test_single_sign_on_takes_an_address_back_from_whoever_claimed_it(admin, client):
    client.post(invite("target@example.com", Role.VIEWER, actor=admin.actor).path, NEWCOMER)
    assert not admit_verified("Target@example.com", "Target").check_password(PASSWORD)
    assert client.get("/account/").status_code == 302


def test_the_owners_link_takes_an_address_back_from_whoever_claimed_it(admin, client):
    client.post(invite("target@example.com", Role.VIEWER, actor=admin.actor).path, NEWCOMER)
    holder = Client()
    holder.get(issue_sign_in_link(User.objects.get(email="target@example.com"), owner=ensure_owner()))
    assert (holder.get("/account/").status_code, client.get("/account/").status_code) == (200, 302)
    assert not User.objects.get(email="target@example.com").check_password(PASSWORD)


def test_a_weak_password_keeps_the_invitation(admin, client):
    path = invite("new@example.com", Role.VIEWER, actor=admin.actor).path
    assert "too common" in client.post(path, NEWCOMER | {"password": "1234567890"}).text
    assert client.post(path, NEWCOMER).status_code == 302


@pytest.mark.parametrize("end", ["expired", "withdrawn", "replaced", "inviter demoted", "inviter removed"])
def test_an_invitation_ends(admin, project, client, end):
    other = Member(project, Role.ADMIN, "Other")
    invitation, path, _ = invite("new@example.com", Role.ADMIN, actor=other.actor)
    {
        "expired": lambda: Invitation.objects.update(created_at=timezone.now() - timedelta(days=8)),
        "withdrawn": lambda: admin.api.delete(f"/api/v1/invitations/{invitation.pk}"),
        "replaced": lambda: invite("new@example.com", Role.VIEWER, actor=admin.actor),
        "inviter demoted": lambda: change_role(membership(other), Role.EDITOR, actor=admin.actor),
        "inviter removed": lambda: remove_member(membership(other), actor=admin.actor),
    }[end]()
    assert client.post(path, NEWCOMER).status_code == 404


def test_only_an_admin_manages_people(approver, viewer):
    assert approver.client.post("/p/support/people/", {"email": "a@example.com", "role": "viewer"}).status_code == 403
    assert approver.api.patch(f"/api/v1/members/{viewer.user.pk}", {"role": "admin"}).status_code == 403
    with pytest.raises(PermissionDenied):
        remove_member(membership(viewer), actor=approver.actor)


def test_another_projects_member_is_not_found(admin, outsider):
    assert admin.api.delete(f"/api/v1/members/{outsider.user.pk}").status_code == 404
    assert admin.client.post(f"/p/support/people/{outsider.user.pk}/remove/").status_code == 404


def test_a_role_change_is_audited_with_before_and_after(admin, viewer):
    assert admin.api.patch(f"/api/v1/members/{viewer.user.pk}", {"role": "editor"}).json()["role"] == "editor"
    assert last_audit("member.role_changed").details == {"before": {"role": "viewer"}, "after": {"role": "editor"}}


def test_the_last_admin_stays(admin):
    path = f"/api/v1/members/{admin.user.pk}"
    for reply in (admin.api.delete(path), admin.api.patch(path, {"role": "viewer"})):
        assert "last admin" in reply.json()["role"][0]


@pytest.mark.django_db(transaction=True)
def test_two_admins_cannot_remove_each_other_at_once(admin, project):
    other = Member(project, Role.ADMIN, "Other")

    def remove(target, by):
        try:
            remove_member(target, actor=by.actor)
        except ValidationError:
            return "refused"
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(remove, [membership(admin), membership(other)], [other, admin])) == {None, "refused"}


def test_a_removed_members_keys_stay_dead_if_they_come_back(admin, editor, project):
    api = editor.api
    remove_member(membership(editor), actor=admin.actor)
    assert editor.client.get("/p/support/people/").status_code == 404
    Membership.objects.create(project=project, user=editor.user, role=Role.EDITOR)
    assert api.get("/api/v1/prompts").status_code == 401


def test_the_owner_is_led_to_a_first_project(client, db):
    client.force_login(ensure_owner())
    assert "Create your first project" in client.get("/", follow=True).text
    assert client.post("/projects/", {"name": "Search"}).url == client.get("/").url == "/p/search/"


def test_only_an_admin_creates_a_project(approver, admin):
    assert approver.client.post("/projects/", {"name": "Mine"}).status_code == 403
    assert "already a project “Support”" in admin.client.post("/projects/", {"name": "Support"}).text
    assert admin.client.post("/projects/", {"name": "Mine"}).url == "/p/mine/"


def test_the_people_page_takes_the_same_queries_for_any_team(admin, project, django_assert_num_queries):
    for number in range(5):
        Member(project, Role.VIEWER, f"Viewer{number}")
        invite(f"{number}@example.com", Role.VIEWER, actor=admin.actor)
    client = admin.client
    with django_assert_num_queries(7):
        assert client.get("/p/support/people/").text.count("Remove</button>") == 6


def test_what_ends_with_a_removed_admin_is_audited(admin, project):
    leaver = Member(project, Role.ADMIN, "Leaver")
    leaver.api.post("/api/v1/invitations", {"email": "friend@example.org", "role": "admin"})
    admin.api.delete(f"/api/v1/members/{leaver.user.pk}")
    assert last_audit("invitation.withdrawn").target == "friend@example.org"
    assert last_audit("key.revoked").details == {"before": {"role": "admin"}, "after": {"role": None}}
