import asyncio
import threading

import pytest
from django.core.exceptions import ValidationError
from hypothesis import given
from hypothesis import strategies as st

from evals.checks.text import Regex
from evals.graph import read_check
from evals.performing import LONG
from evals.results import Subject, Verdict
from tests.evals.support import program, run

PASSED, FAILED, ERRORED, SKIPPED, *_ = Verdict
PERSON = {"type": "object", "properties": {"age": {"type": "integer"}}, "required": ["age"]}


@pytest.mark.parametrize(
    ("kind", "options", "output", "expected", "verdict"),
    [
        ("exact_match", {}, " Oslo\n", "Oslo", PASSED),
        ("exact_match", {}, "oslo", "Oslo", FAILED),
        ("exact_match", {"ignore_case": True}, "STRASSE", "Straße", PASSED),
        ("exact_match", {}, "cafe\u0301", "café", PASSED),
        ("exact_match", {}, "b", ["a", "b"], PASSED),
        ("exact_match", {}, "7", "007", FAILED),
        ("exact_match", {}, "0", 0, PASSED),
        ("exact_match", {}, "false", False, PASSED),
        ("exact_match", {}, '{"b":2,"a":1}', {"a": 1, "b": 2}, PASSED),
        ("exact_match", {}, '{"a":true}', {"a": 1}, FAILED),
        ("exact_match", {}, "[1,2]", [1, 2], PASSED),
        ("exact_match", {}, "", "Oslo", FAILED),
        ("contains", {}, "It is OSLO.", "Oslo", PASSED),
        ("contains", {"ignore_case": False}, "It is OSLO.", "Oslo", FAILED),
        ("contains", {}, "Bergen", ["", "Oslo"], FAILED),
        ("contains", {"value": "x"}, "a box", None, PASSED),
        ("regex", {"pattern": r"^\d+$"}, "42\n", None, PASSED),
        ("regex", {"pattern": r"^\d+$"}, "42\nand more", None, FAILED),
        ("regex", {"pattern": "^(a+)+$"}, "a" * 5000 + "b", None, FAILED),
        ("json_valid", {}, " [1] ", None, PASSED),
        ("json_valid", {}, "NaN", None, FAILED),
        ("json_valid", {}, "", None, FAILED),
        ("json_valid", {}, "[" * 100_000, None, FAILED),
        ("json_valid", {}, "```json\n{}\n```", None, FAILED),
        ("json_valid", {"allow_fence": True}, "```json\n{}\n```", None, PASSED),
        ("json_schema", {"schema": PERSON}, '{"age": 3}', None, PASSED),
        ("regex", {"pattern": "^café$"}, "cafe\u0301", None, PASSED),
        ("json_schema", {"schema": PERSON}, "{}", None, FAILED),
        ("json_schema", {"schema": {"format": "date"}}, '"2026-02-28"', None, PASSED),
        ("json_schema", {"schema": {"format": "date"}}, '"2026-02-30"', None, FAILED),
        ("json_schema", {"schema": {"format": "email"}}, '"ada at example.com"', None, FAILED),
        ("json_schema", {"schema": {"format": "postcode"}}, '"0150"', None, PASSED),
        ("json_schema", {"schema": {"pattern": "^(a+)+$"}}, f'"{"a" * 5000}b"', None, FAILED),
        ("json_schema", {"schema": {"type": "array", "items": {"$ref": "#"}}}, "[[[]]]", None, PASSED),
    ],
    ids=lambda value: str(value)[:20],
)
def test_verdicts(kind, options, output, expected, verdict):
    result = run(program(kind, **options), output, expected)
    assert (result.verdict, result.score) == (verdict, float(verdict == PASSED))


@pytest.mark.parametrize("kind", ["exact_match", "contains", "number"])
@pytest.mark.parametrize("expected", [None, "", " ", [], [""]])
def test_no_expected_is_a_skip_with_no_score(kind, expected):
    result = run(program(kind), "anything", expected)
    assert (result.verdict, result.score, result.reason) == (SKIPPED, None, "skipped: missing Expected")


def test_a_schema_failure_says_where():
    reason = run(program("json_schema", schema=PERSON), '{"age": "old"}').reason
    assert reason == 'At $.age: "old" is not of type "integer"'


def test_a_schema_cannot_refer_to_a_server(mock):
    with pytest.raises(ValidationError, match="Not a usable JSON schema"):
        read_check("json_schema", {"schema": {"$ref": f"{mock.url}/models"}})
    assert not mock.headers


def test_a_schema_cannot_refer_to_a_file(tmp_path):
    (tmp_path / "schema.json").write_text("{}")
    with pytest.raises(ValidationError, match="Not a usable JSON schema"):
        read_check("json_schema", {"schema": {"$ref": (tmp_path / "schema.json").as_uri()}})


@pytest.mark.parametrize(
    ("kind", "options", "known", "verdict"),
    [
        ("latency", {"max_ms": 500}, {"latency_ms": 500}, PASSED),
        ("latency", {"max_ms": 500}, {"latency_ms": 501}, FAILED),
        ("latency", {"max_ms": 500}, {}, SKIPPED),
        ("cost", {"max_usd": 0.3}, {"cost": 0.1 + 0.2}, PASSED),
        ("cost", {"max_usd": 0}, {"cost": 0.0001}, FAILED),
        ("cost", {"max_usd": 1}, {}, SKIPPED),
        ("reported", {"score": "tone"}, {"scores": {"tone": 0.7}}, PASSED),
        ("reported", {"score": "tone"}, {"scores": {"tone": 0.69}}, FAILED),
        ("reported", {"score": "tone", "out_of": 3}, {"scores": {"tone": 2.1}}, PASSED),
        ("reported", {"score": "tone"}, {"scores": {"tone": 4}}, ERRORED),
        ("reported", {"score": "tone"}, {}, SKIPPED),
    ],
)
def test_figures(kind, options, known, verdict):
    assert run(program(kind, **options), "", **known).verdict == verdict


@pytest.mark.parametrize(
    ("extract", "output"),
    [({"after": "A:"}, "A: no\nA: yes\n"), ({"regex": r"<(\w+)>"}, "<no> <yes>"), ({"regex": "[a-z]*"}, "no yes!")],
)
def test_extraction_takes_the_last(extract, output):
    result = run(program("exact_match", extract=extract), output, "yes")
    assert (result.verdict, result.extracted) == (PASSED, "yes")


def test_nothing_to_extract_fails_at_any_threshold():
    result = run(program("exact_match", threshold=0, extract={"after": "A:"}), "yes", "yes")
    assert (result.verdict, result.reason) == (FAILED, "Nothing to extract: no text after “A:”")


def test_extraction_applies_to_each_expected():
    check = program("exact_match", extract_expected={"after": "="})
    assert run(check, "b", ["x=a", "none", "y=b"]).verdict == PASSED
    assert run(check, "b", "b").verdict == SKIPPED


def test_a_column_called_output_is_not_the_answer():
    check = program("exact_match", mapping={"expected": "field:output"})
    assert run(check, "mine", fields={"output": "theirs"}).verdict == FAILED
    assert run(check, "mine").reason == "skipped: missing field “output”"


def test_tool_calls_are_the_answer_when_there_is_no_text():
    calls = [{"function": {"name": "refund"}}]
    assert run(program("contains", value="refund"), "", tool_calls=calls).verdict == PASSED


def test_a_long_answer_is_checked_off_the_event_loop(monkeypatch):
    monkeypatch.setattr(Regex, "grade", lambda *_: (1.0, threading.current_thread().name))
    check = program("regex", pattern="a")
    assert run(check, "a").reason == "MainThread"
    assert run(check, "a" * (LONG + 1)).reason != "MainThread"


PROGRAMS = [
    program(kind, **options | extraction)
    for kind, options in [
        ("exact_match", {}),
        ("contains", {}),
        ("number", {}),
        ("regex", {"pattern": "(.)"}),
        ("json_schema", {"schema": PERSON}),
    ]
    for extraction in [{}, {"extract": {"regex": "(?s).+"}, "extract_expected": {"after": "0"}}]
]
TEXT = st.text(st.characters(), max_size=400) | st.text('0123456789,.-/e٣"{}[]')
JSON = st.recursive(st.none() | st.booleans() | st.integers() | TEXT, lambda inner: st.lists(inner, max_size=3))


@given(TEXT, JSON)
def test_any_data_gives_a_short_result(output, expected):
    async def results():
        return [await check.run(Subject(output, expected=expected), None) for check in PROGRAMS]

    for result in asyncio.run(results()):
        assert 0 < len(result.reason) < 400
        assert (result.score is not None) == (result.verdict in (PASSED, FAILED))
