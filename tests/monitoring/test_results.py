import json

import pytest

from monitoring.models import Result
from tests.evals.support import triage
from tests.monitoring.support import YES, answers, at_rest, contains, go_quiet, live_triage, publish
from tests.support.team import last_audit
from tests.traces.sending import trace_id

RESULTS = "/api/v1/evals/tone/results"


@pytest.fixture
def scored(editor, pump):
    publish(editor)
    answers(editor, "yes", "no", session_id="first")
    answers(editor, "yes", first=3, session_id="second")
    at_rest()
    return list(Result.objects.order_by("at"))


def mark(member, result, verdict):
    return member.api.put(f"/api/v1/results/{result.pk}/correction", {"verdict": verdict, "note": "It is fine"})


def traces_of(reply):
    return [int(one["trace_id"], 16) for one in reply.json()["results"]]


def test_results_are_listed_newest_first_in_pages(viewer, scored):
    first = viewer.api.get(RESULTS, {"limit": 2})
    assert traces_of(first) + traces_of(viewer.api.get(first.json()["next"])) == [3, 2, 1]
    assert traces_of(viewer.api.get(RESULTS, {"verdict": "failed"})) == [2]


def test_the_lists_queries_do_not_grow(viewer, editor, scored, django_assert_num_queries):
    answers(editor, *["no"] * 40, first=4)
    at_rest()
    viewer.api.get(RESULTS)
    with django_assert_num_queries(7):
        viewer.api.get(RESULTS)


def test_a_result_is_marked_wrong_and_stays_as_it_was(grader, viewer, outsider, scored):
    codes = [mark(who, scored[1], verdict).status_code for who, verdict in [(viewer, "passed"), (outsider, "passed")]]
    assert [*codes, mark(grader, scored[1], "failed").status_code] == [403, 404, 400]
    marked = mark(grader, scored[1], "passed").json()
    assert (marked["verdict"], marked["label"]["verdict"]) == ("failed", "passed")
    assert last_audit("eval.result_corrected").details["should_be"] == "passed"
    assert traces_of(viewer.api.get(RESULTS, {"corrected": True})) == [2]
    assert grader.api.delete(f"/api/v1/results/{scored[1].pk}/correction").json()["label"] is None


@pytest.mark.parametrize(
    ("name", "op", "verdict", "counts"),
    [
        ("tone", "is", "failed", [1, 1, 1]),
        ("tone", "is_not", "failed", [2, 2, 1]),
        ("whole", "is", "failed", [2, 2, 1]),
        ("unknown", "is", "passed", [0, 0, 0]),
    ],
)
def test_traces_are_searched_by_eval_result_at_every_level(editor, scored, name, op, verdict, counts):
    publish(editor, "whole", "conversation")
    go_quiet()
    at_rest()
    conditions = json.dumps([{"field": "eval", "key": name, "op": op, "value": verdict}])
    levels = ("span", "run", "conversation")
    replies = [editor.api.get("/api/v1/traces", {"level": level, "conditions": conditions}) for level in levels]
    assert [len(reply.json()["results"]) for reply in replies] == counts


def test_corrections_go_to_a_dataset_once(editor, scored):
    mark(editor, scored[1], "passed")
    for _ in range(2):
        editor.api.post(f"{RESULTS}/dataset", {"dataset": "wrong", "corrected": True}, format="json")
    [row] = editor.api.get("/api/v1/datasets/wrong/rows").json()["results"]
    assert [row["inputs"][name] for name in ("input", "output", "right_verdict")] == ["Well?", "no", "passed"]
    assert trace_id(2) in editor.api.get("/api/v1/datasets/wrong/sources").json()["results"][0]["address"]


def test_a_conversation_goes_to_a_dataset_as_its_messages(editor, scored):
    publish(editor, "whole", "conversation")
    go_quiet()
    at_rest()
    editor.api.post("/api/v1/evals/whole/results/dataset", {"dataset": "bad", "verdict": "failed"}, format="json")
    [row] = editor.api.get("/api/v1/datasets/bad/rows").json()["results"]
    assert [message["content"] for message in row["inputs"]["messages"]] == ["Well?", "yes", "Well?"]


def impact(editor, graph, cursor=""):
    return editor.api.post("/api/v1/evals/tone/impact", {"graph": graph, "cursor": cursor}, format="json").json()


def test_a_long_replay_comes_in_parts_that_add_up(editor, scored, monkeypatch):
    monkeypatch.setattr("monitoring.impact.PART", 2)
    graph = {"steps": [{"kind": "contains", "options": {"value": "no"}}]}
    first = impact(editor, graph)
    last = impact(editor, graph, first["cursor"])
    figures = ("verdicts", "replayed", "pass_to_fail", "fail_to_pass")
    assert [[part[name] for name in figures] for part in (first, last)] == [[3, 2, 1, 1], [3, 3, 2, 1]]
    assert ([change["result"] for change in last["changes"]], last["cursor"]) == ([scored[0].pk], None)
    assert "not a cursor" in str(impact(editor, {"steps": [{"kind": "json_valid"}]}, first["cursor"]))


def test_a_change_is_replayed_over_recent_verdicts(editor, scored):
    found = impact(editor, {"steps": [{"kind": contains("no")["check"], "options": {"value": "no"}}]})
    assert [found[name] for name in ("verdicts", "pass_to_fail", "fail_to_pass")] == [3, 2, 1]
    assert {change["result"] for change in found["changes"]} == {result.pk for result in scored}


def test_a_rescored_target_is_replayed_once_against_its_latest_verdict(editor, scored):
    publish(editor, check=contains("no"))
    editor.api.post("/api/v1/evals/tone/rescore", {"last_runs": 10}, format="json")
    at_rest()
    found = impact(editor, {"steps": [{"kind": "contains", "options": {"value": "no"}}]})
    assert (Result.objects.count(), found["verdicts"], found["replayed"], found["changes"]) == (6, 3, 3, [])


def test_a_replay_uses_stored_answers_and_calls_no_judge(editor, provider, mock, pump):
    mock.answer = lambda request: YES
    live_triage(editor)
    answers(editor, "A refund, of course.", "Hello")
    at_rest()
    rerouted = triage()
    rerouted["steps"][2]["routes"]["yes"] = "fail"
    assert impact(editor, rerouted)["pass_to_fail"] == 1
    changed = impact(editor, triage(rubric="Is it kind?"))
    assert (changed["need_judge"], changed["changes"], len(mock.requests)) == (1, [], 1)
