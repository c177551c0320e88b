import numpy as np
import pytest
from scipy import stats

from diagsim.lives.data import LifeData
from diagsim.lives.fitting import fit_lives


def test_a_complete_lognormal_sample_gets_about_the_textbooks_exact_intervals():
    logs = np.random.default_rng(1).normal(5, 0.4, 6)
    (fit,) = fit_lives(LifeData.of(np.exp(logs)), "lognormal")
    mu, sigma = fit.parameters.values()
    student = stats.t.ppf(0.975, 5) * stats.sem(logs)
    assert [mu.mean - mu.low, mu.high - mu.mean] == pytest.approx([student] * 2, rel=0.07)
    exact = np.sqrt(6 * logs.var() / stats.chi2.ppf([0.975, 0.025], 5))
    assert [sigma.low, sigma.high] == pytest.approx(exact, rel=0.1)


@pytest.mark.parametrize("stop", ["an age", "a failure", "random ages"])
@pytest.mark.parametrize("name", ["weibull", "auto"])
def test_intervals_from_five_failures_in_fifty_hold_the_truth(stop, name):
    random, samples = np.random.default_rng(2), 2000
    lives = random.weibull(2, (samples, 50))
    until = random.random(lives.shape) if stop == "random ages" else 1.0
    until *= np.quantile(lives / until, 0.1)
    if stop == "a failure":
        until = np.sort(lives)[:, [4]]
    data = LifeData.of(
        np.minimum(lives, until).ravel(),
        (lives <= until).ravel(),
        group=np.arange(samples).repeat(50),
        group_names=[""] * samples,
    )
    fits, b10 = fit_lives(data, name, borrow=False), np.sqrt(-np.log(0.9))
    shapes = [fit.weibull_shape or fit.parameters["shape"] for fit in fits]
    assert 0.93 < np.mean([shape.low < 2 < shape.high for shape in shapes]) < 0.98
    assert 0.93 < np.mean([fit.b10.low < b10 < fit.b10.high for fit in fits]) < 0.98
