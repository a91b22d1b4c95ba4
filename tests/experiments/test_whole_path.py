"""From an empty project to a verdict, through the pages alone."""

import asyncio
import re
import threading

from playwright.sync_api import expect

from tests.support.provider import add_up

CSV = "q,answer\n" + "".join(f"What is {a} + 1?,{a + 1}\n" for a in range(1, 11))


def test_a_newcomer_is_told_which_rows_a_new_prompt_made_worse(site, mock):
    released = threading.Event()

    async def answer(request):
        while len(mock.requests) > 3 and not released.is_set():  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        return add_up(request | {"model": "weak" if "Guess" in str(request["messages"]) else "strong"})

    page = site.open()

    def go_to(section):
        page.get_by_role("navigation").get_by_role("link", name=section, exact=True).first.click()

    go_to("Providers")
    page.get_by_role("link", name="Add provider").click()
    page.get_by_label("Name", exact=True).fill("local")
    page.get_by_label("Base URL").fill(mock.url)
    page.get_by_role("button", name="Save and test").click()
    expect(page.get_by_text("lists 2 models")).to_be_visible()

    go_to("Datasets")
    page.get_by_role("link", name="Choose a file").click()
    page.locator("input[type=file]").set_input_files(
        {"name": "sums.csv", "mimeType": "text/csv", "buffer": CSV.encode()}
    )
    page.get_by_label("Expected").select_option("answer")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("Imported sums.csv as version 1")).to_be_visible()

    go_to("Prompts")
    page.get_by_role("link", name="New prompt").click()
    page.get_by_label("Name").fill("ask")
    page.get_by_label("Message", exact=True).first.fill("Work it out.")
    page.get_by_label("Message", exact=True).last.fill("{{q}}")
    page.get_by_role("button", name="Publish v1").click()

    mock.answer = answer
    page.locator("summary", has_text="Evaluate").press("ArrowUp")
    expect(page.get_by_role("link", name="See its experiments")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name="Run in experiment")).to_be_hidden()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.get_by_label("Name", exact=True).fill("Careful")
    page.get_by_role("button", name="Next").click()
    page.get_by_label("Model", exact=True).fill("strong")
    expect(page.get_by_role("complementary")).to_contain_text("What is 1 + 1?")
    page.get_by_role("button", name="Next").click()
    page.get_by_role("button", name="Remove Exact match").click()
    page.get_by_role("button", name="Number", exact=True).click()
    expect(page.get_by_label("Tolerance")).to_be_visible()
    page.get_by_role("button", name="Run experiment").click()
    expect(page.locator(".cell")).to_have_count(3)
    released.set()
    expect(page.locator(".cell")).to_have_count(10)
    expect(page.get_by_text("10 of 10 passed")).to_be_visible()

    page.get_by_role("link", name=re.compile("^prompt ")).click()
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Message", exact=True).first.fill("Guess.")
    page.get_by_role("button", name="Publish v2").click()
    go_to("Experiments")
    page.get_by_role("link", name="Careful").first.click()
    page.get_by_role("link", name="New run like this").click()
    expect(page.get_by_text("ask moves from v1 to v2")).to_be_visible()
    page.get_by_role("button", name="Run experiment").click()

    verdict = page.locator("#verdict")
    expect(verdict).to_contain_text("2 regressed, 0 improved")
    for text in ("What is 5 + 1?", "The answer is 6.", "The answer is 7.", "What is 10 + 1?"):
        expect(verdict.get_by_text(text).first).to_be_visible()
    expect(verdict).not_to_contain_text("What is 4 + 1?")
    assert len(mock.requests) == 20

    page.set_viewport_size({"width": 390, "height": 3000})  # on a phone, with no scrolling sideways
    expect(page.locator(".cell").first).to_be_in_viewport(ratio=0.99)
    go_to("Experiments")
    expect(page.get_by_text("2 regressed, 0 improved")).to_be_in_viewport(ratio=0.99)
