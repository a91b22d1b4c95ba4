from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.agreement import Confusion, corrected_rate

COUNTS = st.integers(0, 500)


@given(COUNTS, COUNTS, COUNTS, COUNTS)
def test_kappa_is_cohen_s(true_pass, false_pass, false_fail, true_fail):
    matrix = np.array([[true_pass, false_fail], [false_pass, true_fail]])
    kappa = Confusion(true_pass, false_pass, false_fail, true_fail).kappa
    if max(true_pass, true_fail) == matrix.sum():
        assert kappa is None
    else:
        shares = matrix / matrix.sum()
        chance = shares.sum(0) @ shares.sum(1)
        assert kappa == pytest.approx((shares.trace() - chance) / (1 - chance), abs=1e-9)


def test_a_judge_that_passes_everything_agrees_often_and_is_weak():
    confusion = Confusion(true_pass=95, false_pass=5)
    assert (confusion.agreement, confusion.kappa, confusion.strength[0]) == (0.95, 0, "Weak agreement")


def test_the_corrected_rate_weights_each_kind_of_verdict_by_its_share():
    estimate = corrected_rate(9000, 1000, Confusion(true_pass=72, false_pass=18, false_fail=1, true_fail=9))
    assert estimate.rate == pytest.approx(0.9 * 0.8 + 0.1 * 0.1)


def test_a_kind_of_verdict_that_nobody_graded_widens_the_interval_by_all_of_it():
    assert corrected_rate(700, 300, Confusion(true_pass=20)).high == 1


@pytest.mark.parametrize("size", [20, 100, 400])
@pytest.mark.parametrize(
    ("truth", "passes_good", "passes_bad"), [(0.7, 0.95, 0.4), (0.95, 0.9, 0.1), (0.5, 0.5, 0.5), (0.2, 0.99, 0.02)]
)
def test_the_interval_covers_the_true_rate_and_the_estimate_is_unbiased(size, truth, passes_good, passes_bad):
    random, results = np.random.default_rng(7), 20_000
    good = random.random(results) < truth
    passed = random.random(results) < np.where(good, passes_good, passes_bad)
    kinds = Counter(zip(good.tolist(), passed.tolist(), strict=True))
    cells = [kinds[True, True], kinds[False, True], kinds[True, False], kinds[False, False]]
    samples = random.multivariate_hypergeometric(cells, size, 2000).tolist()
    estimates = [corrected_rate(passed.sum(), results - passed.sum(), Confusion(*drawn)) for drawn in samples]
    assert np.mean([low <= good.mean() <= high for _, low, high in estimates]) >= 0.95
    assert np.mean([rate for rate, _, _ in estimates]) == pytest.approx(good.mean(), abs=0.01)
