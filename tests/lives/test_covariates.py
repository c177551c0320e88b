import math

import numpy as np
import pytest
from scipy import optimize

from diagsim.common.errors import InputError
from diagsim.lives.data import LifeData
from diagsim.lives.fitting import fit_lives
from tests.lives.oracle import SHAPED, log_likelihood, shape_and_scale


def loaded(seed, units=150, until=900, draw="weibull"):
    """Columns of lives that a load shortens and a coating lengthens."""
    random = np.random.default_rng(seed)
    x = np.column_stack([random.normal(3, 1, units), random.random(units) < 0.3])
    plain = random.weibull(2, units) if draw == "weibull" else random.lognormal(0, 0.7, units)
    lives = 4000 * plain * np.exp(x @ [-0.5, 0.4])
    return np.minimum(lives, until), lives < until, x


def data_of(time, failed, x, **more):
    names = ["load", "coated", "third"][: x.shape[1]]
    return LifeData.of(time, failed, covariates=x, covariate_names=names, **more)


@pytest.mark.parametrize("name", SHAPED)
def test_effects_and_their_intervals_are_those_of_scipys_likelihood(name):
    data = data_of(*loaded(1, units=400, until=400))
    (fit,) = fit_lives(data, name)
    load, coated = fit.effects.values()

    def falling(free, load):
        scale = np.exp(free[1] + data.covariates @ [load, free[2]])
        return fit.log_likelihood - log_likelihood(data, name, np.exp(free[0]), scale)

    best = [np.log(shape_and_scale(fit)[0]), fit.intercept, coated.mean]
    assert falling(best, load.mean) == pytest.approx(0, abs=1e-7)
    falls = [optimize.minimize(falling, best, args=(end,)).fun for end in vars(load).values()]
    assert falls == pytest.approx([0, 1.92, 1.92], rel=0.01, abs=1e-6)
    at_averages = fit.intercept + fit.at["load"] * load.mean + fit.at["coated"] * coated.mean
    assert np.log(shape_and_scale(fit)[1]) == pytest.approx(at_averages)


def test_the_origin_and_unit_of_a_covariate_do_not_matter():
    time, failed, x = loaded(2)
    (fit,) = fit_lives(data_of(time, failed, x))
    (other,) = fit_lives(data_of(time, failed, x * [1e-7, 1e9] + [5, 0]))
    assert vars(other.effects["load"].scaled(1e-7)) == pytest.approx(vars(fit.effects["load"]))
    assert vars(other.b10) == pytest.approx(vars(fit.b10))


def test_covariates_that_cannot_be_told_apart_are_named():
    time, failed, x = loaded(3)
    with pytest.raises(InputError, match="'load', 'third' follows from the rest"):
        fit_lives(data_of(time, failed, np.column_stack([x, 32 + 1.8 * x[:, 0]])))
    with pytest.raises(InputError, match="'coated' is the same in every row"):
        fit_lives(data_of(time, failed, x * [1, 0] + 0.1))


def test_a_kind_that_never_failed_gets_a_lower_bound_on_its_effect():
    time, failed, x = loaded(4)
    coated = x[:, 1] == 1
    (fit,) = fit_lives(data_of(time, failed & ~coated, x), "weibull")
    (rest,) = fit_lives(data_of(time[~coated], failed[~coated], x[~coated, :1]), "weibull")
    assert (fit.status, fit.effects["coated"].high) == ("no_maximum", math.inf)
    assert 0 < fit.effects["coated"].low < fit.effects["coated"].mean < 5
    assert fit.effects["load"].mean == pytest.approx(rest.effects["load"].mean, rel=0.01)


def test_a_covariate_that_is_constant_in_a_group_changes_nothing_there():
    time, failed, x = loaded(5)
    groups = {"group": x[:, 1], "group_names": ["bare", "coated"]}
    both = fit_lives(data_of(time, failed, x, **groups), "weibull")
    one = fit_lives(data_of(time, failed, x[:, :1], **groups), "weibull")
    for fit, plain in zip(both, one, strict=True):
        assert fit.log_likelihood == pytest.approx(plain.log_likelihood)
        assert vars(fit.b10) == pytest.approx(vars(plain.b10), rel=0.01)
        assert (fit.effects["coated"].low, fit.effects["coated"].high) == (-math.inf, math.inf)


def test_auto_sees_a_lognormal_behind_the_effects():
    (fit,) = fit_lives(data_of(*loaded(6, 3000, draw="lognormal")))
    assert fit.distribution == "lognormal"
    assert fit.effects["load"].mean == pytest.approx(-0.5, abs=0.05)
