from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats

from diagsim.common.errors import InputError
from diagsim.lives.data import LifeData
from diagsim.lives.fitting import fit_lives
from tests.lives.oracle import (
    SCIPY,
    SHAPED,
    censored,
    climb,
    grouped,
    log_likelihood,
    messy,
    shape_and_scale,
)


def numbers(estimate):
    return np.array([estimate.mean, estimate.low, estimate.high])


@pytest.mark.parametrize("name", SHAPED)
def test_the_estimate_is_the_maximum_of_scipys_likelihood(name):
    data = messy(3)
    (fit,) = fit_lives(data, name)
    best = shape_and_scale(fit)
    assert fit.status == "maximum"
    assert fit.log_likelihood == pytest.approx(log_likelihood(data, name, *best), abs=1e-7)
    assert climb(lambda x: log_likelihood(data, name, *np.exp(x)), np.log(best)) == pytest.approx(
        fit.log_likelihood, abs=1e-7
    )


def test_the_exponential_is_service_over_failures():
    data = censored(4)
    (fit,) = fit_lives(data, "exponential")
    mean = data.time.sum() / fit.failures
    assert fit.parameters["scale"].mean == pytest.approx(mean)
    assert numbers(fit.b10) == pytest.approx(-np.log(0.9) * numbers(fit.mean_life))
    for end in fit.mean_life.low, fit.mean_life.high:
        twice_the_fall = 2 * fit.failures * (mean / end - 1 - np.log(mean / end))
        assert twice_the_fall == pytest.approx(stats.chi2.ppf(0.95, 1), rel=1e-3)


@pytest.mark.parametrize("name", SHAPED)
@pytest.mark.parametrize(("units", "until"), [(4000, 55), (400_000, 55)])
def test_intervals_end_where_scipys_profile_likelihood_has_fallen_by_1_92(name, units, until):
    data, law = censored(5, units, until=until), SCIPY[name]
    ages = data.time[data.failed]
    ones = [1] * len(ages)
    data = LifeData.of([*ages, until], [*ones, 0], count=[*ones, units - len(ages)])
    (fit,) = fit_lives(data, name)
    shape, scale = shape_and_scale(fit)

    def fall(parameters, start):
        found = optimize.minimize_scalar(
            lambda x: -log_likelihood(data, name, *parameters(np.exp(x))),
            bracket=np.log(start) + np.array([0, 0.01]),
            tol=1e-6,
        )
        return fit.log_likelihood + found.fun

    for side in 1, 2:
        given = numbers(fit.parameters["sigma" if name == "lognormal" else "shape"])[side]
        b10, mean = numbers(fit.b10)[side], numbers(fit.mean_life)[side]
        falls = [
            fall(lambda x, given=given: (given, x), scale),
            fall(lambda x, b10=b10: (x, b10 / law.ppf(0.1, x)), shape),
        ]
        if np.isfinite(mean):
            falls.append(fall(lambda x, mean=mean: (x, mean / law.mean(x)), shape))
        assert falls == pytest.approx([1.9207] * len(falls), rel=0.01)


@pytest.mark.parametrize("name", [*SHAPED, "auto"])
@pytest.mark.parametrize("unit", [1e-9, 3600e6])
def test_the_unit_of_time_does_not_matter(name, unit):
    data = messy(6)
    other = replace(data, time=data.time * unit, after=data.after * unit, entry=data.entry * unit)
    (fit,), (scaled,) = fit_lives(data, name), fit_lives(other, name)
    assert numbers(scaled.b10) / unit == pytest.approx(numbers(fit.b10), rel=1e-6)
    assert numbers(scaled.mean_life) / unit == pytest.approx(numbers(fit.mean_life), rel=1e-6)


@pytest.mark.parametrize("name", ["weibull", "auto"])
def test_groups_with_enough_failures_are_fitted_as_if_alone(name):
    parts = [censored(7, 30), censored(8, 3000, 1.0), censored(9, 2), censored(9, 400, 0.6)]
    together = fit_lives(grouped(*parts), name)
    for place in 0, 1, 3:
        (alone,) = fit_lives(parts[place], name)
        assert together[place].log_likelihood == pytest.approx(alone.log_likelihood, abs=1e-6)
        assert numbers(together[place].b10) == pytest.approx(numbers(alone.b10), rel=1e-4)


@pytest.mark.parametrize(
    ("drawn", "shape", "chosen"),
    [
        ("weibull", 1.0, "exponential"),
        ("weibull", 0.7, "weibull"),
        ("weibull", 2.5, "weibull"),
        ("lognormal", 1.0, "lognormal"),
        ("gamma", 4.0, "gamma"),
    ],
)
def test_auto_finds_the_distribution_behind_many_lives(drawn, shape, chosen):
    (fit,) = fit_lives(censored(10, 5000, shape, np.inf, drawn))
    (asked,) = fit_lives(censored(10, 5000, shape, np.inf, drawn), chosen)
    assert fit.distribution == chosen
    assert fit.log_likelihood == pytest.approx(asked.log_likelihood, abs=1e-6)


def test_an_exponential_that_was_chosen_keeps_the_doubt_about_the_shape():
    data = censored(11, 300, 1.0, until=50)
    (fit,), (weibull,) = fit_lives(data), fit_lives(data, "weibull")
    assert fit.distribution == "exponential"
    assert fit.weibull_shape == weibull.parameters["shape"]
    assert (fit.b10.low, fit.b10.high) == (weibull.b10.low, weibull.b10.high)


def test_a_mean_far_beyond_the_data_allows_for_a_lognormal_tail_unless_weibull_was_asked_for():
    data = censored(12, 300, 0.8, until=350, distribution="lognormal")
    (fit,), (weibull,), (lognormal,) = (fit_lives(data, name) for name in ("auto", *SHAPED[:2]))
    assert (fit.distribution, fit.b10) == ("weibull", weibull.b10)
    assert fit.mean_life.low == weibull.mean_life.low
    assert weibull.mean_life.high < fit.mean_life.high < 1.01 * lognormal.mean_life.high


def test_an_unknown_distribution_is_refused_with_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'weibull'"):
        fit_lives(censored(1), "wiebull")
