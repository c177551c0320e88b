"""`diagsim analyze` and its experiment, on scenarios and fault trees."""

import math

import pandas as pd
import pytest

import diagsim
from diagsim.structure import race
from tests.helpers import exponential, holds, scenario_of
from tests.structure.test_open_psa import DATA, A, B, C, event, floats, gate, model

FEED = """
    horizon: 1000
    warm_up: 5000
    parts:
      pump: {mttf: 900, replace_time: 100}
      valve: {mttf: 1900, replace_time: {distribution: uniform, low: 0, high: 200}}
    components: [{id: "pump{1,2}", part: pump}, {id: =valve, part: valve}]
    structure: {series: [{parallel: "pump{1,2}"}, =valve]}
    experiments: [{kind: weak_points}]
"""
PAIR = {
    "components": [{"id": "a", "part": "p"}, {"id": "b", "part": "p"}],
    "structure": {"parallel": ["a", "b"]},
}


def test_a_scenario_equals_its_closed_form(cli, write):
    found = cli("analyze", write(FEED), "--json").json
    total = 1 - 0.95 * 0.99
    assert found["probability"] == pytest.approx(total, rel=1e-5)
    assert (found["single_points_of_failure"], found["cut_set_count"]) == (["=valve"], 2)
    assert found["cut_sets"][1] == {
        "components": ["pump1", "pump2"],
        "probability": pytest.approx(0.01, 1e-5),
    }
    expected = {
        "birnbaum": 0.095,
        "fussell_vesely": 1 - 0.05 / total,
        "raw": 0.145 / total,
        "rrw": total / 0.05,
    }
    assert found["importance"]["pump1"] == pytest.approx(expected | {"probability": 0.1}, rel=1e-5)
    assert not any("independent" in own for own in found["assumptions"])


def test_an_export_reads_back_and_other_outputs_are_written(cli, write, tmp_path):
    for name in "feed.xml", "feed.csv", "feed.svg":
        assert cli("analyze", write(FEED), "--out", tmp_path / name).status == 0
    assert diagsim.analyze(tmp_path / "feed.xml").probability == pytest.approx(0.0595, rel=1e-5)
    assert pd.read_csv(tmp_path / "feed.csv")["birnbaum"].tolist() == pytest.approx(
        [0.99, 0.095, 0.095], 1e-5
    )
    assert "single point of failure" in (tmp_path / "feed.svg").read_text(encoding="utf-8")


def test_run_includes_it(cli, write, tmp_path):
    assert cli("run", write(FEED), "--out", tmp_path / "results").status == 0
    (report,) = (tmp_path / "results").glob("*/report.html")
    assert "1 single point of failure: =valve." in report.read_text(encoding="utf-8")
    assert pd.read_csv(report.with_name("weak_points_cut_sets.csv"))["size"].tolist() == [1, 2]


def test_shared_spares_keep_their_true_unavailability_and_are_named():
    pair = scenario_of(
        horizon=5000, parts={"p": {"mttf": 900, "stock": 2, "turnaround": exponential(200)}}, **PAIR
    )
    found = diagsim.analyze(pair)
    assert found.probability == pytest.approx(
        1 - diagsim.simulate(pair, exact=True).availability.mean
    )
    assert found.probability_if_independent < found.probability / 5
    assert "only a rough guide" in repr(found)
    assert "tied by the spares of p." in " ".join(found.assumptions)


def test_a_crew_is_simulated_and_named():
    part = {"mttf": 10, "replace_time": exponential(10)}
    found = diagsim.analyze(
        scenario_of(horizon=500, warm_up=200, crews=1, parts={"p": part}, **PAIR)
    )
    # None, one and both are down in the proportions 1, 2 and 2.
    assert holds(diagsim.Estimate(found.probability, *found.probability_range), 0.4)
    assert found.importance["a"].probability == pytest.approx(0.6, rel=0.02)
    assert found.runs and "tied by the crews." in " ".join(found.assumptions)


def test_a_common_cause_is_a_single_point_and_tests_count_by_date():
    part = {"mttf": 200_000, "hidden": True, "inspection": {"every": "1 year"}}
    causes = [{"of": ["a", "b"], "beta": 0.1}]
    found = diagsim.analyze(
        scenario_of(horizon="3 years", parts={"p": part}, common_causes=causes, **PAIR)
    )
    assert found.single_points_of_failure == ["[a b]"]
    assert (found.probability, found.probability_if_independent) == pytest.approx(
        [0.0026881] * 2, 1e-5
    )
    x = 0.9 * 8760 / 200_000
    both = 1 + 2 * math.expm1(-x) / x - math.expm1(-2 * x) / (2 * x)
    assert found.cut_sets[1].probability == pytest.approx(both)


def test_a_system_that_is_never_down_still_has_cut_sets(cli, write):
    path = write("{horizon: 9, components: [{id: 'a{1,2}', mttf: 5}]}")
    found = cli("analyze", path, "--json", "--out", path.with_suffix(".png")).json
    assert (found["probability"], found["cut_set_count"], found["importance"]["a1"]["raw"]) == (
        0,
        2,
        None,
    )


def test_a_fault_tree_takes_its_options(cli, write):
    timed = event("d", f"<exponential>{floats(0.01)}<system-mission-time/></exponential>")
    path = write(
        model(gate("top", f"<or>{A}{B}</or>"), gate("g", '<event name="d"/>'), timed, *DATA),
        "t.xml",
    )
    found = cli(
        "analyze", path, "--top", "g", "--mission-time", "2 days", "--cut-sets", 0, "--json"
    ).json
    assert found["probability"] == pytest.approx(1 - math.exp(-0.48))
    assert (found["cut_set_count"], found["cut_sets"], found["mission_time"]) == (None, [], 48)
    assert "Did you mean 'top'?" in cli("analyze", path, "--top", "tops").err
    assert "give one scenario" in cli("analyze", path, write(FEED)).err


def test_a_tree_past_the_limit_gets_bounds(write, monkeypatch):
    top = gate("top", f'<atleast min="2">{A}<or>{A}{B}</or><and>{B}{C}</and></atleast>')
    path = write(model(top, *DATA), "tree.xml")
    exact = diagsim.analyze(path).probability
    monkeypatch.setattr(race, "MOST_WORK", 0)
    monkeypatch.setattr(
        race.Building,
        "advance",
        lambda self, work, on=race.Building.advance: on(self, work * (work > 1e6)),
    )
    found = diagsim.analyze(path)
    assert (found.probability, found.single_points_of_failure) == (None, ["a"])
    assert found.probability_range == pytest.approx((exact, exact))
    assert "is from 0.19 to 0.19" in repr(found)
