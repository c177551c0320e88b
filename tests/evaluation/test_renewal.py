"""The exact model against closed forms, Markov chains, a peer and simulation."""

import math
from itertools import product

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.linalg import expm

import diagsim
from tests.helpers import bundled, exponential, fixed, scenario_of
from tests.structure.trees import grid_edges


def system(part, count=1, kind="parallel", **keys):
    ids = [f"u{at}" for at in range(count)]
    components = [{"id": own, "part": "p"} for own in ids]
    structure = {kind: ids} if isinstance(kind, str) else {"k_of_n": {"k": kind, "of": ids}}
    return scenario_of(parts={"p": part}, components=components, structure=structure, **keys)


def exact(scenario):
    return diagsim.simulate(scenario, exact=True)


def unavailability(scenario):
    return exact(scenario).downtime_hours.mean / scenario.horizon


def weibull(shape, mean):
    return {"distribution": "weibull", "shape": shape, "mean": mean}


def gamma(shape, mean):
    return {"distribution": "gamma", "shape": shape, "mean": mean}


def hours_in(moves, start, hours):
    """A chain's hours in each state, and its state at the end."""
    size = len(moves)
    both = expm(np.block([[moves, np.eye(size)], [np.zeros((size, 2 * size))]]) * hours)
    return start @ both[:size, size:], start @ both[:size, :size]


def chain(size, rates):
    moves = np.zeros((size, size))
    for (source, target), rate in rates.items():
        moves[source, target] = rate
    return moves - np.diag(moves.sum(axis=1))


def test_four_in_parallel_reach_their_steady_state():
    part = {"life": weibull(2, 1000), "replace_time": 5}
    found = exact(system(part, 4, horizon=8760, warm_up=20_000))
    assert found.downtime_hours.mean / 8760 == pytest.approx((5 / 1005) ** 4, rel=1e-6, abs=0)
    assert found.outages.mean == pytest.approx((5 / 1005) ** 4 * (8760 * 4 / 5 + 1), 1e-5, 0)
    assert found.parts["p"].failures.mean == pytest.approx(4 * 8760 / 1005)


@pytest.mark.parametrize(("shape", "peers"), [(1, 0.000381186), (1.5, 0.000369364)])
def test_the_radio_link_equals_repyability(shape, peers):
    link = bundled("radio_link_benchmark")
    changes = {f"parts.{name}.stock": "unlimited" for name in link.parts}
    for name, part in link.parts.items():
        changes |= {
            f"parts.{name}.mttf": None,
            f"parts.{name}.life": weibull(shape, part.life.mean),
        }
    assert unavailability(link.changed(changes)) == pytest.approx(peers, rel=2e-5)


@pytest.mark.parametrize(
    ("repair", "horizon"), [(0.5, 5000), (300, 5000), (20, 100), (20, 200_000)]
)
def test_gamma_times_equal_a_chain_of_their_stages(repair, horizon):
    found = exact(
        system({"life": gamma(2, 1000), "replace_time": gamma(2, repair)}, horizon=horizon)
    )
    moves = chain(4, {(0, 1): 2e-3, (1, 2): 2e-3, (2, 3): 2 / repair, (3, 0): 2 / repair})
    hours, _ = hours_in(moves, np.eye(4)[0], horizon)
    assert found.downtime_hours.mean == pytest.approx(hours[2:].sum(), rel=2e-5)
    assert found.outages.mean == pytest.approx(hours[1] * 2e-3, rel=2e-5)
    assert found.reliability.mean == pytest.approx(stats.gamma.sf(horizon, 2, scale=500), abs=1e-7)


@pytest.mark.parametrize(
    ("k", "count", "expected"), [(1, 1, 0.0215837), (1, 2, 0.00268810), (2, 3, 0.00366158)]
)
def test_proof_tests_with_a_common_cause_equal_their_integrals(k, count, expected):
    part = {"mttf": 200_000, "hidden": True, "inspection": {"every": "1 year"}}
    causes = [{"of": [f"u{at}" for at in range(count)], "beta": 0.1}] * (count > 1)
    loop = system(part, count, k, horizon="10 years", common_causes=causes)
    assert unavailability(loop) == pytest.approx(expected, rel=3e-6)


def test_hidden_and_evident_modes_equal_a_chain_with_inspections():
    modes = {
        "shown": {"mttf": 900, "replace_time": exponential(12)},
        "stuck": {"life": gamma(2, 2000), "hidden": True, "replace_time": exponential(60)},
    }
    plan = {"every": 300, "coverage": 0.7, "offset": 100, "cost": 2}
    found = exact(system({"modes": modes, "inspection": plan}, horizon=4000))
    # Two stages of work, a hidden fault, and the two repairs.
    rates = {
        (0, 1): 1e-3,
        (1, 2): 1e-3,
        (0, 3): 1 / 900,
        (1, 3): 1 / 900,
        (3, 0): 1 / 12,
        (4, 0): 1 / 60,
    }
    state, hours, inspected = np.eye(5)[0], np.zeros(5), []
    for gap in [100] + [300] * 13:
        added, state = hours_in(chain(5, rates), state, gap)
        hours, inspected = hours + added, [*inspected, state[:3].sum()]
        state = state + 0.7 * state[2] * np.array([0, 0, -1, 0, 1])
    assert {(row.mode, row.cause): row.hours for row in found.causes} == pytest.approx(
        {
            ("stuck", "waiting to be noticed"): hours[2],
            ("shown", "being replaced"): hours[3],
            ("stuck", "being replaced"): hours[4],
        },
        rel=2e-5,
    )
    assert found.parts["p"].modes["stuck"].mean == pytest.approx(hours[1] * 1e-3, rel=2e-5)
    # The date at the horizon's end is not counted.
    assert found.running_cost.mean == pytest.approx(2 * sum(inspected[:-1]), rel=2e-5)


def test_a_fixed_life_and_repair_run_like_clockwork():
    found = exact(system({"life": fixed(100), "replace_time": 10}, horizon=325))
    assert (found.downtime_hours.mean, found.parts["p"].failures.mean) == pytest.approx((25, 3))
    assert found.outages is None


def test_a_mission_has_the_reliability_of_its_lives():
    part = {"life": weibull(0.7, 3000), "stock": 0, "discard": True}
    life = stats.weibull_min(0.7, scale=3000 / math.gamma(1 + 1 / 0.7))
    found = exact(system(part, 3, 2, horizon=1000))

    def reliability(hours):
        return stats.binom.sf(1, 3, life.sf(hours))

    assert found.reliability.mean == pytest.approx(reliability(1000), rel=1e-7)
    assert found.availability.mean == pytest.approx(integrate.quad(reliability, 0, 1000)[0] / 1000)
    assert found.outages.mean == pytest.approx(1 - reliability(1000), rel=1e-5)


def test_a_repaired_pair_has_the_reliability_of_its_chain():
    found = exact(system({"mttf": 500, "replace_time": exponential(20)}, 2, horizon=3000))
    hours, end = hours_in(chain(3, {(0, 1): 4e-3, (1, 0): 0.05, (1, 2): 2e-3}), np.eye(3)[0], 3000)
    assert found.reliability.mean == pytest.approx(1 - end[2])
    assert found.time_to_first_outage.mean == pytest.approx(hours[:2].sum())


def test_causes_equal_the_sharing_rule_over_every_state():
    down = dict(zip("abcdef", np.linspace(0.1, 0.4, 6), strict=True))
    edges = [
        ["in", "c"],
        ["in", "d"],
        ["c", "e"],
        ["d", "f"],
        ["c", "d"],
        ["e", "out"],
        ["f", "out"],
    ]
    scenario = scenario_of(
        horizon=1,
        warm_up=1000,
        parts={own: {"mttf": 1 - q, "replace_time": exponential(q)} for own, q in down.items()},
        components=[{"id": own, "part": own} for own in down],
        structure={"k_of_n": {"k": 2, "of": ["a", "b", {"network": {"edges": edges}}]}},
    )
    expected = dict.fromkeys(down, 0.0)
    for state in product([False, True], repeat=6):
        chance = math.prod(q if own else 1 - q for own, q in zip(state, down.values(), strict=True))
        failed = {name for name, own in zip(down, state, strict=True) if own}
        is_cut = all(failed & set(path) for path in ("ce", "df"))
        members = [{own} for own in failed & set("ab")] + [failed - set("ab")] * is_cut
        for member in members * (len(members) > 1):
            for name in member:
                expected[name] += chance / len(members) / len(member)
    assert exact(scenario).downtime_by("component") == pytest.approx(expected)


def test_a_vast_vote_equals_the_binomial():
    part = {"mttf": 2500, "replace_time": 24}
    structure = {"k_of_n": {"k": 9900, "of": "c{1..10000}"}}
    components = [{"id": "c{1..10000}", "part": "p"}]
    vote = scenario_of(
        horizon=100, warm_up=5000, parts={"p": part}, components=components, structure=structure
    )
    assert unavailability(vote) == pytest.approx(stats.binom.sf(100, 10_000, 24 / 2524), rel=1e-5)


LOGNORMAL = {"distribution": "lognormal", "mean": 30, "sd": 45}
POOLED = {"mttf": 400, "stock": 1, "turnaround": exponential(150), "replace_time": exponential(10)}
MIXED = {
    "pools and wear": {
        "systems": 2,
        "warm_up": 300,
        "parts": {
            "p": POOLED | {"failure_cost": 3},
            "q": {"life": weibull(3, 300), "replace_time": LOGNORMAL},
        },
    },
    "ages and modes": {
        "utilisation": 0.5,
        "parts": {
            "p": {
                "life": weibull(0.6, 200),
                "replace_time": {"distribution": "uniform", "low": 10, "high": 90},
            },
            "q": {
                "life": weibull(2, 200),
                "modes": {"x": {"replace_time": 5}, "y": {"replace_time": 80}},
            },
        },
    },
    "staggered tests": {
        "parts": {
            "p": {
                "life": weibull(2, 500),
                "hidden": True,
                "replace_time": 15,
                "inspection": {"every": 210, "duration": 8, "coverage": 0.8, "stagger": True},
            },
            "q": {"life": fixed(350), "replace_time": exponential(25)},
        },
    },
    "a shock to a pool": {
        "parts": {
            "p": POOLED,
            "q": {
                "mttf": 300,
                "repair": "minimal",
                "replace_time": 30,
                "stock": 0,
                "discard": True,
                "cost": 9,
            },
        },
        "common_causes": [{"of": ["a", "b", "c"], "beta": 0.3}],
    },
}


@pytest.mark.parametrize("keys", MIXED.values(), ids=MIXED)
def test_simulation_agrees(keys):
    components = [{"id": own, "part": "p"} for own in "abc"]
    components += [{"id": "d", "part": "q", "age": 120}, {"id": "e", "part": "q"}]
    structure = {"series": [{"k_of_n": {"k": 2, "of": list("abc")}}, {"parallel": ["d", "e"]}]}
    scenario = scenario_of(horizon=1500, components=components, structure=structure, **keys)
    solved, sampled = exact(scenario), diagsim.simulate(scenario, runs=20_000)
    pairs = [
        (getattr(solved, own), getattr(sampled, own))
        for own in ("availability", "outages", "running_cost")
    ]
    for name, own in product("pq", ("failures", "backorders", "stockouts", "inspections")):
        pairs.append((getattr(solved.parts[name], own), getattr(sampled.parts[name], own)))
    for own, estimate in (pair for pair in pairs if pair[0]):
        assert own.mean == pytest.approx(estimate.mean, abs=estimate.high - estimate.low + 1e-9)
    for key in ("cause", "mode") * bool(solved.causes):
        assert solved.downtime_by(key) == pytest.approx(
            sampled.downtime_by(key), rel=0.05, abs=0.05
        )


@pytest.mark.parametrize(
    ("part", "reason"),
    [
        (POOLED | {"replace_time": 4}, "p.replace_time: it is fixed, .* with a limited stock"),
        (POOLED | {"hidden": True}, "faults are hidden"),
        ({"life": weibull(2, 90), "repair": "minimal", "replace_time": 1}, "minimal repair"),
        (
            {"mttf": 90, "replace_time": 1, "inspection": {"every": 9, "duration": 1}},
            "during a repair",
        ),
        ({"mttf": 90, "hidden": True, "inspection": {"every": 0.001}}, "too many dates"),
    ],
)
def test_what_is_not_exact_is_named(part, reason):
    with pytest.raises(diagsim.InputError, match=reason):
        exact(system(part, 2, horizon=1000))


def test_the_frontier_of_a_mesh_equals_enumeration():
    names = {-1: "in", -2: "out"}
    edges = [[names.get(end, f"c{end}") for end in edge] for edge in grid_edges(5)]
    spare = {"stock": 0, "turnaround": exponential(1500), "replace_time": exponential(4)}
    mesh = scenario_of(
        horizon="2 years",
        parts={
            "node": spare | {"mttf": 17_000, "cost": 100},
            "gate": spare | {"mttf": 40_000, "cost": 300},
            "mast": {"life": weibull(2, 20_000), "replace_time": 6},
        },
        components=[
            {"id": "c{0..24}", "part": "node"},
            {"id": "g", "part": "gate"},
            {"id": "m", "part": "mast"},
        ],
        structure={"series": ["g", "m", {"network": {"edges": edges}}]},
    )
    found = diagsim.optimize(mesh)
    assert found.method == "exact"
    every = sorted(
        (
            100 * nodes + 300 * gates,
            -diagsim.simulate(
                mesh, stock={"node": nodes, "gate": gates}, exact=True
            ).availability.mean,
        )
        for nodes, gates in product(range(9), range(3))
        if nodes + 3 * gates <= 6
    )
    best = [own for at, own in enumerate(every) if all(own[1] < other[1] for other in every[:at])]
    listed = [(own.cost, -own.availability.mean) for own in found.frontier if own.cost <= 600]
    assert np.array(listed) == pytest.approx(np.array(best), abs=1e-9)
