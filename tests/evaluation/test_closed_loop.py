from typing import ClassVar

import pandas as pd
import pytest

import diagsim
from tests.helpers import agrees, bundled, fixed, scenario_of


def line_of(lives, tests, **keys):
    """Components a, b, c... with fixed lives, that take an hour to replace."""
    components = [
        {"id": name, "part": "p", "life": fixed(life)}
        for name, life in zip("abcd", lives, strict=False)
    ]
    return scenario_of(
        **{"parts": {"p": {"replace_time": 1}}, "components": components, "tests": tests, **keys}
    )


@pytest.mark.parametrize("strategy", ["entropy", "optimal"])
def test_known_equals_the_plan_and_the_renewal_formula(strategy):
    system = bundled("communication_system")
    tests = diagsim.plan(system, strategy=strategy).expected_tests
    result = diagsim.simulate(system, learner="known", strategy=strategy, runs=60)
    rate = sum(1 / component.life.mean for component in system.components)
    assert agrees(result.tests_per_fault, tests)
    assert agrees(result.availability, 1 / (1 + rate * (1 + tests / 2)), rel=0.06)


@pytest.mark.parametrize("name", ["radio_link_benchmark", "pumping_station", "radio_fleet"])
def test_instant_tests_give_the_monte_carlo_histories(name):
    tests = [
        {"id": f"t{at}", "covers": [component]} for at, component in enumerate(bundled(name).ids)
    ]
    system = bundled(name, {"tests": tests})
    closed, compiled = (
        diagsim.simulate(system, runs=3, learner=learner) for learner in ("frequency", None)
    )
    assert closed.availability.mean == pytest.approx(compiled.availability.mean, abs=1e-14)
    assert closed.parts.keys() == compiled.parts.keys()
    for part in closed.parts:
        assert closed.parts[part].failures.mean == pytest.approx(compiled.parts[part].failures.mean)


@pytest.mark.parametrize(("technicians", "downtime"), [(1, 7), (2, 5)])
def test_systems_wait_in_turn_for_a_technician(technicians, downtime):
    tests = [{"id": "t", "covers": "a", "duration": 4}]
    sites = [{"name": "north", "systems": 2}]
    parts = {"p": {"replace_time": 1, "stock": "unlimited"}}
    keys = {"horizon": 20, "technicians": technicians, "sites": sites, "parts": parts}
    result = diagsim.simulate(line_of([10, 99], tests, **keys), learner="uniform", runs=1)
    assert result.downtime_hours.mean == pytest.approx(downtime)


def test_one_fault_masks_another_until_it_is_out():
    """b hides d from the probes. Once b is out, the probe that cleared a is not run again."""
    probes = [{"id": "after_{k}", "each": {"k": "a..c"}, "probe": "{k}", "duration": 1}]
    system = line_of([99, 10, 99, 10], probes, horizon=20, signal_paths=[["{a..d}"]])
    result = diagsim.simulate(system, learner="uniform", runs=1)
    assert result.downtime_hours.mean == pytest.approx(3 + 1)
    assert (result.tests_per_fault.mean, result.good_units_removed.mean) == (1.5, 0)


@pytest.mark.parametrize("strategy", ["entropy", "optimal"])
def test_two_faults_can_look_like_a_third(strategy):
    tests = [{"id": "t{k}", "each": {"k": "a,b"}, "covers": ["{k}", "c"], "duration": 1e-9}]
    result = diagsim.simulate(
        line_of([10, 10, 99], tests, horizon=15), learner="uniform", strategy=strategy, runs=1
    )
    assert (result.parts["p"].failures.mean, result.good_units_removed.mean) == (2, 1)
    assert result.downtime_hours.mean == pytest.approx(2)


def test_a_new_alarm_starts_the_search_again():
    """The test is dropped at 13, and run again until 17. It finds a, and then only b is left."""
    tests = [{"id": "t", "covers": "a", "duration": 4}]
    system = line_of([10, 13], tests, horizon=20, structure={"parallel": ["a", "b"]})
    result = diagsim.simulate(system, learner="uniform", runs=1)
    assert result.downtime_by("cause") == {"waiting for diagnosis": 4, "being replaced": 1}


def test_a_fault_in_a_redundant_system_is_worked_on_while_it_is_up():
    tests = [{"id": "t", "covers": "a", "duration": 4}]
    system = line_of([10, 14.5], tests, horizon=20, structure={"parallel": ["a", "b"]})
    result = diagsim.simulate(system, learner="uniform", runs=1)
    assert result.downtime_hours.mean == pytest.approx(0.5)


def test_a_test_with_several_outcomes_finds_each_fault_at_once():
    gauge = {"id": "gauge", "outcomes": {"ok": [], "low": ["a"], "high": ["b"], "dead": ["c"]}}
    system = line_of([10, 23, 37], [gauge], horizon=40)
    result = diagsim.simulate(system, learner="uniform", runs=1)
    assert (result.tests_per_fault.mean, result.good_units_removed.mean) == (1, 0)


def test_in_an_ambiguity_group_the_likeliest_goes_first_and_good_units_are_counted(tmp_path):
    components = [
        {"id": n, "part": "p", "life": fixed(life), "probability": p}
        for n, life, p in (("a", 99, 5), ("b", 10, 3), ("c", 99, 1))
    ]
    part = {"replace_time": 1, "stock": 5, "discard": True}
    system = scenario_of(
        horizon=15,
        parts={"p": part},
        components=components,
        tests=[{"id": "t", "covers": "{a,b,c}"}],
    )
    result = diagsim.simulate(
        system, learner="known", runs=1, states_out=tmp_path / "s.csv", every=15
    )
    assert (result.good_units_removed.mean, result.parts["p"].failures.mean) == (1, 1)
    assert result.downtime_hours.mean == pytest.approx(2)
    assert pd.read_csv(tmp_path / "s.csv")["stock_p"].tolist() == [3]


def test_a_learner_sees_only_located_faults_and_no_probabilities():
    class Spy:
        seen: ClassVar = []

        def fit(self, evidence):
            self.seen.append((evidence.component.tolist(), evidence.exposure.tolist()))
            return evidence.exposure

    system = line_of(
        [10, 15, 17],
        [{"id": "t{k}", "each": {"k": "a,b"}, "covers": "{k}", "duration": 4}],
        horizon=18,
    )
    diagsim.simulate(system, learner=Spy, runs=1)
    assert Spy.seen == [([], [1, 1, 1]), ([0], [1, 1, 1])]


def test_unreliable_tests_remove_fewer_good_units_at_a_higher_confidence():
    tests = [
        {"id": "t{k}", "each": {"k": "1..3"}, "probe": "c{k}", "miss": 0.2, "false_alarm": 0.1}
    ]
    system = scenario_of(
        horizon=2000,
        components=[{"id": "c{1..4}", "mttf": 100}],
        signal_paths=[["c{1..4}"]],
        tests=tests,
    )
    hasty, careful = (
        diagsim.simulate(system, learner="known", runs=10, confidence=level)
        for level in (0.6, 0.99)
    )
    assert hasty.tests_per_fault.high < careful.tests_per_fault.low
    assert careful.good_units_removed.mean < 0.02 * 80 < hasty.good_units_removed.mean


def test_a_users_process_can_break_replace_and_restock():
    def storm(field):
        yield field.env.timeout(5)
        field.fail("a")
        yield field.env.timeout(3)
        assert (field.is_up(), field.spares("p")) == (False, 0)
        field.add_spares("p", 50)
        yield field.env.timeout(10)
        yield field.replace("a")
        seen.append((field.env.now, field.is_up(), field.spares("p")))

    seen = []
    system = line_of(
        [1000], None, horizon=30, parts={"p": {"replace_time": 1, "stock": 0, "discard": True}}
    )
    result = diagsim.simulate(system, processes=[storm], runs=1)
    assert seen == [(19, True, 48)]
    assert result.downtime_by("cause") == {"waiting for a spare": 3, "being replaced": 2}


def test_slow_tests_make_downtime_possible_where_replacement_takes_no_time():
    tests = [{"id": "t", "covers": "a", "duration": 4}]
    system = scenario_of(horizon=1, components=[{"id": "{a,b}", "mttf": 1e9}], tests=tests)
    at_once, by_tests = (
        diagsim.simulate(system, runs=50, learner=name).availability for name in (None, "known")
    )
    assert by_tests.low < by_tests.mean == at_once.low == 1


def test_a_behaviour_model_with_two_faults_at_once():
    """b hides d. The system is down for each probe's hour, and then while d is replaced."""
    components = [
        {"id": name, "behaviour": "fuse", "inputs": before, "life": fixed(life)}
        for before, name, life in zip("xabc", "abcd", [99, 10, 99, 10], strict=True)
    ]
    system = scenario_of(
        horizon=20,
        parts={"fuse": {"replace_time": 1}},
        components=components,
        structure={"series": "{a..d}"},
        wires={"inputs": {"x": {"default": 1, "settable": False}}, "points": {"{a..c}": "1 h"}},
    )
    result = diagsim.simulate(system, learner="uniform", runs=1)
    probes = 2 * result.tests_per_fault.mean
    assert 3 <= probes <= 4  # The new b may be checked too.
    assert result.downtime_hours.mean == pytest.approx(probes + 1)
    assert result.good_units_removed.mean == 0


def test_a_hidden_fault_upstream_is_found_on_the_way():
    components = [
        {"id": "a", "part": "hidden", "life": fixed(5)},
        {"id": "b", "part": "plain", "life": fixed(10)},
    ]
    system = scenario_of(
        horizon=14,
        parts={"hidden": {"hidden": True, "replace_time": 1}, "plain": {"replace_time": 1}},
        components=components,
        tests=[{"id": "t", "covers": "a", "duration": 2}],
    )
    result = diagsim.simulate(system, learner="uniform", runs=1)
    assert (result.downtime_hours.mean, result.good_units_removed.mean) == (5 + 2 + 1, 0)


def test_tests_answer_to_the_mode_that_the_plant_drew():
    """A leak takes one test and an hour, and a seizure two tests and no time."""
    modes = {"leak": {"mttf": 50, "replace_time": 1}, "seized": {"mttf": 50}}
    system = scenario_of(
        horizon=1000,
        parts={"pump": {"modes": modes}},
        components=[{"id": "pump", "part": "pump"}, {"id": "valve", "mttf": 1e9}],
        tests=[
            {"id": "look", "covers": "pump.leak", "cost": 1},
            {"id": "turn", "covers": "pump.seized", "cost": 9},
        ],
    )
    result = diagsim.simulate(system, learner="uniform", runs=1)
    faults, leaks = result.parts["pump"].failures.mean, result.downtime_hours.mean
    assert 0 < leaks < faults
    assert result.tests_per_fault.mean * faults == pytest.approx(2 * faults - leaks)


def test_a_shock_is_one_job():
    """Both fail at once. The test finds a, and the alarm that stays can then only be b's."""
    system = scenario_of(
        horizon=500,
        components=[{"id": "{a,b}", "mttf": 50}],
        common_causes=[{"of": "{a,b}", "beta": 1}],
        tests=[{"id": "t", "covers": "a"}],
    )
    result = diagsim.simulate(system, learner="uniform", runs=2)
    assert (result.tests_per_fault.mean, result.good_units_removed.mean) == (0.5, 0)
