import json
import re

from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.pumps import eventually
from tests.traces.sending import export, trace_id


def add_step(page, menu, kind):
    page.get_by_label(menu, exact=True).click()
    page.locator("details.menu[open]").get_by_role("button", name=kind).click()


def save(page, how, note=""):
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_label("What changed, and why?").fill(note)
    page.get_by_role("button", name=how).click()


def test_a_simple_scorer_takes_one_form(site):
    page = site.open("evals/")
    page.get_by_role("link", name="New eval").click()
    page.get_by_label("Name").fill("final-answer")
    page.get_by_label("Kind").select_option("number")
    expect(page.get_by_label("Tolerance")).to_be_visible()
    page.get_by_label("Answer", exact=True).fill("A: 17\nThat took 2 steps")
    page.get_by_label("Expected", exact=True).fill("18")
    expect(page.locator("#outcome")).to_contain_text("Expected 18, got 2")
    page.get_by_text("Answer extraction and more").click()
    page.get_by_label("Part of the answer to use").select_option("regex")
    page.get_by_label("Pattern in the answer").fill(r"A: (\d+)")
    expect(page.locator("#outcome")).to_contain_text("Expected 18, got 17")
    assert_accessible(page)
    save(page, "Set as production")
    expect(page.get_by_role("row", name="v1 Production")).to_be_visible()
    [step] = site.api.get("/evals/final-answer").json()["graph"]["steps"]
    assert step["options"] == {"extract": {"regex": r"A: (\d+)"}, "tolerance": 0}


def test_the_editor_knows_what_production_did_and_would_do(site, server):
    saved = site.api.post("/evals", json={"name": "polite", "check": {"check": "contains", "value": "Sorry"}}).json()
    site.api.post("/evals/polite/production", json={"version": 1})
    chats = {"level": "span", "conditions": [{"field": "span_name", "value": "chat"}]}
    site.api.patch("/evals/polite/live", json={"filter": chats})
    spans = [("chat", "Sorry"), ("chat", "Sorry, no"), ("chat", "Thanks"), ("chat", "No"), ("lookup", "Shipped")]
    for number, (name, output) in enumerate(spans, 1):
        request = export(("output.value", {"stringValue": output}), name=name, traceId=trace_id(number))
        site.api.post(f"{server.url}/v1/traces", json=request)
    eventually(lambda: len(site.api.get("/evals/polite/results").json()["results"]) == 4)

    page = site.open(f"evals/{saved['id']}/edit/")
    expect(page.locator("#would-skip")).to_contain_text("filter would skip this trace")
    page.get_by_role("radio", name="Thanks").check()
    expect(page.locator("#outcome")).to_contain_text("Failed")
    page.get_by_label("Text", exact=True).fill("Thanks")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#impact")).to_contain_text("3 would change (2 pass to fail, 1 fail to pass)")
    expect(page.locator("#would-skip")).to_have_text("")
    page.get_by_role("button", name="Cancel").click()
    page.get_by_label("Text", exact=True).fill("Sorry,")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#impact")).to_contain_text("Of 4 verdicts in the last 30 days, 1 would change")


def test_build_test_save_and_restore_a_graph_then_use_it_in_an_experiment(site, server, mock):
    mock.answer = lambda body: (
        json.dumps({"answer": "no", "reason": "Curt."}) if body["model"] == "judge" else "Refund sent"
    )
    site.api.post("/providers", json={"name": "local", "kind": "openai", "base_url": mock.url})
    site.api.post(f"{server.url}/v1/traces", json=export(("output.value", {"stringValue": "No refund for you."})))
    page = site.open("evals/new/")
    page.get_by_label("Name").fill("refunds")
    page.get_by_label("Kind").select_option("filter")
    page.get_by_label("Field 1").fill("output")
    page.get_by_label("Comparison 1").select_option("contains")
    page.get_by_label("Value 1").fill("refund")
    add_step(page, "Add a step after", "Python")
    page.get_by_label("Code").fill("def evaluate(output):")
    page.get_by_label("Code").press("Enter")
    page.keyboard.type('return len(output) < 40 and "!" not in output  # short')
    page.get_by_label("Step name").fill("Short")
    expect(page.get_by_role("button", name="Short Python")).to_be_visible()
    add_step(page, "If it answers “pass”, add a step", "Judge")
    expect(page.locator("#problems")).to_contain_text("Fill in Model for")
    page.get_by_label("Model").fill("judge")
    page.get_by_label("Rubric").fill("Is it polite?")
    page.get_by_label("The judge answers with").select_option("yes_no")
    add_step(page, "If it answers “no”, add a step", "Human review")
    page.get_by_label("Question for the grader").fill("Is this rude?")
    page.get_by_role("button", name="output contains refund").click()
    expect(page.get_by_label("Field 1")).to_have_value("output")
    page.get_by_label("If it answers “no”", exact=True).select_option("end:skipped")
    assert_accessible(page)

    page.locator("#open-test").click()
    page.get_by_role("button", name="Run the whole eval").click()
    expect(page.locator("#outcome")).to_contain_text("Waiting for a person")
    expect(page.locator("#outcome")).to_contain_text("Curt.")
    assert_accessible(page)
    page.get_by_role("button", name="Only this step").click()
    expect(page.locator("#outcome")).to_contain_text("Stopped before a verdict")
    save(page, "Set as production", "First try")

    page.get_by_role("link", name="Edit or test").click()
    page.get_by_role("button", name="Human review").first.click()
    expect(page.get_by_label("Question for the grader")).to_have_value("Is this rude?")
    page.get_by_role("button", name="Remove this step").click()
    page.get_by_role("button", name="LLM judge").click()
    page.get_by_label("Rubric").fill("Is it kind?")
    page.get_by_label("If it answers “no”", exact=True).select_option("end:fail")
    save(page, "Keep as draft", "No grader")
    expect(page.get_by_text("v1 is still in production")).to_be_visible()
    expect(page.get_by_text("From v2 Draft")).to_be_visible()
    page.get_by_role("link", name="Versions").click()
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_role("row", name="v3 Draft")).to_contain_text("Restored v1")
    assert_accessible(page)
    prints = [one["fingerprint"] for one in site.api.get("/evals/refunds/versions").json()["results"]]
    assert prints[0] == prints[2] != prints[1]
    page.get_by_role("link", name="Changes").last.click()
    expect(page.locator("ins", has_text="kind")).to_be_visible()
    page.get_by_role("link", name="Steps").click()
    expect(page.get_by_text("It can ask a person")).to_be_visible()
    assert_accessible(page)

    site.api.post("/datasets/import", data={"name": "qa"}, files={"file": ("qa.csv", b"q\nMoney back?\n")})
    spec = {"dataset": "qa", "columns": [{"provider": "local", "model": "m"}]}
    assert site.api.post("/experiments", json=spec | {"scorers": [{"eval": "refunds"}]}).status_code == 400
    run = site.api.post("/experiments", json=spec | {"scorers": [{"eval": "refunds", "version": 2}]}).json()
    site.open(f"experiments/{run['id']}/").get_by_text("Refund sent").click()
    expect(page.locator(".path > li")).to_have_text(
        [re.compile("contains refund"), re.compile("Short"), re.compile("Curt")]
    )
