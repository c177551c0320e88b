"""Intervals where frequent short outages hide rare long ones, against exact answers."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import diagsim
from diagsim.evaluation.long_outages.bound import LongOutages
from diagsim.scenario.distributions import KINDS
from diagsim.scenario.grid import ShelfGrid
from diagsim.scenario.survival import survival
from tests.helpers import exponential, scenario_of, structures

CARD = {"mttf": 1000, "replace_time": exponential(1e-4)}
HOURS = 10_000
SHORT = 1e-7  # The card's unavailability.


def beside_a_card(slow, count=1, structure=None, parts=None, **keys):
    """A card that is often down for a moment, in series with components of a slow part."""
    return scenario_of(
        horizon=HOURS,
        parts={"card": CARD, "slow": slow, **(parts or {})},
        components=[
            {"id": "card", "part": "card"},
            {"id": f"s{{1..{count}}}", "part": "slow"},
            *({"id": name, "part": name} for name in parts or ()),
        ],
        structure={"series": ["card", structure or "s1"]},
        **keys,
    )


def tail_of(system):
    return LongOutages(system, ShelfGrid.of(system)).tails({}).unavailability


def exact(system):
    return 1 - diagsim.simulate(system, exact=True).availability.mean


def coverage(system, truth, runs=200, seeds=40):
    found = [diagsim.simulate(system, runs=runs, seed=seed).availability for seed in range(seeds)]
    assert np.median([1 - estimate.mean for estimate in found]) < 0.9 * truth  # It is hidden.
    assert np.median([1 - estimate.low for estimate in found]) < 300 * truth
    return np.mean([estimate.low <= 1 - truth <= estimate.high for estimate in found])


PAIR = {"parallel": ["s1", "s2"]}
LONG = exponential(4000)
SOLVABLE = {
    "a slow repair": lambda: beside_a_card({"mttf": 1e9, "replace_time": LONG}),
    "a redundant pair": lambda: beside_a_card({"mttf": 1e6, "replace_time": LONG}, 2, PAIR),
    "a stock-out": lambda: beside_a_card({"mttf": 2e6, "stock": 1, "turnaround": LONG}),
    "a one-time buy": lambda: beside_a_card({"mttf": 2e5, "stock": 2, "discard": True}),
    "a shared shelf": lambda: beside_a_card({"mttf": 2e5, "stock": 1, "turnaround": LONG}, 2, PAIR),
    "a workbench": lambda: beside_a_card(
        {"mttf": 2000, "stock": 6, "turnaround": exponential(300)}, workbenches=1
    ),
    "short outages in a rare cluster": lambda: beside_a_card(
        {"mttf": 1e8, "replace_time": LONG},
        structure={"parallel": ["s1", "fast"]},
        parts={"fast": {"mttf": 100, "replace_time": exponential(10)}},
    ),
}


@pytest.mark.parametrize("cause", SOLVABLE)
def test_intervals_hold_the_exact_value(cause):
    system = SOLVABLE[cause]()
    assert coverage(system, exact(system)) >= 0.9


def test_a_crew_held_up_by_a_redundant_unit():
    """The card waits for nearly all of a job of 3,000 h that is itself no outage."""
    system = beside_a_card(
        {"mttf": 1e9, "replace_time": 3000},
        structure={"parallel": ["s1", "other"]},
        parts={"other": {"mttf": 1e15}},
        crews=1,
    )
    starts = np.linspace(0, HOURS, 10_001)
    job = np.minimum(3000, HOURS - starts)
    assert coverage(system, SHORT + np.mean(job - 1000 * (1 - np.exp(-job / 1000))) / 1e9) >= 0.9


def test_a_standby_that_fails_to_start():
    """Nothing is ever replaced, so it is down from the first failure on if the start fails."""
    standby = {"standby": {"of": ["s1", "other"], "start_failure": 0.01}}
    never = {"stock": 0, "discard": True}
    system = beside_a_card(
        never | {"mttf": 1e7}, structure=standby, parts={"other": never | {"mttf": 1e15}}
    )
    assert coverage(system, SHORT + 0.01 * HOURS / 2e7) >= 0.9


def test_a_depot_that_runs_out():
    """With no shipping time and no stock at the site, the depot is the one system's shelf."""
    slow = {"mttf": 2e6, "stock": 1, "turnaround": LONG}
    card = {"card": CARD | {"stock": 20, "turnaround": 0}}
    keys = {"parts": card | {"slow": slow}, "sites": [{"name": "s"}], "horizon": HOURS}
    fleet = scenario_of(components=[{"id": name, "part": name} for name in keys["parts"]], **keys)
    assert coverage(fleet, exact(beside_a_card(slow))) >= 0.9


def test_a_batch_that_comes_late():
    """Orders of 50 go out at a stock of 2. One in 1,000 takes over 800 h, and then none is left."""
    lead_time = {"distribution": "lognormal", "mean": 10, "sd": 100}
    slow = {"mttf": 200, "stock": 2, "discard": True, "lead_time": lead_time}
    system = beside_a_card(slow | {"reorder": {"at": 2, "quantity": 50}})
    truth = 1 - diagsim.simulate(system, runs=100_000).availability.mean
    assert coverage(system, truth, runs=30) >= 0.9


def test_a_component_that_stands_in_both_branches():
    both = {"parallel": [{"series": ["s1", "x"]}, {"series": ["s1", "y"]}]}
    system = beside_a_card(
        {"mttf": 1e9, "replace_time": LONG}, 1, both, {"x": {"mttf": 1e15}, "y": {"mttf": 1e15}}
    )
    assert coverage(system, exact(system)) >= 0.9


def test_a_rare_fault_that_takes_a_long_test():
    """The cheap test finds the card. Otherwise a test of 1,000 h tells the two others apart."""
    tests = [{"id": "t1", "covers": "card", "duration": 1e-4}]
    tests += [{"id": "t2", "covers": "s1", "duration": 1000}]
    system = beside_a_card({"mttf": 1e7}, 2, {"series": ["s1", "s2"]}, tests=tests)
    found = diagsim.simulate(system, learner="known", runs=20).availability
    assert 1 - found.mean < 0.1 * 2e-4 < 2e-4 < 1 - found.low


def test_the_stopping_rule_waits_for_the_long_outages(monkeypatch):
    monkeypatch.setattr("diagsim.evaluation.monte_carlo.EVENT_CAP", 2e6)
    monkeypatch.setattr("diagsim.evaluation.monte_carlo._LOOK_AFTER", 2)  # Plain histories only.
    assert diagsim.simulate(SOLVABLE["a redundant pair"]()).stopped_by == "cap"
    harmless = beside_a_card({"mttf": 1e9, "replace_time": LONG}, 2, PAIR)
    result = diagsim.simulate(harmless)
    assert result.stopped_by == "precision"
    assert 1 - result.availability.mean == pytest.approx(exact(harmless), rel=0.04)


def test_comparisons_sweeps_and_searches_allow_for_them_too(tmp_path):
    slow = {"mttf": 2e6, "stock": 1, "turnaround": 4000, "cost": 1}
    experiments = [
        {"kind": "stock_comparison", "stocks": [{}, {"slow": 3}], "runs": 200},
        {"kind": "sweep", "key": "parts.slow.stock", "values": [1, 3], "runs": 200},
    ]
    system = beside_a_card(slow, experiments=experiments)
    (done,) = diagsim.run(system, out=tmp_path).scenarios.values()
    hidden = 0.8 * (4000 / 2e6) ** 2 / 2  # Two failures within one turnaround, after the start.
    comparison = done.tables["stock_comparison"]
    assert comparison["gain"][1] == 0
    assert comparison["gain_high"][1] > hidden > comparison["gain_high"][0] == 0
    for table in comparison, done.tables["sweep"]:
        assert 1 - table["low"][0] > hidden > 1 - table["low"][1]
    assert 1 - diagsim.optimize(system, effort=1e-4).today.availability.low > hidden


@pytest.mark.parametrize("question", [{"target": 1 - 5 * SHORT}, {"budget": 2}])
def test_optimize_buys_the_spare_whose_worth_no_history_showed(question):
    """One spare leaves an unavailability of 2e-4, two leave 1e-6, and three next to none."""
    slow = {"mttf": 2e5, "turnaround": 4000, "cost": 1}
    bought = [
        diagsim.optimize(beside_a_card(slow), effort=1e-4, seed=seed, **question).best
        for seed in range(3)
    ]
    assert [best.stock["slow"] for best in bought] == [3 if "target" in question else 2] * 3


def test_a_system_that_is_nearly_always_down_is_not_said_to_be_always_down():
    part = {"mttf": 1, "replace_time": exponential(1e6)}
    system = scenario_of(
        horizon=100, warm_up=100, parts={"p": part}, components=[{"id": "a", "part": "p"}]
    )
    found = diagsim.simulate(system, runs=100).availability
    assert found.mean == 0 < 1 - exact(system) < found.high


@given(structures(list("abcd")), st.integers(0, 2), st.sampled_from([1e3, 1e5]))
def test_the_bound_is_above_the_exact_unavailability(structure, stock, mttf):
    common = {"mttf": mttf, "replace_time": exponential(2)}
    system = scenario_of(
        horizon=1000,
        warm_up=1000,
        parts={"p": common | {"stock": stock, "turnaround": exponential(60)}, "q": common},
        components=[{"id": "{a,b,c}", "part": "p"}, {"id": "d", "part": "q"}],
        structure=structure,
    )
    assert tail_of(system).mean[0] >= exact(system) - 1e-14


def test_the_bound_on_a_bridge_is_that_of_its_two_separate_paths():
    edges = [["in", "s{1,2}"], ["s1", "s3"], ["s2", "s4"], ["s5", "s{1..4}"], ["s{3,4}", "out"]]
    system = beside_a_card({"mttf": 1e4, "replace_time": 10}, 5, {"network": {"edges": edges}})
    assert tail_of(system).mean[0] == pytest.approx(SHORT + (2e-3) ** 2, rel=0.2)


def test_the_covariance_of_two_of_three_equals_enumeration():
    rates, repair = [1e-6, 2e-6, 5e-6], 100
    system = scenario_of(
        horizon=1e5,
        parts={"p": {"replace_time": exponential(repair)}},
        components=[{"id": at, "part": "p", "mttf": 1 / rate} for at, rate in enumerate(rates)],
        structure={"k_of_n": {"k": 2, "of": "{0..2}"}},
    )
    tail = tail_of(system)
    at = np.searchsorted(tail.lags, 5 * repair)

    def both_down(memory):
        total = 0.0
        for now, later in itertools.product(itertools.product([0, 1], repeat=3), repeat=2):
            chance = float(sum(now) >= 2 <= sum(later))
            for rate, first, second in zip(rates, now, later, strict=True):
                down = rate * repair
                then = down + (first - down) * memory
                chance *= (down if first else 1 - down) * (then if second else 1 - then)
            total += chance
        return total

    truth = both_down(math.exp(-tail.lags[at] / repair)) - both_down(0)
    assert truth <= tail.covariance[at] <= 2 * truth


@pytest.mark.parametrize("kind", KINDS)
def test_survival_follows_scipy(kind):
    keys, law = {
        "exponential": ({"mean": 5}, stats.expon(scale=5)),
        "weibull": ({"shape": 0.7, "scale": 5}, stats.weibull_min(0.7, scale=5)),
        "lognormal": ({"mean": 5, "sd": 5}, stats.lognorm(math.log(2) ** 0.5, scale=5 / 2**0.5)),
        "normal": ({"mean": 5, "sd": 4}, stats.truncnorm(-5 / 4, math.inf, 5, 4)),
        "gamma": ({"shape": 2.5, "mean": 5}, stats.gamma(2.5, scale=2)),
        "uniform": ({"low": 2, "high": 8}, stats.uniform(2, 6)),
        "fixed": ({"value": 4}, stats.uniform(4, 1e-9)),
    }[kind]
    hours = np.array([0, 1, 3, 7, 30.0])
    distribution = KINDS[kind](distribution=kind, **keys).standard()
    assert survival(distribution, hours) == pytest.approx(law.sf(hours))


def down_share(life, repair, horizon):
    """The mean unavailability of an exponential unit that starts new."""
    rate = 1 / life + 1 / repair
    return (1 + np.expm1(-rate * horizon) / (rate * horizon)) / (life * rate)


RARE, SLOW = 4e6, exponential(300)
BEHIND_SHORT_OUTAGES = {
    "a mode": ({"modes": {"a": {"mttf": RARE, "replace_time": SLOW}, "b": {"mttf": 1e4}}}, {}),
    "a minimal repair": ({"mttf": RARE, "repair": "minimal", "replace_time": SLOW}, {}),
    "a hidden fault": ({"mttf": RARE, "hidden": True, "inspection": {"every": 500}}, {}),
    "a shock": (
        {"mttf": RARE / 2, "replace_time": exponential(600)},
        {
            "structure": {"series": ["often", {"parallel": ["r1", "r2"]}]},
            "common_causes": [{"of": "r{1,2}", "beta": 0.5}],
        },
    ),
    "a loss": (
        {"mttf": RARE, "replace_time": SLOW, "capacity": 1},
        {"structure": {"series": ["often", {"parallel": ["r1", "r2"]}]}, "demand": 2},
    ),
}


@pytest.mark.parametrize("rare", BEHIND_SHORT_OUTAGES)
def test_rare_long_spells_of_every_kind_are_allowed_for(rare):
    part, keys = BEHIND_SHORT_OUTAGES[rare]
    system = diagsim.load(
        {
            "horizon": 1000,
            "parts": {"short": {"mttf": 100, "replace_time": exponential(0.01)}, "rare": part},
            "components": [{"id": "often", "part": "short"}, {"id": "r{1,2}", "part": "rare"}],
            "structure": {"series": ["often", "r1"]},
            **keys,
        }
    )
    long = 250 / RARE if rare == "a hidden fault" else down_share(RARE, 300, 1000)
    truth = down_share(100, 0.01, 1000) + long
    results = [diagsim.simulate(system, runs=2000, seed=seed) for seed in range(8)]
    found = [(own.production or own.availability).complement() for own in results]
    assert min(own.mean for own in found) < 0.7 * truth  # Some samples have none of them.
    assert all(own.low <= truth <= own.high for own in found)
    assert min(own.high for own in found) < 15 * truth
