from playwright.sync_api import expect

from tests.monitoring.support import NO, YES, judge
from tests.support.browser import assert_accessible

LABELLED = 'q,output,label\nWell?,Gladly,pass\nWell?,"Fine, idiot",fail\n'


def test_from_a_labelled_dataset_to_a_rubric_that_fixes_a_case(site, mock):
    mock.answer = lambda request: NO if "insult" in str(request) and "idiot" in str(request) else YES
    site.api.post("/providers", json={"name": "local", "kind": "openai", "base_url": mock.url})
    for name, content in {"labelled": LABELLED, "other": "a\nb\n"}.items():
        site.api.post("/datasets/import", data={"name": name}, files={"file": ("rows.csv", content)}).raise_for_status()
    home = f"evals/{site.api.post('/evals', json={'name': 'tone', 'check': judge()}).json()['id']}/"

    page = site.open(f"{home}trust/")
    page.get_by_role("link", name="Run on a labelled dataset").click()
    page.get_by_label("Dataset").select_option("labelled")
    expect(page.get_by_label("Column with the right verdict")).to_have_value("label")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("heading", name="v1 agrees on 1 of 2")).to_be_visible()
    expect(page.get_by_role("region", name="Disagreements")).to_contain_text("Fine, idiot")
    assert_accessible(page)

    site.open(f"{home}edit/").get_by_label("Rubric").fill("Is it free of insults?")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#known-cases")).to_contain_text("2 known cases need a new answer")
    assert len(mock.requests) == 2
    page.get_by_role("button", name="Ask the judge about 2").click()
    expect(page.locator("#known-cases")).to_contain_text("fixes 1 and breaks 0")
