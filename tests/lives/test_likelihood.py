import numpy as np
import pytest

from diagsim.lives.data import LifeData
from diagsim.lives.families import FAMILIES
from diagsim.lives.likelihood import Likelihood
from diagsim.lives.terms import terms_of
from tests.lives.oracle import SHAPED, log_likelihood, messy


def likelihood_of(data, name, covariates):
    family, groups, size = FAMILIES[name], data.groups, 2 + len(covariates)
    return Likelihood(
        family,
        terms_of(data, covariates),
        np.eye(size - 2),
        np.full(groups, 0.3),
        np.tile(family.limits, (groups, 1)),
        np.zeros((groups, size)),
        np.zeros((groups, size, size)),
    )


def in_scipy(data, likelihood, point, covariates):
    family, s = likelihood.family, point[1]
    location = likelihood.location(point[None], np.array([0])) + point[2:] @ covariates
    of_ages = log_likelihood(
        data, family.name, family.shape(s), np.exp(location + family.log_scale(s))
    )
    return of_ages + (data.count * np.log(data.time))[data.failed & np.isnan(data.after)].sum()


@pytest.mark.parametrize("name", SHAPED)
def test_every_kind_of_row_has_scipys_likelihood_and_its_derivatives(name):
    data, point = messy(1), np.array([6.3, 0.4, 0.1, -0.2])
    covariates = np.random.default_rng(1).normal(size=(2, len(data.time)))
    likelihood = likelihood_of(data, name, covariates)
    points = point + 1e-4 * np.vstack([np.zeros(4), np.eye(4), -np.eye(4)])
    groups = np.zeros(9, int)
    value, gradient, hessian = likelihood.local(points, groups)
    assert value[0] == pytest.approx(in_scipy(data, likelihood, point, covariates), abs=1e-8)
    assert likelihood.value(points, groups) == pytest.approx(value, abs=1e-9)
    assert gradient[0] == pytest.approx((value[1:5] - value[5:]) / 2e-4, abs=1e-3)
    assert hessian[0] == pytest.approx((gradient[1:5] - gradient[5:]) / 2e-4, abs=1e-3)


def test_merging_many_equal_intervals_loses_nothing():
    data, point = messy(3, 6000), np.array([6.3, 0.4])
    likelihood = likelihood_of(data, "weibull", data.covariates.T)
    expected = in_scipy(data, likelihood, point, data.covariates.T)
    assert likelihood.value(point[None], np.array([0])) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", SHAPED)
def test_condensing_large_groups_of_unequal_size_loses_nothing(name):
    random, units = np.random.default_rng(2), 60_000
    lives, until = 1000 * random.weibull(2, units), random.uniform(100, 1500, units).round(-1)
    group = random.choice(4, units, p=[0.9, 0.099, 0, 0.001])
    data = LifeData.of(np.minimum(lives, until), lives < until, group=group, group_names="abcd")
    likelihood, point = likelihood_of(data, name, data.covariates.T), np.array([6.4, 0.6])
    assert sum(terms.weight.size for terms in likelihood.terms) < units / 5
    parts = [data.rows(group == place) for place in range(4)]
    expected = [in_scipy(part, likelihood, point, part.covariates.T) for part in parts]
    found = likelihood.value(np.tile(point, (4, 1)), np.arange(4))
    assert found == pytest.approx(expected, abs=1e-6)
