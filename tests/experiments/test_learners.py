"""A user's own learners in the experiments that compare learners."""

from dataclasses import dataclass

import pytest

import diagsim
from tests.helpers import bundled


@dataclass
class Smoothed:
    added: float

    def fit(self, evidence):
        return evidence.faults + self.added


@pytest.mark.parametrize(
    "experiment",
    [
        {"kind": "closed_loop", "runs": 2, "changes": {"horizon": "1 year"}},
        {"kind": "learning_curve", "repeats": 2, "training_faults": [5]},
    ],
)
def test_each_instance_gets_a_row_of_its_own(experiment, tmp_path):
    system = bundled(
        "communication_system", {"experiments": [experiment | {"learners": ["known"]}]}
    )
    done = diagsim.run(system, out=tmp_path, learners=[Smoothed(1), Smoothed(9), Smoothed(9)])
    names = done.scenarios["communication_system"].tables[experiment["kind"]]["learner"]
    assert names.tolist() == [
        "known",
        "Smoothed(added=1)",
        "Smoothed(added=9)",
        "Smoothed(added=9) #2",
    ]
