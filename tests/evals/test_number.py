import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evals.results import Subject, Verdict
from tests.evals.support import program, run


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("1,000", "1000.0"),
        ("The answer is 42.", "42"),
        ("3 + 4 = **7**", 7),
        ("It costs $1,234.50", 1234.5),
        ("-$5", "-5"),
        ("−5 degrees", -5),
        ("pages 3-5", "5"),
        ("about .5", "0.50"),
        ("3/4", 0.75),
        ("1e3", "1000"),
        ("3,50 €", "3.5"),
        ("0,125", "0.125"),
        ("1,2,3", 3),
        ("10,00,000", 1_000_000),
        ("答えは-5です", -5),
        ("答えは－３．５です", -3.5),
        ("１，０００円", 1000),
        ("共2024，100个", 100),
        ("約1e3個", 1000),
        ("الجواب ٣٫٥", 3.5),
        ("١٬٠٠٠", 1000),
        ("١/٢", 0.5),
        ("It is –5", -5),
        ("pages 3–5", 5),
        ("1\u202f234,56\u00a0€", 1234.56),
        ("1.234,56 €", 1234.56),
        ("1.000.000", 1_000_000),
        ("1.125,2.250", 2.25),
        ("$1{,}000$", 1000),
        ("0", 0),
        ("4", ["3", "4"]),
        ("18", "9 * 2 = 18\n#### 18"),
    ],
)
def test_equal_numbers_pass(output, expected):
    assert run(program("number"), output, expected).verdict == Verdict.PASSED


@pytest.mark.parametrize(
    ("output", "expected"),
    [("-5", "5"), ("7,50", "3,50"), ("1/5", "5"), ("142", "42"), ("", "0"), (str(10**60 + 1), str(10**60))],
)
def test_different_numbers_fail(output, expected):
    assert run(program("number"), output, expected).verdict == Verdict.FAILED


def test_the_reason_gives_both_numbers():
    assert run(program("number"), "I make it 17.", "18").reason == "Expected 18, got 17"


def test_tolerance_includes_its_edge():
    assert run(program("number", tolerance=0.1), "0.4", "0.3").verdict == Verdict.PASSED
    assert run(program("number", tolerance=0.1), "0.41", "0.3").verdict == Verdict.FAILED


def test_expected_with_no_number_is_not_the_answers_fault():
    assert run(program("number"), "4", "four").reason == "skipped: missing a number in Expected"


@given(st.integers(-(10**15), 10**15))
def test_grouping_never_changes_a_number(number):
    assert run(program("number"), f"So it is {number:,}.", f"{number}.0").verdict == Verdict.PASSED


def test_gsm8k_agrees_with_its_authors_on_every_solution(public_data):
    def lines(name):
        return [json.loads(line) for line in (public_data / "gsm8k" / name).read_text().splitlines()]

    check = program("number", extract={"after": "A: "}, extract_expected={"after": "#### "})
    rows = list(zip(lines("test.jsonl"), lines("example_model_solutions.jsonl"), strict=True))

    async def passes(model):
        subjects = [Subject(solved[model]["solution"], expected=row["answer"]) for row, solved in rows]
        return [(await check.run(subject, None)).verdict == Verdict.PASSED for subject in subjects]

    right = {"6b_finetuning": 286, "6b_verification": 515, "175b_finetuning": 458, "175b_verification": 742}
    for model, count in right.items():
        passed = asyncio.run(passes(model))
        assert sum(passed) == count
        assert passed == [solved[model]["is_correct"] for _, solved in rows]
