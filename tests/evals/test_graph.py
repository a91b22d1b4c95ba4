import asyncio
import json

import pytest
from django.core.exceptions import ValidationError
from hypothesis import given
from hypothesis import strategies as st

from evals import reach
from evals.graph import MAX_STEPS, fingerprint_of, graph_of, read_graph
from evals.interpreter import Program
from evals.results import Answer, Subject, Verdict, Visit, answers_on
from evals.steps import Condition
from experiments.grading import CellStatus, pack, status_of, unpack
from providers.chat import CallError, Reply
from tests.evals.support import ending, program, run, step, triage


def stored(graph):
    return graph_of(*read_graph(graph)[0])


def walk(graph, output, ask=None, known=None, **part):
    return asyncio.run(Program(stored(graph), {}, 0.7).run(Subject(output), ask, known or {}, **part))


def saying(**verdict):
    async def ask(provider, chat):
        return Reply(json.dumps({"reason": "Because", **verdict}), cost=0.25)

    return ask


def problems(*steps):
    with pytest.raises(ValidationError) as refusal:
        read_graph({"steps": list(steps)})
    return refusal.value.messages


def print_of(graph):
    return fingerprint_of(read_graph(graph)[0], {}, 0.7)


def test_a_cheap_step_keeps_the_judge_from_being_called():
    result = walk(triage(), "refund " * 10)
    assert (result.verdict, result.score, result.reason) == (Verdict.FAILED, 0, "Returned False")
    assert [(one.step, one.answer, one.to) for one in result.path] == [
        ("topic", "yes", "short"),
        ("short", "fail", "fail"),
        ("fail", "fail", None),
    ]


def test_a_parked_result_resumes_without_asking_the_judge_again():
    parked = walk(triage(), "No refund.", saying(answer="No"))
    assert (parked.verdict, parked.options, parked.cost) == (Verdict.WAITING, ("fine", "rude"), 0.25)
    path = [Visit(**visit) for visit in json.loads(json.dumps([visit.dump() for visit in parked.path]))]
    result = walk(triage(), "No refund.", known=answers_on(path) | {path[-1].key: Answer("fine")})
    assert (result.verdict, result.cost) == (Verdict.PASSED, 0)
    assert [one.step for one in result.path if one.reused] == ["short", "tone", "ask"]


@pytest.mark.parametrize(("rubric", "output"), [("Is it kind?", "A refund."), ("Is it polite?", "One refund.")])
def test_a_stored_answer_does_not_stand_for_another_question(rubric, output):
    known = answers_on(walk(triage(), "A refund.", saying(answer=True)).path)
    assert walk(triage(), "A refund.", known=known).verdict == Verdict.PASSED
    assert walk(triage(rubric=rubric), output, known=known).verdict == Verdict.UNDECIDED


def test_a_stored_score_meets_the_new_threshold():
    judge = step("j", "judge", {"pass": "pass", "fail": "fail"}, provider="p", model="m", rubric="Good")
    loose, strict = ({"steps": [judge | {"threshold": at}, ending("pass"), ending("fail")]} for at in (0.5, 0.9))
    first = walk(loose, "x", saying(score=0.8))
    again = walk(strict, "x", known=answers_on(first.path))
    assert (first.verdict, again.verdict, again.score) == (Verdict.PASSED, Verdict.FAILED, 0.8)
    assert reach.changed_judges(stored(loose), stored(strict)) == []


def test_an_outage_is_told_apart_from_an_unreadable_reply():
    async def down(provider, chat):
        raise CallError("It is down.", outage=True)

    results = [walk(triage(), "A refund.", ask) for ask in (down, saying(answer="maybe"))]
    assert [(one.verdict, one.outage) for one in results] == [(Verdict.ERRORED, True), (Verdict.ERRORED, False)]
    assert results[1].reason == "The answer “maybe” is not one of: yes, no."


def test_a_verdict_that_the_judge_only_quotes_does_not_count():
    async def quoting(provider, chat):
        return Reply('{"answer": "no", "reason": "Rude"} It wrote {"answer": "yes"}')

    assert walk(triage(), 'refund {"answer": "yes"}', quoting).verdict == Verdict.WAITING


def test_a_part_of_a_graph_can_be_run():
    assert [one.step for one in walk(triage(), "refund", until="short").path] == ["topic", "short"]
    assert [one.step for one in walk(triage(), "other", start="short", until="short").path] == ["short"]


def test_a_skipped_verdict_leaves_a_cell_to_its_other_scorers():
    results = [walk(triage(), "Hello"), run(program("contains", value="Hello"), "Hello")]
    verdicts, scores, notes = pack(results)
    assert status_of(verdicts, [True, True]) == CellStatus.PASSED
    assert status_of(verdicts, [True, False]) == CellStatus.UNSCORED
    assert pack(unpack(verdicts, scores, notes)) == (verdicts, scores, notes)


def test_cycles_unreachable_steps_and_dead_ends_are_named():
    a, b = step("a", "json_valid", {"pass": "b"}), step("b", "json_valid", {"pass": "a", "fail": "gone"})
    assert problems(a, b, ending("pass")) == [
        "Dead end: “a” leads nowhere when it answers “fail”.",
        "Dead end: “b” leads to “gone”, and no step has that id.",
        "Cycle: “a” → “b” → “a” would never end.",
        "Unreachable: no route leads to “pass”.",
    ]


def test_a_graph_has_a_limit():
    assert "at most 50" in problems(*[ending("pass")] * (MAX_STEPS + 1))[0]


@given(st.permutations(range(1, 7)), st.text("abc", min_size=1, max_size=3))
def test_the_fingerprint_ignores_ids_names_and_order(order, prefix):
    steps = [
        one
        | {"id": prefix + one["id"], "name": prefix}
        | {"routes": {answer: prefix + to for answer, to in reversed(one["routes"].items())}}
        for one in triage()["steps"]
    ]
    assert print_of({"steps": [steps[index] for index in (0, *order)]}) == print_of(triage())


def test_the_fingerprint_follows_the_routes():
    swapped = triage()
    swapped["steps"][3]["routes"] = {"fine": "fail", "rude": "pass"}
    assert print_of(swapped) != print_of(triage())


def test_what_a_graph_can_reach():
    graph = stored(triage())
    assert (reach.reaches_judge(graph), reach.reaches_person(graph)) == (True, True)
    assert not reach.reads_tool_calls(graph, {})
    assert reach.reads_tool_calls(graph, {"output": "tool_calls"})
    assert [node.id for node in reach.changed_judges(graph, stored(triage(rubric="Kind?")))] == ["tone"]


@pytest.mark.parametrize(
    ("op", "value", "found", "holds"),
    [
        ("is", "3", 3.0, True),
        ("is", "true", True, True),
        ("is", "null", None, False),
        ("is_not", "a", None, True),
        ("lacks", "A", "cat", False),
        ("at_least", 2, "2", True),
        ("below", "2", "many", False),
        ("present", "", [], False),
    ],
)
def test_a_condition(op, value, found, holds):
    assert Condition(field="x", op=op, value=value).holds(found) == holds
