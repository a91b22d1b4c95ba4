import pytest

from evals.results import Verdict
from tests.evals.support import program, run
from tests.experiments.factories import STRONG, make_sums, start


def python(body, parameters="output", **known):
    return run(program("python", code=f"def evaluate({parameters}):\n    {body}"), "Hello", **known)


@pytest.mark.parametrize(
    ("body", "verdict", "score"),
    [
        ("return True", Verdict.PASSED, 1),
        ("return 0.5", Verdict.FAILED, 0.5),
        ("return {'answer': 'pass', 'score': 0.2}", Verdict.PASSED, 0.2),
        ("return 7", Verdict.ERRORED, None),
        ("return None", Verdict.ERRORED, None),
        ("return {'passed': True}", Verdict.ERRORED, None),
    ],
)
def test_what_a_function_may_return(body, verdict, score):
    result = python(body)
    assert (result.verdict, result.score) == (verdict, score)


def test_parameters_name_what_it_reads():
    result = python(
        "print(city, tool_calls, cost, tier)\n    return True",
        "city, tool_calls, cost, tier=1",
        fields={"city": "Oslo"},
    )
    assert result.raw == "Oslo [] None 1\n"
    assert python("return True", "city").reason == "skipped: missing field “city”"


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("while True: pass", "ran for more than 2 seconds"),
        ("return ['a' * 10**6 + str(n) for n in range(10**6)]", "more than 128 MB"),
        ("return evaluate(output)", "more than 200 calls"),
        ("return 'a' * 10**6", "longer than 100,000 characters"),
        ("import socket", "no files, network or environment"),
        ("import os\n    return os.getenv('EVALSITE_EXAMPLE')", "no files, network or environment"),
        ("return float('nan')", "not JSON"),
        ("1 / 0", "Line 2: ZeroDivisionError"),
    ],
)
def test_runaway_code_is_a_step_error_and_the_next_call_works(body, said):
    result = python(body)
    assert result.verdict == Verdict.ERRORED
    assert said in result.reason
    assert python("return True").verdict == Verdict.PASSED


def test_a_file_cannot_be_read(tmp_path):
    (tmp_path / "note").write_text("pass")
    assert "no files" in python(f"return open({str(tmp_path / 'note')!r}).read()").reason


def test_no_call_sees_what_another_did():
    counting = program("python", code="seen = []\ndef evaluate():\n    seen.append(1)\n    return len(seen) == 1")
    assert [run(counting, "").verdict for _ in range(3)] == [Verdict.PASSED] * 3


def test_an_eval_of_tool_calls_needs_a_column_with_tools(editor, provider):
    make_sums(editor, 1)
    spec = {"dataset": "qa", "scorers": [{"check": "python", "code": "def evaluate(tool_calls): return True"}]}
    assert list(editor.api.post("/api/v1/experiments", spec | {"columns": [STRONG]}).json()) == ["scorers[0]"]
    tools = [{"type": "function", "function": {"name": "add"}}]
    assert start(editor, **spec, columns=[STRONG | {"params": {"tools": tools}}])["id"]
