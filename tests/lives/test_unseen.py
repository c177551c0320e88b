from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate

from diagsim.lives.data import LifeData
from diagsim.lives.families import FAMILIES
from diagsim.lives.fitting import fit_lives
from diagsim.lives.unseen import MaybeRenewed
from tests.lives.oracle import SCIPY, SHAPED, censored


def first_spells(seed, unseen, watched, shape=2.5):
    """What a log sees first of positions that were renewed at each failure, before it began."""
    failures = np.cumsum(1000 * np.random.default_rng(seed).weibull(shape, (len(unseen), 40)), 1)
    waits = failures - unseen[:, None]
    wait = np.where(waits > 0, waits, np.inf).min(axis=1)
    return np.minimum(wait, watched), wait < watched


@pytest.mark.parametrize("name", SHAPED)
def test_a_dated_position_holds_its_first_unit_or_one_fitted_since(name):
    family, s, unseen, watched = FAMILIES[name], np.float64(0.7), 0.8, 0.5
    law = SCIPY[name](family.shape(s), scale=np.exp(family.log_scale(s)))
    window = 2 * (unseen - law.expect(ub=unseen, conditional=True))
    rate = law.cdf(unseen) / integrate.quad(law.sf, 0, window)[0]

    def either(curve):
        later = integrate.quad(curve, watched, watched + window)[0]
        return np.log(curve(watched + unseen) + rate * later)

    curve, u = MaybeRenewed(family, np.log([unseen])), np.log([watched])
    assert curve.log_survival(u, s) == pytest.approx(either(law.sf))
    assert curve.log_density(u, s) - u == pytest.approx(either(law.pdf))


@pytest.mark.parametrize("unseen", [300.0, np.inf])
def test_the_past_does_not_matter_to_a_constant_rate(unseen):
    data = censored(1, 40)
    (new,) = fit_lives(data, "exponential")
    (old,) = fit_lives(replace(data, unseen=np.full(40, unseen)), "exponential")
    assert old.log_likelihood == pytest.approx(new.log_likelihood)
    assert vars(old.mean_life) == pytest.approx(vars(new.mean_life), rel=1e-4)


@pytest.mark.parametrize("dated", [False, True])
def test_first_spells_alone_recover_the_life(dated):
    unseen = np.random.default_rng(2).uniform(*((100, 3000) if dated else (9e3, 2e4)), 4000)
    time, failed = first_spells(3, unseen, watched=900)
    data = LifeData.of(time, failed, unseen=unseen if dated else np.inf)
    (fit,) = fit_lives(data, "weibull")
    assert fit.parameters["scale"].mean == pytest.approx(1000, rel=0.05)
    assert fit.parameters["shape"].mean == pytest.approx(2.5, rel=0.15)


def test_undated_spells_are_left_out_when_others_tell_enough():
    known = censored(4, 100)
    time, failed = [*known.time, 5, 6, 7], [*known.failed, 1, 1, 1]
    (fit,) = fit_lives(LifeData.of(time, failed, age_unknown=np.arange(103) >= 100), "weibull")
    assert fit.parameters == fit_lives(known, "weibull")[0].parameters
    assert fit.failures == known.failed.sum() + 3


def one_batch(units, shape, unseen, watched=350.0):
    """Every spell that a short log sees of positions that were all new at once, before it."""
    ends = np.cumsum(1000 * np.random.default_rng(5).weibull(shape, (units, 8)), axis=1) - unseen
    starts = np.column_stack([np.full(units, -unseen), ends[:, :-1]])
    seen = (ends > 0) & (starts < watched)
    start, end = starts[seen], ends[seen]
    time = np.minimum(end, watched) - np.maximum(start, 0)
    return LifeData.of(time, end < watched, unseen=unseen * (start < 0))


@pytest.mark.parametrize("shape", [2.5, 4.0])
def test_a_fleet_that_was_all_new_about_one_life_before_the_log_is_not_flattered(shape):
    (fit,) = fit_lives(one_batch(8000, shape, unseen=1120.0), "weibull")
    assert fit.parameters["scale"].mean == pytest.approx(1000, rel=0.05)


def test_where_either_generation_may_be_wearing_out_the_interval_holds_both():
    (fit,) = fit_lives(one_batch(600, 4.0, unseen=1360.0), "weibull")
    assert fit.parameters["scale"].low < 1000 < 1600 < fit.parameters["scale"].high
