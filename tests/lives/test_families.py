import numpy as np
import pytest
from scipy import integrate, special, stats

from diagsim.lives.families import FAMILIES, GAMMA
from diagsim.lives.unseen import Remaining
from tests.lives.oracle import SCIPY, SHAPED

U = np.array([-3.0, -0.7, 0.0, 0.4])


def in_scipy(name, s):
    family = FAMILIES[name]
    return family, SCIPY[name](family.shape(s), scale=np.exp(family.log_scale(s)))


@pytest.mark.parametrize("name", SHAPED)
@pytest.mark.parametrize("s", np.array([-0.8, 0.0, 1.3]))
def test_families_are_scipys(name, s):
    family, law = in_scipy(name, s)
    assert family.log_survival(U, s) == pytest.approx(law.logsf(np.exp(U)))
    assert family.log_density(U, s) == pytest.approx(law.logpdf(np.exp(U)) + U)
    assert np.exp(family.log_quantile(0.1, s)) == pytest.approx(law.ppf(0.1))
    assert np.exp(family.log_mean(s)) == pytest.approx(law.mean())


@pytest.mark.parametrize("name", SHAPED)
def test_the_remaining_life_is_the_integral_of_survival(name):
    s = np.float64(0.6)
    family, law = in_scipy(name, s)
    beyond = [integrate.quad(law.sf, age, np.inf)[0] / law.mean() for age in np.exp(U)]
    assert np.exp(Remaining(family).log_survival(U, s)) == pytest.approx(beyond)


@pytest.mark.parametrize("name", SHAPED)
@pytest.mark.parametrize("remaining", [False, True])
@pytest.mark.parametrize("kind", ["survival", "density"])
def test_derivatives_agree_with_differences(name, remaining, kind):
    curve = Remaining(FAMILIES[name]) if remaining else FAMILIES[name]
    h, s = 1e-4, np.float64(0.5)

    def f(by_u, by_s):
        return getattr(curve, f"log_{kind}")(U + by_u * h, s + by_s * h)

    expected = (
        f(0, 0),
        (f(1, 0) - f(-1, 0)) / (2 * h),
        (f(0, 1) - f(0, -1)) / (2 * h),
        (f(1, 0) - 2 * f(0, 0) + f(-1, 0)) / h**2,
        (f(1, 1) - f(1, -1) - f(-1, 1) + f(-1, -1)) / (4 * h**2),
        (f(0, 1) - 2 * f(0, 0) + f(0, -1)) / h**2,
    )
    for found, wanted in zip(getattr(curve, kind)(U, s), expected, strict=True):
        assert found == pytest.approx(wanted, abs=2e-5)


@np.errstate(divide="ignore")
def test_the_gammas_tail_goes_on_where_its_survival_underflows():
    x = np.array([900.0])
    closed_form = special.logsumexp(stats.poisson.logpmf([0, 1, 2], x))
    assert GAMMA.log_survival(np.log(x / 3), np.log(3)) == pytest.approx(closed_form, abs=1e-8)
