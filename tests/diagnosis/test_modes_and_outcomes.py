"""Failure modes and graded tests, against sums and searches over everything that can happen."""

import math
from collections import Counter
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import diagsim
from diagsim.diagnosis import general_plan
from tests.diagnosis.test_posteriors import marginals, subsets

PUMP = """
parts:
  pump: {modes: {worn: {mttf: 1000}, leak: {mttf: 3000}}}
components: [{id: P1, part: pump}, {id: V1, mttf: 1500}]
tests:
  - {id: pressure, outcomes: {normal: [], low: [P1], high: [V1]}, cost: 2}
  - {id: puddle, covers: [P1.leak], cost: 0.1}
"""


class System:
    """A random scenario, with what each test does under each fault worked out apart."""

    def __init__(self, seed, *, reliable):
        self.draws = draws = np.random.default_rng(seed)
        modes = {"x": draws.uniform(1, 9), "y": draws.uniform(1, 9)}
        self.rates = {f"{unit}.{mode}": r for unit in "ab" for mode, r in modes.items()}
        self.rates |= {"c": 3.0, "d": 1.0}
        self.trips, self.errors, self.costs, tests = {}, {}, {}, []
        for name in "tuvw":
            outcomes = {outcome: {} for outcome in ("low", "high")[: draws.integers(1, 3)]}
            for fault in self.rates:
                if draws.random() < 0.5 or fault == {"t": "a.x", "u": "b.y"}.get(name, "c"):
                    chance = 1.0 if reliable or draws.random() < 0.5 else 0.7
                    outcomes[str(draws.choice(list(outcomes)))][fault] = chance
            self.trips[name], self.costs[name] = outcomes, int(draws.integers(1, 5))
            self.errors[name] = 0.0 if reliable else float(draws.choice([0, 0.1]))
            keys = {"cost": self.costs[name], "miss": self.errors[name]}
            tests.append({"id": name, "outcomes": {"ok": [], **outcomes}, **keys})
        self.keys = {
            "parts": {"p": {"modes": {mode: {"mttf": 1 / rate} for mode, rate in modes.items()}}},
            "components": [
                {"id": "{a,b}", "part": "p"},
                *({"id": name, "mttf": 1 / self.rates[name]} for name in "cd"),
            ],
            "tests": tests,
        }
        self.shares = {name: r / sum(self.rates.values()) for name, r in self.rates.items()}

    def likelihood(self, test, outcome, faults):
        trips = self.trips[test]
        among = trips.values() if outcome == "ok" else [trips[outcome]]
        none = math.prod(
            1 - (1 - self.errors[test]) * sum(own.get(fault, 0) for own in among)
            for fault in faults
        )
        return none if outcome == "ok" else 1 - none

    def outcomes(self, test):
        return ["ok", *self.trips[test]]

    def walk(self, nodes):
        """Yield each fault with each leaf, the probability of both, and the cost to get there."""
        pending = [(fault, nodes[0], share, 0) for fault, share in self.shares.items()]
        for fault, node, chance, cost in pending:
            if "test" not in node:
                yield fault, node, chance, cost
            for outcome, at in node.get("next", {}).items():
                if likelihood := self.likelihood(node["test"], outcome, {fault}):
                    pending.append(
                        (fault, nodes[at], chance * likelihood, cost + self.costs[node["test"]])
                    )


@given(st.integers(0, 10**6))
def test_posteriors_of_units_and_modes_equal_brute_force(seed):
    system = System(seed, reliable=seed % 3 == 0)
    faults = {fault for fault in system.rates if system.draws.random() < 0.3}
    observed = {}
    for test in "tuv":
        chances = np.array([system.likelihood(test, o, faults) for o in system.outcomes(test)])
        observed[test] = str(system.draws.choice(system.outcomes(test), p=chances / chances.sum()))
    weights = {
        frozenset(own): math.prod(0.1 * system.shares[fault] for fault in own)
        * math.prod(system.likelihood(*result, own) for result in observed.items())
        * (1 if own else 0.01)
        for own in subsets(system.rates)
    }
    by_mode = {own: weight / sum(weights.values()) for own, weight in weights.items() if weight}
    by_unit = Counter()
    for own, probability in by_mode.items():
        by_unit[frozenset(fault[0] for fault in own)] += probability
    found = diagsim.diagnose(system.keys, observed=observed)
    assert found.exact
    assert found.suspects == pytest.approx(marginals(by_unit))
    modes = {f"{unit}.{mode}": p for unit, own in found.modes.items() for mode, p in own.items()}
    assert modes == pytest.approx({f: p for f, p in marginals(by_mode).items() if "." in f})
    listed = [own.probability for own in found.diagnoses]
    assert listed == pytest.approx([by_unit[frozenset(own.faults)] for own in found.diagnoses])
    assert listed == pytest.approx(sorted(by_unit.values(), reverse=True)[:10])


@given(st.integers(0, 10**6))
def test_a_plan_finds_the_unit_at_the_least_cost(seed):
    system = System(seed, reliable=True)
    shown = {
        fault: tuple(
            max(system.outcomes(t), key=lambda o: system.likelihood(t, o, {fault})) for t in "tuvw"
        )
        for fault in system.rates
    }
    units = {f: {other[0] for other in shown if shown[other] == shown[f]} for f in shown}

    @cache
    def least(faults):
        if all(units[fault] == units[faults[0]] for fault in faults):
            return 0
        costs = []
        for at, test in enumerate("tuvw"):
            parts = {tuple(f for f in faults if shown[f][at] == shown[own][at]) for own in faults}
            if len(parts) > 1:
                mass = sum(system.shares[fault] for fault in faults)
                costs.append(system.costs[test] * mass + sum(map(least, parts)))
        return min(costs)

    for strategy in "entropy", "optimal":
        plan = diagsim.plan(system.keys, strategy=strategy)
        ends = list(system.walk(plan.nodes))
        assert all(set(leaf["suspects"]) == units[fault] for fault, leaf, _, _ in ends)
        assert plan.expected_cost == pytest.approx(sum(p * cost for _, _, p, cost in ends))
        assert plan.lower_bound <= least(tuple(shown)) + 1e-9
    assert (plan.optimal, plan.expected_cost) == (True, pytest.approx(least(tuple(shown))))
    alone = sum(share for fault, share in system.shares.items() if len(units[fault]) == 1)
    assert plan.testability.isolated == pytest.approx(alone)


@pytest.mark.parametrize("seed", range(8))
def test_a_plan_with_unreliable_tests_is_as_sure_as_it_says(seed, monkeypatch):
    monkeypatch.setattr(general_plan, "MOST_NODES", 300)
    system = System(seed, reliable=False)
    plan = diagsim.plan(system.keys, confidence=0.9)
    ends, reach, right = list(system.walk(plan.nodes)), Counter(), Counter()
    for fault, leaf, chance, _ in ends:
        reach[id(leaf)] += chance
        right[id(leaf)] += chance * (fault[0] in leaf["suspects"])
    assert plan.expected_cost == pytest.approx(sum(p * cost for _, _, p, cost in ends))
    assert plan.unfinished == pytest.approx(sum(p for _, n, p, _ in ends if "unfinished" in n))
    for _, leaf, _, _ in ends:
        assert right[id(leaf)] / reach[id(leaf)] >= leaf["probability"] - 1e-6
        assert leaf["probability"] >= 0.9


def test_an_unreliable_test_is_repeated_until_the_confidence_is_reached(cli, write):
    path = write("components: [a, b]\ntests: [{id: t, covers: a, miss: 0.2}]")
    plan = cli("plan", path, "--confidence", 0.99, "--json").json
    # Three passes leave odds of 0.008 on a. A fault in it takes 1, 2 or 3 tests.
    assert plan["expected_tests"] == pytest.approx((3 + 0.8 + 2 * 0.16 + 3 * 0.04) / 2)
    assert plan["accuracy"] == pytest.approx(1 - 0.008 / 2)
    assert "right for 99.6% of faults" in cli("plan", path, "--confidence", 0.99).out


def test_an_unreliable_test_elsewhere_leaves_a_symptom_its_optimal_plan(scenario):
    system = scenario(
        "components: [a, b, c]\nsymptoms: {hum: [a, b]}\n"
        "tests: [{id: t, covers: a}, {id: u, covers: c, miss: 0.1}]"
    )
    plan = diagsim.plan(system, symptom="hum")
    assert (plan.optimal, plan.accuracy, plan.expected_tests) == (True, 1, 1)


def test_no_test_is_spent_on_telling_the_modes_of_one_unit_apart(scenario):
    found = diagsim.diagnose(scenario(PUMP), observed={"pressure": "low"})
    assert (found.next_test, found.replace, found.proven) == (None, ["P1"], ["P1"])
    assert list(found.modes["P1"]) == ["worn", "leak"]
    assert diagsim.diagnose(scenario(PUMP), observed={"puddle": "fail"}).replace == ["P1"]
    dear = scenario(PUMP).changed({"tests.puddle.cost": 3})
    assert diagsim.check(dear).testability.redundant_tests == ["puddle"]


def test_testability_names_the_modes_that_go_unseen(scenario):
    found = diagsim.check(scenario(PUMP).changed({"tests.pressure": None})).testability
    assert (found.undetected, found.ambiguity_groups) == (["P1.worn", "V1"], [["P1", "V1"]])
    assert found.detected == found.isolated == pytest.approx(1 / 6)


def test_a_symptom_may_name_a_mode(scenario):
    found = diagsim.diagnose(scenario(PUMP + "symptoms: {wet: [P1.leak]}"), symptom="wet")
    assert found.modes == {"P1": {"leak": pytest.approx(0.1 / 0.11)}}


def test_the_dialogue_takes_a_tests_own_outcomes(cli, write):
    done = cli("diagnose", write(PUMP), "--observed=puddle=pass", stdin="fail\nh\n")
    assert "[n]ormal, [l]ow, [h]igh, [s]kip" in done.out
    assert "Answer normal, low, high, skip" in done.out
    assert "Replace V1." in done.out
