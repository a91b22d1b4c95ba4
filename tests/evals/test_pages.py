import pytest
from django.urls import reverse
from playwright.sync_api import expect

from evals.actions import save_eval
from evals.checks import CHECKS
from evals.models import Eval
from tests.support.browser import assert_accessible


def address(name, project, *arguments):
    return reverse(f"evals:{name}", args=[project.slug, *arguments])


@pytest.fixture
def saved(editor):
    return save_eval("sum", check={"check": "number"}, actor=editor.actor).eval


@pytest.mark.parametrize("kind", CHECKS)
def test_each_check_has_a_form_that_can_be_tried_while_empty(project, editor, kind):
    reply = editor.client.post(address("new", project), {"eval-kind": kind, "do": "try"})
    assert CHECKS[kind].label in reply.text
    assert not Eval.objects.exists()


def test_a_refused_form_keeps_what_was_typed(project, editor):
    typed = {"eval-name": "digits", "eval-kind": "regex", "regex-kind": "regex", "regex-pattern": "(oops"}
    reply = editor.client.post(address("new", project), typed)
    assert 'value="(oops"' in reply.text
    assert "RE2" in reply.context["scorer"].errors["pattern"][0]


def test_a_new_eval_does_not_overwrite_a_namesake(project, editor, saved):
    reply = editor.client.post(address("new", project), {"eval-name": "sum", "eval-kind": "json_valid"})
    assert "has this name already" in reply.text
    assert saved.versions.count() == 1


def test_a_viewer_reads_but_does_not_edit(project, viewer, outsider, saved):
    assert "Edit or try" not in viewer.client.get(saved.get_absolute_url()).text
    assert viewer.client.get(address("edit", project, saved.pk)).status_code == 403
    assert viewer.client.post(address("production", project, saved.pk, 1)).status_code == 403
    assert outsider.client.get(address("detail", outsider.actor.project, saved.pk)).status_code == 404


def test_the_list_takes_a_fixed_number_of_queries(project, editor, django_assert_num_queries):
    for name in "abcd":
        save_eval(name, check={"check": "number"}, actor=editor.actor)
    client = editor.client
    with django_assert_num_queries(7):
        client.get(address("list", project))


def test_the_admin_shows_evals(editor, saved):
    assert "sum" in editor.client.get("/admin/evals/eval/").text
    assert "sum v1" in editor.client.get("/admin/evals/evalversion/").text


def test_write_try_and_revise_an_eval(site):
    page = site.open("evals/")
    page.get_by_role("link", name="New eval").click()
    page.get_by_label("Name").fill("final-answer")
    page.get_by_label("Check", exact=True).select_option("number")
    page.get_by_label("Answer", exact=True).fill("A: 17\nThat took 2 steps")
    page.get_by_label("Expected", exact=True).fill("18")
    expect(page.locator("#outcome")).to_contain_text("Expected 18, got 2")
    page.get_by_text("Answer extraction and more").click()
    page.get_by_label("Part of the answer to use").select_option("regex")
    page.get_by_label("Pattern in the answer").fill(r"A: (\d+)")
    expect(page.locator("#outcome")).to_contain_text("Expected 18, got 17")
    assert_accessible(page)
    page.get_by_role("button", name="Save").click()

    page.get_by_role("button", name="Set as production").click()
    page.get_by_role("link", name="Edit or try").click()
    page.get_by_label("Tolerance").fill("1")
    page.get_by_label("What changed, and why?").fill("Allow rounding")
    page.get_by_role("button", name="Save as v2").click()
    expect(page.get_by_text("New runs use v1, which is in production")).to_be_visible()
    assert_accessible(page)
    options = site.api.get("/evals/final-answer?version=2").json()["graph"]["steps"][0]["options"]
    assert options == {"extract": {"regex": r"A: (\d+)"}, "tolerance": 1}
