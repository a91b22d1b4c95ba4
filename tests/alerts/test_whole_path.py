from playwright.sync_api import expect

from tests.alerts.steps import RULE
from tests.evals.support import ending, step
from tests.monitoring.test_browser import reply
from tests.support.browser import assert_accessible
from tests.support.pumps import eventually

ASK = step("ask", "human", {"fine": "pass", "rude": "fail"}, choices=["fine", "rude"])


def test_from_a_trace_through_a_grade_to_an_alert_at_a_webhook(site, receiver):
    graph = {"steps": [ASK, ending("pass"), ending("fail")]}
    home = f"evals/{site.api.post('/evals', json={'name': 'tone', 'graph': graph}).json()['id']}/"
    site.api.post("/evals/tone/production", json={"version": 1}).raise_for_status()
    site.api.post("/evals/tone/go-ahead", json={"version": 1}).raise_for_status()

    page = site.open("alerts/channels/new/?kind=webhook")
    page.get_by_label("Name").fill("On call")
    page.get_by_label("URL").fill(receiver.url)
    page.get_by_role("button", name="Save channel").click()
    assert page.get_by_label("Signing secret").input_value().startswith("whsec_")
    page.get_by_role("button", name="Send test").click()
    expect(page.get_by_role("row", name="Test of On call")).to_contain_text("Delivered")
    assert_accessible(page)

    site.open(f"{home}analysis/").get_by_role("link", name="Add an alert").click()
    page.get_by_label("Name").fill(RULE["name"])
    page.get_by_label("In the last").select_option("15 minutes")
    page.get_by_label("Minimum sample").fill("1")
    page.get_by_label("On call").check()
    assert_accessible(page)
    page.get_by_role("button", name="Save rule").click()
    expect(page.get_by_text("Too few results")).to_be_visible()

    reply(site, 1, "A refund? Never.")
    eventually(lambda: site.api.get("/grading").json()["results"])
    site.open("traces/").get_by_text("A refund? Never.").wait_for()
    page.get_by_role("link", name="Grading").click()
    page.get_by_role("button", name="Start grading").click()
    expect(page.get_by_text("A refund? Never.")).to_be_visible()
    page.get_by_role("button", name="rude").click()
    expect(page.get_by_role("heading", name="All graded")).to_be_visible()

    eventually(lambda: receiver.events == ["test", "alert.fired"])
    expect(site.open(f"{home}results/").get_by_role("row", name="A refund? Never.")).to_contain_text("Failed")
    expect(site.open("alerts/").get_by_role("heading", name="1 rule is firing")).to_be_visible()
    assert_accessible(page)
    for tab in ("analysis", "trust"):
        assert_accessible(site.open(f"{home}{tab}/"))
