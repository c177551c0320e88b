"""Each key arrives where it belongs, with the defaults that the manual gives."""

import pytest

import diagsim


def test_a_site_has_its_own_keys_and_repairs_only_what_is_repairable():
    parts = {"pump": {"turnaround": 9, "stock": 1}, "seal": {"discard": True, "stock": 1}}
    north = {"name": "north", "systems": 3, "stock": {"seal": 2}, "shipping": 7}
    north |= {"utilisation": "40%", "local_repair": {"share": 0.25, "turnaround": 5}}
    first, second = diagsim.load(
        {"parts": parts, "components": ["a"], "sites": [north, {"name": "south"}]}
    ).sites
    assert [(s.systems, s.stock, s.shipping.mean, s.utilisation) for s in (first, second)] == [
        (3, {"seal": 2}, 7, 0.4),
        (1, {}, 0, None),
    ]
    repairs = {part: (r.share, r.turnaround.mean) for part, r in first.local_repair.items()}
    assert (repairs, second.local_repair) == ({"pump": (0.25, 5)}, {})


@pytest.mark.parametrize(
    ("written", "hours"), [({}, 8), ({"duration": 2}, 2), ({"duration": 0}, 0)]
)
def test_a_preventive_replacement_takes_its_own_time_or_else_the_parts(written, hours):
    part = {"replace_time": 8, "preventive": {"age": 100, **written}}
    loaded = diagsim.load({"parts": {"p": part}, "components": ["a"]})
    assert loaded.parts["p"].maintenance.duration.mean == hours


def test_a_components_share_of_faults_is_its_utilisation_over_its_life():
    components = [{"id": "a", "mttf": 100}, {"id": "b", "mttf": 50, "utilisation": 0.1}]
    loaded = diagsim.load({"utilisation": 0.8, "components": components})
    assert list(loaded.probabilities) == pytest.approx([0.8, 0.2])
