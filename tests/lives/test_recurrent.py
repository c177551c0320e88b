"""The power-law process, against closed forms, a direct maximisation and simulated fleets."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import diagsim
from diagsim.lives.power_law import Repairs
from diagsim.lives.recurrent import Fleet, fit_process


def simulated(random, ends, shape, scale, rates=1.0):
    """A row for each fault, and one for the end of each unit's observation."""
    counts = random.poisson(rates * (ends / scale) ** shape)
    unit = np.repeat(np.arange(len(ends)), counts)
    ages = ends[unit] * random.random(len(unit)) ** (1 / shape)
    rows = {"unit": [*unit, *range(len(ends))], "time": [*ages, *ends]}
    return pd.DataFrame(rows | {"failed": np.arange(len(unit) + len(ends)) < len(unit)})


def fitted(rows, within):
    rows = rows.sort_values(["unit", "time"])
    unit, time = rows["unit"].to_numpy(), rows["time"].to_numpy()
    entry = np.where(np.diff(unit, prepend=-1), 0, np.roll(time, 1))
    ends = time[~rows["failed"]]
    repairs = Repairs(unit, entry, time, rows["failed"].to_numpy(float), len(ends))
    fleet = Fleet(None, repairs, list(map(str, range(len(ends)))), ends, ends < 0)
    return fit_process(fleet, within)


def test_one_unit_has_crows_closed_form_and_barlow_and_hunters_age():
    ages = 1000 * (np.arange(1, 31) / 31) ** (1 / 2.5)
    rows = pd.DataFrame({"time": [*ages, 1000], "event": ["repair"] * 30 + ["end"]})
    (fit,) = diagsim.fit(rows, repair="minimal", within=100, planned_cost=50, failure_cost=4).fits
    shape = 30 / np.log(1000 / ages).sum()
    scale = 1000 / 30 ** (1 / shape)
    assert [own.mean for own in fit.parameters.values()] == pytest.approx([shape, scale])
    assert fit.forecast.faults.mean == pytest.approx(30 * (1.1**shape - 1))
    gain = 30 * (np.log(shape) - 1 + 1 / shape)
    assert fit.trend.p_value == pytest.approx(stats.chi2.sf(2 * gain, 1), rel=1e-3)
    assert fit.trend.direction == "worsening"
    best = optimize.minimize_scalar(lambda t: (50 + 4 * (t / scale) ** shape) / t, bounds=(1, 1e4))
    assert fit.replacement.age.mean == pytest.approx(best.x, rel=1e-5)
    assert fit.replacement.cost_rate.mean == pytest.approx(best.fun)


def test_units_with_their_own_windows_equal_a_direct_maximisation_and_their_records():
    random = np.random.default_rng(0)
    born, ends = random.uniform(0, 400, 30), random.uniform(500, 900, 30)
    rows, entry = simulated(random, ends, 1.5, 300), np.maximum(300 - born, 0)
    rows = rows[rows["time"] > entry[rows["unit"]]].assign(entry=lambda r: entry[r["unit"]])
    faults = rows[rows["failed"]]

    def likelihood(shape, scale):
        rates = np.log(shape / scale) + (shape - 1) * np.log(faults["time"] / scale)
        return rates.sum() - ((ends / scale) ** shape - (entry / scale) ** shape).sum()

    best = optimize.minimize(lambda x: -likelihood(*np.exp(x)), [0, 5], method="Powell", tol=1e-12)
    inventory = pd.DataFrame({"id": range(30), "in_service": born, "retired": born + ends})
    log = pd.DataFrame({"component": faults["unit"], "time": faults["time"] + born[faults["unit"]]})
    for result in (
        diagsim.fit(rows, repair="minimal"),
        diagsim.fit(inventory, log, repair="minimal", since=300),
    ):
        (fit,) = result.fits
        assert fit.log_likelihood == pytest.approx(-best.fun, abs=1e-6)
        assert [own.mean for own in fit.parameters.values()] == pytest.approx(np.exp(best.x), 1e-4)
    low, high = fit.parameters["scale"].low, fit.parameters["scale"].high
    for end in low, high:
        peak = optimize.minimize_scalar(lambda b, end=end: -likelihood(b, end), bounds=(0.5, 4))
        assert 2 * (peak.fun - best.fun) == pytest.approx(stats.chi2.isf(0.05, 1), rel=0.01)
    assert len(result.plot().axes) == 2


def test_a_bad_unit_that_is_young_is_no_improvement():
    ends, rates = np.array([200.0, 200, 1000, 1000]), np.array([8, 8, 1, 1])
    fit = fitted(simulated(np.random.default_rng(0), ends, 1, 20, rates), 100)
    assert fit.parameters["shape"].mean < 0.8
    assert (fit.trend.direction, fit.trend.units_differ) == ("none", True)
    due = [fit.forecast.by_component[str(unit)] for unit in range(4)]
    assert due == pytest.approx(5 * rates, rel=0.4)


@pytest.mark.parametrize("spread", [0.01, 1])
def test_intervals_and_forecasts_hold_the_truth(spread):
    random, held = np.random.default_rng(0), []
    for _ in range(120):
        ends, rates = random.uniform(300, 900, 15), random.gamma(1 / spread, spread, 15)
        fit = fitted(simulated(random, ends, 1.4, 200, rates), 300)
        count = random.poisson(rates @ (((ends + 300) / 200) ** 1.4 - (ends / 200) ** 1.4))
        pairs = (fit.trend.shape, 1.4), (fit.forecast.faults, count)
        held.append([own.low <= truth <= own.high for own, truth in pairs])
    assert np.mean(held, axis=0) == pytest.approx([0.95, 0.95], abs=0.045)


@pytest.mark.parametrize(
    ("faults", "status"), [([], "no_failure"), ([40], "one_failure"), ([100, 100], "no_maximum")]
)
def test_too_few_faults_give_a_constant_rate(faults, status):
    rows = pd.DataFrame({"time": [*faults, 100], "failed": [1] * len(faults) + [0]})
    result = diagsim.fit(rows, repair="minimal", within=100)
    (fit,) = result.fits
    assert (fit.status, fit.trend, fit.forecast.faults.mean) == (status, None, len(faults) or 0.5)
    most = stats.gamma.ppf(0.975 if faults else 0.95, len(faults) + 1)
    assert fit.parameters["scale"].low == pytest.approx(100 / most)
    assert "nan" not in repr(result)
    result.plot().rendered("svg")


def test_a_fault_after_its_units_end_is_named():
    rows = pd.DataFrame({"unit": "A", "time": [50, 70], "event": ["end", "failure"]})
    with pytest.raises(diagsim.InputError, match=r"row 2.*after the end"):
        diagsim.fit(rows, repair="minimal")


def test_the_units_are_told_by_their_ends_and_not_by_remarks():
    rows = pd.DataFrame(
        {
            "engine": list("AABBB"),
            "days": [5, 9, 3, 4, 8],
            "event": list("FSFFS"),
            "note": list("vwxyz"),
        }
    )
    assert set(diagsim.fit(rows, repair="minimal").fits[0].forecast.by_component) == {"A", "B"}
    assert diagsim.fit(rows[2:].drop(columns="engine"), repair="minimal").fits[0].suspensions == 1
