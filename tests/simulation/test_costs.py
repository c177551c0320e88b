"""What is charged, against counts worked out by hand."""

import pytest

import diagsim
from tests.helpers import fixed, scenario_of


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
