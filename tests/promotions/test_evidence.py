import re

import pytest
from django.utils.html import strip_tags

from experiments.columns import answerer_of
from prompts.actions import publish, restore
from providers.actions import create_recorded_provider
from providers.chat import Reply
from tests.datasets.factories import make_dataset
from tests.experiments.factories import (
    STRONG,
    WEAK,
    accepted,
    act,
    cells_of,
    finished,
    ingest,
    make_sums,
    record_of,
    run,
    start,
    sums,
)
from tests.promotions.steps import decide, evidence, forced, found, in_production, promote, reread, set_rules
from tests.support.provider import Answer
from tests.support.pumps import eventually

pytestmark = pytest.mark.usefixtures("pump", "versions")


def column(version, model=STRONG, **more):
    return model | {"prompt": "qa", "version": version} | more


def test_production_in_the_same_run_goes_before_a_later_run(provider, approver):
    forced(approver, 1)
    both = run(approver, columns=[column(1, WEAK), column(2)])
    evidence(approver, 1)
    review = accepted(promote(approver, 2, both))
    assert review["comparison"]["baseline"] == both["columns"][0]["id"]
    assert (review["status"], review["comparison"]["counts"]["improved"]) == ("promoted", 2)


def test_otherwise_the_baseline_is_productions_latest_run_on_the_dataset(approver):
    forced(approver, 1)
    evidence(approver, 1)
    latest = evidence(approver, 1, wrong=[0])
    make_dataset(approver.actor, sums(), "other")
    evidence(approver, 1, dataset="other")
    evidence(approver, 3)
    review = accepted(promote(approver, 2, evidence(approver, 2)))
    assert review["comparison"]["baseline"] == latest["columns"][0]["id"]


def test_a_rerun_of_production_that_has_not_completed_hides_no_regression(provider, mock, approver):
    forced(approver, 1)
    production = run(approver, columns=[column(1)])
    worse = evidence(approver, 2, wrong=range(2, 10), scorers=[{"check": "number"}])
    mock.answer = lambda request: Answer(delay=60)
    accepted(approver.api.post(f"/api/v1/experiments/{production['id']}/rerun", {}))
    meanwhile = promote(approver, 2, worse)
    act(approver, production, "stop")
    for refusal in (meanwhile, promote(approver, 2, worse)):
        assert "Worse by 80.0 points" in refusal.json()["override_reason"][0]


def test_only_answers_from_your_own_code_are_flagged_as_such(provider, approver):
    called = run(approver, columns=[column(1)])
    make_dataset(approver.actor, [row | {"note": "new"} for row in sums()])
    ingested = evidence(approver, 1)
    copy = act(approver, called, "rescore-like", like=ingested["id"])
    reviews = [accepted(promote(approver, 1, one, ask_for_review=True)) for one in (ingested, copy)]
    assert ["external" in found(review, "flagged") for review in reviews] == [True, False]


@pytest.mark.parametrize("quick_try", [{"limit": 2}, {"scorers": [{"check": "json_valid"}]}])
def test_a_later_quick_try_of_production_hides_no_regression(provider, approver, quick_try):
    forced(approver, 1)
    evidence(approver, 1)
    run(approver, columns=[column(1)], **quick_try)
    refusal = promote(approver, 2, evidence(approver, 2, wrong=range(2, 10)))
    assert (refusal.status_code, in_production()) == (400, 1)
    assert "Worse by 80.0 points" in refusal.json()["override_reason"][0]


def test_a_quick_try_does_not_show_that_a_version_is_no_worse(provider, approver):
    forced(approver, 1)
    evidence(approver, 1)
    review = accepted(promote(approver, 2, run(approver, columns=[column(2)], limit=2)))
    assert ("not_compared" in found(review, "flagged"), "regression" in found(review, "passed")) == (True, False)


def test_with_nothing_to_compare_with_the_review_says_so(approver):
    forced(approver, 1)
    review = accepted(promote(approver, 2, evidence(approver, 2)))
    assert (review["comparison"], found(review, "flagged")) == (None, ["not_compared", "external"])


def test_evidence_must_have_run_this_hash(approver, versions):
    first = evidence(approver, 1)
    assert "did not run qa v2" in promote(approver, 2, first, override_reason="Please").json()["experiment"][0]
    assert promote(approver, restore(versions[0], actor=approver.actor).number, first).json()["status"] == "promoted"


def test_a_run_of_another_prompt_with_the_same_wording_is_no_evidence(approver, versions):
    publish("twin", versions[0].messages, actor=approver.actor)
    twin = ingest(approver, [str(position + 2) for position in range(10)], prompt="twin", version=1)
    assert "did not run qa v1" in promote(approver, 1, twin).json()["experiment"][0]


def test_a_run_of_another_project_is_not_found(approver, outsider):
    make_sums(outsider)
    assert promote(approver, 1, ingest(outsider, ["2"] * 10)).status_code == 404


def test_evidence_must_be_completed_and_scored(provider, mock, approver):
    assert "was scored" in promote(approver, 1, run(approver, columns=[column(1)], scorers=[])).json()["experiment"][0]
    mock.answer = lambda request: Answer(delay=60)
    assert "completed" in promote(approver, 1, start(approver, columns=[column(1)])).json()["experiment"][0]


def test_a_stopped_run_is_no_evidence_whatever_it_has_scored(provider, mock, approver):
    mock.answer = lambda request: Answer("2", delay=0 if "is 1 +" in str(request) else 60)
    running = start(approver, columns=[column(1)])
    eventually(lambda: cells_of(approver, running))
    stopped = act(approver, running, "stop")
    assert stopped["columns"][0]["passed"] == 1
    assert "is stopped" in promote(approver, 1, stopped).json()["experiment"][0]


def test_only_a_certain_regression_needs_an_override(editor, approver):
    forced(approver, 1)
    evidence(approver, 1)
    assert "regression" in found(accepted(promote(editor, 2, evidence(editor, 2, wrong=[0, 1]))), "flagged")
    worse = evidence(editor, 2, wrong=range(8))
    assert "Worse by 80.0 points" in promote(approver, 2, worse).json()["override_reason"][0]
    assert found(accepted(promote(approver, 2, worse, override_reason="Safer")), "failed") == ["regression"]


@pytest.mark.parametrize("compared", [False, True])
def test_incomplete_evidence_needs_an_override(approver, compared):
    forced(approver, 1)
    if compared:
        evidence(approver, 1)
    broken = ingest(approver, ["2", "3", {"item_position": 2, "error": "Timed out"}], prompt="qa", version=2)
    assert "Incomplete" in promote(approver, 2, broken).json()["override_reason"][0]


def test_each_rule_of_the_policy_is_checked(editor, admin):
    make_dataset(admin.actor, sums(), "golden")
    nine_in_ten = evidence(editor, 1, wrong=[0])
    set_rules(admin, dataset="qa", min_rows=10, min_pass_rate=0.9)
    assert found(accepted(promote(editor, 1, nine_in_ten)), "failed") == []
    set_rules(admin, dataset="golden", min_rows=11, min_pass_rate=0.91)
    assert promote(editor, 1, nine_in_ten).status_code == 400
    review = accepted(promote(editor, 1, nine_in_ten, override_reason="Close enough"))
    assert found(review, "failed") == ["dataset", "min_rows", "min_pass_rate"]


def test_repetitions_do_not_count_as_rows(provider, admin):
    set_rules(admin, min_rows=4)
    repeated = run(admin, columns=[column(1)], limit=3, repetitions=2)
    assert "4 rows, and this scored 3" in promote(admin, 1, repeated).json()["override_reason"][0]


def test_a_policy_that_tightened_meanwhile_needs_the_approvers_reason(editor, admin):
    review = accepted(promote(editor, 1, evidence(editor, 1)))
    set_rules(admin, min_rows=100)
    assert "100 rows" in decide(admin, review, "approve").json()["reason"][0]
    assert decide(admin, review, "approve", reason="It came first").json()["override_reason"] == "It came first"


def test_another_model_or_other_parameters_are_flagged(provider, editor):
    publish("qa", [{"role": "user", "content": "{{q}}"}], model="strong", params={"seed": 1}, actor=editor.actor)
    both = run(editor, columns=[column(4, WEAK, params={"seed": 2}), column(4)])
    assert found(accepted(promote(editor, 4, both)), "flagged") == []
    other = accepted(promote(editor, 4, both, column=both["columns"][0]["id"]))
    assert found(other, "flagged") == ["other_model", "other_params"]


def test_recorded_answers_are_flagged(provider, admin):
    live = record_of(run(admin, columns=[column(1)], limit=1))
    chat = answerer_of(live.current.columns[0], live.snapshot).request(live.snapshot.rows[0].values)
    create_recorded_provider("tape", "strong", {chat.fingerprint: Reply("2")}, actor=admin.actor)
    replayed = run(admin, columns=[column(1, provider="tape")], limit=1)
    assert found(accepted(promote(admin, 1, replayed)), "flagged") == ["recorded"]


def test_nothing_later_changes_what_the_approver_saw(provider, mock, editor, approver):
    forced(approver, 1)
    old, new = run(editor, columns=[column(1)]), run(editor, columns=[column(2, WEAK)])
    review = accepted(promote(editor, 2, new))

    def evidence_shown():
        page = approver.client.get(f"/p/support/reviews/{review['id']}/").text
        return " ".join(strip_tags(re.search(r'<div class="answer".*Conversation', page, re.S)[0]).split())

    seen = evidence_shown()
    assert "2 regressed rows" in seen
    failed = next(cell for cell in cells_of(editor, new) if cell["status"] == "failed")
    accepted(
        editor.api.post(
            f"/api/v1/experiments/{new['id']}/cells/{failed['id']}/comments", {"text": "Fine", "grade": "passed"}
        )
    )
    mock.answer = lambda request: "0"
    make_dataset(editor.actor, sums(3))
    for one in (old, new):
        act(editor, finished(editor, one), "rerun")
        act(editor, one, "edit", scorers=[{"check": "json_valid"}])
        accepted(editor.api.patch(f"/api/v1/experiments/{one['id']}", {"archived": True}))
        assert "Archive it instead" in editor.api.delete(f"/api/v1/experiments/{one['id']}").text
    assert reread(editor, review) == review
    pointer = " One of the two has been rerun or re-scored since. Compare them as they are now."
    assert (
        re.sub(r" This is its revision 1 of \d, as it was attached\.", "", evidence_shown().replace(pointer, ""))
        == seen
    )
    assert (decide(approver, review, "approve").status_code, in_production()) == (200, 2)


def test_erasing_a_row_takes_its_text_from_a_review_and_leaves_the_verdict(admin):
    forced(admin, 1)
    evidence(admin, 1)
    new = ingest(admin, ["A private answer", *map(str, range(3, 12))], prompt="qa", version=2)
    review = accepted(promote(admin, 2, new, ask_for_review=True))
    address = f"/p/support/reviews/{review['id']}/"
    assert "A private answer" in admin.client.get(address).text
    assert admin.api.post(f"/api/v1/datasets/qa/rows/{cells_of(admin, new)[0]['row']}/erase").status_code < 300
    page = admin.client.get(address).text
    assert ("A private answer" in page, "1 regressed row" in page) == (False, True)
    assert reread(admin, review) == review
