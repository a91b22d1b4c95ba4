import pytest
from django.core.exceptions import ValidationError
from hypothesis import given
from hypothesis import strategies as st

from agents.graph import read_graph
from tests.agents.support import ADD, step

USES = step("a", "x", tools=["add"])


@pytest.mark.parametrize(
    ("steps", "tools", "field", "said"),
    [
        ([], [], "steps", "at least 1"),
        ([step("a", "{{b}}"), step("b", "{{a}}")], [], "steps", "Cycle"),
        ([step("a", "{{a}}")], [], "steps", "reads itself"),
        ([step("a", "x"), step("b", "y")], [], "steps", "No step reads “a”"),
        ([step("a", "x"), step("a", "y")], [], "steps", "Two steps are named “a”"),
        ([USES], [], "steps", "no such tool"),
        ([step("a", "x")], [ADD], "steps", "No step is given the tool “add”"),
        ([step("two words", "x")], [], "steps[0].name", "letters, digits"),
        ([step("a", "")], [], "steps[0].messages", "is empty"),
        ([step("a", "x", model=" ")], [], "steps[0].model", "required"),
        ([step("a", "x", max_rounds=26)], [], "steps[0].max_rounds", "25"),
        ([step("a", "x", params={"tools": []})], [], "steps[0].params", "not a parameter"),
        ([step("a", "x", params={"tool_choice": "required"})], [], "steps[0].params", "needs the step to have a tool"),
        ([USES], [ADD | {"code": "def plus(): 1"}], "tools[0].code", "Define a function named add"),
        ([USES], [ADD | {"reply": "3"}], "tools[0].reply", "Only a fixed tool"),
        ([USES], [ADD | {"parameters": {"type": "thing"}}], "tools[0].parameters", "not a usable JSON schema"),
        ([USES], [{"name": "add", "kind": "service"}], "tools[0].service", "required"),
    ],
)
def test_what_could_not_run_is_refused(steps, tools, field, said):
    with pytest.raises(ValidationError) as refusal:
        read_graph({"steps": steps, "tools": tools})
    assert said in refusal.value.message_dict[field][0]


def test_a_function_without_a_schema_takes_its_parameters_as_text():
    tool = {"name": "add", "kind": "python", "code": "def add(a, b=''):\n    return a + b"}
    schema = read_graph({"steps": [USES], "tools": [tool]}).tools[0].parameters
    text = {"type": "string"}
    assert schema == {"type": "object", "properties": {"a": text, "b": text}, "required": ["a"]}


@st.composite
def graphs(draw):
    count = draw(st.integers(1, 7))
    readers = [draw(st.sets(st.integers(one + 1, count - 1), min_size=1)) for one in range(count - 1)]
    texts = ["".join(f"{{{{s{one}}}}}" for one, by in enumerate(readers) if own in by) for own in range(count)]
    return [step(f"s{own}", text + "{{q}}") for own, text in enumerate(texts)]


@given(graphs(), st.randoms())
def test_the_order_in_which_steps_are_given_changes_nothing(steps, random):
    graph = read_graph({"steps": random.sample(steps, len(steps))})
    names = [one.name for one in graph.steps]
    assert graph.fingerprint == read_graph({"steps": steps}).fingerprint == read_graph(graph.content).fingerprint
    assert (graph.inputs, names[-1]) == (["q"], steps[-1]["name"])
    assert all(set(one.variables) <= {"q", *names[:place]} for place, one in enumerate(graph.steps))
