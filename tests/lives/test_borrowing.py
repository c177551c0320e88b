import math

import numpy as np
import pytest

from diagsim.lives.data import LifeData
from diagsim.lives.fitting import fit_lives
from tests.lives.oracle import censored, grouped

LARGE = [censored(seed, 150, shape=3.0) for seed in range(5)]


@pytest.mark.parametrize("name", ["weibull", "auto"])
def test_two_close_failures_take_their_shape_from_the_other_groups(name):
    small = LifeData.of([800, 810])
    fit = fit_lives(grouped(*LARGE, small), name)[-1]
    assert fit_lives(small, "weibull")[0].parameters["shape"].mean > 100
    assert (fit.status, fit.distribution) == ("borrowed", "weibull")
    assert 1 < fit.parameters["shape"].low < 3 < fit.parameters["shape"].high < 7


def test_a_group_that_outlasts_the_others_is_not_dragged_down_to_them():
    fit = fit_lives(grouped(*LARGE, LifeData.of([20_000], [0], count=[30])))[-1]
    assert fit.mean_life.low > 20_000
    assert fit.mean_life.high == math.inf


def test_constant_rates_lend_a_constant_rate():
    large = [censored(seed, 60, shape=1.0) for seed in range(4)]
    fit = fit_lives(grouped(*large, LifeData.of([30, 100], [1, 0])))[-1]
    assert fit.distribution == "exponential"
    assert 130 < fit.mean_life.mean < 1000  # Between its own and the others'.


def test_many_small_groups_are_nearer_the_truth_together_than_alone():
    random, groups = np.random.default_rng(1), 200
    scale, group = 1000 * random.lognormal(0, 0.3, groups), np.arange(groups).repeat(6)
    lives = scale[group] * random.weibull(2.5, len(group))
    data = LifeData.of(np.fmin(lives, 700), lives < 700, group=group, group_names=[""] * groups)
    truths, errors = scale * (-np.log(0.9)) ** 0.4, []
    for borrow in False, True:
        b10s = np.array([[*vars(fit.b10).values()] for fit in fit_lives(data, borrow=borrow)])
        errors.append(np.median(np.abs(np.log(b10s[:, 0] / truths))))
        assert np.mean((b10s[:, 1] < truths) & (truths < b10s[:, 2])) > 0.9
    assert errors[1] < errors[0] / 3


@pytest.mark.parametrize("groups", [10, 100])
def test_groups_of_one_failure_each_do_not_invent_a_steep_shape(groups):
    lives = 1000 * np.random.default_rng(2).weibull(1.5, groups)
    data = LifeData.of(lives, group=range(groups), group_names=[""] * groups)
    fits = fit_lives(data, "weibull")
    assert np.median([fit.parameters["shape"].mean for fit in fits]) < 3
