from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.core.exceptions import PermissionDenied
from django.db import connection
from rest_framework.test import APIClient

from accounts.actions.keys import create_key
from accounts.actor import Actor
from accounts.roles import Role
from history.models import AuditEntry
from promotions.actions import reviews
from promotions.models import Review
from tests.promotions.steps import decide, forced, in_production, promote, reread, set_rules
from tests.support.team import last_audit

pytestmark = pytest.mark.usefixtures("versions")


class Terminal:
    def __init__(self, project, role):
        key = create_key("ci", role, actor=Actor.system(project))
        self.api = APIClient(headers={"Authorization": f"Bearer {key}"})


def test_without_evidence_a_reason_is_needed_and_logged(approver):
    assert "override_reason" in promote(approver, 1, override_reason="  ").json()
    assert in_production() is None
    assert forced(approver, 1)["status"] == "promoted"
    assert approver.api.get("/api/v1/prompts/qa?label=production").json()["version"] == 1
    assert last_audit("prompt.promoted").details["override_reason"] == "Needed now"


def test_an_editor_requests_and_an_approver_approves(editor, approver):
    review = forced(editor, 1)
    assert (review["status"], in_production()) == ("pending", None)
    assert decide(editor, review, "approve").status_code == 403
    assert decide(approver, review, "approve").json()["status"] == "promoted"
    entry = last_audit("prompt.promoted")
    assert (entry.user, entry.details["requested_by"], in_production()) == (approver.user, review["author"], 1)


@pytest.mark.parametrize("action", [reviews.approve, reviews.reject, reviews.roll_back])
def test_the_action_itself_refuses_an_editor_and_another_projects_admin(editor, outsider, action):
    review = Review.objects.get(pk=forced(editor, 1)["id"])
    for member in (editor, outsider):
        with pytest.raises(PermissionDenied):
            action(review, {"reason": "Because"}, actor=member.actor)


def test_a_rejection_needs_a_reason_and_is_final(editor, approver):
    review = forced(editor, 1)
    assert "reason" in decide(approver, review, "reject").json()
    assert decide(approver, review, "reject", reason="Too terse").json()["status"] == "rejected"
    assert last_audit("promotion.rejected").details["reason"] == "Too terse"
    assert decide(approver, review, "approve").status_code == 400


def test_only_the_author_withdraws(editor, approver):
    review = forced(editor, 1)
    assert decide(approver, review, "withdraw").status_code == 403
    assert decide(editor, review, "withdraw").json()["status"] == "withdrawn"


@pytest.mark.parametrize(("role", "status"), [(Role.EDITOR, "pending"), (Role.APPROVER, "promoted")])
def test_by_default_a_terminal_key_acts_by_its_role(project, role, status):
    assert forced(Terminal(project, role), 1)["status"] == status


def test_a_second_person_is_not_the_author_by_key_or_by_page(approver, admin):
    set_rules(admin, second_person=True)
    review = forced(approver, 1)
    assert review["status"] == "pending"
    assert decide(approver, review, "approve").status_code == 403
    assert approver.client.post(f"/p/support/reviews/{review['id']}/respond/", {"do": "approve"}).status_code == 403
    assert decide(admin, review, "approve").json()["status"] == "promoted"


def test_a_terminal_key_is_neither_of_two_people(project, editor, admin):
    terminal = Terminal(project, Role.ADMIN)
    earlier = forced(Terminal(project, Role.EDITOR), 1)
    set_rules(admin, second_person=True)
    assert promote(terminal, 1, override_reason="Now").status_code == 403
    assert decide(terminal, forced(editor, 1), "approve").status_code == 403
    assert decide(admin, earlier, "approve").status_code == 403


def test_a_request_is_stale_once_production_moved_even_away_and_back(editor, approver):
    forced(approver, 1)
    review = forced(editor, 3)
    decide(approver, forced(approver, 2), "roll-back")
    assert "stale" in decide(approver, review, "approve").json()["status"][0]
    assert (reread(editor, review)["status"], in_production()) == ("stale", 1)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("numbers", [(1,), (1, 2)], ids=["one request", "rival requests"])
def test_two_approvals_at_once_promote_once(editor, approver, admin, numbers):
    reviews, together = [forced(editor, number) for number in numbers], Barrier(2)
    assert approver.api
    assert admin.api

    def approve(member, review):
        together.wait()
        try:
            return decide(member, review, "approve").status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as threads:
        assert sorted(threads.map(approve, [approver, admin], [reviews[0], reviews[-1]])) == [200, 400]
    assert AuditEntry.objects.filter(action="prompt.promoted").count() == 1


def test_each_rollback_goes_further_back_and_is_logged(approver):
    first, second, third = (forced(approver, number) for number in (1, 2, 3))
    assert decide(approver, second, "roll-back").status_code == 400
    assert decide(approver, third, "roll-back").json()["status"] == "rolled_back"
    assert (decide(approver, third, "roll-back").status_code, in_production()) == (400, 2)
    decide(approver, second, "roll-back")
    details = last_audit("prompt.rolled_back").details
    assert (details["before"], details["after"]) == ({"version": 2}, {"version": 1})
    assert (decide(approver, first, "roll-back").status_code, in_production()) == (400, 1)


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"version": 1}, "version"),
        ({"version": 9}, "version"),
        ({"version": "latest"}, "version"),
        ({"experiment": "nonsense"}, "experiment"),
        ({"override_reason": "x" * 10_001}, "override_reason"),
        ({"reason": "misspelt"}, "reason"),
    ],
)
def test_a_bad_request_names_its_field(approver, body, field):
    forced(approver, 1)
    response = approver.api.post("/api/v1/prompts/qa/promote", {"version": 2, "override_reason": "Now"} | body)
    assert (response.status_code // 100, list(response.json()), in_production()) == (4, [field], 1)


def test_comments_and_decisions_make_one_conversation(grader, editor, approver):
    review = forced(editor, 1)
    decide(grader, review, "comments", text="Is the tone right?")
    decide(approver, review, "approve", reason="It is.")
    events = editor.api.get(f"/api/v1/reviews/{review['id']}/comments").json()["results"]
    assert [(one["status"], one["text"]) for one in events] == [("", "Is the tone right?"), ("promoted", "It is.")]


def test_the_list_is_filtered_in_a_fixed_number_of_queries(editor, approver, django_assert_num_queries):
    forced(approver, 1)
    waiting = [forced(editor, number)["id"] for number in (2, 3)]
    with django_assert_num_queries(4):
        listed = editor.api.get("/api/v1/reviews?status=pending&prompt=qa").json()["results"]
    assert [one["id"] for one in listed] == waiting[::-1]


def test_an_editor_who_approves_is_refused_before_anything_else_is_looked_at(editor):
    decide(editor, forced(editor, 1), "withdraw")
    with pytest.raises(PermissionDenied, match="approver role"):
        reviews.approve(Review.objects.get(), {}, actor=editor.actor)
