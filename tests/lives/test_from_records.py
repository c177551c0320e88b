"""Lives from records of simulated fleets, whose true lives are known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import diagsim
from diagsim.lives.reading import RecordedLives
from diagsim.records.read import read_records
from diagsim.records.reading import Reading
from diagsim.records.spells import spells_of

SHAPE, SCALE, START = 2.5, 1000.0, 10_000


def renewed_fleet(random, first_installed, hours):
    """The faults that a log holds, and when the unit that it first saw in each place was new."""
    lives = SCALE * random.weibull(SHAPE, (len(first_installed), 30))
    times = np.cumsum(np.column_stack([first_installed, lives]), axis=1)
    place, nth = np.nonzero((times > START) & (times < START + hours))
    faults = pd.DataFrame({"component": place, "time": times[place, nth]})
    return faults, np.where(times <= START, times, 0).max(axis=1)


def fitted(in_service, faults, hours):
    inventory = pd.DataFrame({"id": range(len(in_service)), "in_service": in_service})
    records = read_records(inventory, faults, Reading(since=START, until=START + hours))
    lives = RecordedLives.of(spells_of(records), np.zeros(len(inventory), int))
    return lives.fit("weibull")[0], bool(lives.renewed_unseen[0])


@pytest.mark.parametrize("hours", [400, 3000])
@pytest.mark.parametrize("dates", ["of the place", "of the unit", "none"])
def test_old_units_do_not_bias_the_life(dates, hours):
    random = np.random.default_rng(0)
    first = START - random.uniform(3000 * (dates == "none"), 6000, 3000)
    faults, last = renewed_fleet(random, first, hours)
    given = {"of the place": first, "of the unit": last, "none": np.full(len(first), np.nan)}
    fit, renewed = fitted(given[dates], faults, hours)
    assert fit.parameters["shape"].mean == pytest.approx(SHAPE, rel=0.1)
    assert fit.parameters["scale"].mean == pytest.approx(SCALE, rel=0.06)
    assert fit.failures == len(faults)
    assert renewed == (dates == "of the place")


def test_late_entry_has_scipys_likelihood():
    random = np.random.default_rng(1)
    faults, born = renewed_fleet(random, START - random.uniform(0, 6000, 80), 900)
    fit, _ = fitted(born, faults, 900)
    life = stats.weibull_min(fit.parameters["shape"].mean, scale=fit.parameters["scale"].mean)
    expected = -life.logsf(START - born).sum()
    for place, new in enumerate(born):
        ages = np.diff([new, *faults["time"][faults["component"] == place], START + 900])
        expected += life.logpdf(ages[:-1]).sum() + life.logsf(ages[-1])
    assert fit.log_likelihood == pytest.approx(expected, abs=1e-6)


def test_totals_give_the_poisson_rate():
    totals = pd.DataFrame(
        {"component": "A", "date": ["2021-12-31", "2022-12-31", "2023-12-31"], "count": [9, 12, 9]}
    )
    records = read_records(pd.DataFrame({"id": ["A", "B"]}), totals, Reading())
    (fit,) = RecordedLives.of(spells_of(records), np.zeros(2, int)).fit()
    assert (fit.distribution, fit.failures) == ("exponential", 30)
    assert fit.mean_life.mean == pytest.approx(6 * 8760 / 30)


def test_a_fleet_that_was_nearly_new_keeps_its_dates_and_its_points():
    born = np.full(40, START - 100.0)
    faults, _ = renewed_fleet(np.random.default_rng(2), born, 900)
    inventory = pd.DataFrame({"id": range(40), "in_service": born})
    result = diagsim.fit(inventory, faults, since=START, until=START + 900)
    assert "renewed" not in " ".join(result.notes)
    _, points = result.plot().axes[0].lines
    assert len(points.get_xdata()) == len(faults)
