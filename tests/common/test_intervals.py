import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from diagsim.common.intervals import Moments, proportion, ratio


@given(st.lists(st.lists(st.floats(-100, 100), min_size=1), min_size=2, max_size=4))
def test_merged_moments_equal_numpy_on_all_samples(batches):
    merged, samples = (
        sum(map(Moments.of, batches[1:]), Moments.of(batches[0])),
        np.concatenate(batches),
    )
    assert merged.mean == pytest.approx(samples.mean(), abs=1e-9)
    assert merged.variance_of_mean == pytest.approx(samples.var(ddof=1) / len(samples), abs=1e-7)


def test_no_outage_gives_the_exact_poisson_bound():
    estimate = Moments.of(np.zeros(1000)).nonnegative(ceiling=1.0)
    assert (estimate.low, estimate.high) == (0, pytest.approx(-np.log(0.025) / 1000))


def test_proportion_equals_scipy():
    found, expected = proportion(7, 40), stats.binomtest(7, 40).proportion_ci()
    assert (found.low, found.high) == pytest.approx((expected.low, expected.high))


def test_ratio_interval_covers_the_true_ratio():
    draws, hits = np.random.default_rng(0), 0
    for _ in range(500):
        faults = draws.poisson(20, 60)
        tests = draws.poisson(3 * faults)
        found = ratio(*map(Moments.of, (tests, faults, tests + faults)))
        hits += found.low <= 3 <= found.high
    assert 0.92 <= hits / 500 <= 0.98
