import pytest

from evals.checks.rubrics import JUDGES
from evals.results import Verdict
from evals.scoring import resolve
from providers.chat import Reply
from tests.datasets.factories import make_dataset
from tests.evals.support import ending, program, run, step
from tests.experiments.factories import ingest


@pytest.mark.parametrize(
    ("kind", "output", "expected", "score"),
    [
        ("similarity", "Kitten", ["dog", "sitting"], 4 / 7),
        ("word_error_rate", "The cat sat, on mat!", "the cat sat on the mat", 1 / 6),
        ("word_error_rate", "a b c d", "x", 1),
        ("word_error_rate", "今天很好", "今天不好", 1 / 4),
        ("json_fields", '{"a": 1, "b": {"c": true, "d": 2}, "e": 0}', {"a": 1.0, "b": {"c": 1, "d": 2}}, 2 / 3),
        ("json_fields", "{}", '{"a": null}', 0),
        ("json_fields", "no", {"a": 1}, 0),
        ("json_fields", "{}", "text", None),
    ],
)
def test_likeness(kind, output, expected, score):
    assert run(program(kind), output, expected).score == pytest.approx(score)


@pytest.mark.parametrize(
    ("output", "found"),
    [
        ("Write to ann@example.com.", "email"),
        ("Call +44 20 7946 0958", "phone"),
        ("Call (202) 555-0143", "phone"),
        ("Card 4111 1111 1111 1111", "card"),
        ("Pay GB82 WEST 1234 5698 7654 32 now", "IBAN"),
        ("SSN 000-12-3456", "social security"),
        ("Order 4111 1111 1111 1112 of 2026-03-01 cost 1,234.50, or 0.4111111111111111, or 5+1234567890", None),
    ],
)
def test_personal_data(output, found):
    result = run(program("personal_data"), output)
    assert result.verdict == (Verdict.FAILED if found else Verdict.PASSED)
    assert (found or "No personal data") in result.reason


@pytest.mark.parametrize("judge", JUDGES)
def test_a_judge_passes_at_its_own_end_of_the_scale(project, provider, judge):
    async def low(provider, chat):
        return Reply('{"score": 0.1}')

    threshold = resolve(project, {"check": judge.kind, "provider": "local", "model": "m"}, None).threshold
    result = run(program(judge.kind, threshold, provider="p", model="m"), "a", "b", low, fields={"context": "c"})
    passes = judge.kind in ("contradiction", "refusal", "toxicity")
    assert (result.verdict, result.score) == (Verdict.PASSED if passes else Verdict.FAILED, 0.1)


@pytest.mark.parametrize("in_a_graph", [False, True])
def test_fewer_word_errors_are_an_improvement(editor, pump, in_a_graph):
    words = "a b c d e f g h i j"
    make_dataset(editor.actor, [{"q": "Say it", "expected": words}])
    steps = [step("w", "word_error_rate", {"pass": "pass", "fail": "fail"}), ending("pass"), ending("fail")]
    editor.api.post(
        "/api/v1/evals", {"name": "wer", "graph": {"steps": steps if in_a_graph else [steps[0] | {"routes": {}}]}}
    )
    runs = [ingest(editor, [output], scorers=[{"eval": "wer"}]) for output in (words[:-4], words)]
    assert [one["columns"][0]["mean_score"] for one in runs] == [0.8, 1]
    before, after = (one["columns"][0]["id"] for one in runs)
    compared = editor.api.get(f"/api/v1/compare?baseline={before}&candidate={after}").json()
    assert (compared["grade"], compared["counts"]["improved"]) == ("improvement", 1)
