"""Forced histories against closed forms, Markov chains and plain histories."""

import pytest

import diagsim
from diagsim.common.workers import Workers
from diagsim.evaluation import monte_carlo
from diagsim.evaluation.rare.sampling import RareOutages
from diagsim.evaluation.trials import Provision, Trials
from tests.helpers import EXPONENTIAL_TURNAROUNDS, bundled, exponential, fixed, holds
from tests.plant.helpers import long_run, plant_of

WEARING = {"distribution": "weibull", "shape": 2, "mean": 1000}
AMPLE = {"power_supply": 3, "transmitter": 2, "modem": 2, "line": 13}


def forced(system, precision=0.04, seed=1):
    found = RareOutages(system, seed, Workers()).sample({}, precision, 3e7, lambda events: True)
    return found and found.unavailability


def is_near(found, truth, precision=0.04):
    return holds(found.scaled(1 / truth), 1) and found.is_within(precision)


def four(life, **keys):
    return plant_of(4, 1, {"life": life, "replace_time": 5}, horizon=3000, warm_up=5000, **keys)


@pytest.mark.parametrize(
    "life",
    [
        WEARING,
        {"distribution": "lognormal", "mean": 1000, "sd": 700},
        {"distribution": "gamma", "shape": 2, "mean": 1000},
        {"distribution": "uniform", "low": 0, "high": 2000},
    ],
)
def test_four_in_parallel_equal_the_product_of_their_shares(life):
    assert is_near(forced(four(life), 0.08), (5 / 1005) ** 4, 0.08)


def test_four_with_one_crew_equal_their_embedded_chain():
    assert is_near(forced(four(exponential(1000), crews=1)), 6.36799e-10)


def test_a_standby_with_one_crew_equals_its_markov_chain():
    rates = {down: {down + 1: 1 / 2000, down - 1: 1 / 4} for down in range(4)}
    part = {"mttf": 1000, "replace_time": exponential(4)}
    system = plant_of(3, 1, part, "standby", horizon=900, warm_up=100, crews=1, utilisation=0.5)
    assert is_near(forced(system, 0.08), long_run(rates)[3], 0.08)


def test_shared_spares_equal_the_exact_model():
    stocks = {f"parts.{name}.stock": units + 2 for name, units in AMPLE.items()}
    link = bundled("radio_link", EXPONENTIAL_TURNAROUNDS | stocks)
    assert is_near(forced(link), 1 - diagsim.simulate(link, exact=True).availability.mean)


@pytest.mark.parametrize("ageing", ["always", "system_up"])
def test_a_fleet_with_failed_starts_equals_plain_histories(ageing):
    part = {"life": WEARING, "replace_time": 3, "stock": 1, "turnaround": exponential(40)}
    repair = {"share": 0.3, "turnaround": 20}
    sites = [
        {"name": "near", "systems": 2, "stock": {"p": 1}, "shipping": 10, "local_repair": repair},
        {"name": "far", "shipping": exponential(30)},
    ]
    structure = {"standby": {"of": ["c1", "c2"], "start_failure": 0.05}}
    system = plant_of(2, 1, part, horizon=2000, ageing=ageing, sites=sites, structure=structure)
    found, plain = (
        forced(system, 0.1),
        diagsim.simulate(system, runs=60_000).availability.complement(),
    )
    assert plain.is_within(0.04) and is_near(found, plain.mean, 0.1)


def test_what_needs_luck_that_is_not_forced_stays_inside_the_interval():
    """The standby wears out only if the main unit fails early, which no target forces."""
    late = {"distribution": "uniform", "low": 2900, "high": 9000}
    components = [{"id": "c1", "part": "p", "mttf": 3e6}, {"id": "c2", "part": "p", "life": late}]
    system = plant_of(2, 1, {"replace_time": 10}, "standby", horizon=3000, components=components)
    found = forced(system)
    assert found is None or not found.is_within(0.5)


@pytest.fixture
def small_cap(monkeypatch):
    monkeypatch.setattr(monte_carlo, "EVENT_CAP", 5e7)


def test_simulate_forces_rare_outages_says_so_and_repeats_on_any_workers(small_cap):
    system = four(exponential(1000), systems=2, downtime_cost=1e9)
    one, two = (diagsim.simulate(system, workers=count) for count in (1, 2))
    assert one.to_dict() == two.to_dict()
    assert one.stopped_by == "precision" and "rare-event sampling" in " ".join(repr(one).split())
    assert is_near(one.availability.complement(), (5 / 1005) ** 4, 0.021)
    assert one.downtime_by("cause") == pytest.approx({"being replaced": one.downtime_hours.mean})
    assert one.downtime_by("component")["c1"] == pytest.approx(one.downtime_hours.mean / 4)
    assert one.running_cost.mean == pytest.approx(2e9 * one.downtime_hours.mean)
    curve = [1 - point["availability"] for point in one.curve]
    assert sum(curve) / 50 == pytest.approx(1 - one.availability.mean, rel=1e-4)


def test_ordinary_scenarios_and_set_runs_are_never_forced():
    assert not diagsim.simulate(bundled("radio_link", {"parts.line.stock": 5})).forced_runs
    assert not diagsim.simulate(four(WEARING), runs=1000).forced_runs


@pytest.mark.parametrize(
    "changes",
    [{"parts.p.life": fixed(900)}, {"parts.p.hidden": True}, {"parts.p.preventive": {"age": 900}}],
)
def test_what_has_no_targets_is_declined(changes):
    assert forced(four(WEARING).changed(changes)) is None


def test_a_search_knows_its_best_designs_to_a_tenth():
    link = bundled("radio_link", EXPONENTIAL_TURNAROUNDS)
    trials = Trials(link, 1, Workers())
    stock = {shelf: AMPLE[shelf.part] + 1 for shelf in trials.grid.numbers}
    (found,) = trials.measure([Provision(stock)], range(500), "")
    more = {name: units + 1 for name, units in AMPLE.items()}
    truth = 1 - diagsim.simulate(link, stock=more, exact=True).availability.mean
    assert is_near(found.unavailability, truth, 0.1)
