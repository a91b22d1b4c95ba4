import json

import pytest

from evals.actions import save_eval, set_production
from evals.models import Eval, EvalVersion
from evals.scoring import resolve
from history.models import AuditEntry
from tests.datasets.factories import make_dataset
from tests.evals.support import ending, step, triage
from tests.support.provider import failure
from tests.support.team import last_audit
from tests.traces.sending import said, send, span, trace_id

WISH = {"provider": "local", "model": "strong", "description": "Be polite"}
POLITE = {
    "steps": [
        step("j", "judge", {"pass": "pass", "fail": "fail"}, rubric="Polite", model="dear"),
        ending("pass"),
        ending("fail"),
    ]
}


def post(member, path, body):
    return member.api.post(f"/api/v1/{path}", body, format="json")


def test_restoring_writes_a_draft_equal_to_the_old_version(editor, grader):
    first = save_eval("a", check={"check": "number"}, actor=editor.actor)
    set_production(save_eval("a", check={"check": "contains"}, actor=editor.actor), actor=editor.actor)
    restored = post(editor, "evals/a/restore", {"version": 1}).json()
    assert [restored[key] for key in ("version", "production", "draft")] == [3, 2, True]
    assert restored["fingerprint"] == first.fingerprint
    assert last_audit("eval.restored").details["restored"] == 1
    assert post(grader, "evals/a/restore", {"version": 1}).status_code == 403


def test_a_diff_names_the_step_and_what_changed(editor, provider):
    for rubric in ("Polite?", "Kind?"):
        save_eval("a", graph=triage(rubric=rubric), actor=editor.actor)
    assert editor.api.get("/api/v1/evals/a/diff?before=1&after=2").json() == {
        "same_behaviour": False,
        "changes": [{"step": "tone", "fact": "Rubric", "before": "Polite?", "after": "Kind?"}],
    }


def test_a_proposal_is_retried_once_and_saved_as_a_draft(editor, provider, mock):
    set_production(save_eval("a", check={"check": "number"}, actor=editor.actor), actor=editor.actor)
    replies = iter([{"steps": POLITE["steps"][:2]}, POLITE])
    mock.answer = lambda body: f"```json\n{json.dumps(next(replies))}\n```"
    draft = post(editor, "evals/a/author", WISH | {"cases": [{"output": "Go away", "verdict": "fail"}]}).json()
    assert [draft[key] for key in ("version", "production", "author", "note")] == [2, 1, "authoring", "Be polite"]
    assert draft["graph"]["steps"][0]["options"]["model"] == "strong"
    _, asked, _, refusal = (message["content"] for message in mock.requests[1]["messages"])
    assert "Go away" in asked
    assert "Dead end" in refusal
    assert last_audit("eval.authored").user == editor.actor.user


def test_a_proposal_is_the_default_only_while_no_person_has_saved_a_version(editor, provider, mock):
    mock.answer = lambda body: json.dumps(POLITE)
    post(editor, "evals/a/author", WISH)
    assert resolve(editor.actor.project, {"eval": "a"}, None).version.number == 1
    save_eval("a", check={"check": "number"}, actor=editor.actor)
    post(editor, "evals/a/author", WISH)
    assert resolve(editor.actor.project, {"eval": "a"}, None).version.number == 2
    [listed] = editor.api.get("/api/v1/evals").json()["results"]
    assert (listed["version"], listed["latest"]) == (2, 3)


@pytest.mark.parametrize(
    ("reply", "blamed", "calls"),
    [("Sorry", "description", 2), ('{"steps": [1, {"kind": []}]}', "description", 2), (failure(400), "provider", 1)],
)
def test_a_failed_proposal_saves_nothing(editor, provider, mock, reply, blamed, calls):
    mock.answer = lambda body: reply
    assert list(post(editor, "evals/a/author", WISH).json()) == [blamed]
    assert (len(mock.requests), Eval.objects.exists()) == (calls, False)


def test_an_eval_can_be_described_on_a_page(project, editor, provider, mock):
    mock.answer = lambda body: json.dumps(POLITE)
    page = f"/p/{project.slug}/evals/describe/"
    assert (
        "authoring" in editor.client.post(page, WISH | {"name": "a", "level": "run", "model": "weak"}, follow=True).text
    )
    assert 'value="weak" list=' in editor.client.get(page).text


def test_a_graph_is_tested_on_a_trace_and_nothing_is_written(editor, provider, mock):
    send(editor, span(1, attributes=said("Money?", "No refund.")))
    editor.api.get("/api/v1/evals")  # makes the key, which is audited
    mock.answer, entries = lambda body: '{"answer": "no"}', AuditEntry.objects.count()
    result = post(editor, "scorers/try", {"graph": triage(), "trace": trace_id(1), "level": "run"}).json()
    assert (result["verdict"], result["options"]) == ("waiting", ["fine", "rude"])
    assert (AuditEntry.objects.count(), EvalVersion.objects.count()) == (entries, 0)
    assert post(editor, "scorers/try", {"graph": triage(), "trace": trace_id(2)}).status_code == 404


def test_one_step_is_tested_on_a_row(editor, provider):
    dataset = make_dataset(editor.actor, [{"q": "Hi", "output": "x" * 50}])
    body = {"graph": triage(), "dataset": dataset.name, "row": dataset.rows.get().scenario, "only": "short"}
    assert [(one["step"], one["answer"]) for one in post(editor, "scorers/try", body).json()["path"]] == [
        ("short", "fail")
    ]
    assert list(post(editor, "scorers/try", body | {"only": "other"}).json()) == ["only"]
