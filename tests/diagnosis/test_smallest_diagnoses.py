"""The smallest diagnoses of netlists against brute force, and what a spent budget says."""

from itertools import combinations, product

import numpy as np
import pytest

import diagsim
from diagsim.diagnosis.behaviour import case
from diagsim.diagnosis.behaviour.model import UNPROVEN, BehaviourModel
from diagsim.diagnosis.behaviour.posterior import Effort
from diagsim.diagnosis.behaviour.smallest import smallest
from diagsim.diagnosis.history import history_of
from diagsim.report.summaries.diagnosis import smallest_sentence
from tests.diagnosis.random_devices import c17, netlist

GATES = {
    "AND": min,
    "OR": max,
    "NAND": lambda pins: 1 - min(pins),
    "XOR": lambda pins: sum(pins) % 2,
}
INPUTS = ["a", "b", "c", "d"]


def wires(gates, inputs, forced):
    values = dict(inputs)
    for gate, (kind, pins) in gates.items():
        values[gate] = forced.get(gate, GATES[kind]([values[pin] for pin in pins]))
    return values


def explains(gates, faults, seen):
    unknown = [wire for wire in INPUTS if wire not in seen]
    for bits in product((0, 1), repeat=len(faults) + len(unknown)):
        chosen = dict(zip([*faults, *unknown], bits, strict=True))
        inputs = {wire: (seen | chosen)[wire] for wire in INPUTS}
        if seen.items() <= wires(gates, inputs, chosen).items():
            return True
    return False


@pytest.mark.parametrize("seed", range(40))
def test_size_and_count_equal_brute_force(tmp_path, seed):
    draws, gates = np.random.default_rng(seed), {}
    for at in range(14):
        pins = draws.choice([*INPUTS, *gates][-7:], draws.integers(1, 4)).tolist()
        gates[f"g{at}"] = str(draws.choice(list(GATES))), INPUTS[at : at + 1] + pins
    read = {pin for _, pins in gates.values() for pin in pins}
    outputs = [gate for gate in gates if gate not in read or draws.random() < 0.1]
    faults, occasions = draws.choice(list(gates), 4, replace=False).tolist(), []
    for _ in range(1 + 2 * (seed % 3 == 0)):
        inputs = {wire: int(draws.integers(2)) for wire in INPUTS}
        values = wires(gates, inputs, {gate: int(draws.integers(2)) for gate in faults})
        occasions.append({wire: values[wire] for wire in [*INPUTS[seed % 5 == 0 :], *outputs]})
    for size in range(5):
        sets = combinations(gates, size)
        if count := sum(all(explains(gates, own, seen) for seen in occasions) for own in sets):
            break
    found = diagsim.Investigation(netlist(tmp_path, gates, INPUTS, outputs)).smallest(occasions)
    assert (found.size, found.count, found.complete) == (size, count, True)


def rows_of_buffers(folder, rows, length):
    """Each row's output is wrong, and any one of its buffers explains that."""
    gates = {
        f"r{row}_{at}": ("BUFF", [f"r{row}_{at - 1}" if at else "x"])
        for row in range(rows)
        for at in range(length)
    }
    outputs = [f"r{row}_{length - 1}" for row in range(rows)]
    return netlist(folder, gates, ["x"], outputs), {"x": 0, **dict.fromkeys(outputs, 1)}


def test_a_count_beyond_any_float_is_exact(tmp_path):
    path, seen = rows_of_buffers(tmp_path, 50, 7)
    found = diagsim.Investigation(path).smallest(seen)
    assert (found.size, found.count, found.complete) == (50, 7**50, True)


@pytest.mark.parametrize("work", [1, 2_000, 30_000])
def test_a_spent_budget_gives_lower_bounds_and_says_so(tmp_path, work):
    path, seen = rows_of_buffers(tmp_path, 6, 5)
    scenario = diagsim.load(path)
    model = BehaviourModel.of(scenario, scenario.probabilities)
    opposite = {wire: 1 - value for wire, value in seen.items()}
    found = smallest(model._case(history_of(model, [seen, opposite])), work)
    assert not found.complete
    assert found.size <= 6 and found.count < 5**6 and (found.size == 6 or not found.count)
    assert smallest_sentence(found).startswith("The budget of work was spent.")


def test_a_proof_that_runs_out_of_budget_proves_nothing_and_says_so(tmp_path):
    scenario = diagsim.load(c17(tmp_path))
    model = BehaviourModel.of(scenario, scenario.probabilities, Effort(propagations=1))
    found = model.findings(history_of(model, {"i1": 0, "z1": 0}))
    assert (found.proven, found.notes) == ([], [UNPROVEN])


def test_too_many_occasions_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(case, "MOST_VALUES", 30)
    with pytest.raises(diagsim.InputError, match="3 occasions, and at most 2 fit"):
        diagsim.diagnose(c17(tmp_path), observed=[{"i1": 0, "o1": 1}] * 3)
