"""The simulator against published results and closed forms."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import diagsim
from tests.helpers import EXPONENTIAL_TURNAROUNDS, agrees, bundled, exponential, fixed, scenario_of

UNLIMITED = dict.fromkeys(["power_supply", "transmitter", "modem", "line"], "unlimited")


def one_part(count=1, *, horizon, structure=None, top=None, **part):
    components = [{"id": f"c{{1..{count}}}", "part": "p"}]
    return scenario_of(
        horizon=horizon,
        parts={"p": part},
        components=components,
        structure=structure,
        **(top or {}),
    )


def test_reliawiki_history(tmp_path):
    system = scenario_of(
        horizon=300,
        ageing="system_up",
        parts={"p": {"replace_time": 10}},
        components=[
            {"id": name, "part": "p", "life": fixed(life)}
            for name, life in (("A", 100), ("B", 120))
        ],
    )
    result = diagsim.simulate(system, faults_out=tmp_path / "faults.csv")
    assert pd.read_csv(tmp_path / "faults.csv").to_numpy().tolist() == [
        [0, 100, "A"],
        [0, 130, "B"],
        [0, 220, "A"],
        [0, 270, "B"],
    ]
    assert result.availability.low == result.availability.high == pytest.approx(0.86667, abs=5e-6)
    assert (result.outages.mean, result.runs) == (4, 1)


@pytest.mark.parametrize(("lines", "expected"), [(7, 0.990156), (8, 0.994499)])
def test_radio_link_equals_its_markov_chain(lines, expected):
    link, stock = bundled("radio_link", EXPONENTIAL_TURNAROUNDS), {"line": lines}
    assert diagsim.simulate(link, stock=stock, exact=True).availability.mean == pytest.approx(
        expected, abs=5e-7
    )
    assert agrees(diagsim.simulate(link, stock=stock, runs=100_000).availability, expected, 0.06)


def test_benchmark_unavailabilities_equal_repyability():
    link = bundled("radio_link_benchmark")
    assert 1 - diagsim.simulate(
        link, stock=UNLIMITED, exact=True
    ).availability.mean == pytest.approx(0.000381186, abs=1e-9)
    assert agrees(
        diagsim.simulate(link, stock=UNLIMITED, runs=50_000).availability, 1 - 0.000381186
    )
    changes = {}
    for name, part in link.parts.items():
        changes |= {
            f"parts.{name}.mttf": None,
            f"parts.{name}.life": {"distribution": "weibull", "shape": 1.5, "mean": part.life.mean},
        }
    worn = diagsim.simulate(
        bundled("radio_link_benchmark", changes), stock=UNLIMITED, runs=50_000
    ).availability
    assert agrees(worn, 1 - 0.000369364)
    assert not agrees(worn, 1 - 0.000381186)


@pytest.mark.parametrize(
    ("life", "law"),
    [
        (exponential(5), stats.expon(scale=5)),
        ({"distribution": "weibull", "shape": 0.7, "scale": 5}, stats.weibull_min(0.7, scale=5)),
        (
            {"distribution": "lognormal", "mean": 5, "sd": 5},
            stats.lognorm(math.log(2) ** 0.5, scale=5 / 2**0.5),
        ),
        ({"distribution": "gamma", "shape": 2.5, "mean": 5}, stats.gamma(2.5, scale=2)),
        ({"distribution": "gamma", "shape": 0.5, "mean": 5}, stats.gamma(0.5, scale=10)),
        ({"distribution": "normal", "mean": 2, "sd": 4}, stats.truncnorm(-0.5, math.inf, 2, 4)),
        (
            {"distribution": "weibull", "beta": 2, "eta": 3, "location": 2},
            stats.weibull_min(2, loc=2, scale=3),
        ),
        ({"distribution": "uniform", "low": 2, "high": 8}, stats.uniform(2, 6)),
    ],
)
def test_lives_follow_scipy(life, law, tmp_path):
    diagsim.simulate(
        one_part(horizon=500_000, life=life), runs=1, faults_out=tmp_path / "f.parquet"
    )
    lives = np.diff(pd.read_parquet(tmp_path / "f.parquet")["time"])
    assert len(lives) > 70_000
    assert stats.kstest(lives, law.cdf).pvalue > 1e-3


def test_availability_over_time_follows_the_two_state_chain():
    system = one_part(horizon=50, mttf=20, replace_time=exponential(10))
    simulated, exact = (
        pd.DataFrame(diagsim.simulate(system, **how).curve)
        for how in ({"runs": 100_000}, {"exact": True})
    )
    start = np.arange(50)
    expected = 2 / 3 + (np.exp(-0.15 * start) - np.exp(-0.15 * (start + 1))) / 0.45
    assert exact["availability"].to_numpy() == pytest.approx(expected, abs=1e-9)
    assert simulated["availability"].to_numpy() == pytest.approx(expected, abs=0.007)


def test_warm_up_leaves_the_steady_state():
    system = one_part(horizon=5, mttf=20, replace_time=exponential(10), top={"warm_up": 500})
    result = diagsim.simulate(system, runs=100_000)
    assert agrees(result.availability, 2 / 3)
    assert agrees(result.parts["p"].failures, 5 / 30, rel=0.03)
    assert agrees(result.outages, 1 / 3 + 5 / 30)
    assert diagsim.simulate(system, exact=True).availability.mean == pytest.approx(2 / 3)


def test_bridge_equals_its_polynomial():
    edges = [["in", "c{1,2}"], ["c1", "c3"], ["c2", "c4"], ["c5", "c{1..4}"], ["c{3,4}", "out"]]
    system = one_part(
        5,
        horizon=1000,
        mttf=4,
        replace_time=exponential(1),
        structure={"network": {"edges": edges}},
        top={"warm_up": 50},
    )
    up = 0.8
    expected = 2 * up**2 + 2 * up**3 - 5 * up**4 + 2 * up**5
    assert agrees(diagsim.simulate(system, runs=1000).availability, expected)
    assert diagsim.simulate(system, exact=True).availability.mean == pytest.approx(expected)


def repair_queue(machines, spares, servers, load):
    """The steady state of the machine-repair queue, by how many units are out."""
    chances = [1.0]
    for out in range(machines + spares):
        chances.append(
            chances[-1] * min(machines, machines + spares - out) * load / min(out + 1, servers)
        )
    return np.array(chances) / sum(chances)


def test_workbenches_equal_the_machine_repair_queue():
    system = one_part(
        6,
        horizon=5000,
        mttf=40,
        stock=2,
        turnaround=exponential(10),
        top={"workbenches": 2, "warm_up": 500},
    )
    chances = repair_queue(6, 2, 2, 10 / 40)
    simulated, exact = diagsim.simulate(system, runs=1000), diagsim.simulate(system, exact=True)
    assert agrees(simulated.availability, chances[:3].sum())
    assert agrees(simulated.parts["p"].backorders, chances[2:] @ range(7), floor=0.02)
    assert exact.availability.mean == pytest.approx(chances[:3].sum())


def test_crews_equal_the_machine_repair_queue():
    system = one_part(
        5,
        horizon=5000,
        mttf=40,
        replace_time=exponential(10),
        structure={"k_of_n": {"k": 3, "of": "c{1..5}"}},
        top={"crews": 2, "warm_up": 500},
    )
    assert agrees(
        diagsim.simulate(system, runs=1000).availability, repair_queue(5, 0, 2, 10 / 40)[:3].sum()
    )


def test_series_that_stops_ageing_equals_the_renewal_formula():
    life = {"distribution": "weibull", "shape": 3, "mean": 50}
    system = one_part(
        4, horizon=5000, life=life, replace_time=5, top={"ageing": "system_up", "warm_up": 2000}
    )
    assert agrees(diagsim.simulate(system, runs=1000).availability, 1 / (1 + 4 * 5 / 50))


def test_utilisation_stretches_lives_and_not_delays():
    system = one_part(
        horizon=5000, mttf=10, replace_time=10, top={"utilisation": 0.25, "warm_up": 500}
    )
    assert agrees(diagsim.simulate(system, runs=1000).availability, 40 / 50)


def test_a_sites_utilisation_overrides_the_scenarios_and_a_components_overrides_both():
    """Lives of 10 h last 20 h at the first site and 40 h at the second, and b's last 100 h."""
    fleet = scenario_of(
        horizon=210,
        utilisation=0.5,
        parts={name: {"life": fixed(10), "stock": 99, "discard": True} for name in "pq"},
        components=[{"id": "a", "part": "p"}, {"id": "b", "part": "q", "utilisation": 0.1}],
        sites=[{"name": "usual"}, {"name": "quiet", "utilisation": 0.25}],
    )
    parts = diagsim.simulate(fleet).parts
    assert (parts["p"].failures.mean, parts["q"].failures.mean) == (10 + 5, 2 + 2)


def test_the_exact_model_takes_a_components_utilisation():
    part = {"mttf": 10, "replace_time": exponential(10)}
    component = {"id": "a", "part": "p", "utilisation": 0.25}
    system = scenario_of(
        horizon=10, warm_up=500, utilisation=0.5, parts={"p": part}, components=[component]
    )
    assert diagsim.simulate(system, exact=True).availability.mean == pytest.approx(40 / 50)


def poisson_backorders(mean, stock):
    return stats.poisson(mean).expect(lambda count: np.maximum(count - stock, 0))


def test_reordering_equals_the_base_stock_formula():
    system = one_part(
        2000, horizon=2000, mttf=20_000, stock=3, discard=True, lead_time=30, top={"warm_up": 100}
    )
    part = diagsim.simulate(system, runs=3000).parts["p"]
    assert part.backorders.mean == pytest.approx(poisson_backorders(3, 3), rel=0.02)
    assert part.stockouts.mean / part.failures.mean == pytest.approx(
        stats.poisson.sf(2, 3), rel=0.02
    )


def test_batch_reordering_equals_the_hadley_whitin_formula():
    policy = {"stock": 5, "discard": True, "lead_time": 30, "reorder": {"at": 1, "quantity": 4}}
    system = one_part(2000, horizon=2000, mttf=20_000, top={"warm_up": 500}, **policy)
    expected = np.mean([poisson_backorders(3, position) for position in range(2, 6)])
    assert diagsim.simulate(system, runs=3000).parts["p"].backorders.mean == pytest.approx(
        expected, rel=0.02
    )


@pytest.mark.parametrize("start_failure", [0, 0.3, 1])
def test_cold_standby_equals_its_closed_form(start_failure):
    structure = {"standby": {"k": 1, "of": ["c1", "c2"], "start_failure": start_failure}}
    system = one_part(2, horizon=150, mttf=100, stock=0, discard=True, structure=structure)
    expected = (
        integrate.quad(lambda t: math.exp(-t / 100) * (1 + (1 - start_failure) * t / 100), 0, 150)[
            0
        ]
        / 150
    )
    assert agrees(diagsim.simulate(system, runs=100_000).availability, expected)


@pytest.mark.parametrize("ageing", ["always", "system_up"])
def test_repaired_standby_equals_the_machine_repair_queue(ageing):
    structure = {"standby": {"k": 1, "of": "c{1..3}"}}
    system = one_part(
        3,
        horizon=5000,
        mttf=10,
        replace_time=exponential(8),
        structure=structure,
        top={"crews": 1, "warm_up": 500, "ageing": ageing},
    )
    assert agrees(
        diagsim.simulate(system, runs=500).availability, repair_queue(1, 2, 1, 0.8)[:3].sum()
    )


def test_standby_members_rest_and_stay_on_duty(tmp_path):
    system = one_part(
        2, horizon=45, life=fixed(10), replace_time=3, structure={"standby": {"of": ["c1", "c2"]}}
    )
    assert diagsim.simulate(system, faults_out=tmp_path / "f.csv").availability.mean == 1
    assert pd.read_csv(tmp_path / "f.csv").to_numpy()[:, 1:].tolist() == [
        [10, "c1"],
        [20, "c2"],
        [30, "c1"],
        [40, "c2"],
    ]


def test_age_replacement_equals_the_renewal_reward_formula():
    law, preventive = stats.weibull_min(3, scale=100), {"age": 60, "duration": 2, "cost": 10}
    life = {"distribution": "weibull", "shape": 3, "scale": 100}
    system = one_part(
        horizon=20_000,
        life=life,
        replace_time=20,
        failure_cost=70,
        preventive=preventive,
        top={"warm_up": 5000},
    )
    up, fails = integrate.quad(law.sf, 0, 60)[0], law.cdf(60)
    cycle = up + 20 * fails + 2 * (1 - fails)
    result = diagsim.simulate(system, runs=2000)
    assert agrees(result.availability, up / cycle)
    assert agrees(result.running_cost, 20_000 * (70 * fails + 10 * (1 - fails)) / cycle)


def test_calendar_maintenance_waits_for_the_crew_and_for_no_spare():
    preventive = {"every": 100, "duration": 4}
    system = one_part(
        2,
        horizon=250,
        life=fixed(1000),
        stock=3,
        discard=True,
        preventive=preventive,
        top={"crews": 1},
    )
    result = diagsim.simulate(system)
    assert (result.parts["p"].maintained.mean, result.parts["p"].maintenance_skipped.mean) == (3, 1)
    assert result.downtime_by("cause") == {"maintenance": 12}


@pytest.mark.parametrize(
    ("depot", "base", "expected"), [(0, 0, 3.5088), (3, 0, 1.5072), (1, 1, 0.6078), (3, 1, 0.2261)]
)
def test_sherbrooke_two_echelon_backorders(depot, base, expected):
    site = {
        "name": "base{1..5}",
        "systems": 200,
        "stock": {"p": base},
        "shipping": "0.01 years",
        "local_repair": {"share": 0.2, "turnaround": "0.01 years"},
    }
    fleet = one_part(
        horizon="100 years",
        mttf=75_517,
        stock=depot,
        turnaround="0.02531 years",
        top={"sites": [site]},
    )
    result = diagsim.simulate(fleet, runs=100)
    assert result.parts["p"].backorders.mean == pytest.approx(expected, rel=0.02)
    assert result.sites["base3"].backorders["p"].mean == pytest.approx(expected / 5, rel=0.04)


def test_downtime_is_split_by_component_and_cause():
    """a is down from 10 to 15, and b from 12 to 20, since it waits for the crew. c is redundant."""
    system = scenario_of(
        horizon=22,
        crews=1,
        parts={"p": {"replace_time": 5}, "q": {"stock": 0, "discard": True}},
        components=[
            {"id": n, "part": p, "life": fixed(life)}
            for n, p, life in (("a", "p", 10), ("b", "p", 12), ("c", "q", 1), ("d", "q", 99))
        ],
        structure={"series": ["a", "b", {"parallel": ["c", "d"]}]},
    )
    blame = {(row.component, row.cause): row.hours for row in diagsim.simulate(system).causes}
    assert blame == {
        ("a", "being replaced"): 3.5,
        ("b", "waiting for a crew"): 1.5,
        ("b", "being replaced"): 5,
    }


def test_each_site_has_its_own_crews_and_its_own_availability():
    """All fail at 10. One crew ends the jobs at 14, 18 and 22 at one site, and 14 at the other."""
    fleet = one_part(
        horizon=23,
        life=fixed(10),
        replace_time=4,
        stock="unlimited",
        top={"crews": 1, "sites": [{"name": "small"}, {"name": "large", "systems": 3}]},
    )
    result = diagsim.simulate(fleet)
    assert result.sites["small"].availability.mean == pytest.approx(1 - 4 / 23)
    assert result.sites["large"].availability.mean == pytest.approx(1 - 8 / 23)
    assert result.outages.mean == 1


def test_stock_outs_in_the_warm_up_are_not_counted():
    system = one_part(horizon=25, life=fixed(10), stock=0, turnaround=1, top={"warm_up": 25})
    assert diagsim.simulate(system).parts["p"].stockouts.mean == 2


def test_orders_do_not_wait_for_a_workbench():
    part = {"mttf": 10, "stock": 1, "discard": True, "lead_time": exponential(10)}
    one, ample = (
        diagsim.simulate(one_part(3, horizon=99, top={"workbenches": n}, **part), exact=True)
        for n in (1, None)
    )
    assert one.availability == ample.availability


def test_the_range_of_failures_is_poissons():
    part = diagsim.simulate(one_part(4, horizon=1000, mttf=200), runs=60_000).parts["p"]
    assert part.failures_range == stats.poisson(20).interval(0.9)
