"""The bundled experiments against the papers, and against values computed apart from this code."""

import pandas as pd
import pytest

import diagsim
from diagsim.common.workers import Workers
from diagsim.experiments import study
from diagsim.experiments.outcome import Context
from diagsim.scenario.reader import with_changes
from tests.helpers import SCENARIOS


def tables_of(name, label=None, experiment=None):
    """Of a bundled experiment, or of another on that scenario."""
    changes = {"experiments": [experiment]} if experiment else {}
    scenario = diagsim.load(SCENARIOS / f"{name}.yaml", changes=changes)
    settings = next(found for found in scenario.experiments if label in (None, found.label))
    return (
        study(settings.kind)
        .run(with_changes(scenario, settings.changes), settings, Context(1, Workers()))
        .tables
    )


def test_table_4_1_and_the_shortest_tree():
    lengths = tables_of("sixteen_components")[""].set_index("tree")
    assert lengths["model_bits"][:3].tolist() == pytest.approx([3.5, 21.359, 52.596], abs=5e-4)
    assert lengths["data_bits"][:3].tolist() == pytest.approx([56.245, 6.843, 0], abs=5e-4)
    assert lengths.loc["shortest", ["total_bits", "groups"]].tolist() == pytest.approx(
        [27.418, 9], abs=5e-4
    )


@pytest.fixture(scope="module")
def curves():
    sizes = [0, 5, 10, 20, 25, 50, 100, 200, 500]
    experiment = {
        "kind": "learning_curve",
        "learners": ["frequency", "presumption-tree", "blend"],
        "training_faults": sizes,
        "repeats": 1000,
    }
    tables = tables_of("communication_system", experiment=experiment)
    return tables[""].pivot_table("tests", "training_faults", "learner"), tables


def test_the_learning_curve(curves):
    tests, tables = curves[0].drop(25), curves[1]
    assert tests["frequency"].tolist() == pytest.approx(
        [7.72, 7.85, 7.68, 7.46, 7.14, 6.96, 6.84, 6.76], abs=0.04
    )
    assert tests["presumption-tree"].tolist() == pytest.approx(
        [7.720, 7.792, 7.009, 6.837, 6.774, 6.745, 6.719, 6.715], abs=0.04
    )
    shares = tables["_groups"].set_index("training_faults")["share"].drop(25)
    assert shares.tolist() == pytest.approx([0, 0, 0, 0.075, 0.341, 0.650, 0.938, 0.952], abs=0.06)
    assert tables["_bounds"].iloc[0].tolist() == pytest.approx([6.644, 6.713], abs=5e-4)


def test_blend_needs_half_the_faults_of_the_tree(curves):
    tests = curves[0]
    for faults in 5, 10, 25:
        assert tests["blend"][faults] <= tests["presumption-tree"][2 * faults] + 0.02
    assert tests["blend"][500] <= tests["presumption-tree"][500] + 0.002


def test_greedy_selection_on_bus_shaped_tests():
    assert tables_of("communication_system", "bus_tests")["_bounds"]["known_tests"][
        0
    ] == pytest.approx(6.82, abs=0.005)


def test_the_tree_gives_more_availability_than_frequency_and_uniform():
    experiment = {
        "kind": "closed_loop",
        "learners": ["uniform", "frequency", "presumption-tree"],
        "runs": 20,
    }
    pairs = tables_of("communication_system", experiment=experiment)["_pairs"]
    assert (pairs.loc[pairs["learner"] == "presumption-tree", "low"] > 0).tolist() == [True, True]


def test_the_stock_comparison():
    tables = tables_of("radio_link", "stock_comparison")
    assert tables[""]["availability"].tolist() == pytest.approx([0.990156, 0.994499], abs=5e-4)
    assert tables[""]["gain"][1] == pytest.approx(0.994499 - 0.990156, abs=3e-4)
    assert tables[""]["median"].tolist() == pytest.approx([0.9988, 0.9989], abs=1e-4)
    line = tables["_shelves"].set_index(["stock", "shelf"]).loc["line 7", "line"]
    assert line.tolist() == pytest.approx([0.76, 0.047], rel=0.04)


def test_table_2():
    gains = tables_of("four_variables", "figure_2")["_gains"]
    assert gains["gain_bits"].tolist() == pytest.approx(
        [0.093, 0, 0.189, 0, 0, 1, 0.811, 0.5, 0.311], abs=5e-4
    )


def test_adding_arrows_can_leave_the_target_unexplained():
    general, targeted = (
        tables_of("four_variables", name)[""] for name in ("target_left_out", "target_explained")
    )
    assert "X3" not in set(general["child"])
    assert "X3" in set(targeted["child"])
    assert general["gain_bits"].sum() > targeted["gain_bits"].sum()


def test_the_complexity_surface_equals_single_networks():
    surface = tables_of(
        "radio_link", experiment={"kind": "complexity_surface", "runs": 30, "step": 50, "beta": 0.5}
    )[""]
    link = diagsim.load(SCENARIOS / "radio_link.yaml")
    for point in surface.iloc[[0, 7, -1]].to_dict("records"):
        etas = {key: point[key] for key in ("target_eta", "rest_eta")}
        assert (
            diagsim.learn_network(link, runs=30, target_beta=0.5, rest_beta=0.5, **etas).complexity
            == point["complexity"]
        )


def test_a_sweep_equals_single_simulations():
    experiment = {"kind": "sweep", "key": "parts.line.stock", "values": [2, 9], "runs": 500}
    sweep, link = tables_of("radio_link", experiment=experiment)[""], SCENARIOS / "radio_link.yaml"
    assert sweep["availability"].tolist() == [
        diagsim.simulate(link, runs=500, stock={"line": n}).availability.mean for n in (2, 9)
    ]
    assert sweep["cost"].tolist() == [6200, 6900]


def test_the_frontier_lies_under_the_papers_stock_and_most_baseline_stocks():
    experiment = {"kind": "frontier", "effort": 0.1, "random_stocks": 30, "generations": 4}
    points = tables_of("radio_link", experiment=experiment)[""].sort_values("cost")
    ours = points.loc[points["series"] == "frontier", ["cost", "unavailability"]]
    rivals = pd.merge_asof(
        points[points["series"] != "frontier"], ours, on="cost", suffixes=("", "_ours")
    )
    rivals = rivals[rivals["cost"] <= ours["cost"].max()]
    assert set(rivals["series"]) == {"random stocks", "genetic algorithm", "today"}
    assert (rivals["unavailability_ours"] <= rivals["high"]).all()


def test_every_kind_of_experiment_copes_with_a_system_that_is_never_down(write, tmp_path):
    path = write("""
        horizon: 1000
        parts: {p: {mttf: 1e9, stock: 3, turnaround: 1, cost: 2}}
        components: [{id: "a{1,2}", part: p}]
        experiments:
          - {kind: availability, runs: 5}
          - {kind: closed_loop, runs: 2}
          - {kind: complexity_surface, runs: 2, step: 50}
          - {kind: frontier, effort: 0.001}
          - {kind: network, runs: 2, propose: true}
          - {kind: stock_comparison, runs: 5, stocks: [{}]}
          - {kind: sweep, key: ageing, values: [always, system_up], runs: 3}
        """)
    findings = diagsim.run(path, out=tmp_path / "out").scenarios["scenario"].findings
    assert "nothing to explain" in findings["network"][1]
    assert len(list((tmp_path / "out/scenario").glob("*.png"))) == 7
