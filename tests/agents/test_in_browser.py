from playwright.sync_api import expect

from tests.agents.support import calls_once
from tests.support.browser import assert_accessible


def publish(page, note):
    page.locator("#review").click()
    page.get_by_label("What changed, and why?").fill(note)
    page.get_by_role("dialog").get_by_role("button", name="Publish").click()


def tab(page, name):
    page.get_by_label("Panel").get_by_role("button", name=name).click()


def test_an_agent_is_built_tried_published_and_changed(site, mock):
    mock.answer = calls_once("shout", {"query": "order 7"})
    site.api.post("/providers", json={"name": "local", "base_url": mock.url})
    page = site.open("agents/")
    step, tool = page.locator("#step-panel"), page.locator("#tool-panel")
    page.get_by_role("link", name="New agent").click()
    page.get_by_label("Agent name").fill("support")
    step.get_by_label("Name", exact=True).fill("find")
    step.get_by_label("Model").fill("strong")
    step.get_by_text("New tool").click()
    step.get_by_role("button", name="Python").click()
    tool.get_by_label("Name", exact=True).fill("shout")
    expect(page.locator("#problems")).to_contain_text("Define a function named shout")
    tool.get_by_label("Code").fill("def shout(query):\n    return query.upper()")
    expect(page.locator("#problems")).to_be_hidden()
    assert_accessible(page)
    tab(page, "Step")
    expect(step.get_by_label("shout")).to_be_checked()
    step.get_by_role("button", name="Add a step after").click()
    expect(step.get_by_label("Message", exact=True).last).to_have_value("{{find}}")
    step.get_by_label("Message", exact=True).last.fill("Found {{find}} for {{customer}}")
    expect(page.locator(".diagram")).to_contain_text("customer")
    assert_accessible(page)

    tab(page, "Try")
    page.get_by_label("question").fill("Where is it?")
    page.get_by_label("customer").fill("Ada")
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#outcome pre").first).to_have_text("Found ORDER 7 for Ada")
    expect(page.locator("#outcome summary")).to_have_count(4)
    assert_accessible(page)
    page.get_by_label("customer").fill("Bo")
    expect(page.locator("#run")).to_contain_text("changed since this result")
    expect(page.locator("#outcome")).to_contain_text("Found ORDER 7 for Ada")
    assert len(mock.requests) == 3

    publish(page, "First")
    expect(page.get_by_text("v1 is published.")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="Edit or try").click()
    step.get_by_label("Model").fill("weak")
    page.get_by_role("button", name="Save draft").click()
    page.get_by_role("link", name="Open").click()
    expect(step.get_by_label("Model")).to_have_value("weak")
    publish(page, "Cheaper")
    page.get_by_role("link", name="Versions").click()
    page.get_by_role("link", name="Changes").click()
    expect(page.locator("del")).to_have_text(["strong"])
    expect(page.locator("ins")).to_have_text(["weak"])
    assert site.api.get("/agents/support?version=1").json()["steps"][0]["model"] == "strong"
