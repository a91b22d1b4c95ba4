import pytest
from django.urls import reverse

from evals.actions import save_eval
from evals.models import Eval
from evals.steps import KINDS
from tests.evals.support import ending, step, triage


def address(name, project, *arguments):
    return reverse(f"evals:{name}", args=[project.slug, *arguments])


@pytest.fixture
def saved(editor):
    return save_eval("sum", check={"check": "number"}, actor=editor.actor).eval


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_has_a_form_that_can_be_tested_while_empty(project, editor, kind):
    reply = editor.client.post(address("new", project), {"steps": "s0", "s0-kind": kind, "do": "test:whole"})
    assert reply.context["step"].step.kind == kind
    assert not Eval.objects.exists()


def test_a_judge_without_a_provider_says_what_to_do(project, editor):
    pages = [editor.client.get(address("new", project), {"check": kind}).text for kind in ("judge", "number")]
    assert ["An admin can connect a provider" in page for page in pages] == [True, False]


def test_a_refused_form_keeps_what_was_typed(project, editor):
    typed = {
        "eval-name": "digits",
        "steps": "s0",
        "s0-kind": "regex",
        "s0-regex-filled": 1,
        "s0-regex-pattern": "(oops",
    }
    reply = editor.client.post(address("new", project), typed | {"save": "draft"})
    assert 'value="(oops"' in reply.text
    assert "RE2" in reply.context["step"].options.errors["pattern"][0]


def test_a_new_eval_does_not_overwrite_a_namesake(project, editor, saved):
    reply = editor.client.post(address("new", project), {"eval-name": "sum", "save": "draft"})
    assert "has this name already" in reply.text
    assert saved.versions.count() == 1


def guarded_by(first):
    return {"steps": [first | {"routes": {"pass": "odd", "fail": "fail"}}, ending("fail"), ODD], "required": False}


ODD = step("odd", "verdict", verdict="pass", score=0.5, reason="Half")
NEAR = step("near", "similarity", extract={"after": "A: "}) | {"threshold": 0.5, "mapping": {"expected": "field:input"}}


@pytest.mark.parametrize(
    "graph",
    [
        triage(),
        guarded_by(NEAR),
        {"steps": [NEAR]},
        {"steps": [step("t", "toxicity", provider="local", model="m", params={"temperature": 0})]},
        {"steps": [step("h", "human", choices=["fail", "pass"])]},
    ],
)
def test_opening_and_saving_changes_nothing(project, editor, provider, graph):
    first = save_eval("same", graph=graph, actor=editor.actor)
    page = address("edit", project, first.eval_id)
    data = editor.client.get(page).context["form"].data
    assert editor.client.post(page, dict(data.lists()) | {"save": "draft"}).url == page
    second = Eval.objects.get().latest
    assert (second.number, second.fingerprint, second.defaults) == (2, first.fingerprint, first.defaults)


def test_removing_a_step_closes_the_gap_and_a_cycle_is_named(project, editor, provider):
    page = address("edit", project, save_eval("triage", graph=triage(), actor=editor.actor).eval_id)
    data = dict(editor.client.get(page).context["form"].data.lists())
    steps = editor.client.post(page, data | {"do": "remove:s1"}).context["steps"]
    assert (steps.graph()["steps"][0]["routes"]["yes"], steps.problems) == ("tone", [])
    reply = editor.client.post(page, data | {"s2-route0": "s1", "save": "draft"})
    assert "Cycle: “short” → “tone” → “short”" in reply.text


@pytest.mark.parametrize(
    "wish", ["add:", "add:judge:s9:x", "add:nothing::", "remove:", "remove:s0", "select:x", "test:x"]
)
def test_a_stale_button_does_no_harm(project, editor, wish):
    data = {"steps": ["s0", "?"], "s0-route0": "end:nothing", "do": wish, "test-source": "row"}
    assert editor.client.post(address("new", project), data).status_code == 200


def test_a_viewer_reads_but_does_not_edit(project, viewer, outsider, saved):
    assert "Edit or test" not in viewer.client.get(saved.get_absolute_url()).text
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
