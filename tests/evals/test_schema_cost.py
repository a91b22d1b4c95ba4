import pytest
from django.core.exceptions import ValidationError

from evals.graph import read_check
from evals.results import Verdict
from tests.evals.support import program, run

TREE = {"anyOf": [{"type": "array", "items": {"$ref": "#"}}] * 2}


def doubling(keyword):
    links = {str(n): {keyword: [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(40)}
    return {"$ref": "#/$defs/0", "$defs": links | {"40": {"type": "integer"}}}


@pytest.mark.parametrize(
    ("schema", "output", "verdict"),
    [
        (doubling("allOf"), "1", Verdict.PASSED),
        (doubling("allOf") | {"not": {"const": 1}}, "1", Verdict.FAILED),
        (doubling("anyOf"), "null", Verdict.FAILED),
        (doubling("oneOf"), "null", Verdict.FAILED),
        (TREE, "[" * 40 + "1" + "]" * 40, Verdict.FAILED),
    ],
)
def test_references_that_double_still_get_their_verdict(schema, output, verdict):
    assert run(program("json_schema", schema=schema), output).verdict == verdict


def test_a_long_answer_is_explained_through_references():
    schema = {"items": {"$ref": "#/$defs/a~1b"}, "$defs": {"a/b": {"type": "integer"}}}
    assert run(program("json_schema", schema=schema), "[" + "1," * 5000 + "null]").reason.startswith("At $[5000]:")


def test_unevaluated_keywords_may_not_pile_up_on_one_value():
    piled = spread = {}
    for _ in range(6):
        piled = {"anyOf": [piled], "unevaluatedProperties": False}
        spread = {"properties": {"a": spread}, "unevaluatedProperties": False}
    assert read_check("json_schema", {"schema": spread}).shape == spread
    with pytest.raises(ValidationError, match="5 deep"):
        read_check("json_schema", {"schema": {"items": piled}})
