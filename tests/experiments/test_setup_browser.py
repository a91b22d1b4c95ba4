from playwright.sync_api import expect

from tests.support.browser import assert_accessible

CSV = "q,answer\n" + "".join(f"What is {a} + 1?,{a + 1}\n" for a in range(1, 11))


def test_set_up_a_run_step_by_step_then_edit_it(site, mock):
    site.api.post("/datasets/import", files={"file": ("sums.csv", CSV)}, data={"name": "sums", "expected": "answer"})
    site.api.post("/providers", json={"name": "local", "kind": "openai", "base_url": mock.url})
    site.api.post("/prompts", json={"name": "ask", "messages": [{"role": "user", "content": "Solve: {{q}}"}]})
    page = site.open("experiments/new/?guided")
    outlook = page.get_by_role("complementary")
    page.get_by_label("Name", exact=True).fill("First try")
    page.get_by_role("button", name="Next").click()

    expect(page.get_by_role("heading", name="Columns")).to_be_focused()
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_label("Model", exact=True)).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Prompt", exact=True).select_option(label="ask v1 (latest)")
    # Slowly enough that the form is drawn again between keys.
    page.get_by_label("Model", exact=True).press_sequentially("weak", delay=320)
    page.keyboard.press("Enter")
    expect(outlook).to_contain_text("Solve: What is 1 + 1?")
    expect(page.get_by_label("Model", exact=True)).to_be_focused()
    page.get_by_role("button", name="Next").click()

    page.get_by_role("button", name="Remove Exact match").click()
    page.get_by_role("button", name="Number", exact=True).click()
    expect(page.get_by_label("Tolerance")).to_be_visible()
    assert_accessible(page)
    assert not mock.requests
    page.get_by_role("button", name="Run experiment").click()
    expect(page.get_by_role("heading", name="First try")).to_be_visible()
    expect(page.get_by_text("80.0%").first).to_be_visible()

    page.goto(page.url.partition("?")[0] + "edit/")
    expect(outlook).to_contain_text("Nothing to run yet")
    page.get_by_label("Tolerance").fill("1")
    expect(outlook).to_contain_text("10 stored answers")
    assert_accessible(page)
    page.get_by_role("button", name="Save and run").click()
    expect(page.get_by_text("100.0%").first).to_be_visible()
    assert len(mock.requests) == 10
