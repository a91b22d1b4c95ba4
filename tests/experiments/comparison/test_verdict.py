from itertools import count

import numpy as np
import pytest

from evals.statistics import ALPHA, anytime
from experiments.comparison.sides import read_rows
from experiments.comparison.stopping import StoppingRule
from experiments.comparison.stored import compare
from experiments.comparison.verdict import Against, record_verdict, verdict_of, verdicts_of
from experiments.models import Experiment
from tests.experiments.comparison.runs import ERROR, MISSING, add_cells, compared, dataset_of, run_of, side


def test_each_column_meets_its_match_or_else_the_first(project):
    snapshot = dataset_of(project, 1)
    baseline = run_of(snapshot, [1], [0], models=["small", "large"])
    run = run_of(snapshot, [1], [1], models=["large", "new"], status="running")
    record_verdict(run, baseline)
    assert [one.baseline_column.model for one in verdicts_of(run)] == ["large", "small"]
    assert verdict_of(run).as_json()["grade"] == "improvement"
    assert [one.column.model for one in verdicts_of(run, Against.FIRST_COLUMN)] == ["new"]


def test_several_columns_are_corrected_whichever_way_round(project):
    gains = [1] * 6 + [0] * 14
    run = run_of(dataset_of(project, 20), [0] * 20, gains, gains)
    record_verdict(run, None)
    assert verdict_of(run) is None
    for pair in [(side(run), side(run, 1)), (side(run, 1), side(run))]:
        result = compare(*pair).as_json()
        rate = result["pass_rate"]
        assert (rate["p_alone"], rate["p"], result["certain"]) == (pytest.approx(1 / 32), pytest.approx(1 / 16), False)
        assert rate["low"] < 0 < rate["high"]


def test_a_list_reads_all_its_verdicts_at_once(project, django_assert_num_queries):
    snapshot = dataset_of(project, 1)
    baseline = run_of(snapshot, [0])
    for _ in range(3):
        record_verdict(run_of(snapshot, [1]), baseline)
    with django_assert_num_queries(2):
        runs = Experiment.objects.select_related("latest").prefetch_related("latest__comparisons").filter(number__gt=1)
        assert [verdict_of(run.latest).as_json()["grade"] for run in runs] == ["improvement"] * 3


def sampling_order(revision):
    return read_rows(revision.experiment)["turn"].argsort().tolist()


def test_a_run_is_settled_once_its_first_rows_show_a_winner(project):
    snapshot = dataset_of(project, 400)
    baseline, run = run_of(snapshot, [0] * 400), run_of(snapshot, [MISSING] * 400, status="running")
    rule, order = StoppingRule(run, baseline), sampling_order(run)
    add_cells(side(run), {position: [1] for position in order[1:300]})
    assert not rule.settled(), "the first row is still under way, so these are only the quick ones"
    add_cells(side(run), {order[0]: [ERROR]})
    assert rule.settled()


def test_a_run_is_not_settled_while_any_column_is_close(project):
    run = run_of(dataset_of(project, 60), [0] * 60, [1] * 60, [0] * 60, status="running")
    assert not StoppingRule(run, None).settled()


def test_what_settles_one_comparison_is_too_little_for_two(project):
    rows = next(rows for rows in count(1) if anytime(np.ones(rows)) < ALPHA)
    snapshot, wrong, right = dataset_of(project, rows), [0] * rows, [1] * rows
    assert StoppingRule(run_of(snapshot, wrong, right), None).settled()
    assert not StoppingRule(run_of(snapshot, wrong, right, right), None).settled()


def test_a_lone_column_with_no_baseline_is_never_settled(project):
    assert not StoppingRule(run_of(dataset_of(project, 60), [1] * 60), None).settled()


def test_a_run_that_stopped_early_keeps_the_p_that_stopped_it(project):
    snapshot = dataset_of(project, 200)
    order = sampling_order(run_of(snapshot, [MISSING] * 200))
    before, after = [0] * 200, [MISSING] * 200
    for turn, position in enumerate(order[:22]):  # the last six were in flight, and went the other way
        before[position], after[position] = (0, 1) if turn < 16 else (1, 0)
    result = compared(run_of(snapshot, before), run_of(snapshot, after, stopped_early=True)).as_json()
    assert (result["certain"], result["incomplete"], result["unsampled"]) == (True, False, 178)
    assert result["pass_rate"]["anytime_valid"]
    assert result["pass_rate"]["low"] > 0
