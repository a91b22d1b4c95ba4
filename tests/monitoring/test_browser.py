import time

from playwright.sync_api import expect

from tests.evals.support import triage
from tests.monitoring.support import NO, YES
from tests.support.browser import assert_accessible
from tests.traces.sending import export, trace_id


def reply(site, number, text):
    said = ("input.value", {"stringValue": "Where is my money?"}), ("output.value", {"stringValue": text})
    body = export(*said, traceId=trace_id(number), startTimeUnixNano=time.time_ns(), endTimeUnixNano=time.time_ns())
    site.api.post(site.api.base_url.copy_with(path="/v1/traces"), json=body).raise_for_status()


def test_from_the_go_ahead_through_grading_to_rescoring(site, mock):
    mock.answer = lambda request: NO if "Never" in str(request) else YES
    site.api.post("/providers", json={"name": "local", "kind": "openai", "base_url": mock.url})
    home = f"evals/{site.api.post('/evals', json={'name': 'tone', 'graph': triage()}).json()['id']}/"
    reply(site, 1, "A refund, at once.")
    page = site.open(f"{home}versions/")
    page.get_by_role("button", name="Set as production").click()
    page.get_by_role("link", name="go-ahead").click()
    expect(page.locator("#preview")).to_contain_text("1 span of the last 24 hours matches")
    assert_accessible(page)
    page.get_by_label("Daily spending cap").fill("2")
    page.get_by_role("button", name="Give the go-ahead").click()
    expect(page.get_by_role("heading", name="v1 scores every new span")).to_be_visible()

    reply(site, 2, "A refund? Never.")
    page.get_by_role("link", name="1 waiting for a person").click()
    page.get_by_role("button", name="Start grading").click()
    expect(page.get_by_text("A refund? Never.")).to_be_visible()
    assert_accessible(page)
    page.keyboard.type("nToo curt\n2")
    expect(page.get_by_role("heading", name="All graded")).to_be_visible()

    site.open(f"{home}versions/").get_by_role("button", name="Re-score history").click()
    for _ in ("the window", "the go-ahead"):
        with page.expect_response("**/rescore/"):
            page.get_by_role("dialog").get_by_role("button", name="Re-score history").click()
        expect(page.get_by_text("This needs your go-ahead").or_(page.get_by_text("of 1 run"))).to_be_visible()
    expect(page.locator("#rescoring")).to_contain_text("completed · 1 of 1 run")

    page.get_by_role("link", name="Results").click()
    expect(page.get_by_role("row", name="Passed")).to_contain_text("Re-scored")
    assert_accessible(page)
    page.get_by_role("link", name="Failed").click()
    expect(page.locator(".path")).to_contain_text("Too curt")
    page.get_by_text("Mark as wrong").click()
    page.get_by_role("button", name="Should have passed").click()
    expect(page.get_by_text("Marked wrong.")).to_be_visible()
    assert_accessible(page)
