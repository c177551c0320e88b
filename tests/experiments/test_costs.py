"""Studies that rank designs by their cost."""

import math

import pytest

import diagsim
from tests.helpers import exponential, fixed, scenario_of

PUMP = {"mttf": 1000, "turnaround": exponential(200), "cost": 500}


def study(tmp_path, part, experiment, **keys):
    system = scenario_of(
        horizon=10_000,
        parts={"p": part},
        components=[{"id": "a", "part": "p"}],
        experiments=[experiment | {"name": "x"}],
        **keys,
    )
    (done,) = diagsim.run(system, out=tmp_path).scenarios.values()
    return done.tables["x"], " ".join(done.findings["x"])


def sweep(key, *values):
    return {"kind": "sweep", "key": key, "values": values, "runs": 200}


def test_early_replacement_does_not_pay_where_the_part_is_dearer_than_its_failure(tmp_path):
    life = {"distribution": "weibull", "shape": 2.5, "scale": 1000}
    seal = {"life": life, "discard": True, "cost": 1000, "failure_cost": 50}
    table, _ = study(
        tmp_path,
        seal | {"preventive": {"age": 500, "cost": 100}},
        sweep("parts.p.preventive.age", 250, 500, "never"),
    )
    assert table["cost"].is_monotonic_decreasing
    # The renewal function, at 10,000 h, of lives of mean 887.3 and standard deviation 379.7.
    assert table["cost"][2] == pytest.approx(1050 * (11.27 - 0.408), rel=0.02)


@pytest.mark.parametrize("key", ["age", "every"])
def test_never_is_running_to_failure(key):
    plain, never = (
        scenario_of(horizon=9000, parts={"p": PUMP | more}, components=[{"id": "a", "part": "p"}])
        for more in ({"stock": 1}, {"stock": 1, "preventive": {key: "never", "duration": 5}})
    )
    for how in {"runs": 100}, {"exact": True}:
        one, other = (diagsim.simulate(own, **how) for own in (plain, never))
        assert (one.availability, one.parts) == (other.availability, other.parts)


def test_a_one_time_buy_is_paid_for_once(tmp_path):
    part = {"life": fixed(3000), "discard": True, "cost": 10, "stock": 5}
    table, _ = study(tmp_path, part, sweep("parts.p.stock", 3, 5))
    assert table["cost"].tolist() == [30, 50]


def test_a_sweep_does_not_rank_an_unlimited_stock(tmp_path):
    table, said = study(tmp_path, PUMP, sweep("parts.p.stock", 1, 2, "unlimited"))
    assert table["cost"].tolist() == pytest.approx([500, 1000, math.nan], nan_ok=True)
    assert "least at 1: 500." in said


def test_a_comparison_gives_an_unlimited_stock_no_cost(tmp_path):
    stocks = [{}, {"p": 2}]
    table, _ = study(tmp_path, PUMP, {"kind": "stock_comparison", "stocks": stocks, "runs": 10})
    assert table["cost"].tolist() == pytest.approx([math.nan, 1000], nan_ok=True)


def test_the_frontier_does_not_mark_an_unlimited_stock_as_cheap(tmp_path):
    frontier = {"kind": "frontier", "effort": 0.001, "random_stocks": 0, "generations": 0}
    table, said = study(tmp_path, PUMP, frontier)
    assert table.set_index("series")["cost"].isna().to_dict() == {"frontier": False, "today": True}
    assert "no finite cost" in said


@pytest.mark.parametrize("unlimited", ["stock", "workbenches"])
def test_optimize_gives_what_is_unlimited_today_no_finite_cost(unlimited):
    system = scenario_of(
        horizon=10_000,
        parts={"p": PUMP | ({} if unlimited == "stock" else {"stock": 1})},
        components=[{"id": "a", "part": "p"}],
        workbench_cost=None if unlimited == "stock" else 50,
    )
    found = diagsim.optimize(system, effort=0.002)
    assert found.today.cost == math.inf
    assert found.to_dict()["today"]["cost"] is None
    assert "today" not in found.plot().axes[0].get_legend_handles_labels()[1]


def test_a_shelf_is_empty_for_shares_of_the_downtime_and_of_the_uptime(tmp_path):
    """The spare goes at 4,000 h, and the system is down from 8,000 h to the end."""
    system = scenario_of(
        horizon=10_000,
        parts={"p": {"life": fixed(4000), "stock": 1, "discard": True}},
        components=[{"id": "a", "part": "p"}],
        experiments=[{"kind": "stock_comparison", "stocks": [{}], "runs": 2}],
    )
    (done,) = diagsim.run(system, out=tmp_path).scenarios.values()
    (shelf,) = done.tables["stock_comparison_shelves"].to_dict("records")
    assert (shelf["empty_when_down"], shelf["empty_when_up"]) == pytest.approx((1, 0.5))
