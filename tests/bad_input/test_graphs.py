"""Eval and agent graphs, against plain oracles."""

import json

from django.core.exceptions import ValidationError
from hypothesis import strategies as st

from agents import graph as agents
from evals import graph as evals
from evals.interpreter import Program
from tests.agents import support as agent
from tests.bad_input.fuzz import assert_storable, damaged, given
from tests.evals.support import ending, run, step, triage

AGENT = {"steps": [agent.step("b", "{{a}}"), agent.step("a", "{{q}}", tools=["add"], params={"seed": 1})]}


def read(module, graph):
    """None if it is refused."""
    try:
        return module.read_graph(graph)
    except ValidationError:
        return None


def ways(edges, at, behind=()):
    """Every path from `at` to its end. One that meets itself ends in None."""
    if at in behind:
        return [[None]]
    return [[at, *way] for to in edges.get(at, ()) for way in ways(edges, to, (*behind, at))] or [[at]]


def routes_from(place):
    """Mostly onward, or nearly every graph would have a cycle."""
    onward = st.sampled_from([*"abc"[place + 1 :], "pass", "fail"] * 6 + ["a", "b", "nowhere"])
    return st.tuples(onward, onward)


@given(st.tuples(*map(routes_from, range(3))), st.sets(st.sampled_from("abc")), st.booleans())
def test_an_eval_is_taken_if_every_way_ends_and_then_follows_its_routes(routes, said, pruned):
    edges = dict(zip("abc", routes, strict=True))
    steps = [step(at, "contains", {"pass": yes, "fail": no}, value=at) for at, (yes, no) in edges.items()]
    steps += map(ending, ["pass", "fail"])
    reached = {at for way in ways(edges, "a") for at in way}
    steps = [one for one in steps if one["id"] in reached or not pruned]
    taken = read(evals, {"steps": steps})
    assert bool(taken) == (reached == {one["id"] for one in steps})
    if taken:
        at = "a"
        while at in edges:
            at = edges[at][at not in said]
        assert run(Program(evals.graph_of(*taken[0]), {}, 0.7), f"<{sorted(said)}>").verdict == f"{at}ed"


@given(damaged(triage()))
def test_a_damaged_eval_is_refused_or_reads_back_the_same(graph):
    if taken := read(evals, graph):
        assert_storable(stored := evals.graph_of(*taken[0]))
        assert evals.graph_of(*evals.nodes_of(json.loads(json.dumps(stored)))) == stored
        assert evals.graph_of(*evals.read_graph(stored)[0]) == stored


@given(st.dictionaries(st.sampled_from("abcd"), st.lists(st.sampled_from("abcdqq"), max_size=2), min_size=1))
def test_an_agent_is_taken_if_one_step_follows_from_all_the_others(reads):
    steps = [agent.step(name, "Say" + "".join(f"{{{{{one}}}}}" for one in used)) for name, used in reads.items()]
    behind = [{at for way in ways(reads, name) for at in way} for name in reads]
    taken = read(agents, {"steps": steps})
    assert bool(taken) == any(None not in reached and reached >= set(reads) for reached in behind)
    if taken:
        known = set(taken.inputs)
        for one in taken.steps:
            assert known >= set(reads[one.name])
            known.add(one.name)


@given(damaged(AGENT | {"tools": [agent.ADD]}))
def test_a_damaged_agent_is_refused_or_reads_back_the_same(graph):
    if taken := read(agents, graph):
        assert_storable(taken.content)
        assert agents.read_graph(json.loads(json.dumps(taken.content))).fingerprint == taken.fingerprint
