"""A shortcut lists what it supports, and declines the rest."""

import re
from dataclasses import dataclass, fields, is_dataclass

import pytest

import diagsim
from diagsim.evaluation.certainty import NEVER_DOWN, NOT_RANDOM
from diagsim.evaluation.exact import EXACT
from diagsim.evaluation.long_outages.bound import BOUND
from diagsim.evaluation.rare.sampling import RARE
from diagsim.scenario import model
from diagsim.scenario.assumptions import FLATTERY
from diagsim.scenario.distributions import KINDS, Distribution
from diagsim.scenario.features import NO_EFFECT, features_of
from diagsim.spares.surrogate import SURROGATE
from tests.helpers import bundled, exponential, fixed, scenario_of


def every_feature():
    classes = [own for own in vars(model).values() if is_dataclass(own)]
    for own in set(classes) - {model.Source, model.Studies, model.Device}:
        for field in fields(own):
            values = KINDS if own is Distribution and field.name == "kind" else None
            values = values or re.findall(r"['\"](\w+)['\"]", str(field.type))
            name = f"{own.__name__}.{field.name}"
            yield from [f"{name}={value}" for value in values] or [name]


@pytest.mark.parametrize(
    "shortcut", [EXACT, NOT_RANDOM, NEVER_DOWN, BOUND, SURROGATE, FLATTERY, RARE]
)
def test_each_shortcut_has_considered_every_feature(shortcut):
    assert shortcut.checked | shortcut.declines.keys() | NO_EFFECT == set(every_feature())


def test_the_features_in_use_are_found():
    station = features_of(bundled("pumping_station"))
    assert {"Block.start_failure", "Maintenance.by=age", "Distribution.kind=gamma"} <= station
    assert not station & {"Scenario.sites", "Part.reorder", "Maintenance.shutdown"}
    assert "LocalRepair.share" in features_of(bundled("radio_fleet"))


def with_a_new_key(value, **part):
    """As if a release had added `Part.novel`, and had told no shortcut."""

    @dataclass(frozen=True)
    class Part(model.Part):
        novel: "float | None" = None

    known = scenario_of(horizon=100, parts={"p": part}, components=[{"id": "a", "part": "p"}])
    return model.Scenario(
        **vars(known) | {"parts": {"p": Part(**vars(known.parts["p"]), novel=value)}}
    )


def test_a_new_key_gets_no_interval_of_no_width():
    unset, is_set = (
        diagsim.simulate(with_a_new_key(v, life=fixed(30)), runs=50) for v in (None, 0)
    )
    assert unset.availability.low == 1 > is_set.availability.low
    assert unset.parts["p"].failures.high == 3 <= is_set.parts["p"].failures.high
    assert "Faults are located at once." in set(unset.assumptions) - set(is_set.assumptions)


def test_a_new_key_is_taken_to_allow_any_outage():
    part = {"mttf": 1, "replace_time": exponential(1e-6)}
    unset, is_set = (diagsim.simulate(with_a_new_key(v, **part), runs=100) for v in (None, 0))
    assert unset.availability.low > 0.9999 > 0.98 > is_set.availability.low


def test_a_new_key_is_neither_solved_nor_searched():
    system = with_a_new_key(0, mttf=50, turnaround=exponential(5), cost=1)
    with pytest.raises(diagsim.InputError, match=r"no exact answer.*\s+Part.novel"):
        diagsim.simulate(system, exact=True)
    with pytest.raises(diagsim.InputError, match=r"cannot be searched. Part.novel"):
        diagsim.optimize(system)
