from itertools import product

import pandas as pd
import pyagrum
import pytest
from hypothesis import given
from hypothesis import strategies as st

import diagsim
from diagsim.networks import inference
from tests.networks.test_learners import EXACT, TABLE_1, chained


def enumerated(frame, parents, given):
    """Posteriors from every combination of states, with probabilities counted by pandas."""
    names = list(frame)
    counts = {name: frame.value_counts([*parents[name], name]).to_dict() for name in names}
    states = {name: sorted(set(frame[name])) for name in names}
    joint = pd.DataFrame(product(*states.values()), columns=names)

    def chance(row, name):
        seen = {
            state: counts[name].get((*(row[p] for p in parents[name]), state), 0)
            for state in states[name]
        }
        return (
            seen[row[name]] / sum(seen.values())
            if any(seen.values())
            else (frame[name] == row[name]).mean()
        )

    weights = pd.Series(
        [
            all(row[k] == v for k, v in given.items())
            * pd.Series([chance(row, name) for name in names]).prod()
            for row in joint.to_dict("records")
        ]
    )
    return {name: (weights.groupby(joint[name]).sum() / weights.sum()).to_dict() for name in names}


@given(st.integers(0, 999), st.sampled_from(["targeted", "adding-arrows", "k2"]))
def test_posteriors_equal_enumeration(seed, learner):
    frame = chained(seed, 60)
    evidence = frame.iloc[0][["v0", "v3"]].to_dict()
    found = diagsim.learn_network(
        frame, target="v4", learner=learner, max_parents=3, given=evidence, **EXACT
    )
    for name, expected in enumerated(frame, found.parents, evidence).items():
        assert found.posteriors[name] == pytest.approx(expected)


def test_a_network_too_dense_to_solve_is_sampled(monkeypatch):
    options = {"target": "v4", "given": {"v1": "s0", "v4": "s1"}}
    exact = diagsim.learn_network(chained(0), **options)
    monkeypatch.setattr(inference, "MOST_CLIQUE_CELLS", 0)
    sampled = diagsim.learn_network(chained(0), **options)
    assert ("sampled" in repr(exact), "sampled" in repr(sampled)) == (False, True)
    for name, p_values in exact.posteriors.items():
        assert sampled.posteriors[name] == pytest.approx(p_values, abs=0.01)
    with pytest.raises(diagsim.InputError, match="too rare to sample"):
        diagsim.learn_network(TABLE_1, target="X3", given={"X1": 1, "X4": 1}, **EXACT)


def test_a_number_is_a_states_name_and_not_its_index():
    assert diagsim.learn_network(TABLE_1, target="X3", given={"X4": 1}, **EXACT).posteriors[
        "X1"
    ] == {"1": 0, "2": 1}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"X4": 9}, "Its states are: 1, 2, 3"),
        ({"X9": 1}, "unknown column 'X9'"),
        ({"X1": 1, "X4": 1}, "X4=1 is impossible.*It can be: 2, 3"),
    ],
)
def test_bad_evidence_lists_what_is_valid(given, expected):
    with pytest.raises(diagsim.InputError, match=expected):
        diagsim.learn_network(TABLE_1, target="X3", given=given, **EXACT)


@pytest.mark.filterwarnings("ignore")
def test_bif_gives_the_same_posteriors_in_pgmpy_and_pyagrum(tmp_path):
    from pgmpy.inference import VariableElimination
    from pgmpy.readwrite import BIFReader

    frame = (
        chained(0)
        .replace({"s0": "<5 & up", "s1": "0", "s2": "泵", "s3": "table"})
        .assign(constant="x")
    )
    frame.columns = ["pump state", "pump_state", "2nd", "温度", "variable", "constant"]
    found = diagsim.learn_network(
        frame, target="variable", max_parents=2, given={"pump state": "0"}, out=tmp_path / "n.bif"
    )
    assert "pump_state" not in found.renamed
    assert found.renamed["pump state"] in repr(found)
    evidence = {found.renamed["pump state"]: "0"}
    by_pgmpy = VariableElimination(BIFReader(tmp_path / "n.bif").get_model())
    by_pyagrum = pyagrum.LazyPropagation(pyagrum.loadBN(str(tmp_path / "n.bif")))
    by_pyagrum.setEvidence(evidence)
    for column in frame.columns[1:-1]:
        name = found.renamed.get(column, column)
        for state, expected in found.posteriors[column].items():
            where = {name: found.renamed.get(f"{column}={state}", state)}
            assert by_pgmpy.query([name], evidence, show_progress=False).get_value(
                **where
            ) == pytest.approx(expected)
            assert by_pyagrum.posterior(name)[where] == pytest.approx(expected, abs=1e-6)
