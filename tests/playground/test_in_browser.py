from playwright.sync_api import expect

from tests.support.provider import failure
from tests.support.streams import event, streamed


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
