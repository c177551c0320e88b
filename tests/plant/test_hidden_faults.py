"""Hidden faults, inspections and common causes, against closed forms and Markov chains."""

import math

import numpy as np
import pandas as pd
import pytest

import diagsim
from tests.helpers import agrees, exponential, fixed, holds
from tests.plant.helpers import long_run, plant_of

YEARLY = {"failure_rate": "5 FPMH", "hidden": True, "inspection": {"every": "1 year"}}


def loop(channels, k, beta=None, **part):
    shocks = beta and [{"of": f"c{{1..{channels}}}", "beta": beta}]
    return plant_of(channels, k, YEARLY | part, horizon="20 years", common_causes=shocks)


@pytest.mark.parametrize(
    ("channels", "k", "beta", "expected"),
    [(1, 1, None, 0.0215837), (2, 1, 0.1, 0.00268810), (3, 2, 0.1, 0.00366158)],
)
def test_proof_tests_equal_the_integral(channels, k, beta, expected):
    result = diagsim.simulate(loop(channels, k, beta), runs=200_000)
    assert agrees(result.availability, 1 - expected)
    assert result.downtime_by("cause").keys() == {"waiting to be noticed"}
    assert holds(result.parts["p"].failures, channels * 20 * -math.expm1(-5e-6 * 8760))


def test_an_inspection_that_may_miss_leaves_a_fault_for_the_next():
    step, coverage = 0.2, 0.6
    part = {"mttf": 500, "hidden": True, "inspection": {"every": 100, "coverage": coverage}}
    survives = math.exp(-step)
    sound = coverage / (1 - survives * (1 - coverage))  # Just after an inspection.
    result = diagsim.simulate(plant_of(1, 1, part, horizon=5000, warm_up=1500), runs=10_000)
    assert agrees(result.availability, sound * (1 - survives) / step)


def test_staggered_inspections_equal_the_integral_and_two_offsets():
    hours = (np.arange(10_000) + 0.5) / 100
    expected = np.mean(np.expm1(-hours / 500) * np.expm1(-((hours + 50) % 100) / 500))
    part = {"mttf": 500, "hidden": True, "inspection": {"every": 100, "stagger": True}}
    staggered = plant_of(2, 1, part, horizon=5000, warm_up=100)
    later = part | {"inspection": {"every": 100, "offset": 50}}
    offset = staggered.changed(
        {
            "parts": {"p": part | {"inspection": {"every": 100}}, "q": later},
            "components": [{"id": "c1", "part": "p"}, {"id": "c2", "part": "q"}],
        }
    )
    first, second = (diagsim.simulate(own, runs=20_000) for own in (staggered, offset))
    assert agrees(first.availability, 1 - expected)
    assert first.availability.mean == second.availability.mean


def test_an_inspection_takes_a_crew_stops_ageing_and_costs():
    inspection = {"every": 100, "duration": 4, "cost": 7}
    part = {"life": fixed(150), "hidden": True, "replace_time": 10, "inspection": inspection}
    result = diagsim.simulate(plant_of(1, 1, part, horizon=250))
    assert result.downtime_by("cause") == {
        "waiting to be noticed": 46,
        "being replaced": 10,
        "being inspected": 8,
    }
    assert (result.running_cost.mean, result.outages.mean, result.runs) == (14, 2, 1)
    together, in_turn = (plant_of(2, 1, part, horizon=140, crews=crews) for crews in (2, 1))
    assert diagsim.simulate(together).downtime_hours.mean == pytest.approx(4)
    assert diagsim.simulate(in_turn).downtime_hours.mean == 0


@pytest.mark.parametrize("preventive", [{"age": 100}, {"every": 100}])
def test_a_planned_replacement_takes_a_hidden_fault_with_it(preventive):
    part = {"mttf": 400, "hidden": True, "preventive": preventive, "discard": True, "cost": 3}
    result = diagsim.simulate(plant_of(1, 1, part, horizon=1000, warm_up=50), runs=20_000)
    assert agrees(result.availability, -math.expm1(-0.25) / 0.25)
    assert result.parts["p"].maintained.mean == pytest.approx(10)
    assert result.running_cost.mean == pytest.approx(3 * result.parts["p"].maintained.mean)
    assert not any("Nothing ever finds" in text for text in result.assumptions)


def standby(part, **keys):
    return plant_of(2, 1, part, kind="standby", **keys)


def test_a_standby_with_hidden_faults_equals_its_markov_chain():
    fails, mends = 1 / 50, 1 / 10
    rates = {
        "ready": {"one under repair": fails, "unnoticed": fails},
        "unnoticed": {"both under repair": fails},
        "one under repair": {"ready": mends, "both under repair": fails},
        "both under repair": {"one under repair": 2 * mends},
    }
    part = {"mttf": 50, "hidden": True, "replace_time": exponential(10)}
    result = diagsim.simulate(standby(part, horizon=5000, warm_up=300), runs=3000)
    assert agrees(result.availability, 1 - long_run(rates)["both under repair"])
    assert "waiting to be noticed" not in result.downtime_by("cause")


def test_only_hidden_modes_age_at_rest(tmp_path):
    modes = {"worn": {"life": fixed(100)}, "seized": {"life": fixed(130), "hidden": True}}
    system = standby({"modes": modes, "replace_time": 5}, horizon=240)
    result = diagsim.simulate(system, faults_out=tmp_path / "log.csv")
    assert pd.read_csv(tmp_path / "log.csv")[["time", "component", "mode"]].values.tolist() == [
        [100, "c1", "worn"],
        [130, "c2", "seized"],
        [230, "c1", "worn"],
    ]
    assert result.downtime_hours.mean == 0


def test_a_block_that_rests_notices_nothing_until_it_is_called():
    system = diagsim.load(
        {
            "horizon": 100,
            "parts": {"p": {"replace_time": 5}, "h": {"hidden": True, "replace_time": 3}},
            "components": [
                {"id": "main", "part": "p", "life": fixed(60)},
                {"id": "a", "part": "h", "life": fixed(45)},
                {"id": "b", "part": "h", "life": fixed(50)},
            ],
            "structure": {"standby": {"of": ["main", {"standby": {"of": ["a", "b"]}}]}},
        }
    )
    assert diagsim.simulate(system).downtime_by("cause") == {"being replaced": 3}


@pytest.mark.parametrize("beta", [0.2, 1])
def test_a_common_cause_equals_its_markov_chain(beta):
    fails, mends = 1 / 100, 1 / 8
    rates = {
        0: {1: 2 * (1 - beta) * fails, 2: beta * fails},
        1: {0: mends, 2: fails},
        2: {1: mends},
    }
    system = plant_of(
        2,
        1,
        {"mttf": 50, "replace_time": exponential(8)},
        horizon=5000,
        warm_up=100,
        crews=1,
        utilisation=0.5,
        common_causes=[{"of": ["c1", "c2"], "beta": beta}],
    )
    result, shares = diagsim.simulate(system, runs=8000), long_run(rates)
    assert agrees(result.availability, 1 - shares[2])
    assert agrees(result.parts["p"].failures, 5000 * fails * (2 * shares[0] + shares[1]))


def test_a_shock_strikes_a_standby_and_only_the_named_mode(tmp_path):
    wear = {"distribution": "weibull", "shape": 3, "mean": 90}
    part = {"modes": {"worn": {"life": wear}, "flood": {"mttf": 300}}, "replace_time": 1}
    shocks = [{"of": "c{1,2}.flood", "beta": 1}]
    system = standby(part, horizon=3000, common_causes=shocks)
    result = diagsim.simulate(system, runs=200, faults_out=tmp_path / "log.csv")
    log = pd.read_csv(tmp_path / "log.csv")
    together = log.groupby(["mode", "run", "time"]).size().groupby("mode").mean()
    assert together["worn"] == 1 and together["flood"] > 1.95
    assert holds(result.parts["p"].modes["flood"], 20 * (1 - 0.008))


def test_a_shock_reaches_the_field_as_several_alarms_at_once():
    seen = []

    def watch(field):
        def on_alarm(position):
            field.env.process(respond(position))
            alarms.append(position)

        def respond(position):
            seen.append(len(alarms) % 3)
            yield field.remove(position)

        alarms, field.on_alarm = [], on_alarm
        field._batch.clock["raises_alarms"] = True
        yield from ()

    shocks = [{"of": "c{1..3}", "beta": 1}]
    system = plant_of(3, 1, {"mttf": 20}, horizon=200, common_causes=shocks)
    diagsim.simulate(system, runs=1, processes=[watch])
    assert len(seen) > 9 and not any(seen)


def test_a_fault_that_nothing_finds_is_named():
    unfound = loop(1, 1, inspection=None)
    assert "Nothing ever finds a hidden fault, so it stays to the end: c1." in (
        diagsim.check(unfound).assumptions
    )
    blind = loop(1, 1, inspection={"every": 10, "coverage": 0})
    assert any("Nothing ever" in text for text in diagsim.check(blind).assumptions)
    assert any(
        "find nothing: p" in text for text in diagsim.check(loop(1, 1, hidden=None)).assumptions
    )


WEARING = {"life": {"distribution": "weibull", "shape": 2, "mean": 9}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"common_causes.0.beta": 10},
            "beta: is a share, so at most 1. For 10 per cent",
        ),
        ({"common_causes.0.beta": "150%"}, "beta: must be less than or equal to 1"),
        ({"common_causes.0.of": ["c1"]}, "needs two or more components"),
        ({"common_causes.0.of": ["c1", "c9"]}, "unknown component 'c9'"),
        ({"parts.p": WEARING}, "the failure rate of 'c1' changes with age"),
        (
            {"components": [{"id": "c1", "mttf": 5}, {"id": "c2", "mttf": 6}]},
            "'c1' and 'c2' differ in their lives",
        ),
        (
            {"components": [{"id": "c1", "mttf": 5}, {"id": "c2", "mttf": 5, "utilisation": 0.5}]},
            "'c1' and 'c2' differ",
        ),
        ({"common_causes": [{"of": "c{1,2}", "beta": 0.6}] * 2}, "add up to more than 1"),
    ],
)
def test_a_common_cause_that_the_rule_does_not_define_is_refused(changes, message):
    with pytest.raises(diagsim.InputError, match=message):
        loop(2, 1, 0.1).changed(changes)


def test_check_describes_the_faults_the_inspections_and_the_demand():
    inspection = {"every": "1 year", "coverage": 0.9, "offset": "3 days"}
    system = loop(3, 2, 0.1, inspection=inspection, capacity=40).changed({"demand": 70})
    text = " ".join(repr(diagsim.check(system)).split())
    assert "hidden replaced in 0 h" in text and "p 1 year 3 days 0 h 90%" in text
    assert "1 c1, c2, c3 10%" in text and "it can pass 120." in text
