import numpy as np
import pytest

import diagsim
from diagsim.scenario.changes import as_yaml
from diagsim.scenario.stock import with_stock
from diagsim.scenario.units import hours

TEXT = "parts: {p: {mttf: 9, turnaround: 1}}\ncomponents: [{id: a, part: p}]"


@pytest.mark.parametrize("number", [np.int64, np.uint8, np.float32, np.float64, np.array, float])
def test_numpy_numbers_are_numbers(write, number):
    changes = {"horizon": number(50), "crews": number(2), "parts.p.stock": number(3)}
    changes["parts.p.turnaround"] = {"distribution": "exponential", "mean": number(4)}
    loaded = diagsim.load(write(TEXT), changes=changes)
    part = loaded.parts["p"]
    assert (loaded.horizon, loaded.crews, part.stock, part.turnaround.mean) == (50, 2, 3, 4)
    assert with_stock(loaded, {"p": number(5)}).parts["p"].stock == 5


def test_arrays_and_mappings_are_read_as_a_files_are_and_as_the_report_repeats_them(write):
    changes = {
        "components": np.arange(3),
        "parts": {np.str_("q"): {"discard": np.True_, "cost": np.float32(0.1)}},
        "parts.q.mttf": np.timedelta64(2, "D"),
        "name": np.str_("Plant"),
        "horizon": None,
    }
    for given in changes, {key: as_yaml(value) for key, value in changes.items()}:
        loaded = diagsim.load(write(TEXT), changes=given)
        part = loaded.parts["q"]
        assert (loaded.ids, loaded.name, loaded.horizon) == (["0", "1", "2"], "Plant", None)
        assert (part.discard, part.cost, part.life.mean) == (True, 0.1, 48)


def test_a_duration_takes_a_numpy_number_but_no_truth_value():
    assert hours(np.int32(24)) == hours(np.float32(24)) == 24
    for wrong in True, np.True_, np.float32("nan"):
        with pytest.raises(ValueError, match="not a duration"):
            hours(wrong)
