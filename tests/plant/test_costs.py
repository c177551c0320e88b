"""What is charged, against counts worked out by hand."""

import pytest

import diagsim
from tests.helpers import agrees, exponential, fixed, scenario_of


def one_unit(horizon, top=None, **part):
    return scenario_of(
        horizon=horizon, parts={"p": part}, components=[{"id": "a", "part": "p"}], **(top or {})
    )


@pytest.mark.parametrize(
    ("horizon", "warm_up", "every", "services"),
    [("2 years", 0, "1 year", 1), (0.9, 0, 0.3, 2), (2.1, 0, 0.7, 2), (1.2, 0.9, 0.3, 4)],
)
def test_cost_and_downtime_count_the_same_services(horizon, warm_up, every, services):
    preventive = {"every": every, "cost": 100, "duration": 0.01}
    system = one_unit(horizon, {"warm_up": warm_up}, life=fixed(1e9), preventive=preventive)
    result = diagsim.simulate(system)
    assert result.running_cost.mean == 100 * services
    assert result.downtime_hours.mean == pytest.approx(0.01 * services)


def test_a_failure_at_the_last_instant_is_not_charged():
    result = diagsim.simulate(one_unit(30, life=fixed(10), failure_cost=7))
    assert (result.parts["p"].failures.mean, result.running_cost.mean) == (2, 14)


@pytest.mark.parametrize(
    "supply",
    [
        {},
        {"stock": 20},
        {"stock": 2, "lead_time": 5},
        {"stock": 9, "lead_time": 5, "reorder": {"at": 1, "quantity": 20}},
    ],
)
def test_a_discarded_unit_costs_its_price_whatever_the_stock(supply):
    """It fails at 30, 80 and 130, and is replaced as planned at 50 and 100."""
    part = {"life": fixed(30), "discard": True, "cost": 1000, "failure_cost": 50, **supply}
    system = one_unit(140, preventive={"every": 50, "cost": 1}, **part)
    assert diagsim.simulate(system).running_cost.mean == 5 * 1000 + 3 * 50 + 2


def test_a_repaired_unit_is_not_bought_again():
    system = one_unit(35, life=fixed(10), stock=1, turnaround=5, cost=1000, failure_cost=50)
    assert diagsim.simulate(system).running_cost.mean == 3 * 50


def test_a_dear_failure_that_no_history_showed_is_in_the_interval():
    system = one_unit(1, mttf=10_000, failure_cost=1e6)
    cost = diagsim.simulate(system, runs=100).running_cost
    assert cost.mean == 0
    assert 100 < cost.high < 1000


def test_a_good_unit_that_is_thrown_away_costs_its_price_too():
    def take_out(field):
        yield field.replace("a")

    system = one_unit(10, life=fixed(99), discard=True, cost=70, failure_cost=5)
    assert diagsim.simulate(system, processes=[take_out], runs=1).running_cost.mean == 70


def test_downtime_costs_what_the_two_state_chain_says():
    keys = {
        "horizon": 1000,
        "downtime_cost": 30,
        "parts": {"p": {"mttf": 90, "replace_time": exponential(10), "failure_cost": 7}},
        "components": [{"id": "a", "part": "p"}],
    }
    down = 0.1 * (1000 - 9)  # It starts up, and forgets that in 1 / (1/90 + 1/10) hours.
    truth = 30 * down + 7 * (1000 - down) / 90
    assert diagsim.simulate(keys, exact=True).running_cost.mean == pytest.approx(truth)
    keys["parts"]["p"]["stock"] = "unlimited"
    fleet = keys | {"sites": [{"name": "s", "systems": 3}]}
    assert agrees(diagsim.simulate(fleet, runs=5000).running_cost, 3 * truth)


def test_the_cost_allows_for_an_outage_that_no_history_showed():
    part = {"mttf": 1e9, "replace_time": 500}
    system = scenario_of(
        horizon=1000, downtime_cost=1e6, parts={"p": part}, components=[{"id": "a", "part": "p"}]
    )
    cost = diagsim.simulate(system, runs=100).running_cost
    assert cost.mean == 0 < 1e6 * 375 * 1e-6 < cost.high
