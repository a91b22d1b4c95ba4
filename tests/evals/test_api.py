import pytest

from evals.models import Eval
from providers.models import Provider
from tests.evals.support import triage
from tests.support.team import last_audit

URL = "/api/v1/evals"
SUM = {"name": "sum", "level": "span", "check": {"check": "number"}}


def post(member, body, path=""):
    return member.api.post(URL + path, body, format="json")


def test_a_known_name_gets_its_next_version(editor):
    first, second = post(editor, SUM).json(), post(editor, SUM | {"note": "Again"}).json()
    assert (first["version"], second["version"], second["id"]) == (1, 2, first["id"])
    assert second["fingerprint"] == first["fingerprint"]
    assert last_audit("eval.saved").details["note"] == "Again"
    assert [one["version"] for one in editor.api.get(f"{URL}/sum/versions").json()["results"]] == [2, 1]


def test_a_graph_that_was_read_can_be_saved_again(editor):
    first = post(editor, SUM).json()
    assert post(editor, {"name": "copy", "graph": first["graph"]}).json()["fingerprint"] == first["fingerprint"]


def test_production_decides_the_version_that_an_eval_reads_as(editor):
    post(editor, SUM), post(editor, SUM)
    assert editor.api.get(f"{URL}/sum").json()["production"] is None
    assert post(editor, {"version": 1}, "/sum/production").json()["production"] == 1
    shown = editor.api.get(f"{URL}/sum").json()
    assert (shown["version"], shown["latest"]) == (1, 2)
    assert last_audit("eval.promoted").details["after"] == {"version": 1}
    assert post(editor, {"version": 10**30}, "/sum/production").status_code == 404


@pytest.mark.parametrize(
    ("body", "blamed"),
    [
        ({"name": "a"}, "check"),
        (SUM | {"name": "a/b"}, "name"),
        (SUM | {"level": "galaxy"}, "level"),
        (SUM | {"check": {"check": "regex"}}, "check.pattern"),
        ({"name": "a", "graph": []}, "graph"),
        ({"name": "a", "graph": {"steps": []}}, "graph.steps"),
        ({"name": "a", "graph": {"steps": [{"kind": "regex"}]}}, "graph.steps[0].pattern"),
    ],
)
def test_a_bad_eval_is_refused_by_field_and_not_saved(editor, body, blamed):
    reply = post(editor, body)
    assert (reply.status_code, list(reply.json())) == (400, [blamed])
    assert not Eval.objects.exists()


def test_an_eval_keeps_its_level(editor):
    post(editor, SUM)
    assert list(post(editor, SUM | {"level": "run"}).json()) == ["level"]


def test_only_editors_write_and_outsiders_see_nothing(editor, grader, outsider):
    pk = post(editor, SUM).json()["id"]
    assert post(grader, SUM).status_code == post(grader, {"version": 1}, "/sum/production").status_code == 403
    assert outsider.api.get(f"{URL}/{pk}").status_code == 404
    assert outsider.api.get(URL).json()["results"] == []


def test_the_list_takes_a_fixed_number_of_queries(editor, django_assert_num_queries):
    for name in "abcd":
        post(editor, SUM | {"name": name})
    post(editor, {"version": 1}, "/a/production")
    with django_assert_num_queries(4):
        assert [one["name"] for one in editor.api.get(URL).json()["results"]] == list("abcd")


def test_a_scorer_can_be_tried(editor):
    body = {"scorer": {"check": "number"}, "output": "17", "expected": 18}
    assert editor.api.post("/api/v1/scorers/try", body, format="json").json()["reason"] == "Expected 18, got 17"


def test_a_graph_is_saved_and_says_why_it_cannot_score_an_experiment(editor):
    Provider.objects.create(project=editor.actor.project, name="local", kind="openai", base_url="http://127.0.0.1:1/v1")
    first = post(editor, {"name": "triage", "graph": triage()}).json()
    assert post(editor, {"name": "copy", "graph": first["graph"]}).json()["fingerprint"] == first["fingerprint"]
    assert "ask a person" in Eval.objects.get(name="triage").why_not(tools=True)
