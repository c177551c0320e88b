import numpy as np
import pytest
from scipy import stats

from diagsim.common.errors import InputError
from diagsim.lives.data import LifeData
from diagsim.lives.fitting import fit_lives
from tests.lives.oracle import SCIPY, SHAPED, censored, grouped

LEVELS = [0.05, 0.25, 0.5, 0.75, 0.95]


@pytest.mark.parametrize("failures", [0, 1, 8, 800])
def test_a_constant_rate_has_jeffreys_gamma_posterior(failures):
    data = LifeData.of([50, 100], [1, 0], count=[failures, 1e6])
    drawn = fit_lives(data, "exponential")[0].draws()
    known = stats.gamma(failures + 0.5, scale=1 / (data.count @ data.time))
    assert drawn.kind == "exponential"
    assert known.cdf(np.quantile(1 / drawn.scale, LEVELS)) == pytest.approx(LEVELS, abs=0.01)


@pytest.mark.parametrize("name", SHAPED)
@pytest.mark.parametrize("units", [1500, 20_000])
def test_with_many_failures_draws_and_bands_span_the_likelihood_ratio_intervals(name, units):
    (fit,) = fit_lives(censored(1, units), name)
    band = fit.survival([fit.b10.low, fit.b10.high])
    assert [band.low[0], band.high[1]] == pytest.approx([0.9, 0.9], abs=0.05 / np.sqrt(units))
    drawn = fit.draws()
    b10s = SCIPY[name].ppf(0.1, drawn.shape, scale=drawn.scale)
    shape = fit.parameters["sigma" if name == "lognormal" else "shape"]
    for values, known in (b10s, fit.b10), (drawn.shape, shape):
        ends = np.quantile(values, [0.025, 0.975])
        assert ends == pytest.approx([known.low, known.high], abs=0.06 * (known.high - known.low))


def test_an_exponential_that_was_chosen_is_drawn_with_doubt_about_its_shape():
    (fit,) = fit_lives(censored(2, 14, shape=1.0))
    drawn = fit.draws()
    assert (fit.distribution, drawn.kind) == ("exponential", "weibull")
    ends = np.quantile(drawn.shape, [0.025, 0.975])
    assert ends == pytest.approx([fit.weibull_shape.low, fit.weibull_shape.high], rel=0.2)


@pytest.mark.parametrize("name", ["auto", *SHAPED])
@pytest.mark.parametrize(
    "data",
    [
        LifeData.of([1000], [0], count=[20]),
        LifeData.of([1000], [0], count=[20], age_unknown=[True]),
        LifeData.of([1000, 900], [1, 0], count=[1, 20]),
        grouped(LifeData.of([1000], [0], count=[20]), censored(1)),
    ],
)
def test_next_to_no_evidence_gives_draws_that_a_scenario_accepts(data, name):
    drawn = fit_lives(data, name)[0].draws()
    assert ((drawn.shape >= (0.001 if name == "lognormal" else 0.1)) & (drawn.shape <= 1000)).all()
    means = SCIPY[drawn.kind].mean(drawn.shape, scale=drawn.scale)
    assert np.isfinite(means).all()
    assert np.quantile(means, 0.02) > 900


def test_the_first_few_draws_are_spread_like_all():
    drawn = fit_lives(censored(3, 30))[0].draws()
    assert np.log(drawn.scale[:32]).std() == pytest.approx(np.log(drawn.scale).std(), rel=0.2)


def test_nothing_is_drawn_from_no_service():
    with pytest.raises(InputError, match="no time in service for 'pump'"):
        fit_lives(LifeData.of([], group_names=["pump"]))[0].draws()
