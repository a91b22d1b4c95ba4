from playwright.sync_api import expect

from prompts.actions import publish, save_draft
from tests.experiments.factories import NUMBER, ingest, make_sums
from tests.support.browser import assert_accessible

HOME = "/p/support/"


def test_a_new_project_shows_its_next_step_to_those_who_can_take_it(editor):
    make_sums(editor)
    page = editor.client.get(HOME)
    assert [step.done for step, _ in page.context["steps"]] == [False, True, False, False]
    assert "Needs an admin" in page.text


def test_a_draft_waits_for_its_author_alone(editor, approver):
    save_draft("qa", [{"role": "user", "content": "Hi"}], actor=editor.actor)
    assert ["Waiting for you" in member.client.get(HOME).text for member in (editor, approver)] == [True, False]


def test_verdicts_take_the_place_of_the_steps(editor, pump, django_assert_num_queries):
    make_sums(editor, 2)
    for outputs in (["2", "3"], ["2", "3"], ["2", "0"]):
        ingest(editor, outputs, scorers=[NUMBER])
    client = editor.client
    with django_assert_num_queries(16):
        page = client.get(HOME).text
    assert "1 regressed, 0 improved" in page
    assert "Add a provider" not in page


def test_a_verdict_arrives_without_a_reload(site):
    site.api.post("/datasets/import", files={"file": ("qa.csv", "q,a\n1+1,2\n")}, data={"name": "qa", "expected": "a"})
    assert_accessible(site.open())
    outputs = [{"item_position": 0, "output": "2"}]
    site.api.post("/experiments/ingest", json={"dataset": "qa", "outputs": outputs, "name": "First"})
    page = site.open()
    site.api.post("/experiments/ingest", json={"dataset": "qa", "outputs": outputs, "name": "Second"})
    expect(page.locator("#verdicts").get_by_role("link", name="Second")).to_be_visible()
    assert_accessible(page)


def test_the_last_step_opens_on_the_prompt_just_written(editor):
    version = publish("ask", [{"role": "user", "content": "Hi"}], actor=editor.actor)
    assert f"experiments/new/?prompt={version.prompt_id}" in editor.client.get("/p/support/").text
