"""The graph that the technician's page walks, held to `diagnose`."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import diagsim
from diagsim.diagnosis import troubleshooter_graph
from diagsim.diagnosis.troubleshooter_graph import Ask, End, Replace, Start, graph_of
from diagsim.diagnosis.troubleshooter_guides import CoverageGuide


def graph_for(system, budgets, *, with_plan=True):
    guide = CoverageGuide(diagsim.Investigation(system)._engine)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(troubleshooter_graph, "BUDGETS", budgets)
        return graph_of([Start(None, guide, diagsim.plan(system).nodes if with_plan else ())])


def walk(graph, answer):
    """The node at which testing ends, and the results on the way."""
    node, results = graph.nodes[graph.starts[None]], []
    while isinstance(node, Ask):
        results.append((node.test, result := answer(node.test)))
        node = graph.nodes[node.on_skip if result == "skip" else node.on_outcome[result]]
    return node, results


def chain(size, **keys):
    return diagsim.load(
        {
            "components": [f"c{{1..{size}}}"],
            "signal_paths": [[f"c{{1..{size}}}"]],
            "tests": [{"id": "t{k}", "each": {"k": f"1..{size}"}, "probe": "c{k}", **keys}],
        }
    )


@settings(max_examples=8)
@given(
    st.lists(st.integers(1, 30), min_size=5, max_size=5),
    st.lists(
        st.tuples(st.sets(st.integers(0, 4), min_size=1), st.integers(1, 5)), min_size=3, max_size=5
    ),
)
def test_it_ends_where_diagnose_does_for_any_fault_and_any_unavailable_test(weights, tests):
    covers = {f"t{at}": [f"c{k}" for k in sorted(own)] for at, (own, _) in enumerate(tests)}
    system = diagsim.load(
        {
            "components": [{"id": f"c{at}", "probability": w} for at, w in enumerate(weights)],
            "tests": [
                {"id": name, "covers": own, "cost": cost}
                for (name, own), (_, cost) in zip(covers.items(), tests, strict=True)
            ],
        }
    )
    graph, diagnose = (
        graph_for(system, (1e7, 1e7, -1)),
        cache(diagsim.Investigation(system).diagnose),
    )
    assert graph.setbacks > 1
    for fault in (None, *system.ids):
        for missing in (None, *covers):
            answers = {test: "fail" if fault in own else "pass" for test, own in covers.items()}
            answers[missing], results = "skip", ()
            while test := (found := diagnose(results)).next_test:
                results += ((test, answers[test]),)
            node, _ = walk(graph, answers.get)
            if found.no_fault_found:
                assert node.no_fault_found
            else:
                assert list(node.components) == found.replace


def test_it_follows_the_plan_that_was_asked_for():
    covers = {"t0": "c0", "t1": "c1", "t2": "c2", "both": ["c1", "c2"]}
    system = diagsim.load(
        {"components": ["c{0..3}"], "tests": [{"id": t, "covers": c} for t, c in covers.items()]}
    )
    planned = [{"test": "t2", "next": {"pass": 1, "fail": 1}}, {"suspects": []}]
    engine = diagsim.Investigation(system)._engine
    graph = graph_of([Start(None, CoverageGuide(engine), planned)])
    assert diagsim.diagnose(system).next_test == "both"
    assert walk(graph, lambda test: "fail")[1] == [("t2", "fail")]


def test_with_unreliable_tests_each_step_is_that_of_diagnose():
    system = chain(4, miss=0.05, false_alarm=0.02)
    graph, investigation = (
        graph_for(system, (1e6, 5e5, -1), with_plan=False),
        diagsim.Investigation(system),
    )
    for fault in range(1, 5):
        node, results = walk(graph, lambda test: "fail" if fault <= int(test[1:]) else "pass")  # noqa: B023
        asked = [investigation.diagnose(results[:at]).next_test for at in range(len(results) + 1)]
        assert asked == [test for test, _ in results] + [None]
        assert list(node.components) == investigation.diagnose(results).replace == [f"c{fault}"]


def test_a_spent_budget_leaves_suspects_and_tests_that_tell_them_apart():
    graph = graph_for(chain(64), (2e4, -1, -1))
    node, results = walk(graph, lambda test: "fail")
    assert graph.setbacks == 0
    assert isinstance(node, End)
    assert len(node.situation.suspects) + node.situation.others >= int(results[-1][0][1:])
    signatures = {
        tuple(name in clue.points_to["fail"] for clue in node.clues)
        for name in node.situation.suspects
    }
    assert len(signatures) == len(node.situation.suspects) > 1
    for clue in node.clues:
        covered = [name for name in node.situation.suspects if int(name[1:]) <= int(clue.test[1:])]
        assert clue.points_to == {"fail": covered}


def test_the_graph_keeps_within_its_size_and_the_plan_says_so(monkeypatch, tmp_path):
    monkeypatch.setattr(troubleshooter_graph, "MOST_NODES", 100)
    graph = graph_for(chain(100), troubleshooter_graph.BUDGETS)
    assert len(graph.nodes) <= 100
    assert not any(isinstance(node, Replace) for node in graph.nodes)
    notes = diagsim.plan(chain(100), out=tmp_path / "page.html").notes
    assert notes[0].startswith("For some faults the page may end early")
