"""The forms in which a table and its options reach `learn_network`."""

import numpy as np
import pandas as pd

import diagsim
from tests.networks.test_learners import chained


def test_columns_may_be_named_by_numbers_and_options_be_numpys():
    frame = chained(0).set_axis(range(5), axis=1)
    found = diagsim.learn_network(
        frame, target=0, max_parents=np.int64(1), exclude=[np.int64(4)], given={1: "s0"}
    )
    named = diagsim.learn_network(
        chained(0), target="v0", max_parents=1, exclude="v4", given={"v1": "s0"}
    )
    assert found.parents["0"] == [name[1:] for name in named.parents["v0"]] != []
    assert found.posteriors["0"] == named.posteriors["v0"]


def test_a_named_encoding_is_used(tmp_path):
    frame = pd.DataFrame({"état": ["marche", "arrêt"] * 5})
    frame.to_csv(tmp_path / "t.csv", index=False, encoding="cp1252")
    found = diagsim.learn_network(tmp_path / "t.csv", target="état", encoding="cp1252")
    assert found.query({}) == {"état": {"arrêt": 0.5, "marche": 0.5}}
