import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evals.statistics import ALPHA, Difference, anytime, corrected, holm, mcnemar, permutation, wilson

rates = st.sampled_from([-1, -2 / 3, -1 / 2, -1 / 3, 0, 1 / 5, 1 / 3, 1 / 2, 2 / 3, 1])


def rows(gains, losses, level):
    return np.repeat([1.0, -1.0, 0.0], [gains, losses, level])


@given(st.integers(0, 500), st.integers(1, 500))
def test_wilson_agrees_with_scipy(passed, failed):
    interval = stats.binomtest(passed, passed + failed).proportion_ci(method="wilson")
    assert wilson(passed / (passed + failed), passed + failed) == pytest.approx(tuple(interval), abs=1e-12)


@given(st.integers(0, 60_000), st.integers(-900, 900))
def test_mcnemar_agrees_with_scipy(gains, gap):
    losses = max(1, gains + gap)
    assert mcnemar(gains, losses) == pytest.approx(stats.binomtest(gains, gains + losses).pvalue, rel=1e-6, abs=1e-300)


@given(st.lists(rates, min_size=2, max_size=11))
def test_the_permutation_test_agrees_with_scipy(differences):
    whole = np.rint(np.array(differences) * 30)
    exact = stats.permutation_test([whole], np.sum, permutation_type="samples", n_resamples=np.inf)
    assert permutation(np.array(differences)) == pytest.approx(exact.pvalue)


@pytest.mark.parametrize("shift", [0.0, 0.003, 0.006, 0.5])
def test_the_permutation_test_holds_at_size(shift):
    differences = np.random.default_rng(1).uniform(-0.5, 0.5, 20_000) + shift
    normal = 2 * stats.norm.sf(abs(differences.sum()) / np.sqrt(differences @ differences))
    assert permutation(differences) == pytest.approx(normal, rel=0.05, abs=1e-12)


@given(st.lists(rates, min_size=2, max_size=50))
def test_the_standard_error_agrees_with_scipy(differences):
    assert Difference.of(np.array(differences)).se == pytest.approx(stats.sem(differences), abs=1e-6)


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


def test_five_gains_in_sixty_rows_are_not_certain():
    difference = Difference.of(rows(5, 0, 55))
    assert (difference.p, difference.certain, difference.rows_to_settle) == (pytest.approx(0.0625), False, 35)
    assert difference.interval[0] < 0


def test_a_few_rows_that_agree_do_not_prove_a_gap_of_zero():
    assert Difference.of(rows(0, 0, 10)).interval == pytest.approx((-0.23, 0.23), abs=0.01)


@given(st.lists(st.lists(rates, min_size=1, max_size=30), min_size=1, max_size=4), st.integers(1, 9), st.booleans())
def test_the_interval_never_contradicts_the_test(samples, times, early):
    for one in corrected([Difference.of(np.array(sample * times), anytime_valid=early) for sample in samples]):
        low, high = one.interval
        assert -1 <= low <= one.delta <= high <= 1
        assert (low > 0 or high < 0) == one.certain


def false_alarms(trials, scenarios, repetitions, chance, **options):
    random, alarms = np.random.default_rng(7), 0
    for _ in range(trials):
        chances = chance(random, (scenarios, 1))
        old, new = (random.random((scenarios, count)) < chances for count in repetitions)
        even = new[:, : min(repetitions)].mean(1) - old[:, : min(repetitions)].mean(1)
        alarms += Difference.of(new.mean(1) - old.mean(1), even, **options).certain
    return alarms / trials


@pytest.mark.parametrize("repetitions", [(1, 1), (3, 3), (1, 5)])
@pytest.mark.parametrize(("scenarios", "early"), [(60, False), (1000, True)])
def test_equal_systems_are_seldom_called_different(scenarios, repetitions, early):
    uneven = lambda random, shape: random.beta(2, 1, shape)  # noqa: E731
    assert false_alarms(1000, scenarios, repetitions, uneven, anytime_valid=early) <= ALPHA


def test_one_try_against_ten_raises_no_false_alarm():
    assert false_alarms(500, 30, (1, 10), lambda random, shape: np.full(shape, 0.95)) <= ALPHA


def test_the_anytime_test_finds_a_ten_point_gap_in_under_half_of_the_rows():
    random = np.random.default_rng(7)
    runs = (random.random((200, 1000)) < 0.7).astype(float) - (random.random((200, 1000)) < 0.6)
    assert np.mean([anytime(differences) < ALPHA for differences in runs]) > 0.9
