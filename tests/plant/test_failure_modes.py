"""Competing modes and minimal repair, against renewal theory and closed forms."""

import math

import pandas as pd
import pytest
from scipy import integrate

import diagsim
from tests.helpers import agrees, exponential, fixed
from tests.plant.helpers import plant_of


def weibull(shape, scale):
    return {"distribution": "weibull", "shape": shape, "scale": scale}


def test_a_replacement_renews_every_mode():
    def survives(hours):
        return math.exp(-((hours / 100) ** 3) - (hours / 150) ** 1.5)

    life = integrate.quad(survives, 0, 1000)[0]
    worn = integrate.quad(lambda hours: 3 * hours**2 / 100**3 * survives(hours), 0, 1000)[0]
    modes = {
        "worn": {"life": weibull(3, 100), "replace_time": 20},
        "leak": {"life": weibull(1.5, 150)},
    }
    system = plant_of(1, 1, {"modes": modes, "replace_time": 2}, horizon=5000, warm_up=1000)
    result = diagsim.simulate(system, runs=3000)
    cycles = 5000 / (life + 20 * worn + 2 * (1 - worn))
    assert agrees(result.parts["p"].failures, cycles, 0.005)
    assert agrees(result.parts["p"].modes["worn"], cycles * worn, 0.01)
    assert result.downtime_by("mode") == pytest.approx(
        {"c1.worn": 20 * cycles * worn, "c1.leak": 2 * cycles * (1 - worn)}, rel=0.02
    )
    assert list(result.downtime) == ["component", "mode", "cause", "hours"]
    assert "Downtime by mode" in repr(result)


@pytest.mark.parametrize("own", [{"mttf": 10}, {"life": fixed(10)}])
def test_a_component_with_its_own_life_keeps_its_modes_proportions(own):
    part = {"modes": {"a": {"mttf": 100}, "b": {"mttf": 300}}}
    system = plant_of(1, 1, part, horizon=1000.5, components=[{"id": "c1", "part": "p", **own}])
    modes = diagsim.simulate(system, runs=2000).parts["p"].modes
    assert agrees(modes["a"], 75) and agrees(modes["b"], 25)


@pytest.mark.parametrize("age", [0, 150])
def test_minimal_repairs_add_up_to_the_cumulative_hazard_and_take_no_spare(age):
    part = {"life": weibull(2.5, 100), "repair": "minimal", "stock": 0, "discard": True}
    components = [{"id": "c1", "part": "p", "age": age}]
    part |= {"cost": 1000, "failure_cost": 2}
    system = plant_of(1, 1, part, horizon=600, utilisation=0.5, components=components)
    result, expected = (
        diagsim.simulate(system, runs=4000),
        (3 + age / 100) ** 2.5 - (age / 100) ** 2.5,
    )
    assert agrees(result.parts["p"].failures, expected)
    assert agrees(result.running_cost, 2 * expected, 0.1)
    assert result.parts["p"].stockouts.mean == 0


def test_periodic_replacement_with_minimal_repair_equals_barlow_and_hunter():
    part = {"life": weibull(2, 50), "repair": "minimal", "replace_time": 1, "failure_cost": 3}
    part["preventive"] = {"age": 100, "duration": 6, "cost": 20}
    result = diagsim.simulate(plant_of(1, 1, part, horizon=110_000), runs=100)
    assert agrees(result.availability, 100 / 110, 0.01)
    assert agrees(result.running_cost, 1000 * (20 + 3 * 4), 0.01)
    assert result.downtime_by("cause") == pytest.approx(
        {"maintenance": 6000, "being repaired in place": 4000}, rel=0.01
    )


def test_a_minimal_repair_leaves_the_other_modes_as_old_as_they_were(tmp_path):
    trip = {"mttf": 10, "repair": "minimal", "replace_time": 0}
    part = {"modes": {"worn": {"life": fixed(100)}, "trip": trip}, "replace_time": 5}
    diagsim.simulate(plant_of(1, 1, part, horizon=330), runs=1, faults_out=tmp_path / "log.csv")
    log = pd.read_csv(tmp_path / "log.csv")
    assert list(log.query("mode == 'worn'")["time"]) == pytest.approx([100, 205, 310])
    assert len(log) > 15


def test_a_failed_start_has_no_mode():
    part = {"modes": {"a": {"mttf": 50, "replace_time": exponential(1)}}, "replace_time": 9}
    structure = {"standby": {"of": ["c1", "c2"], "start_failure": 1}}
    result = diagsim.simulate(plant_of(2, 1, part, horizon=999, structure=structure), runs=50)
    assert {row.mode for row in result.causes} == {"a", None}
    assert result.parts["p"].failures.mean > 1.5 * result.parts["p"].modes["a"].mean


def test_modes_that_the_rules_do_not_define_are_refused():
    with pytest.raises(diagsim.InputError, match=r"parts.p: `repair: minimal`.*without end"):
        plant_of(1, 1, {"life": fixed(9), "repair": "minimal"})
    mixed = {"life": weibull(2, 9), "modes": {"a": {"hidden": True}, "b": {}}}
    with pytest.raises(diagsim.InputError, match="cannot share one life"):
        plant_of(2, 1, mixed, kind="standby")
    with pytest.raises(diagsim.InputError, match="one history would have about"):
        diagsim.simulate(plant_of(1, 1, {"life": weibull(9, 9), "repair": "minimal"}, horizon=999))
