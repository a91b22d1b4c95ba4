import pytest

from experiments.models import Experiment
from tests.datasets.factories import make_dataset
from tests.experiments.factories import STRONG, WEAK, accepted, run, sums
from tests.promotions.steps import decide, evidence, forced, in_production, promote, set_rules
from tests.support.pumps import ended
from tests.support.team import last_audit


def request_page(version):
    return f"/p/support/reviews/new/{version.prompt_id}/{version.number}/"


def press(member, address, wish, **typed):
    return member.client.post(address, {"do": wish, "seal": member.client.get(address).context["seal"]} | typed)


def test_one_click_runs_the_version_against_production(pump, provider, versions, approver):
    forced(approver, 1)
    page = approver.client.get(request_page(versions[1]))
    assert "Run v2 against v1 in production" in page.text
    typed = {name: page.context["trial"][name].value() for name in ("dataset", "provider")} | {"model": "strong"}
    address = press(approver, request_page(versions[1]), "run", **typed).url
    run = Experiment.objects.get()
    assert [column.prompt_version for column in run.current.columns] == versions[:2]
    ended(run.latest.job)
    assert "0 regressed, 0 improved" in approver.client.get(address).text
    press(approver, address, "promote")
    assert (in_production(), last_audit("prompt.promoted").details["experiment"]) == (2, str(run.pk))


def test_the_latest_run_is_suggested_and_the_policys_dataset_goes_first(pump, versions, admin):
    make_dataset(admin.actor, sums(), "golden")
    golden, latest = evidence(admin, 1, dataset="golden"), evidence(admin, 1, wrong=[0])
    assert str(admin.client.get(request_page(versions[0])).context["candidate"].experiment.pk) == latest["id"]
    set_rules(admin, dataset="golden")
    assert str(admin.client.get(request_page(versions[0])).context["candidate"].experiment.pk) == golden["id"]


def test_a_later_try_on_a_few_rows_is_not_suggested_over_a_whole_run(pump, provider, versions, admin):
    whole = evidence(admin, 1)
    run(admin, columns=[STRONG | {"prompt": "qa", "version": 1}], limit=2)
    assert str(admin.client.get(request_page(versions[0])).context["candidate"].experiment.pk) == whole["id"]


def test_a_trial_is_offered_on_the_dataset_where_the_prompt_last_ran(pump, provider, versions, admin):
    evidence(admin, 1)
    make_dataset(admin.actor, sums(), "newer")
    offered = admin.client.get(request_page(versions[1])).context["trial"]["dataset"].value()
    assert offered == str(Experiment.objects.get().dataset_id)


def test_nobody_promotes_over_a_production_that_they_did_not_see(versions, approver, admin):
    seal = approver.client.get(request_page(versions[1])).context["seal"]
    forced(admin, 3)
    page = approver.client.post(
        request_page(versions[1]), {"do": "promote", "seal": seal, "override_reason": "Typo fix"}
    )
    assert "changed while you were looking" in page.text
    assert "Typo fix" in page.text
    assert in_production() == 3


def test_evidence_that_is_refused_cannot_become_an_override(versions, approver):
    page = press(approver, request_page(versions[0]) + "?experiment=nonsense", "promote", override_reason="Now")
    assert ("not an experiment’s id" in page.text, in_production()) == (True, None)


@pytest.mark.usefixtures("versions")
def test_a_request_waits_for_those_who_can_approve_it(editor, approver, admin):
    set_rules(admin, second_person=True)
    forced(approver, 1)
    assert ["Promote qa v1" in one.client.get("/p/support/").text for one in (editor, approver, admin)] == [0, 0, 1]


def test_the_policys_page_speaks_in_percent(admin):
    admin.client.post("/p/support/reviews/policy/", {"min_pass_rate": "87.3"})
    assert last_audit("policy.changed").details["after"]["min_pass_rate"] == 0.873
    assert 'value="87.3"' in admin.client.get("/p/support/reviews/policy/").text


@pytest.mark.usefixtures("pump", "versions")
def test_a_review_takes_a_fixed_number_of_queries(editor, approver, django_assert_num_queries):
    forced(approver, 1)
    evidence(editor, 1)
    review = accepted(promote(editor, 2, evidence(editor, 2, wrong=range(4))))
    client = approver.client
    with django_assert_num_queries(16):
        assert "4 regressed rows" in client.get(f"/p/support/reviews/{review['id']}/").text
    with django_assert_num_queries(8):
        assert "4 regressed, 0 improved" in client.get("/p/support/reviews/").text


def test_an_approver_reads_the_note_first_and_is_told_what_they_override(pump, versions, editor, approver):
    forced(approver, 1)
    evidence(editor, 1)
    review = accepted(promote(editor, 2, evidence(editor, 2, wrong=range(9)), note="Shorter", override_reason="Cost"))
    page = approver.client.get(f"/p/support/reviews/{review['id']}/").text
    assert page.index("Shorter") < page.index("9 regressed")
    assert "One check failed, one warning<" in page
    assert "Approve the override" in page


def test_the_audit_log_names_the_evidence_and_links_to_the_review(pump, versions, approver):
    review = accepted(promote(approver, 1, run := evidence(approver, 1, name="First try")))
    page = approver.client.get("/p/support/audit/?action=prompt.promoted").text
    assert f'href="/p/support/reviews/{review["id"]}/"' in page
    assert "First try" in page
    assert run["id"] not in page


def test_a_first_promotion_shows_what_it_was_chosen_over(pump, provider, versions, admin):
    run(admin, columns=[one | {"prompt": "qa", "version": 1} for one in (STRONG, WEAK)])
    page = admin.client.get(request_page(versions[0]))
    [(label, tally)] = page.context["rivals"]
    assert {label, page.context["candidate"].column.model} == {"strong", "weak"}
    assert f"<bdi>{label}</bdi> passed {tally.passed} of {tally.scored}." in page.text


def test_a_rejected_review_leads_with_the_reason(pump, versions, editor, approver):
    review = accepted(promote(editor, 1, evidence(editor, 1), ask_for_review=True))
    accepted(decide(approver, review, "reject", reason="Too terse"))
    lead = editor.client.get(f"/p/support/reviews/{review['id']}/").text.partition('aria-label="Evidence"')[0]
    assert ("Too terse" in lead, "Request it again" in lead) == (True, True)
