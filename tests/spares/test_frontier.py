from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

import diagsim
from diagsim.spares import search
from diagsim.spares.from_chains import exact_catalogue
from tests.helpers import EXPONENTIAL_TURNAROUNDS, agrees, bundled, exponential, holds, scenario_of

LINK = bundled("radio_link", EXPONENTIAL_TURNAROUNDS)


def best_within(frontier, budget):
    return [design for design in frontier if design.cost <= budget][-1]


@pytest.mark.parametrize(
    ("target", "stock", "cost"),
    [(0.99, [1, 1, 0, 9], 3300), (0.999, [2, 2, 1, 10], 6400), (0.9999, [3, 2, 2, 13], 8200)],
)
def test_the_cheapest_stocks_by_enumeration(target, stock, cost):
    best = diagsim.optimize(LINK, target=target).best
    assert (list(best.stock.values()), best.cost) == (stock, cost)


def test_a_budget_and_its_shopping_list():
    found = diagsim.optimize(LINK, budget=6700)
    assert (
        found.best.availability.low
        == found.best.availability.high
        == pytest.approx(0.999698, abs=5e-7)
    )
    assert found.shopping_list == {"power_supply": 1, "transmitter": -1, "line": 6}


def variant(seed):
    draws = np.random.default_rng(seed)
    parts = {
        name: {
            "mttf": draws.uniform(2000, 9000),
            "turnaround": exponential(draws.uniform(100, 600)),
            "cost": int(draws.integers(1, 20)),
        }
        for name in "pqr"
    }
    parts["p"]["replace_time"] = exponential(draws.uniform(1, 20))
    strings = [{"series": [f"p{at}", f"q{at}"]} for at in (1, 2, 3)]
    return scenario_of(
        horizon=20_000,
        parts=parts,
        components=[{"id": f"{name}{{1..3}}", "part": name} for name in "pqr"],
        structure={
            "series": [
                {"k_of_n": {"k": int(draws.integers(1, 4)), "of": strings}},
                {"k_of_n": {"k": 2, "of": "r{1..3}"}},
            ]
        },
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("designs", [400_000, 700])
def test_random_variants_are_within_2_percent_of_enumeration(seed, designs, monkeypatch):
    """The smaller number of designs is too few to enumerate, so it tests the local search."""
    monkeypatch.setattr(search, "_MOST_DESIGNS", designs)
    system = variant(seed)
    frontier = diagsim.optimize(system).frontier
    for units in product(range(4), repeat=3):
        stock = dict(zip("pqr", units, strict=True))
        cost = sum(system.parts[name].cost * count for name, count in stock.items())
        rival = 1 - diagsim.simulate(system, stock=stock, exact=True).availability.mean
        assert 1 - best_within(frontier, cost).availability.mean <= 1.02 * rival + 1e-7


def test_simulation_finds_nearly_the_exact_frontier_and_reports_fresh_histories():
    """So many workbenches change nothing, but they rule out the chains."""
    exact = diagsim.optimize(LINK).frontier
    simulated = diagsim.optimize(
        bundled("radio_link", EXPONENTIAL_TURNAROUNDS | {"workbenches": 99}), effort=0.2
    )
    assert simulated.method == "simulation"
    losses, covered = [], []
    for design in simulated.frontier:
        truth = diagsim.simulate(LINK, stock=design.stock, exact=True).availability.mean
        losses.append((1 - truth) / (1 - best_within(exact, design.cost).availability.mean))
        covered.append(holds(design.availability, truth))
        assert truth > 0.99 or agrees(design.availability, truth, rel=0.2)
    assert np.median(losses) < 1.001
    assert np.quantile(losses, 0.9) < 1.1
    assert all(covered)


def test_a_target_out_of_reach_gets_the_ceiling_and_its_cause():
    part = {
        "mttf": 99,
        "replace_time": exponential(1),
        "stock": 0,
        "turnaround": exponential(10),
        "cost": 1,
    }
    system = scenario_of(
        horizon=1000, warm_up=100, parts={"p": part}, components=[{"id": "a", "part": "p"}]
    )
    found = diagsim.optimize(system, target=0.999)
    assert found.best is None
    assert found.ceiling.availability.mean == pytest.approx(0.99)
    assert found.ceiling.causes == {"being replaced": pytest.approx(1)}
    assert "ceiling is 99.00" in repr(found)


def test_a_part_with_no_cost_keeps_its_stock():
    found = diagsim.optimize(
        bundled("radio_link", EXPONENTIAL_TURNAROUNDS | {"parts.line.cost": None})
    )
    assert {design.stock["line"] for design in found.frontier} == {7}


def test_a_fleets_stock_is_as_good_as_the_best_of_all_spreads():
    sites = [
        {"name": "near", "systems": 12, "shipping": 20},
        {"name": "far", "systems": 4, "shipping": 150},
    ]
    part = {"mttf": 1000, "stock": 0, "turnaround": 150, "cost": 1}
    fleet = scenario_of(
        horizon=10_000, parts={"p": part}, components=[{"id": "a", "part": "p"}], sites=sites
    )
    best = diagsim.optimize(fleet, budget=5, effort=0.05).best
    spreads = [
        dict(zip(best.stock, units, strict=True))
        for units in product(range(6), repeat=3)
        if sum(units) == 5
    ]
    down = [
        1 - diagsim.simulate(fleet, stock=stock, runs=2000).availability.mean for stock in spreads
    ]
    assert down[spreads.index(best.stock)] <= 1.02 * min(down)


def test_workbenches_are_bought_when_they_are_the_bottleneck():
    part = {"mttf": 100, "stock": 0, "turnaround": exponential(20), "cost": 10}
    system = scenario_of(
        horizon=3000,
        workbenches=1,
        workbench_cost=5,
        parts={"p": part},
        components=[{"id": "c{1..10}", "part": "p"}],
    )
    best = diagsim.optimize(system, target=0.99, effort=0.05).best
    assert best.workbenches >= 4
    assert best.cost == 10 * best.stock["p"] + 5 * best.workbenches
    exact = diagsim.simulate(
        replace(system, workbenches=best.workbenches), stock=best.stock, exact=True
    )
    assert agrees(best.availability, exact.availability.mean, rel=0.1)


def test_a_frontier_too_long_to_simulate_still_answers_the_question():
    draws = np.random.default_rng(0)
    parts = {
        f"p{at}": {
            "mttf": draws.uniform(2e4, 2e5),
            "stock": 0,
            "turnaround": 700,
            "cost": int(draws.integers(1, 99)),
        }
        for at in range(25)
    }
    components = [{"id": f"c{name}", "part": name} for name in parts]
    fleet = scenario_of(
        horizon=20_000,
        parts=parts,
        components=components,
        sites=[{"name": "s{1..4}", "systems": 5, "shipping": 100}],
    )
    assert 4900 <= diagsim.optimize(fleet, budget=5000, effort=0.02).best.cost <= 5000
    assert 0.99 <= diagsim.optimize(fleet, target=0.99, effort=0.02).best.availability.mean < 0.993


def test_a_part_that_is_ordered_in_batches_keeps_its_stock():
    batches = {"parts.line.lead_time": 100, "parts.line.reorder": {"at": 1, "quantity": 3}}
    found = diagsim.optimize(bundled("radio_link", batches), effort=0.002)
    assert (found.kept, {design.stock["line"] for design in found.frontier}) == (["line"], {7})


def test_steps_taken_together_stay_near_the_path_of_single_ones(monkeypatch):
    draws = np.random.default_rng(1)
    parts = {
        f"p{at}": {
            "mttf": draws.uniform(2e4, 2e5),
            "turnaround": exponential(500),
            "cost": draws.lognormal(5, 1),
        }
        for at in range(100)
    }
    components = [{"id": name, "part": name} for name in parts]
    catalogue = exact_catalogue(scenario_of(horizon=9000, parts=parts, components=components))
    paths = []
    for many in 1000, 0:
        monkeypatch.setattr(search, "_MANY_GROUPS", many)
        path = search._marginal_path(catalogue, 0 * catalogue.sizes, np.inf)
        paths.append((catalogue.costs(path), catalogue.unavailabilities(path)))
    (costs, values), (fewer_costs, fewer_values) = paths
    assert len(fewer_costs) < len(costs) / 3
    shown = fewer_values > 1e-6
    single = np.exp(np.interp(fewer_costs, costs, np.log(values + 1e-15)))
    assert (fewer_values < 1.02 * single)[shown].all()


def test_a_long_shopping_list_is_cut_short_and_written_in_full(tmp_path):
    parts = {
        f"p{at}": {"mttf": 900, "stock": 0, "turnaround": exponential(50), "cost": 1 + at}
        for at in range(45)
    }
    components = [{"id": name, "part": name} for name in parts]
    plant = scenario_of(horizon=1000, parts=parts, components=components)
    found = diagsim.optimize(plant, target=0.99, shopping_list=tmp_path / "buy.csv")
    written = pd.read_csv(tmp_path / "buy.csv")
    assert dict(zip(written["item"], written["buy"], strict=True)) == found.shopping_list
    assert written["cost"].sum() == found.best.cost
    assert "the 15 largest sums of 45" in repr(found)
    with pytest.raises(diagsim.InputError, match="needs a best stock"):
        diagsim.optimize(plant, shopping_list=tmp_path / "buy.csv")
