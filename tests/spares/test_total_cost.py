"""The search for the least total cost, over the stock and the ages of replacement."""

import itertools

import numpy as np
import pytest
from scipy import integrate, stats

import diagsim
from tests.helpers import exponential, holds

WEAR = {"distribution": "weibull", "shape": 2.5, "scale": 1000}


def plant(parts, count=1, horizon=200_000, **keys):
    components = [{"id": f"{name}{{1..{count}}}", "part": name} for name in parts]
    return diagsim.load({"horizon": horizon, "parts": parts, "components": components, **keys})


def total_cost(scenario, stock, **how):
    found = diagsim.simulate(scenario, stock=stock, **how)
    return found.running_cost.mean + sum(scenario.parts[p].cost * n for p, n in stock.items())


@pytest.mark.parametrize("downtime_cost", [0.3, 5, 1e6])
def test_the_least_total_cost_is_that_of_enumeration(downtime_cost):
    parts = {
        "a": {"mttf": 900, "turnaround": exponential(200), "cost": 300, "failure_cost": 40},
        "b": {"mttf": 4000, "turnaround": exponential(500), "cost": 1100},
    }
    system = plant(parts, 2, horizon=10_000, downtime_cost=downtime_cost)
    best = diagsim.optimize(system).best
    near = [range(max(units - 2, 0), units + 3) for units in best.stock.values()]
    stocks = [dict(zip(parts, units, strict=True)) for units in itertools.product(*near)]
    costs = [total_cost(system, stock, exact=True) for stock in stocks]
    assert best.stock == stocks[np.argmin(costs)]
    assert best.total_cost.mean == pytest.approx(min(costs))


def test_the_best_age_and_its_saving_are_barlow_and_proschans():
    seal = {"life": WEAR, "failure_cost": 5, "preventive": {"age": "never", "cost": 1}}
    found = diagsim.optimize(plant({"p": seal}, downtime_cost=0), preventive="p", effort=0.02)
    law, planned = stats.weibull_min(2.5, scale=1000), found.preventive["p"]

    def cost(age):
        return 200_000 * (1 + 4 * law.cdf(age)) / integrate.quad(law.sf, 0, age)[0]

    assert cost(planned.age) < 1.005 * min(map(cost, range(300, 700, 10)))
    assert planned.saving.mean == pytest.approx(cost(np.inf) - cost(planned.age), rel=0.01)
    assert found.saving == planned.saving
    assert "Replace p at an age of" in repr(found)


@pytest.mark.parametrize(
    "part",
    [
        {"life": WEAR, "failure_cost": 50, "discard": True, "lead_time": 1, "cost": 1000},
        {"mttf": 1000, "failure_cost": 5000},
    ],
    ids=["a dear unit", "no wear"],
)
def test_where_replacing_early_does_not_pay_units_run_to_failure(part):
    system = plant({"p": part | {"preventive": {"age": 500, "cost": 100}}}, downtime_cost=1)
    found = diagsim.optimize(system, preventive=["p"], effort=0.02)
    assert found.to_dict()["preventive"] == {"p": {"age": None, "by": "age", "saving": None}}
    assert "Run p to failure" in repr(found)


def test_the_age_and_the_stock_are_chosen_together():
    """Each planned replacement ties up a dear spare, so the best age is not that of ample stock."""
    pump = {"life": WEAR, "turnaround": 400, "cost": 9000, "failure_cost": 300, "stock": 1}
    pump |= {"preventive": {"age": 300, "cost": 100}}
    system = plant({"p": pump}, 4, horizon=20_000, downtime_cost=10)
    found = diagsim.optimize(system, preventive="p", effort=0.05)
    costs = [
        total_cost(system.changed({"parts.p.preventive.age": age}), {"p": units}, runs=2000)
        for age in (300, 450, 600, 800, 1000, 1400, "never")
        for units in range(1, 7)
    ]
    assert found.best.total_cost.mean < 1.01 * min(costs)
    assert holds(found.saving, found.today.total_cost.mean - found.best.total_cost.mean)


def test_a_target_may_need_an_earlier_age_than_cost_alone():
    part = {
        "life": WEAR,
        "replace_time": 20,
        "preventive": {"age": "never", "duration": 1, "cost": 9},
    }
    found = diagsim.optimize(plant({"p": part}), preventive="p", target=0.992, effort=0.02)
    assert 0.992 < found.best.availability.mean < 0.9945
    assert found.preventive["p"].saving.high < 0


@pytest.mark.parametrize(
    ("asked", "part", "cause"),
    [
        ("q", {}, "unknown part in use 'q'"),
        ("p", {}, "Give it `preventive: {age: never"),
        ("p", {"preventive": {"age": 5}}, "downtime_cost: .* stays down"),
    ],
)
def test_a_search_over_ages_says_what_it_lacks(asked, part, cause):
    with pytest.raises(diagsim.InputError, match=cause):
        diagsim.optimize(plant({"p": {"life": WEAR, **part}}), preventive=asked)
