import numpy as np
import pytest
from scipy import integrate, optimize

from diagsim.common.errors import InputError
from diagsim.lives.data import LifeData
from diagsim.lives.fitting import fit_lives
from tests.lives.oracle import SCIPY, SHAPED, censored, log_likelihood, shape_and_scale


def advice(data, name="auto", failure_cost=5):
    return fit_lives(data, name, planned_cost=1, failure_cost=failure_cost)[0].replacement


def cost_rate(age, law):
    return (1 + 4 * law.cdf(age)) / integrate.fixed_quad(law.sf, 0, age, n=60)[0]


@pytest.mark.parametrize("name", SHAPED)
def test_the_age_has_the_least_cost_by_quadrature(name):
    (fit,) = fit_lives(censored(1, shape=3.5), name, planned_cost=1, failure_cost=5)
    (shape, scale), found = shape_and_scale(fit), fit.replacement
    law = SCIPY[name](shape, scale=scale)
    best = optimize.minimize_scalar(cost_rate, bounds=(100, 1000), args=(law,))
    assert found.age.mean == pytest.approx(best.x, rel=1e-5)
    assert found.cost_rate.mean == pytest.approx(best.fun)
    assert found.run_to_failure_cost_rate.mean == pytest.approx(5 / law.mean())
    assert found.saving.mean == pytest.approx(1 - best.fun * law.mean() / 5)


def test_intervals_are_the_ranges_over_all_likely_parameters():
    data = LifeData.of([*np.linspace(100, 300, 12), 310], [1] * 12 + [0], count=[1] * 12 + [4000])
    (fit,) = fit_lives(data, "weibull", planned_cost=1, failure_cost=5)
    shape = np.linspace(1, 5, 120)[:, None, None]
    scale = 310 / np.linspace(0.001, 0.006, 120)[:, None] ** (1 / shape)
    law = SCIPY["weibull"](shape, scale=scale)
    values = law.logpdf(data.time[:12]).sum(axis=2) + 4000 * law.logsf(310)[..., 0]
    assert values.max() == pytest.approx(
        log_likelihood(data, "weibull", *shape_and_scale(fit)), 1e-4
    )
    likely, age = values > fit.log_likelihood - 1.92, fit.replacement.age.mean
    served = law.sf(age * np.linspace(0.005, 0.995, 100)).mean(axis=2, keepdims=True) * age
    rates = ((1 + 4 * law.cdf(age)) / served)[likely]
    found = fit.replacement.cost_rate
    assert [found.low, found.high] == pytest.approx([rates.min(), rates.max()], rel=0.03)
    surviving, band = law.sf(600)[likely], fit.survival(600)
    assert [1 - band.low, 1 - band.high] == pytest.approx(
        [1 - surviving.min(), 1 - surviving.max()], rel=0.03
    )
    hazards, band = (law.pdf(600) / law.sf(600))[likely], fit.hazard(600)
    assert [band.low, band.high] == pytest.approx([hazards.min(), hazards.max()], rel=0.03)


@pytest.mark.parametrize(
    ("data", "name", "failure_cost", "verdict"),
    [
        (censored(2, shape=0.6), "auto", 5, "does_not_pay"),
        (censored(2, shape=3.0), "exponential", 5, "does_not_pay"),
        (censored(2, shape=3.0), "auto", 0.8, "does_not_pay"),
        (LifeData.of([200, 500, 900, 1400]), "weibull", 5, "unproven"),
        (LifeData.of([200, 500, 900, 1400]), "auto", 5, "unproven"),
        (LifeData.of([1000], [0]), "weibull", 5, "unproven"),
    ],
)
def test_no_age_is_advised_without_a_saving_and_evidence_of_wear(data, name, failure_cost, verdict):
    found = advice(data, name, failure_cost)
    assert (found.age, found.verdict, found.saving.high) == (None, verdict, 0)
    assert found.cost_rate == found.run_to_failure_cost_rate


@pytest.mark.parametrize(("cost", "message"), [(None, "needs both"), (-1, "above 0, and is -1")])
def test_costs_are_checked(cost, message):
    with pytest.raises(InputError, match=message):
        advice(censored(1), failure_cost=cost)
