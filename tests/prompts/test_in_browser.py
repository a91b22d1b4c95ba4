from playwright.sync_api import expect

from tests.support.browser import assert_accessible


def test_write_draft_publish_label_compare_and_restore(site):
    page = site.open("prompts/")
    page.get_by_role("link", name="New prompt").click()
    page.get_by_label("Name").fill("triage")
    messages = page.get_by_label("Message", exact=True)
    messages.nth(0).fill("Sort the ticket.")
    messages.nth(1).fill("{{Ticket text}}")
    expect(page.locator("#variables")).to_have_text("Ticket text")
    assert_accessible(page)
    page.get_by_role("button", name="Save draft").click()
    page.get_by_role("link", name="Edit").click()
    page.get_by_role("button", name="Publish v1").click()

    page.get_by_role("link", name="Edit").click()
    messages.nth(0).fill("Route the ticket.")
    page.get_by_role("button", name="Add message").click()
    page.keyboard.type("An example")
    page.get_by_role("button", name="Move up").last.click()
    messages.nth(0).press("Control+Enter")
    page.get_by_role("button", name="Labels").click()
    page.get_by_role("combobox", name="Label").fill("staging")
    page.get_by_role("button", name="Add label").click()
    expect(page.get_by_role("navigation", name="Versions")).to_contain_text("staging")
    assert_accessible(page)
    served = site.api.get("/prompts/triage?label=staging").json()["messages"]
    assert [message["content"] for message in served] == ["Route the ticket.", "An example", "{{Ticket text}}"]

    page.get_by_role("link", name="Changes").click()
    expect(page.locator("ins")).to_have_text(["Route", "An example"])
    assert_accessible(page)
    page.get_by_role("link", name="v1").click()
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_text("Restored v1 as v3.")).to_be_visible()


def test_a_version_passes_through_the_editor_with_its_hash(site):
    call = {"id": "1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
    messages = [
        {"role": "system", "content": "\n  Spaces and </textarea> stay \n"},
        {"role": "user", "content": [{"type": "text", "text": "{{q}}"}]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Found"},
    ]
    tool = {"type": "function", "function": {"name": "find", "parameters": {"z": 1, "a": 2}}}
    params = {"temperature": 0, "top_p": 1.0, "tools": [tool]}
    first = site.api.post("/prompts", json={"name": "agent", "messages": messages, "params": params}).json()
    page = site.open(f"prompts/{first['id']}/edit/")
    page.get_by_role("button", name="Publish v2").click()
    expect(page.get_by_text("Published v2.")).to_be_visible()
    assert site.api.get("/prompts/agent?version=2").json()["version_hash"] == first["version_hash"]
