"""Learning curves whose searches are simulated, against counts that are worked out by hand."""

import pandas as pd
import pytest

import diagsim


def curve_of(tmp_path, keys, **settings):
    experiment = {"kind": "learning_curve", "training_faults": [0, 50], **settings}
    diagsim.run(keys | {"name": "s", "experiments": [experiment]}, out=tmp_path, workers=1)
    (path,) = tmp_path.glob("*/learning_curve.csv")
    return pd.read_csv(path).set_index(["learner", "training_faults"])


def test_two_faults_at_once_on_a_path(tmp_path):
    """Only b and d fail. Halving takes two probes to find b, and one more to find d."""
    keys = {
        "components": [{"id": "{a,c}", "probability": 0}, {"id": "{b,d}", "probability": 1}],
        "signal_paths": [["{a..d}"]],
        "tests": [{"id": "after_{k}", "each": {"k": "a..c"}, "probe": "{k}"}],
    }
    curve = curve_of(tmp_path, keys, learners=["uniform"], faults_at_once=2, repeats=2)
    assert curve.loc["uniform", 0][["tests", "saved", "wrong_replacements"]].tolist() == [1.5, 0, 0]
    with pytest.raises(diagsim.InputError, match="only 2 components can fail"):
        curve_of(tmp_path, keys, faults_at_once=3)


def test_learning_saves_probes_in_a_behaviour_model(tmp_path):
    """Of eight fuses in a row only the first fails. Halving takes three probes, and knowing one."""
    fuses = [("f1", "f0", 1), ("f{2..8}", "f{1..7}", 0)]
    keys = {
        "components": [
            {"id": name, "behaviour": "fuse", "inputs": before, "probability": weight}
            for name, before, weight in fuses
        ],
        "wires": {"inputs": {"f0": {"default": 1, "settable": False}}, "points": {"f{1..8}": 2}},
    }
    curve = curve_of(tmp_path, keys, learners=["frequency"], repeats=2, test_faults=1)
    found = curve[["tests", "saved", "cost", "cost_saved", "wrong_replacements"]]
    assert found.to_numpy().tolist() == [[3, 0, 6, 0, 0], [1, 2, 2, 4, 0]]
    # Two repeats that agree leave 84% of all repeats unknown, by Clopper and Pearson's bound.
    assert curve["saved_low"].tolist() == pytest.approx([0, 2 - (1 - 0.025**0.5)])
