"""Choosing a learner: by name, as a class, or as a configured instance."""

import subprocess
import sys
import threading
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import diagsim
from diagsim.learning.log_linear import LogLinear
from diagsim.learning.presumption_tree import PresumptionTree
from diagsim.learning.registry import by_name, learner_name, new_learner
from tests.helpers import bundled

FLEET = pd.DataFrame({"id": list("abcd"), "kind": list("xxyy")})
LOG = pd.DataFrame({"component": list("aabacaabadaabaca")})


class Remembering:
    """It would do differently if it were fitted again after another fold or history."""

    def __init__(self, added=1.0):
        self.added, self.seen = added, []

    def fit(self, evidence):
        self.seen.append(len(evidence.count))
        return evidence.faults + self.added * len(self.seen)


def test_learn_uses_an_instances_settings_and_leaves_it_alone():
    mine = Remembering(added=4)
    learned = diagsim.learn(FLEET, LOG, learner=mine)
    assert learned.probabilities.tolist() == pytest.approx(np.array([14, 7, 6, 5]) / 32)
    assert (learned.learner, mine.seen) == ("Remembering(added=4)", [])


def test_compare_scores_an_instance_as_it_does_its_class():
    learners = [Remembering, Remembering(), Remembering(), Remembering(9)]
    bits = diagsim.compare(FLEET, LOG, learners=learners).scores.set_index("learner")["bits"]
    assert bits["Remembering"] == bits["Remembering()"] == bits["Remembering() #2"]
    assert bits["Remembering(added=9)"] > bits["Remembering"]


def test_each_history_has_its_own_copy():
    system, mine = bundled("communication_system"), Remembering()
    by_class, by_instance = (
        diagsim.simulate(system, learner=learner, runs=2) for learner in (Remembering, mine)
    )
    assert by_instance.tests_per_fault == by_class.tests_per_fault
    assert mine.seen == []


def test_plan_takes_an_instance():
    system = bundled("communication_system")
    log = pd.DataFrame({"component": system.ids[:1] * 5})
    plan = diagsim.plan(system, faults=log, learner=Remembering(2))
    assert "Remembering(added=2) corrected" in plan.notes[-1]


def test_names_show_the_settings_that_are_short_and_the_same_in_every_run():
    @dataclass
    class Wrapped:
        model: object
        link: object = np.exp

    assert learner_name(LogLinear(spreads=(0.5,))) == "LogLinear(spreads=(0.5,))"
    assert learner_name(Wrapped(object(), np.log)) == "Wrapped(model=..., link=log)"
    one = Wrapped(np.arange(99))
    names = by_name(["blend", one, "blend", one, Wrapped(np.ones(99))])
    assert list(names) == ["blend", "Wrapped(model=...)", "Wrapped(model=...) #2"]


def test_what_cannot_serve_as_a_learner_is_named():
    class Needy(Remembering):
        def __init__(self, added):
            super().__init__(added)

    for choice, problem in [
        (Needy, "'added'.*pass an instance"),
        (Remembering(threading.Lock()), "cannot be copied"),
        (3, "a method fit"),
    ]:
        with pytest.raises(diagsim.InputError, match=problem):
            new_learner(choice)


def test_the_current_folder_is_on_the_path_only_for_the_import(write, tmp_path, monkeypatch):
    write("WEIGHTS = [1, 3]\n", "beside_it.py")
    write(
        "from beside_it import WEIGHTS\nclass Fixed:\n    def fit(self, _): return WEIGHTS\n",
        "in_this_folder.py",
    )
    monkeypatch.chdir(tmp_path)
    before = list(sys.path)
    assert new_learner("in_this_folder:Fixed").fit(None) == [1, 3]
    with pytest.raises(diagsim.InputError, match="No module"):
        new_learner("not_in_this_folder:Fixed")
    assert sys.path == before
    # A worker process is sent the name, and imports it for itself.
    worker = write(
        "from diagsim.learning.registry import new_learner\n"
        "assert new_learner('in_this_folder:Fixed').fit(None) == [1, 3]\n",
        "worker.py",
    )
    (tmp_path / "elsewhere").mkdir()
    subprocess.run([sys.executable, worker.rename(tmp_path / "elsewhere/worker.py")], check=True)


@pytest.mark.parametrize(
    ("kind", "setting", "value"),
    [(LogLinear, "spreads", ()), (LogLinear, "spreads", [0]), (PresumptionTree, "work_budget", -1)],
)
def test_a_bad_setting_is_named(kind, setting, value):
    with pytest.raises(diagsim.InputError, match=setting):
        kind(**{setting: value})
