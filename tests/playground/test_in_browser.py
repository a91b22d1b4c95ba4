from playwright.sync_api import expect

from tests.support.provider import failure
from tests.support.streams import ENDING, event, streamed


def test_a_blank_panel_is_written_stopped_refused_and_saved(site, mock):
    site.api.post("/providers", json={"name": "local", "kind": "openai", "base_url": mock.url, "max_concurrency": 1})
    page = site.open("playground/")
    ask = page.get_by_role("button", name="Ask panel 1")
    page.get_by_label("Model", exact=True).fill("")
    ask.click()
    expect(page.get_by_text("Name a model.")).to_be_visible()

    mock.answer = lambda _: streamed(event(content="<b>Once</b> upon"), lambda: False)
    page.get_by_label("Model", exact=True).fill("strong")
    page.get_by_role("button", name="Add message").click()
    page.keyboard.type("Be {{tone of voice}}.")
    page.get_by_label("tone of voice").fill("brief")
    page.get_by_label("question").fill("A story?")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("<b>Once</b> upon")).to_be_visible()
    assert [message["content"] for message in mock.requests[0]["messages"]] == ["A story?", "Be brief."]
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("Stopped.")).to_be_visible()

    mock.answer = lambda _: failure(401)
    ask.click()  # it gets the provider's only slot, so the stopped call has ended
    expect(page.get_by_text("refused the API key")).to_be_visible()

    page.get_by_label("Prompt", exact=True).fill("story")
    page.get_by_role("button", name="Save as v1").click()
    expect(page.get_by_role("link", name="v1")).to_be_visible()
    assert site.api.get("/prompts/story?version=1").json()["variables"] == ["question", "tone of voice"]


def test_panels_and_answers_outlive_a_reload_until_they_are_cleared(site, mock):
    site.api.post("/providers", json={"name": "local", "kind": "openai", "base_url": mock.url})
    mock.answer = lambda _: streamed(event(content="Four"), *ENDING)
    page = site.open("playground/")
    page.get_by_label("Model", exact=True).fill("strong")
    page.get_by_label("question").fill("2 + 2?")
    page.get_by_role("button", name="Add a panel").click()
    page.get_by_role("region", name="Panel 2").get_by_label("Message", exact=True).first.fill("Be brief.")
    page.get_by_label("Message", exact=True).first.fill("Take your time.")
    page.get_by_role("button", name="Ask panel 2").click()
    expect(page.get_by_text("tokens in")).to_be_visible()

    page.reload()
    expect(page.get_by_role("region", name="Panel 2")).to_contain_text("Four")
    messages = [box.input_value() for box in page.get_by_label("Message", exact=True).all()]
    assert messages == ["Take your time.", "{{question}}", "Be brief.", "{{question}}"]
    expect(page.get_by_label("question")).to_have_value("2 + 2?")

    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Start over").click()
    expect(page.get_by_label("Message", exact=True)).to_have_count(2)
    expect(page.get_by_label("question")).to_have_value("")
