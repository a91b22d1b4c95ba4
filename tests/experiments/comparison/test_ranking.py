import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiments.ranking import Metric, Ranking, frontier
from tests.experiments.comparison.runs import ERROR, dataset_of, run_of


def expense(*means):
    return Metric("cost", "Cost", np.array(means, dtype=float)[:, None], less_is_better=True)


@pytest.fixture
def ranked(project, viewer):
    def rank(*columns, **weights):
        run = run_of(dataset_of(project, len(columns[0])), *columns)
        return viewer.api.get(f"/api/v1/experiments/{run.experiment_id}/ranking", weights).json()

    return rank


def priced(scores, cost):
    return [{"scores": score, "cost": cost} for score in scores]


def test_a_tiny_gap_in_cost_stays_tiny():
    assert Ranking([expense(100, 101)], {"cost": 5}, 2).ratings == pytest.approx([10, 9.9], abs=0.01)


def test_a_cost_of_zero_is_best():
    assert expense(0, 3, 0).scaled == [1, 0, 1]


@given(st.lists(st.lists(st.floats(0.01, 100), min_size=3, max_size=3), min_size=2, max_size=4), st.booleans())
def test_the_parts_of_the_rows_average_to_the_whole(values, less_is_better):
    metric = Metric("m", "M", np.array([[*column, np.nan] for column in values]), less_is_better)
    assert [metric.by_row(column).mean() for column in range(len(values))] == pytest.approx(metric.scaled)


def test_the_frontier_leaves_out_what_another_beats_on_both():
    assert frontier([0.9, 0.7, 0.6, 0.9, 0.7], [5, 1, 2, 6, 1]) == [True, True, False, False, True]


def test_weights_decide_the_order(ranked):
    columns = priced([1, 1, 1, 1], 4.0), priced([1, 1, 1, 0], 1.0)
    assert [(one["label"], one["rating"]) for one in ranked(*columns, cost=0)["columns"]] == [
        ("model-0", 10),
        ("model-1", 7.5),
    ]
    assert [(one["label"], one["rating"]) for one in ranked(*columns, cost=10)["columns"]] == [
        ("model-1", 8.75),
        ("model-0", 6.25),
    ]


def test_a_metric_unknown_for_any_column_is_left_out(ranked):
    result = ranked(priced([1], 1.0), priced([1], None), cost=10)
    assert "cost" in result["left_out"]
    assert [(one["rank"], one["rating"]) for one in result["columns"]] == [(1, 10), (1, 10)]


def test_a_column_gains_nothing_by_erroring_on_the_hard_rows(ranked):
    result = ranked([1, 1, 0, 0], [1, 1, ERROR, ERROR], [ERROR] * 4)
    assert [one["rank"] for one in result["columns"]] == [1, 1]
    assert len(result["unranked"]) == 1


@pytest.mark.parametrize(("gains", "certain"), [(5, False), (6, True)])
def test_it_says_whether_the_top_two_can_be_told_apart(ranked, gains, certain):
    assert ranked([0] * 20, [1] * gains + [0] * (20 - gains))["certain"] is certain


def test_equal_columns_are_seldom_told_apart():
    random, alarms = np.random.default_rng(3), 0
    for _ in range(300):
        quality = Metric("q", "Q", (random.random((4, 80)) < 0.7).astype(float))
        time = Metric("t", "T", random.lognormal(size=(4, 80)), less_is_better=True)
        alarms += Ranking([quality, time], {"q": 10, "t": 5}, 4).lead.certain
    assert alarms / 300 <= 0.05


@pytest.mark.parametrize("weights", [{"cost": "11"}, {"cost": "nan"}, {"cost": "much"}, {"charm": "3"}])
def test_a_bad_weight_is_refused_by_name(ranked, weights):
    assert list(ranked([1], [0], **weights)) == list(weights)
