"""Each way to write a distribution, against SciPy."""

import math

import pytest
from scipy import stats

import diagsim
from diagsim.scenario.survival import survival


def life_of(kind, **keys):
    life = {"distribution": kind, **keys}
    return diagsim.load({"components": [{"id": "a", "life": life}]}).components[0].life


@pytest.mark.parametrize(
    ("kind", "keys", "law"),
    [
        ("Weibull", {"beta": 2, "eta": "2 days"}, stats.weibull_min(2, scale=48)),
        ("weibull", {"shape": 1, "mean": 50, "location": 20}, stats.expon(20, 30)),
        ("weibull", {"beta": 3, "scale": 9, "location": 20}, stats.weibull_min(3, 20, 9)),
        ("lognormal", {"mu": 3, "sigma": 0.8}, stats.lognorm(0.8, scale=math.exp(3))),
        ("lognormal", {"mu": 0, "sigma": 1}, stats.lognorm(1)),
        ("lognormal", {"median": "1 day", "sigma": 0.8}, stats.lognorm(0.8, scale=24)),
        ("normal", {"mean": 10, "sd": 20}, stats.truncnorm(-0.5, math.inf, 10, 20)),
        ("normal", {"mean": 50, "sd": 1}, stats.norm(50, 1)),
        ("gamma", {"shape": 2.5, "scale": 8}, stats.gamma(2.5, scale=8)),
    ],
)
def test_a_spelling_means_what_it_does_in_scipy(kind, keys, law):
    life, shares = life_of(kind, **keys), [0.01, 0.5, 0.99]
    assert life.mean == pytest.approx(law.mean())
    assert survival(life, law.isf(shares)) == pytest.approx(shares)


@pytest.mark.parametrize(
    ("kind", "keys", "cause"),
    [
        ("weibull", {"shape": 2, "beta": 2, "eta": 5}, "`shape` and `beta` say the same thing"),
        ("weibull", {"eta": 5}, "needs `shape` or `beta`"),
        ("weibull", {"beta": 2, "mean": 5, "location": 6}, "`mean` includes the `location`"),
        ("lognormal", {"mean": 5, "sigma": 1}, "`mean` does not go with `sigma`"),
        ("lognormal", {"mu": 5, "sd": 1}, "`mu` does not go with `sd`"),
        ("lognormal", {"mu": 5000, "sigma": 1}, r"life\.mu"),
    ],
)
def test_a_mixture_of_spellings_is_refused(kind, keys, cause):
    with pytest.raises(diagsim.InputError, match=cause):
        life_of(kind, **keys)
