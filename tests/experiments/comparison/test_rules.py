import json

import pytest

from experiments.models import Comparison
from tests.experiments.comparison.runs import (
    ERROR,
    JUDGE_ERROR,
    MISSING,
    SKIPPED,
    compared,
    dataset_of,
    edited,
    run_of,
)


@pytest.fixture
def between(project):
    def compare(before, after, **options):
        snapshot = dataset_of(project, max(len(before), len(after)))
        return compared(run_of(snapshot, before, **options), run_of(snapshot, after, **options)).as_json()

    return compare


def counted(result):
    return {name: count for name, count in result["counts"].items() if count}


def test_gsm8k_gives_the_known_figures(between, public_data):
    with (public_data / "gsm8k" / "example_model_solutions.jsonl").open() as file:
        rows = [json.loads(line) for line in file]
    result = between(
        *([int(row[model]["is_correct"]) for row in rows] for model in ("6b_verification", "175b_finetuning"))
    )
    assert counted(result) == {"regressed": 209, "improved": 152, "unchanged": 958}
    rate = result["pass_rate"]
    assert (round(rate["delta"], 4), round(rate["se"], 5), round(rate["p"], 5)) == (-0.0432, 0.01436, 0.00315)
    assert (round(rate["low"], 3), round(rate["high"], 3)) == (-0.071, -0.015)
    assert (result["grade"], result["certain"], result["incomplete"]) == ("regression", True, False)


@pytest.mark.parametrize("lost", [ERROR, MISSING, JUDGE_ERROR])
def test_errors_on_the_hard_rows_are_no_improvement(between, lost):
    result = between([1, 1, 0, 0], [1, 1, lost, lost])
    assert (result["pass_rate"]["delta"], result["pass_rate"]["scenarios"], result["missing"]) == (0, 2, 2)
    assert (result["grade"], result["incomplete"]) == ("tie", True)
    assert counted(result) == {"unchanged": 2, "not_comparable": 2}


def test_a_gain_that_the_errors_could_undo_is_incomplete(between):
    result = between([1, 1, 0], [ERROR, ERROR, 1])
    assert (result["grade"], result["incomplete"], result["better"]) == ("tie", True, None)


def test_errors_too_few_to_change_the_grade_leave_it_complete(between):
    result = between([1, 0, 0, 0], [ERROR, 1, 1, 1])
    assert (result["grade"], result["incomplete"], result["missing"]) == ("improvement", False, 1)


def test_errored_repetitions_count_as_missing(between):
    assert between([[1, 0, 0], [1, 1, 1]], [[1, ERROR, ERROR], [1, 1, 1]])["incomplete"]


def test_a_row_that_a_scorer_skips_is_not_missing(between):
    result = between([1, SKIPPED, SKIPPED], [1, SKIPPED, ERROR])
    assert (result["incomplete"], result["missing"], result["counts"]["not_comparable"]) == (False, 0, 2)


def test_a_failed_call_is_neither_cheap_nor_quick(between):
    cheap, dear = ({"scores": 1, "cost": cost, "latency_ms": cost * 1000} for cost in (1, 9))
    result = between([cheap, dear], [cheap, ERROR])
    assert (result["cost"]["delta"], result["latency_ms"]["delta"]) == (0, 0)


def test_an_optional_judge_that_errors_does_not_lift_the_score(between):
    result = between([(1, 0)], [(1, JUDGE_ERROR)], scorers=("exact", "judge?"))
    assert (counted(result), result["grade"]) == ({"unchanged": 1}, "tie")


@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [(0.70, 0.75, "unchanged"), (0.75, 0.70, "unchanged"), (0.70, 0.7501, "improved"), (0.51, 0.49, "regressed")],
)
def test_a_score_must_move_by_more_than_the_band_or_cross_the_threshold(between, before, after, outcome):
    result = between([before], [after])
    assert counted(result) == {outcome: 1}
    assert result["grade"] == {"unchanged": "tie", "improved": "improvement", "regressed": "regression"}[outcome]


@pytest.mark.parametrize(
    ("after", "grade"),
    [
        ({"cost": 1.1}, "tie"),
        ({"cost": 1.11}, "regression"),
        ({"cost": 0.8}, "improvement"),
        ({"cost": None}, "tie"),
        ({"latency_ms": 399}, "tie"),
        ({"latency_ms": 401}, "regression"),
        ({"cost": 0.5, "scores": 0}, "tradeoff"),
    ],
)
def test_the_grade_weighs_quality_cost_and_latency(between, after, grade):
    before = {"scores": 1, "cost": 1.0, "latency_ms": 300}
    assert between([before], [before | after])["grade"] == grade


def test_a_tenth_more_cost_is_a_tie_also_where_floats_make_it_a_hair_more(between):
    assert between(*([{"scores": 1, "cost": cost}] for cost in (0.7, 0.77)))["grade"] == "tie"


def test_latency_must_also_move_by_a_fifth(between):
    assert between(*([{"scores": 1, "latency_ms": ms}] for ms in (1000, 1200)))["grade"] == "tie"


def test_rows_pair_by_id_and_repetitions_are_averaged(project):
    first = dataset_of(project, 2)
    baseline = run_of(first, [1, 0])
    candidate = run_of(edited(first, {0: {"rank": 9}}), [[0, 0], [0, 1]])
    comparison = compared(baseline, candidate)
    (line,) = comparison.lines[comparison.lines["flaky"]]
    assert (line["baseline"], line["candidate"], line["before"], line["after"]) == (0, 1, 1, 0.5)
    assert line["scenario"] == first.rows[0].scenario
    assert comparison.positions("regressed") == [1]


def test_rows_may_be_new_removed_or_edited(project):
    first = dataset_of(project, 5)
    second = edited(
        first,
        {
            0: None,
            1: {"values": {"q": "Another question", "t": "general"}},
            2: {"expected": "Another answer"},
            3: {"values": {"q": "Question 3", "t": "unread", "added": "too"}},
            5: {},
        },
    )
    result = compared(run_of(first, [1] * 5), run_of(second, [0] * 5)).as_json()
    assert counted(result) == {"regressed": 2, "not_comparable": 2, "new": 1, "removed": 1}
    assert (result["edited"], result["expected_edited"], result["changed"]) == (2, 1, ["dataset"])


def test_only_shared_scorers_take_part(project):
    snapshot = dataset_of(project, 2)
    baseline = run_of(snapshot, [(0, 1), (0, 1)], scorers=("strict", "exact"))
    result = compared(baseline, run_of(snapshot, [1, 1])).as_json()
    assert (result["grade"], result["unshared_scorers"], result["changed"]) == ("tie", ["strict"], ["scorers"])


def test_a_grade_that_a_person_gave_counts(between):
    result = between([1], [{"scores": 1, "overruled": "failed", "status": "failed"}])
    assert counted(result) == {"regressed": 1}


def test_runs_with_no_shared_scenario_get_only_their_own_figures(project):
    result = compared(run_of(dataset_of(project, 2), [1, 0]), run_of(dataset_of(project, 2), [1, 1])).as_json()
    assert "share no scenarios" in result["refused"]
    assert (result["grade"], result["certain"]) == (None, False)
    assert [result["pass_rate"][name] for name in ("baseline", "candidate", "delta", "p")] == [0.5, 1, None, None]


def test_runs_with_no_shared_scorer_are_refused(project):
    snapshot = dataset_of(project, 2)
    result = compared(run_of(snapshot, [1, 0], scorers=("judge",)), run_of(snapshot, [1, 1])).as_json()
    assert "no scorer in common" in result["refused"]
    assert not result["incomplete"]


def test_a_run_of_errors_alone_is_refused_and_incomplete(between):
    result = between([1, 0], [ERROR, MISSING])
    assert (result["grade"], result["incomplete"]) == (None, True)


def test_only_a_comparison_of_ended_runs_is_stored(project):
    snapshot = dataset_of(project, 2)
    baseline = run_of(snapshot, [1, 0])
    assert compared(baseline, run_of(snapshot, [1, MISSING], status="running")).summary.incomplete
    assert not Comparison.objects.exists()
    ended = run_of(snapshot, [1, 1])
    first, again = compared(baseline, ended), compared(baseline, ended)
    assert (again.pk, again.as_json(), again.positions("improved")) == (
        first.pk,
        first.as_json(),
        first.positions("improved"),
    )
