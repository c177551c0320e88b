import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import diagsim
from diagsim.diagnosis import coverage
from diagsim.diagnosis.coverage import Coverage
from tests.helpers import scenario_of


def wired(count, links, probed, listed=(), costs=None, weights=None, **keys):
    tests = [{"probe": f"c{at}"} for at in probed]
    tests += [{"covers": [f"c{at}" for at in seen]} for seen in listed]
    return scenario_of(
        components=[
            {"id": f"c{at}", "probability": 1 if weights is None else float(weights[at])}
            for at in range(count)
        ],
        signal_paths=[[f"c{a}", f"c{b}"] for a, b in links],
        tests=[
            {"id": f"t{at}", "cost": 1 if costs is None else int(costs[at]), **test}
            for at, test in enumerate(tests)
        ],
        **keys,
    )


def in_spans(job):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(coverage, "FEWEST_PAIRS_FOR_SPANS", 0)
        return job()


@settings(max_examples=60)
@given(st.integers(0, 10**6))
def test_spans_give_what_bits_give_on_random_graphs_with_loops(seed):
    draws = np.random.default_rng(seed)
    count = int(draws.integers(2, 16))
    links = [draws.choice(count, 2, replace=False) for _ in range(draws.integers(1, count + 4))]
    probed = draws.choice(count, draws.integers(1, count + 3))
    listed = [draws.choice(count, 2, replace=False) for _ in range(draws.integers(3))]
    costs = draws.integers(1, 4, len(probed) + len(listed))
    symptoms = {"noise": [f"c{at}" for at in draws.choice(count, count // 2, replace=False)]}
    system = wired(count, links, probed, listed, costs, draws.random(count), symptoms=symptoms)

    def results():
        found = [diagsim.check(system), diagsim.diagnose(system, observed={"t0": "fail"})]
        for strategy, symptom in ("entropy", None), ("auto", None), ("lookahead", "noise"):
            found.append(diagsim.plan(system, strategy=strategy, symptom=symptom))
        return [result.to_dict() for result in found]

    assert in_spans(lambda: Coverage.of(system).has_spans)
    assert in_spans(results) == results()


def test_a_plan_too_large_to_search_whole_is_the_same_in_spans(monkeypatch):
    monkeypatch.setattr("diagsim.diagnosis.lookahead.ROLLOUT_BUDGET", 0)
    monkeypatch.setattr("diagsim.diagnosis.lookahead.SEARCH_BUDGET", 20_000_000)
    draws = np.random.default_rng(0)
    links = [(at, draws.integers(max(at - 9, 0), at)) for at in range(1, 300)]
    system = wired(300, links, range(300), weights=draws.random(300))

    def planned(strategy="lookahead"):
        return diagsim.plan(system, strategy=strategy).to_dict()

    assert in_spans(planned) == planned()
    assert planned()["expected_cost"] < planned("entropy")["expected_cost"]


@pytest.mark.parametrize(
    ("link", "spans_each"),
    [
        (lambda at: (at - 1, at), 1),
        (lambda at: (at, (at - 1) // 2), 1),
        (lambda at: ((at - 1) // 2, at), 6),
        # A bus with a spur at each stage, listed both before and after the next stage.
        (lambda at: (max(at - 2 + at % 2, 0), at), 2),
        (lambda at: (max(at - 2 + (at + 1) % 2, 0), at), 2),
    ],
)
def test_paths_and_trees_take_few_spans(link, spans_each):
    system = wired(500, map(link, range(1, 500)), range(500))
    assert 0 < len(in_spans(lambda: Coverage.of(system)).spans.edges) <= 2 * spans_each * 500


def test_a_long_chain_needs_no_bit_for_each_component_and_test():
    count = 48_000
    system = scenario_of(
        components=[f"c{{1..{count}}}"],
        signal_paths=[[f"c{{1..{count}}}"]],
        tests=[{"id": "t{k}", "each": {"k": f"1..{count}"}, "probe": "c{k}"}],
    )
    assert count**2 > coverage.MOST_PAIRS
    found = diagsim.diagnose(system, observed={"t100": "pass", "t300": "fail"})
    assert (found.next_test, next(iter(found.suspects)), found.exact) == ("t200", "c101", True)
