import io
import json
import zipfile

import pytest
from playwright.sync_api import expect

from benchmarks.provider import picture, spoken
from tests.agents.support import ADD, step
from tests.experiments.columns.factories import LINES, uses_the_tool
from tests.support.browser import assert_accessible
from tests.support.provider import Answer

SUMS = "q,answer\n" + "".join(f"What is {a} + 1?,{a + 1}\n" for a in range(1, 4))
TOOLS = [{"type": "function", "function": {"name": "add", "parameters": ADD["parameters"]}}]


@pytest.fixture
def connected(site, mock):
    mock.models = Answer({"data": [{"id": name} for name in ("strong", "tts-1", "whisper-1", "gpt-image-1")]})
    provider = {"name": "local", "kind": "openai", "base_url": mock.url}
    site.api.post("/providers", json=provider).raise_for_status()
    site.api.post("/providers/local/test").raise_for_status()
    return site


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def run(page):
    assert_accessible(page)
    press(page, "Run experiment")
    expect(page.locator("#run-header")).to_contain_text("Completed")
    assert "media:" not in page.locator("main").inner_text()
    assert_accessible(page)


def publish(site, address, text):
    graph = {"steps": [step("solve", text, tools=["add"])], "tools": [ADD]}
    site.api.post(address, json=graph | {"name": "adder"}).raise_for_status()


def test_an_agent_runs_beside_prompts_and_a_later_version_changes_nothing(connected, mock):
    site, mock.answer = connected, uses_the_tool
    site.api.post("/datasets/import", files={"file": ("sums.csv", SUMS)}, data={"name": "sums", "expected": "answer"})
    site.api.post("/prompts", json={"name": "ask", "messages": [{"role": "user", "content": "Solve: {{q}}"}]})
    publish(site, "/agents", "At first: {{q}}")
    page = site.open("experiments/new/")
    page.get_by_label("Prompt", exact=True).select_option(label="ask v1 (latest)")
    press(page, "Add an agent")
    expect(page.get_by_role("group", name="Column 2")).to_contain_text("1 step on strong, with 1 tool")
    press(page, "Add a prompt")
    with_tools = page.get_by_role("group", name="Column 3")
    with_tools.get_by_text("Parameters", exact=True).click()
    with_tools.get_by_label("Tools", exact=True).fill(json.dumps(TOOLS))
    with_tools.get_by_label("Tool choice").select_option(label="Required")
    press(page, "Remove Exact match")
    press(page, "Number")
    expect(page.get_by_label("Tolerance")).to_be_visible()
    run(page)

    prompt, agent, calling = (page.locator("#grid-body tr").first.locator(".box").nth(place) for place in range(3))
    expect(prompt).to_contain_text("The answer is 2.")
    expect(agent).to_contain_text("1 tool call")
    expect(calling).to_contain_text('add({"a": 1, "b": 1})')
    expect(page.locator("#grid-head")).to_contain_text("strong · ask v1 · tools add · tool_choice required")
    assert sum(request.get("tool_choice") == "required" for request in mock.requests) == 3
    address, grid = page.url, page.locator("#grid-body").inner_text()
    agent.get_by_role("link").click()
    expect(page.locator("#drawer")).to_contain_text("80 tokens in, 16 out")
    page.get_by_role("link", name="Open the trace").click()
    expect(page.get_by_role("heading", name="adder v1").first).to_be_visible()

    publish(site, "/agents/adder/versions", "Changed: {{q}}")
    page.goto(address)
    assert page.locator("#grid-body").inner_text() == grid
    mock.requests.clear()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("More", exact=True).click()
    press(page, "Rerun everything")
    expect(page.locator("#run-header")).to_contain_text("Revision 2 of 2")
    expect(page.locator("#run-header")).to_contain_text("Completed")
    expect(page.locator("#grid-head")).to_contain_text("adder v1")
    expect(page.locator("#grid-body")).to_have_text(grid, use_inner_text=True)
    assert [json.dumps(mock.requests).count(words) for words in ("At first", "Changed")] == [6, 0]


def test_one_experiment_of_each_media_type(connected, mock):
    site, archive = connected, io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        table = "".join(f"{line},{at}.wav,{at}.png,{line}\n" for at, line in enumerate(LINES))
        files.writestr("rows.csv", f"line,clip,photo,said\n{table}")
        for at, line in enumerate(LINES):
            files.writestr(f"{at}.wav", spoken(line))
            files.writestr(f"{at}.png", picture(line))
    fields = {"name": "lines", "expected": "said"}
    site.api.post("/datasets/import", files={"file": ("lines.zip", archive.getvalue())}, data=fields).raise_for_status()
    mock.answer = lambda request: json.dumps({"reason": "It is all there.", "score": 1})

    page = site.open("experiments/new/")
    start = page.url
    expect(page.get_by_label("Audio column")).to_have_value("clip")
    press(page, "Add a model")
    page.get_by_role("group", name="Model 2").get_by_label("Model", exact=True).fill("weak")
    run(page)
    expect(page.locator("#grid-head .summary").nth(1)).to_contain_text("WER 25.0%")
    expect(page.locator("#grid-body .box").first).to_contain_text("CER 0.0%")

    page.goto(start)
    page.get_by_label("Type").select_option("tts")
    page.get_by_label("Voice").fill("alloy")
    page.get_by_label("Format").select_option("wav")
    run(page)
    expect(page.locator("#grid-head")).to_contain_text("3 of 3 passed")
    player = page.locator("#grid-body .box audio").first
    assert player.evaluate("async audio => { await audio.play(); return audio.duration }") > 0.5

    page.goto(f"{start}?guided")
    page.get_by_label("Type").select_option("image")
    press(page, "Next")
    expect(page.get_by_label("What to draw")).to_have_value("{{line}}")
    press(page, "Add a prompt")
    second = page.get_by_role("group", name="Prompt 2")
    second.get_by_label("What to draw").fill("Make it night")
    second.get_by_label("Image to start from").select_option("photo")
    press(page, "Next")
    run(page)
    expect(page.locator("#grid-head")).to_contain_text("gpt-image-1 · prompt 2")
    expect(page.locator("#grid-head .rate").last).to_contain_text("3 of 3 passed")
    expect(page.locator("#grid-body .box img").first).to_have_js_property("naturalWidth", 256)
    page.get_by_role("link", name="Row 1 side by side").click()
    expect(page.locator(".gallery img")).to_have_count(2)
    assert_accessible(page)
