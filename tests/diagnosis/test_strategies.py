from functools import cache
from math import log2

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import diagsim
from diagsim.diagnosis import optimal
from tests.helpers import bundled, scenario_of


@st.composite
def problems(draw, most=8):
    """Random tests, or ones with a shape that has its own solver."""
    draws = np.random.default_rng(draw(st.integers(0, 10**6)))
    count, shape = (
        draws.integers(2, most + 1),
        draw(st.sampled_from(["random", "random", "path", "singles"])),
    )
    order = draws.permutation(count)
    covers = {
        "random": [
            set(np.flatnonzero(draws.random(count) < 0.4)) | {order[0]}
            for _ in range(draws.integers(1, 9))
        ],
        "path": [
            set(order[:cut] if draws.random() < 0.7 else order[cut:]) for cut in range(1, count)
        ],
        "singles": [{at} for at in order[draws.integers(2) :]],
    }[shape]
    weights = draws.gamma(0.5, size=count) * (draws.random(count) > 0.15) + 1e-3 * (order == 0)
    costs = draw(
        st.sampled_from(
            [
                np.ones(len(covers)),
                draws.integers(0, 6, len(covers)),
                draws.uniform(1, 9, len(covers)),
            ]
        )
    )
    return weights / weights.sum(), list(map(frozenset, covers)), costs


def as_scenario(weights, covers, costs):
    return scenario_of(
        components=[{"id": f"c{at}", "probability": weight} for at, weight in enumerate(weights)],
        tests=[
            {"id": f"t{at}", "covers": [f"c{c}" for c in seen], "cost": float(costs[at])}
            for at, seen in enumerate(covers)
        ],
    )


def brute_force(weights, covers, costs):
    @cache
    def least(suspects):
        options = [
            cost * sum(weights[at] for at in suspects)
            + least(suspects & seen)
            + least(suspects - seen)
            for seen, cost in zip(covers, costs, strict=True)
            if suspects & seen and suspects - seen
        ]
        return min(options, default=0.0)

    return least(frozenset(range(len(weights))))


def walked_cost(nodes, weights, covers, costs):
    """Follow the plan for each fault, and check that it ends at just those with its results."""
    total = 0.0
    for fault, weight in enumerate(weights):
        node = nodes[0]
        while "test" in node:
            test = int(node["test"][1:])
            total += weight * costs[test]
            node = nodes[node["next"]["fail" if fault in covers[test] else "pass"]]
        alike = {
            f"c{at}"
            for at in range(len(weights))
            if all((at in seen) == (fault in seen) for seen in covers)
        }
        assert set(node["suspects"]) == alike
    return total


@settings(max_examples=200)
@given(problems(most=10))
def test_optimal_equals_brute_force_and_every_plan_is_sound(problem):
    system, least = as_scenario(*problem), brute_force(*problem)
    plans = {
        name: diagsim.plan(system, strategy=name) for name in ("entropy", "lookahead", "optimal")
    }
    for plan in plans.values():
        assert walked_cost(plan.nodes, *problem) == pytest.approx(plan.expected_cost)
        assert plan.lower_bound <= least + 1e-9
    assert plans["optimal"].optimal
    assert plans["optimal"].expected_cost == pytest.approx(least, abs=1e-9)
    assert plans["lookahead"].expected_cost <= plans["entropy"].expected_cost + 1e-9


def test_the_search_alone_equals_brute_force_with_more_than_64_tests(monkeypatch):
    monkeypatch.setattr(optimal, "lookahead", diagsim.diagnosis.entropy)
    for draws in map(np.random.default_rng, range(10)):
        covers = [
            frozenset(np.flatnonzero(draws.random(10) < 0.35).tolist()) | {at % 10}
            for at in range(120)
        ]
        problem = draws.dirichlet(np.full(10, 0.5)), covers, draws.uniform(1, 2, 120)
        assert diagsim.plan(
            as_scenario(*problem), strategy="optimal"
        ).expected_cost == pytest.approx(brute_force(*problem), abs=1e-9)


@given(problems())
def test_entropy_starts_with_the_most_information_for_its_cost(problem):
    weights, covers, costs = problem

    def worth(test):
        share = min(sum(weights[at] for at in covers[test]), 1)
        bits = -sum(p * log2(p) for p in (share, 1 - share) if p > 1e-15)
        return bits / max(costs[test], 1e-100)

    root = diagsim.plan(as_scenario(*problem), strategy="entropy").nodes[0]
    splitting = [test for test, seen in enumerate(covers) if len(seen) < len(weights)]
    if free := [test for test in splitting if not costs[test]]:
        assert int(root["test"][1:]) in free
    elif splitting:
        assert worth(int(root["test"][1:])) == pytest.approx(max(map(worth, splitting)), abs=1e-6)


def test_the_communication_system():
    system = bundled("communication_system")
    greedy, best = (diagsim.plan(system, strategy=name) for name in ("entropy", "auto"))
    assert greedy.expected_tests == pytest.approx(6.713, abs=5e-4)
    assert best.optimal
    assert 6.644 < best.expected_tests < greedy.expected_tests


def test_past_its_budget_a_plan_is_unproven_and_has_a_lower_bound(monkeypatch):
    draws = np.random.default_rng(1)
    covers = [frozenset(np.flatnonzero(draws.random(60) < 0.3).tolist()) for _ in range(40)]
    system = as_scenario(draws.dirichlet(np.ones(60)), covers, draws.integers(1, 10, 40))
    proven = diagsim.plan(system, strategy="optimal")
    monkeypatch.setattr(optimal, "AUTO_BUDGET", 1000)
    hasty = diagsim.plan(system)
    assert (proven.optimal, hasty.optimal) == (True, False)
    assert hasty.lower_bound < proven.expected_cost <= hasty.expected_cost


def test_a_feedback_loop_is_one_ambiguity_group():
    system = scenario_of(
        components=list("abcde"),
        signal_paths=[list("abcd"), ["c", "b"]],
        tests=[{"id": "{k}", "each": {"k": "a..d"}, "probe": "{k}"}],
    )
    plan = diagsim.plan(system)
    assert sorted(node["suspects"] for node in plan.nodes if "suspects" in node) == [
        ["a"],
        ["b", "c"],
        ["d"],
        ["e"],
    ]
    assert plan.to_dict()["testability"] == {
        "detected": pytest.approx(0.8),
        "isolated": pytest.approx(0.6),
        "undetected": ["e"],
        "ambiguity_groups": [["b", "c"]],
        "redundant_tests": ["c"],
    }


def test_a_symptom_narrows_the_suspects():
    system = bundled("communication_system", {"symptoms": {"silent": "m{1..4}"}})
    assert diagsim.plan(system, symptom="silent").expected_tests == 2


def test_probabilities_and_faults_change_the_plan():
    system = as_scenario([0.25] * 4, [{0}, {1}, {2}, {3}], [1] * 4)
    assert (
        diagsim.plan(system, probabilities=pd.Series({"c3": 9, "c0": 1, "c1": 1, "c2": 1})).nodes[
            0
        ]["test"]
        == "t3"
    )
    assert (
        diagsim.plan(system, faults=pd.DataFrame({"component": ["c2"] * 30})).nodes[0]["test"]
        == "t2"
    )
    with pytest.raises(diagsim.InputError, match="none is given for c1"):
        diagsim.plan(system, probabilities={"c0": 1, "c2": 1, "c3": 1})


def test_a_plan_10000_levels_deep(cli, write, tmp_path):
    path = write(
        'components: ["c{0..10000}"]\ntests: [{id: "t{k}", each: {k: 1..10000}, covers: "c{k}"}]'
    )
    for strategy, out in ("entropy", "plan.json"), ("auto", "plan.dot"):
        plan = cli("plan", path, "--strategy", strategy, "--json", "--out", tmp_path / out).json
        assert plan["expected_tests"] == pytest.approx((10_000 * 10_001 / 2 + 10_000) / 10_001)


def test_of_two_tests_that_tell_the_same_the_dearer_adds_nothing():
    system = as_scenario([0.5, 0.5], [{0}, {0}, {1}], [2, 1, 1])
    assert diagsim.check(system).testability.redundant_tests == ["t0"]


def test_a_leaf_lists_its_likeliest_suspect_first():
    nodes = diagsim.plan(as_scenario([0.1, 0.3, 0.2, 0.4], [{3}], [1])).nodes
    assert nodes[nodes[0]["next"]["pass"]]["suspects"] == ["c1", "c2", "c0"]
