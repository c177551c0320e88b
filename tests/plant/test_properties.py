"""What must hold for any plant."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import expm

import diagsim
from diagsim.evaluation.logs import StateTables
from diagsim.plant import layout
from diagsim.plant.batch import Batch
from diagsim.plant.build import build_model
from tests.helpers import (
    EXPONENTIAL_TURNAROUNDS,
    agrees,
    bundled,
    exponential,
    fixed,
    is_up,
    scenario_of,
    structures,
)

IDS = ["a", "b", "c", "d"]
DELAYS = st.sampled_from([0, 3, exponential(4), {"distribution": "uniform", "low": 0, "high": 9}])


@st.composite
def parts(draw):
    part = {
        "life": draw(st.sampled_from([exponential(15), fixed(12)])),
        "replace_time": draw(DELAYS),
    }
    part["stock"] = draw(st.integers(0, 3))
    reorder = {"at": draw(st.integers(-1, 2)), "quantity": draw(st.integers(1, 3))}
    ordered = {"discard": True, "lead_time": draw(DELAYS)}
    part |= draw(
        st.sampled_from(
            [
                {"turnaround": draw(DELAYS)},
                {"discard": True},
                ordered,
                ordered | {"reorder": reorder},
            ]
        )
    )
    return part | {
        "preventive": draw(st.sampled_from([None, {"age": 9, "duration": 1}, {"every": 11}]))
    }


@st.composite
def plants(draw):
    site = {
        "name": "s{1,2}",
        "systems": 2,
        "shipping": draw(DELAYS),
        "stock": {"p": 1},
        "local_repair": {"share": 0.3, "turnaround": 2},
    }
    return {
        "horizon": 120,
        "warm_up": draw(st.sampled_from([0, 7])),
        "ageing": draw(st.sampled_from(["always", "system_up"])),
        "crews": draw(st.sampled_from([None, 1])),
        "workbenches": draw(st.sampled_from([None, 1])),
        "parts": {"p": draw(parts()), "q": draw(parts())},
        "components": [{"id": name, "part": part} for name, part in zip(IDS, "ppqq", strict=True)],
        "structure": draw(structures(IDS, standby=True)),
        "sites": draw(st.sampled_from([None, [site]])),
    }


def queued(plant, queue):
    number = queue["first"]
    for _ in range(queue["length"]):
        yield plant.tickets[number]["who"]
        number = plant.tickets[number]["next"]


@settings(max_examples=100)
@given(plants())
def test_units_are_conserved_at_every_event(keys):
    model = build_model(scenario_of(**keys | {"warm_up": 0, "horizon": 120.3}))
    batch, count = Batch(model, 1, range(1)), len(model.parts)
    plant, fresh = batch.plant, model.fresh
    position_part, shelf_part = (
        fresh.positions["shelf"] % count,
        np.arange(len(fresh.shelves)) % count,
    )
    at_start = np.bincount(position_part) + np.bincount(shelf_part, fresh.shelves["units"])
    discards = np.array([part.discard for part in model.parts])
    while batch.play(budget=1) != layout.FINISHED:
        positions, shelves = plant.positions, plant.shelves
        on_the_way = plant.deliveries[: batch.clock["deliveries"]]
        is_filled = positions["state"] != layout.AWAITING_SPARE
        is_booked = (positions["maintenance"] == layout.BOOKED) & (
            positions["state"] == layout.WORKING
        )
        held = is_filled + is_booked.astype(int)
        units = (
            np.bincount(position_part, held)
            + np.bincount(shelf_part, shelves["units"] - shelves["ordered"])
            + np.bincount(on_the_way["shelf"] % count, on_the_way["quantity"], count)
            + np.bincount(
                [shelf % count for shelf in queued(plant, batch.clock["bench_queue"])],
                minlength=count,
            )
            + np.bincount(shelf_part, shelves["failures"] + shelves["maintained"]) * discards
        )
        assert units.tolist() == at_start.tolist()
        assert (shelves["units"] >= 0).all()
        assert not (shelves["units"] * shelves["waiting"]["length"]).any()
        assert np.isin(
            positions["state"], [layout.BEING_REPLACED, layout.IN_MAINTENANCE]
        ).sum() <= (keys["crews"] or 99) * len(model.sites)


@settings(max_examples=100)
@given(plants())
def test_the_system_state_follows_the_structure_and_blame_adds_up(keys):
    system = scenario_of(**keys)
    states = StateTables(system, 0.7).simulate(1, 3)
    for row in states[["System", *IDS]].drop_duplicates().to_dict("records"):
        assert (row["System"] == "up") == is_up(
            keys["structure"], {name for name in IDS if row[name] == "up"}
        )
    result = diagsim.simulate(system, runs=5)
    assert sum(row.hours for row in result.causes) == pytest.approx(
        result.downtime_hours.mean, abs=1e-8
    )
    assert np.mean([point["availability"] for point in result.curve]) == pytest.approx(
        result.availability.mean
    )


def ticking(field):
    while True:
        yield field.env.timeout(0.37)


@given(plants())
def test_both_clocks_give_the_same_history(keys):
    system = scenario_of(**keys)
    compiled, field = (
        diagsim.simulate(system, runs=1, processes=extra) for extra in ([], [ticking])
    )
    assert field.availability.mean == compiled.availability.mean
    assert field.causes == compiled.causes
    assert [part.failures.mean for part in field.parts.values()] == [
        part.failures.mean for part in compiled.parts.values()
    ]


@st.composite
def plants_with_modes(draw):
    keys = draw(plants())
    modes = {
        "worn": {"life": {"distribution": "weibull", "shape": 2, "mean": 30}},
        "stuck": {"mttf": 40, "hidden": True},
        "trip": {"mttf": 25, "repair": "minimal", "hidden": draw(st.booleans())},
    }
    inspection = {"every": 7, "duration": draw(DELAYS), "coverage": 0.8, "stagger": True}
    keys["parts"]["p"] |= {"life": None, "modes": modes, "inspection": inspection, "capacity": 1}
    return keys | {"demand": 1, "common_causes": [{"of": ["a.stuck", "b.stuck"], "beta": 0.5}]}


@given(plants_with_modes())
def test_both_clocks_agree_on_hidden_faults_shocks_and_production(keys):
    system = scenario_of(**keys)
    compiled, field = (diagsim.simulate(system, runs=1, processes=own) for own in ([], [ticking]))
    assert (field.causes, field.losses) == (compiled.causes, compiled.losses)
    assert field.time_to_first_outage.mean == compiled.time_to_first_outage.mean
    assert sum(row.hours for row in compiled.losses) == pytest.approx(
        120 * (1 - compiled.production.mean), abs=1e-8
    )


def meddling(field):
    for step in itertools.count():
        yield field.env.timeout(2.3)
        (field.replace if step % 3 else field.fail)(IDS[step % 4])


@given(plants_with_modes())
def test_a_process_may_replace_or_break_a_unit_in_any_state(keys):
    result = diagsim.simulate(scenario_of(**keys), runs=1, processes=[meddling])
    assert sum(row.hours for row in result.causes) == pytest.approx(
        result.downtime_hours.mean, abs=1e-8
    )


def full_chain_availability(structure, stock, horizon):
    """a, b and c share a shelf, and d has spares without limit.

    The state names who waits, in order.
    """
    start = (stock, (), frozenset())
    states, moves = [start], []
    for state in states:
        shelf, queue, fitting = state
        following = [((shelf, queue, fitting - {name}), 1 / 2) for name in fitting]
        for name in set(IDS) - fitting - set(queue):
            taken = (shelf - 1, queue, fitting | {name}) if shelf else (0, (*queue, name), fitting)
            following.append(((shelf, queue, fitting | {name}) if name == "d" else taken, 1 / 10))
        if away := stock - shelf + len(queue):
            following.append(
                (
                    (0, queue[1:], fitting | {queue[0]}) if queue else (shelf + 1, (), fitting),
                    away / 6,
                )
            )
        for target, rate in following:
            states += [target] * (target not in states)
            moves.append((states.index(state), states.index(target), rate))
    augmented = np.zeros((len(states) + 1,) * 2)
    for source, target, rate in moves:
        augmented[source, [target, source]] += rate, -rate
    augmented[:-1, -1] = [
        is_up(structure, set(IDS) - fitting - set(queue)) for _, queue, fitting in states
    ]
    return expm(augmented * horizon)[0, -1] / horizon


@given(structures(IDS), st.integers(0, 2))
def test_simulation_and_exact_equal_the_full_markov_chain(structure, stock):
    common = {"mttf": 10, "replace_time": exponential(2)}
    system = scenario_of(
        horizon=40,
        parts={"p": common | {"stock": stock, "turnaround": exponential(6)}, "q": common},
        components=[{"id": "{a,b,c}", "part": "p"}, {"id": "d", "part": "q"}],
        structure=structure,
    )
    expected = full_chain_availability(structure, stock, 40)
    exact, simulated = diagsim.simulate(system, exact=True), diagsim.simulate(system, runs=20_000)
    assert exact.availability.mean == pytest.approx(expected, abs=1e-8)
    assert agrees(simulated.availability, expected, rel=0.05, floor=1e-3)
    for measure in "failures", "backorders", "stockouts":
        assert agrees(
            getattr(simulated.parts["p"], measure),
            getattr(exact.parts["p"], measure).mean,
            floor=0.02,
        )


@pytest.mark.parametrize(
    ("changes", "setting"),
    [
        ({"parts.modem.turnaround": 5}, "parts.modem.turnaround: it is fixed"),
        ({"ageing": "system_up"}, "ageing"),
        ({"workbenches": 1}, "workbenches"),
        ({"crews": 1, "parts.line.replace_time": exponential(1)}, "crews"),
        ({"parts.line.preventive": {"age": 5}}, "parts.line.preventive"),
        ({"structure": {"standby": {"of": ["LRU1", "LRU2"]}}}, "standby"),
        ({"sites": [{"name": "s"}]}, "sites"),
        (
            {
                "components": [
                    {"id": "LRU{1..10}", "part": "line"},
                    {"id": "LRU11", "part": "line", "mttf": 5},
                ]
            },
            "different rates",
        ),
    ],
)
def test_exact_names_the_setting_that_rules_it_out(changes, setting):
    with pytest.raises(diagsim.InputError, match=setting):
        diagsim.simulate(bundled("radio_link", EXPONENTIAL_TURNAROUNDS | changes), exact=True)


@pytest.mark.parametrize("runs", [None, 12_345])
def test_results_do_not_depend_on_the_workers(runs):
    link = bundled("radio_link_benchmark")
    one, two = (diagsim.simulate(link, runs=runs, seed=5, workers=count) for count in (1, 2))
    assert one.to_dict() == two.to_dict()
    assert one.availability != diagsim.simulate(link, runs=one.runs, seed=6).availability


def test_without_runs_it_stops_at_two_percent_or_at_the_cap(monkeypatch):
    result = diagsim.simulate(bundled("radio_link"))
    assert result.stopped_by == "precision"
    assert (
        0.035
        < (result.availability.high - result.availability.low) / (1 - result.availability.mean)
        <= 0.04
    )
    monkeypatch.setattr("diagsim.evaluation.monte_carlo.EVENT_CAP", 1e6)
    assert diagsim.simulate(bundled("radio_link")).stopped_by == "cap"


def coverage(system, runs, repeats):
    truth = diagsim.simulate(system, exact=True).availability.mean
    found = (diagsim.simulate(system, runs=runs, seed=seed).availability for seed in range(repeats))
    return np.mean([estimate.low <= truth <= estimate.high for estimate in found])


def test_intervals_cover_95_percent_where_outages_are_frequent():
    system = scenario_of(
        horizon=300,
        parts={"p": {"mttf": 30, "replace_time": exponential(1)}},
        components=[{"id": "a", "part": "p"}],
    )
    assert 0.935 <= coverage(system, 1000, 1000) <= 0.975


def test_intervals_cover_90_percent_where_rare_long_outages_dominate():
    stocks = {
        f"parts.{part}.stock": units
        for part, units in zip(
            ["power_supply", "transmitter", "modem", "line"], (3, 2, 2, 13), strict=True
        )
    }
    assert coverage(bundled("radio_link", EXPONENTIAL_TURNAROUNDS | stocks), 10_000, 100) >= 0.9


def test_with_no_outage_seen_the_interval_is_not_a_point():
    result = diagsim.simulate(
        bundled("radio_link"),
        runs=100,
        stock={"line": 30, "power_supply": 9, "transmitter": 9, "modem": 9},
    )
    assert result.availability.mean == 1
    assert result.availability.low == pytest.approx(1 - 3.689 / 100, abs=1e-4)


def test_two_stocks_meet_the_same_lives(tmp_path):
    logs = []
    for lines in 0, 30:
        diagsim.simulate(
            bundled("radio_link"), runs=20, stock={"line": lines}, faults_out=tmp_path / "f.csv"
        )
        logs.append(pd.read_csv(tmp_path / "f.csv"))
    assert len(logs[0].merge(logs[1])) == len(logs[0]) < len(logs[1])


def test_logs_stream_past_their_buffers_and_match_the_estimates(tmp_path):
    outputs = {
        "faults_out": tmp_path / "f.csv",
        "states_out": tmp_path / "s.parquet",
        "every": "10 days",
    }
    result = diagsim.simulate(bundled("radio_link"), runs=900, **outputs)
    faults, states = pd.read_csv(tmp_path / "f.csv"), pd.read_parquet(tmp_path / "s.parquet")
    assert list(faults) == ["run", "time", "component"]
    assert (
        len(faults)
        == round(900 * sum(part.failures.mean for part in result.parts.values()))
        > 65_536
    )
    components = (f"LRU{n}" for n in (1, 4, 7, 2, 5, 8, 3, 6, 9, 10, 11))
    assert list(states) == ["System", *components, *(f"stock_{part}" for part in result.parts)]
    assert len(states) == 900 * 365
    assert (states["System"] == "up").mean() == pytest.approx(result.availability.mean, abs=5e-4)
    assert result.to_dict() == diagsim.simulate(bundled("radio_link"), runs=900).to_dict()


def test_a_delivery_comes_before_a_failure_at_the_same_time():
    part = {"life": fixed(10), "stock": 1, "turnaround": 10}
    system = scenario_of(horizon=95, parts={"p": part}, components=[{"id": "a", "part": "p"}])
    assert diagsim.simulate(system).parts["p"].stockouts.mean == 0


def test_failures_at_the_same_time_come_in_the_order_of_the_components(tmp_path):
    for ageing, order in itertools.product(["always", "system_up"], ["cab", "bca"]):
        system = scenario_of(
            horizon=15,
            ageing=ageing,
            components=[{"id": name, "life": fixed(10)} for name in order],
        )
        diagsim.simulate(system, faults_out=tmp_path / "f.csv")
        assert "".join(pd.read_csv(tmp_path / "f.csv")["component"]) == order
