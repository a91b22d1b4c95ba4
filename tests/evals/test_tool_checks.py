import pytest
from hypothesis import given
from hypothesis import strategies as st

from evals.results import Verdict
from tests.evals.support import program, run

HEIGHT = {"type": "object", "properties": {"m": {"type": "integer"}}, "required": ["m"]}
TOOLS = [{"type": "function", "function": one} for one in ({"name": "rise", "parameters": HEIGHT}, {"name": "land"})]


def call(name, arguments="{}"):
    return {"id": "1", "type": "function", "function": {"name": name, "arguments": arguments}}


def turn(*calls):
    return {"tool_calls": list(calls)}


RISE, HIGHER, LAND = call("rise", '{"m": 1}'), call("rise", '{"m": 2}'), call("land")


def scores(made, expected, **known):
    kinds = ("tool_name", "tool_arguments", "tool_schema", "tool_order")
    return tuple(run(program(kind), "", expected, tool_calls=made, **{"tools": TOOLS} | known).score for kind in kinds)


@pytest.mark.parametrize(
    ("made", "expected", "name_arguments_schema_order"),
    [
        ([call("rise", '{ "m":1.0 }')], turn(RISE), (1, 1, 1, 1)),
        ([HIGHER], turn(RISE), (1, 0, 1, 1)),
        ([call("rise", '{"m": true}')], turn(RISE), (1, 0, 0, 1)),
        ([call("rise", '{"m": 1, "fast": true}')], turn(RISE), (1, 0, 1, 1)),
        ([call("rise", '{"m": 1')], turn(RISE), (1, 0, 0, 1)),
        ([call("land", "")], turn(LAND), (1, 1, 1, 1)),
        ([call("fly")], turn(LAND), (0, 0, 0, 0)),
        ([LAND, RISE], turn(RISE, LAND), (1, 1, 1, 0)),
        ([RISE, HIGHER, LAND], turn(RISE, LAND), (0, 1, 1, 1)),
        ([RISE], turn(RISE, RISE), (0, 0, 1, 0)),
        (None, turn(RISE), (0, 0, 0, 0)),
        (None, "Hello", (1, 1, 1, 1)),
        ([LAND], "I cannot do that.", (0, 0, 1, 0)),
        ([LAND], "land", (1, None, 1, 1)),
        ([LAND], [turn(RISE), turn(LAND)], (1, 1, 1, 1)),
        ([RISE, LAND], '[{"name": "rise", "arguments": {"m": 1}}, {"name": "land", "arguments": {}}]', (1, 1, 1, 1)),
        ([RISE], {"function_call": RISE["function"]}, (1, 1, 1, 1)),
        ([RISE], {"colour": "red"}, (None, None, 1, None)),
        ([RISE], None, (None, None, 1, None)),
        (None, None, (None, None, 0, None)),
    ],
)
def test_scores(made, expected, name_arguments_schema_order):
    assert scores(made, expected) == name_arguments_schema_order


def test_ingested_calls_are_checked_against_the_rows_tools_if_it_has_any():
    assert scores([call("rise")], "rise", tools=None, fields={"tools": TOOLS}) == (1, None, 0, 1)
    assert scores(None, "rise", tools=None) == (0, None, None, 0)


@pytest.mark.parametrize(
    ("kind", "made", "reason"),
    [
        ("tool_name", [LAND], "Expected rise, got land"),
        ("tool_arguments", [LAND, HIGHER], 'Expected rise({"m": 1}), got rise({"m": 2})'),
        ("tool_schema", [call("rise")], 'rise: At $: "m" is a required property'),
    ],
)
def test_a_failure_says_what_differs(kind, made, reason):
    assert run(program(kind), "", turn(RISE), tool_calls=made, tools=TOOLS).reason == reason


def test_a_tool_in_anthropics_shape_has_its_schema_checked():
    tools = [{"name": "rise", "input_schema": {"required": ["m"]}}]
    assert run(program("tool_schema"), "", tool_calls=[call("rise")], tools=tools).verdict is Verdict.FAILED


def test_a_broken_schema_is_not_the_answers_fault():
    tools = [{"function": {"name": "land", "parameters": {"type": "dict"}}}]
    assert run(program("tool_schema"), "", tool_calls=[LAND], tools=tools).verdict is Verdict.ERRORED


@given(st.lists(st.sampled_from([RISE, HIGHER, LAND]), min_size=1, max_size=5), st.randoms())
def test_only_the_order_check_minds_the_order(calls, random):
    made = random.sample(calls, len(calls))
    in_order = [one is LAND for one in made] == [one is LAND for one in calls]
    assert scores(made, turn(*calls)) == (1, 1, 1, in_order)
