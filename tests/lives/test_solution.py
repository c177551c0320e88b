"""Data that have no maximum, or barely one."""

import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diagsim.api.result import _plain
from diagsim.lives.data import LifeData
from diagsim.lives.families import DISTRIBUTIONS
from diagsim.lives.fitting import fit_lives
from tests.lives.oracle import SHAPED, climb, log_likelihood


def test_no_failure_gives_the_rule_of_three_and_a_bound_for_any_usual_shape():
    (fit,) = fit_lives(LifeData.of([1000], [0], count=[20]))
    assert (fit.status, fit.distribution) == ("no_failure", "exponential")
    assert fit.parameters["scale"].low == pytest.approx(20_000 / -math.log(0.05), rel=1e-3)
    assert fit.mean_life.mean == fit.mean_life.high == math.inf
    shapes = np.linspace(0.5, 5, 50)
    b10s = 1000 * (20 * math.log(0.9) / math.log(0.05)) ** (1 / shapes)
    assert fit.b10.low == pytest.approx(b10s.min(), rel=5e-3)


def test_one_failure_among_later_survivors_has_its_maximum():
    data = LifeData.of([400, 1000], [1, 0], count=[1, 20])
    (fit,) = fit_lives(data, "weibull")
    best = climb(lambda x: log_likelihood(data, "weibull", *np.exp(x)), [0, 9])
    assert fit.status == "one_failure"
    assert fit.log_likelihood == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize("name", SHAPED)
@pytest.mark.parametrize(
    "columns",
    [
        {"time": [1000, 900], "failed": [1, 0], "count": [1, 20]},
        {"time": [999.9, 1000], "failed": [1, 0], "count": [1, 20]},
        {"time": [1000], "count": [30]},
        {"time": [1000], "after": [600], "count": [30]},
        {"time": [1000, 1000], "failed": [1, 0], "after": [0, 0], "count": [30, 70]},
    ],
    ids=["last", "all but last", "tied", "one interval", "one inspection"],
)
def test_no_finite_maximum_gives_a_usable_bound(name, columns):
    (fit,) = fit_lives(LifeData.of(**columns), name)
    assert fit.status == "no_maximum"
    assert 10 < fit.b10.low < fit.b10.mean < 2000
    assert 300 < fit.mean_life.low < 1500
    assert fit.mean_life.high > 990


def test_units_that_had_all_failed_when_first_seen_have_only_an_upper_bound():
    (fit,) = fit_lives(LifeData.of([1000], after=[0], count=[30]))
    assert (fit.status, fit.mean_life.low) == ("no_maximum", 0)
    hazard = -math.log(1 - math.exp(-1.9207 / 30))
    assert fit.mean_life.high == pytest.approx(1000 * hazard**-0.2 * math.gamma(1.2), rel=0.01)


ROW = st.tuples(
    st.integers(1, 12), st.booleans(), st.sampled_from([np.nan, 0, 0.6]), st.sampled_from([0, 0.5])
)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(ROW, min_size=1, max_size=8), st.sampled_from(DISTRIBUTIONS), st.integers(1, 2))
@pytest.mark.filterwarnings("error")
def test_any_few_rows_give_ordered_estimates_and_valid_json(rows, name, groups):
    time, failed, after, entry = np.array(rows, dtype=float).T
    group, names = np.arange(len(time)) % groups, "ab"[:groups]
    data = LifeData.of(
        time, failed, after=after * time, entry=entry * time, group=group, group_names=names
    )
    for fit in fit_lives(data, name, planned_cost=1, failure_cost=5):
        json.dumps(_plain(fit), allow_nan=False)
        assert math.isfinite(fit.log_likelihood)
        for estimate in fit.b10, fit.mean_life, *fit.parameters.values():
            assert estimate.low <= estimate.mean <= estimate.high
