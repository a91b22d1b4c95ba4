import json
import re

from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.pumps import eventually


def run(api, name, *models):
    columns = [{"provider": "local", "model": model, "inputs": ["q"]} for model in models]
    spec = {"dataset": "sums", "name": name, "columns": columns, "scorers": [{"check": "number"}]}
    started = api.post("/experiments", json=spec).raise_for_status().json()
    eventually(lambda: api.get(f"/experiments/{started['id']}").json()["status"] == "completed")
    return started["id"]


def test_from_a_verdict_to_the_rows_the_slices_the_judge_and_the_ranking(site, mock):
    rows = [{"q": f"What is {a} + 1?", "kind": "other" if a % 5 else "round", "sum": str(a + 1)} for a in range(50)]
    file = {"file": ("sums.jsonl", "\n".join(map(json.dumps, rows)))}
    site.api.post("/datasets/import", files=file, data={"name": "sums", "expected": "sum"}).raise_for_status()
    site.api.post("/providers", json={"name": "local", "kind": "openai", "base_url": mock.url}).raise_for_status()
    for model, price in (("strong", 10), ("weak", 1)):
        site.api.post("/providers/local/prices", json={"model": model, "input": price, "output": price})
    run(site.api, "Before", "strong")
    after = run(site.api, "After", "weak", "strong")

    page = site.open(f"experiments/{after}/")
    expect(page.get_by_role("heading", name="10 regressed, 0 improved")).to_be_visible()
    page.get_by_role("link", name="See all 10 regressions").click()
    expect(page.get_by_text("Cheaper")).to_contain_text("but lower pass rate")
    page.locator(".pairs summary").first.click()
    page.get_by_role("button", name="Word diff").click()
    expect(page.locator(".diff ins")).to_have_text("2")
    assert_accessible(page)

    page.get_by_role("link", name="Swap").click()
    expect(page.get_by_role("heading", name="0 regressed, 10 improved")).to_be_visible()
    page.get_by_role("link", name="By tag or column").click()
    expect(page.get_by_role("heading", name="Clearly better only on round.")).to_be_visible()
    page.get_by_label("Break down by").select_option(label="Tags")
    expect(page.get_by_text("No two rows share a value here")).to_be_visible()

    mock.answer = lambda request: '{"winner": "tie"}'
    page.get_by_role("link", name="Pairwise judge").click()
    page.get_by_label("Model").fill("strong")
    page.get_by_role("button", name="Judge the pairs").click()
    expect(page.get_by_role("heading", name="win rate is 50.0%")).to_be_visible()
    page.get_by_label("The baseline's column").select_option(label="strong")
    expect(page.get_by_role("heading", name="0 regressed, 0 improved")).to_be_visible()

    site.open(f"experiments/{after}/").get_by_role("link", name="Rank the columns").click()
    page.get_by_label("Cost", exact=False).first.fill("10")
    expect(page.get_by_role("heading", name="weak ranks first")).to_be_visible()
    expect(page).to_have_url(re.compile("cost=10"))
    assert_accessible(page)
