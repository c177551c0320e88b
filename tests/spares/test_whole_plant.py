"""The search against enumeration, with modes, hidden faults, shocks and a demand."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import diagsim
from diagsim.common.workers import Workers
from diagsim.evaluation.trials import Provision, Trials
from diagsim.scenario.model import Block
from diagsim.scenario.shelves import Shelf
from diagsim.spares.stand_ins import stand_in
from tests.helpers import agrees, exponential

P = {"mttf": 400, "replace_time": 1, "turnaround": 60, "stock": 0, "cost": 3}
Q = {"mttf": 700, "replace_time": 1, "turnaround": exponential(90), "stock": 0, "cost": 5}
PAIRS = {"series": [{"parallel": ["p1", "p2"]}, {"parallel": ["q1", "q2"]}]}
TRAINS = {"parallel": [{"series": [f"p{at}", f"q{at}"]} for at in (1, 2, 3)]}
WEAR = {"life": {"distribution": "weibull", "shape": 3, "scale": 500}}
MODES = {"worn": WEAR | {"replace_time": 5}, "stuck": {"mttf": 150, "repair": "minimal"}}
PLANTS = {
    "modes": ({"mttf": None, "modes": MODES}, {}, {}),
    "mended": ({"repair": "minimal"}, {}, {}),
    "hidden": ({"hidden": True, "inspection": {"every": 50}, "turnaround": 20}, {}, {}),
    "shocks": ({}, {}, {"common_causes": [{"of": "p{1,2}", "beta": 0.5}], "systems": 3}),
    "shocks on two parts": (
        {"mttf": 4000},
        {"mttf": 4000},
        {
            "structure": {"network": {"edges": [["in", "{p,q}1"], ["{p,q}1", "out"]]}},
            "common_causes": [{"of": "{p,q}1", "beta": 0.4}],
        },
    ),
    "production": ({"capacity": 50}, {}, {"structure": TRAINS, "demand": 120}),
}


def plant_of(p, q, more):
    components = [{"id": f"{name}{{1..3}}", "part": name} for name in "pq"]
    keys = {"horizon": 3600, "parts": {"p": P | p, "q": Q | q}, "components": components}
    return diagsim.load(keys | {"structure": PAIRS} | more)


@pytest.mark.parametrize("name", PLANTS)
def test_no_stock_beats_the_frontier(name):
    plant = plant_of(*PLANTS[name])
    aim = "production" if plant.demand else "availability"
    frontier = diagsim.optimize(plant, aim=aim, effort=0.015).frontier
    stocks = list({*product(range(5), repeat=2), *(tuple(d.stock.values()) for d in frontier)})
    provisions = [Provision({Shelf("p"): p, Shelf("q"): q}) for p, q in stocks]
    found = Trials(plant, 2, Workers(), aim).run(provisions, range(1500), "")
    loss = {stock: moments.mean for stock, moments in zip(stocks, found, strict=True)}
    assert max(loss.values()) > 3 * min(loss.values())
    for (p, q), rival in loss.items():
        ours = [design for design in frontier if design.cost <= 3 * p + 5 * q][-1]
        assert loss[tuple(ours.stock.values())] <= 1.05 * rival + 2e-5


def test_a_target_for_production_and_its_ceiling():
    plant = plant_of(*PLANTS["production"])
    found = diagsim.optimize(plant, aim="production", target=0.99, effort=0.004)
    truth = diagsim.simulate(plant, stock=found.best.stock, runs=5000).production.mean
    assert truth > 0.99
    assert agrees(found.best.production, truth, rel=0.2)
    assert found.best.cost > diagsim.optimize(plant, target=0.99, effort=0.004).best.cost
    assert "to reach 99% of the demand" in repr(found)
    beyond = diagsim.optimize(plant, aim="production", target=0.9999, effort=0.004)
    assert (beyond.best, list(beyond.ceiling.causes)) == (None, ["being replaced"])


def test_production_needs_a_demand():
    with pytest.raises(diagsim.InputError, match="demand: production is a share of this"):
        diagsim.optimize(plant_of({}, {}, {}), aim="production")


def test_the_age_of_a_mended_unit_is_that_of_the_closed_form():
    """With (t/100)² repairs at 1 and a replacement at 9, the cost an hour is least at t = 300."""
    life = {"distribution": "weibull", "shape": 2, "scale": 100}
    part = {"life": life, "repair": "minimal", "failure_cost": 1}
    part["preventive"] = {"age": "never", "cost": 9}
    keys = {"horizon": 20_000, "downtime_cost": 0, "components": [{"id": "a", "part": "p"}]}
    found = diagsim.optimize(keys | {"parts": {"p": part}}, preventive="p", effort=0.004)
    assert 240 <= found.preventive["p"].age <= 400


def is_up(structure, working):
    if not isinstance(structure, Block):
        return working[structure]
    return sum(is_up(member, working) for member in structure.members) >= structure.k


@given(st.lists(st.sampled_from([40, 50, 75, 100]), min_size=4, max_size=4), st.integers(1, 2))
def test_production_is_the_availability_against_a_random_demand(capacities, k):
    components = [
        {"id": n, "mttf": 1, "capacity": c} for n, c in zip("abcd", capacities, strict=True)
    ]
    structure = {"k_of_n": {"k": k, "of": [{"series": ["a", "b"]}, "c", "d"]}}
    plant = diagsim.load({"components": components, "structure": structure, "demand": 100})
    system, coins = stand_in(plant, for_production=True)
    for working in product((0, 1), repeat=4):
        a, b, c, d = np.multiply(working, capacities)
        flows = min(a, b), c, d
        met = sum(
            np.prod(np.where(tosses, np.subtract(1, coins), coins))
            * is_up(system, working + tosses)
            for tosses in product((0, 1), repeat=len(coins))
        )
        assert met == pytest.approx(min(sum(flows) / 100, 1) * (np.count_nonzero(flows) >= k))
