"""Planned replacement, against histories worked out by hand."""

import pytest
from hypothesis import given
from scipy import integrate, stats

import diagsim
from tests.helpers import fixed, is_up, scenario_of, structures

IDS = ["a", "b", "c", "d"]
EVERY_100 = {"every": 100, "duration": 4}


def plant(lives, structure=None, *, horizon=150, top=None, **part):
    components = [
        {"id": name, "part": "p", "life": fixed(life)}
        for name, life in zip(IDS, lives, strict=False)
    ]
    return scenario_of(
        horizon=horizon, parts={"p": part}, components=components, structure=structure, **top or {}
    )


@given(structures(IDS, standby=True))
def test_only_single_points_of_failure_stop_the_system(structure):
    result = diagsim.simulate(plant([1e6] * 4, structure, preventive=EVERY_100))
    is_vital = any(not is_up(structure, set(IDS) - {name}) for name in IDS)
    assert result.downtime_hours.mean == pytest.approx(4 * is_vital, abs=1e-9)
    assert result.parts["p"].maintained.mean == 4


def test_planned_work_waits_for_the_repair_of_its_partner():
    """b is down from 90 to 110, so a is replaced from 110 to 114, and b is not due until 200."""
    system = plant([1e6, 90], {"parallel": ["a", "b"]}, replace_time=20, preventive=EVERY_100)
    result = diagsim.simulate(system)
    assert (result.availability.mean, result.parts["p"].maintained.mean) == (1, 1)


def test_a_unit_that_loses_its_cover_while_it_waits_for_the_crew_gives_its_spare_back():
    """c is replaced from 100 to 104. b fails at 102, and gets the spare that a held from 104."""
    system = scenario_of(
        horizon=150,
        crews=1,
        parts={
            "q": {"preventive": EVERY_100},
            "p": {"preventive": {"age": 101}, "replace_time": 5, "stock": 1, "turnaround": 1000},
        },
        components=[
            {"id": "a", "part": "p", "life": fixed(130)},
            {"id": "b", "part": "p", "life": fixed(51), "utilisation": 0.5},
            {"id": "c", "part": "q", "life": fixed(1e6)},
        ],
        structure={"parallel": ["a", "b"]},
    )
    result = diagsim.simulate(system)
    assert (result.availability.mean, result.parts["p"].failures.mean) == (1, 2)
    assert (result.parts["p"].maintained.mean, result.parts["p"].maintenance_skipped.mean) == (0, 1)


@pytest.mark.parametrize(
    ("supply", "sites", "wait"),
    [
        ({"stock": 0, "discard": True, "lead_time": 30}, None, 30),
        ({"stock": 5, "turnaround": 10}, [{"name": "s", "shipping": 20}], 20),
        ({"stock": 0, "discard": True, "lead_time": 30}, [{"name": "s", "shipping": 20}], 50),
    ],
)
def test_an_empty_shelf_orders_the_spare_and_the_unit_runs_until_it_comes(supply, sites, wait):
    system = plant(
        [1e6], horizon=1000, top={"sites": sites}, preventive={"age": 100, "duration": 4}, **supply
    )
    result = diagsim.simulate(system)
    services = 1000 // (100 + wait + 4)
    assert result.parts["p"].maintained.mean == services
    assert result.downtime_by("cause") == {"maintenance": pytest.approx(4 * services)}


def test_a_unit_that_fails_first_gets_the_spare_that_was_ordered_for_it():
    supply = {"stock": 0, "discard": True, "lead_time": 30}
    result = diagsim.simulate(plant([110], horizon=270, preventive={"age": 100}, **supply))
    assert result.downtime_by("cause") == {"waiting for a spare": pytest.approx(2 * 20)}


def test_a_site_with_no_stock_equals_the_renewal_reward_formula():
    life = {"distribution": "weibull", "shape": 3, "scale": 100}
    part = {"life": life, "stock": 50, "turnaround": 1, "failure_cost": 70}
    fleet = scenario_of(
        horizon=20_000,
        warm_up=5000,
        parts={"p": part | {"preventive": {"age": 40, "cost": 10}}},
        components=[{"id": "a", "part": "p"}],
        sites=[{"name": "s", "systems": 3}],
    )
    law = stats.weibull_min(3, scale=100)
    rate = (70 * law.cdf(40) + 10 * law.sf(40)) / integrate.quad(law.sf, 0, 40)[0]
    cost = diagsim.simulate(fleet, runs=500).running_cost.mean
    assert cost == pytest.approx(3 * 20_000 * rate, rel=0.01)


def test_a_common_shutdown_takes_all_units_out_together():
    system = plant(
        [1e6] * 3, {"standby": {"of": IDS[:3]}}, preventive=EVERY_100 | {"shutdown": True}
    )
    assert diagsim.simulate(system).downtime_by("cause") == {"maintenance": pytest.approx(4)}
