"""Copies of a system that share one store."""

import math

import pandas as pd
import pytest

import diagsim
from tests.helpers import agrees, exponential, scenario_of

PART = {"mttf": 100, "stock": 1, "turnaround": exponential(20), "cost": 1}
ONE = {"horizon": 5000, "warm_up": 200, "parts": {"p": PART}}
ONE |= {"components": [{"id": "a", "part": "p"}]}


def unavailability(systems, stock):
    """The birth and death of the units that are away for repair."""
    weights = [
        math.prod(min(systems, systems + stock - at) / 5 / (at + 1) for at in range(away))
        for away in range(systems + stock + 1)
    ]
    return sum(w * max(away - stock, 0) for away, w in enumerate(weights)) / sum(weights) / systems


def test_they_draw_on_one_shelf():
    found = diagsim.simulate(scenario_of(**ONE, systems=6), runs=2000)
    assert agrees(found.availability, 1 - unavailability(6, 1))
    assert not found.sites


def test_they_are_one_site_that_the_depot_serves_at_once():
    keys = ONE | {"crews": 1, "downtime_cost": 3, "parts": {"p": PART | {"replace_time": 4}}}
    copies, site = (
        diagsim.simulate(scenario_of(**keys, **fleet), runs=50)
        for fleet in ({"systems": 4}, {"sites": [{"name": "s", "systems": 4}]})
    )
    assert copies.running_cost.mean == pytest.approx(site.running_cost.mean)


def test_their_stock_is_the_least_that_reaches_the_target():
    least = next(stock for stock in range(20) if unavailability(6, stock) < 0.005)
    best = diagsim.optimize(scenario_of(**ONE, systems=6), target=0.995, effort=0.003).best
    assert best.stock == {"p": least}


def test_the_log_tells_them_apart(tmp_path):
    diagsim.simulate(scenario_of(**ONE, systems=3), runs=1, faults_out=tmp_path / "log.csv")
    log = pd.read_csv(tmp_path / "log.csv")
    assert (set(log["system"]), "site" in log) == ({0, 1, 2}, False)


def test_what_does_not_fit_them_is_named():
    with pytest.raises(diagsim.InputError, match="systems: with `sites`, each site has its own"):
        scenario_of(**ONE, systems=2, sites=[{"name": "s"}])
    assert diagsim.simulate(scenario_of(**ONE, systems=1), exact=True).availability.mean < 1
