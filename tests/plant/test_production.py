"""Production against a demand: against enumeration, Markov chains and a known history."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import diagsim
from diagsim.evaluation.logs import StateTables
from tests.helpers import agrees, exponential, fixed, is_up
from tests.plant.helpers import long_run, plant_of

IDS = list("abcde")


def passes(structure, capacities):
    """What a structure passes, with 0 for what is down. A network passes its least cut."""
    if isinstance(structure, str):
        return capacities[structure]
    ((kind, body),) = structure.items()
    if kind == "network":
        cuts = (cut for size in range(6) for cut in itertools.combinations(IDS, size))
        severing = (cut for cut in cuts if not is_up(structure, set(IDS) - set(cut)))
        return min(sum(capacities[name] for name in cut) for cut in severing)
    members = [passes(own, capacities) for own in (body if kind == "series" else body["of"])]
    if kind == "series":
        return min(members)
    return sum(members) * (np.count_nonzero(members) >= body["k"])


def structures():
    def blocks(members):
        some = st.lists(members, min_size=1, max_size=5)
        counted = st.builds(lambda of, k: {"k": min(k, len(of)), "of": of}, some, st.integers(1, 2))
        return st.fixed_dictionaries({"series": some}) | st.fixed_dictionaries({"k_of_n": counted})

    more = st.lists(
        st.tuples(st.sampled_from(IDS), st.sampled_from([*IDS, "in", "out"])), max_size=7
    )
    path = [["in", "a"], ["a", "b"], ["b", "out"]]
    networks = more.map(lambda edges: {"network": {"edges": path + list(map(list, edges))}})
    return blocks(st.recursive(st.sampled_from(IDS) | networks, blocks, max_leaves=6))


@settings(max_examples=40)
@given(structures(), st.lists(st.integers(1, 9), min_size=5, max_size=5), st.floats(0.3, 1))
def test_production_equals_that_of_each_state_and_losses_add_up(structure, sizes, share):
    capacities = dict(zip(IDS, sizes, strict=True))
    demand = share * passes(structure, capacities)
    components = [
        {"id": name, "part": "p", "capacity": capacities[name], "life": fixed(life)}
        for name, life in zip(IDS, (2, 3, 5, 7, 11), strict=True)
    ]
    keys = {"parts": {"p": {"replace_time": 2}}, "components": components, "structure": structure}
    system = diagsim.load(keys | {"horizon": 60, "demand": demand, "crews": 2, "systems": 2})
    # Every event is on a whole hour, so samples on the half hours tell all.
    states = StateTables(system, 0.5).simulate(1, 1)[IDS].to_numpy().reshape(60, 2, 2, 5)[:, 0]
    rows, counts = np.unique(states.reshape(-1, 5) == "up", axis=0, return_counts=True)
    flows = [passes(structure, dict(zip(IDS, row * sizes, strict=True))) for row in rows]
    expected = np.average(np.minimum(flows, demand), weights=counts) / demand
    result = diagsim.simulate(system)
    assert result.production.mean == pytest.approx(expected, abs=1e-9)
    assert sum(row.hours for row in result.losses) == pytest.approx(60 * (1 - expected), abs=1e-7)


def test_three_halves_with_one_crew_equal_their_markov_chain():
    rates = {down: {down + 1: (3 - down) / 100, down - 1: 1 / 10} for down in range(4)}
    part = {"mttf": 100, "replace_time": exponential(10), "capacity": 50}
    system = plant_of(3, 1, part, horizon=5000, warm_up=200, crews=1, demand=100)
    result, shares = diagsim.simulate(system), long_run(rates)
    assert agrees(result.production, 1 - shares[2] / 2 - shares[3], 0.03)
    assert "lost production was known to 2%" in repr(result)
    assert result.losses_by("cause") == pytest.approx(
        {
            "being replaced": 5000 * (shares[2] / 4 + shares[3] / 3),
            "waiting for a crew": 5000 * (shares[2] / 4 + shares[3] * 2 / 3),
        },
        rel=0.04,
    )


def fixed_plant(structure, demand, **units):
    components = [
        {"id": name, "part": "p", "capacity": capacity, "life": fixed(life)}
        for name, (capacity, life) in units.items()
    ]
    keys = {"parts": {"p": {"replace_time": 10}}, "components": components, "structure": structure}
    return diagsim.simulate(keys | {"horizon": 100, "demand": demand})


def test_a_loss_goes_to_the_bottleneck_and_is_shared_by_shortfall():
    structure = {"series": [{"parallel": ["a", "b", "c"]}, {"parallel": ["d", "e"]}]}
    units = {"a": (60, 50), "b": (20, 50), "c": (20, 999), "d": (50, 55), "e": (50, 999)}
    losses = fixed_plant(structure, 100, **units).losses_by("component")
    assert losses == pytest.approx({"a": 6, "b": 2, "d": 2.5})


def test_a_small_standby_stays_on_duty_while_the_large_one_rests():
    result = fixed_plant({"standby": {"of": ["a", "b"]}}, 100, a=(100, 60), b=(40, 999))
    assert result.availability.mean == 1
    assert [(row.component, row.cause, round(row.hours, 9)) for row in result.losses] == [
        ("a", "resting on standby", 18),
        ("a", "being replaced", 6),
    ]


def test_three_thirds_meet_a_demand_and_more_is_refused():
    thirds = plant_of(3, 1, {"life": fixed(99), "capacity": 0.1}, horizon=9, demand=0.1 * 3)
    assert diagsim.simulate(thirds).production.mean == 1
    with pytest.raises(diagsim.InputError, match=r"demand: 0.4 can never be met.* passes 0.3\. "):
        thirds.changed({"demand": 0.4})
    with pytest.raises(diagsim.InputError, match=r"passes 0.1\. "):
        thirds.changed({"structure": {"standby": {"of": "c{1..3}"}}})
    without = diagsim.simulate(thirds.changed({"demand": None}))
    assert without.production is None
    assert "With no `demand`, capacity has no effect: c1, c2, c3." in without.assumptions


def test_a_table_of_components_gives_capacities_only_with_a_demand(tmp_path):
    (table := tmp_path / "units.csv").write_text("id,mttf,capacity\na,9,2.5\nb,9,large\n")
    assert diagsim.load({"components": str(table)}).components[0].capacity is None
    table.write_text("id,mttf,capacity\na,9,2.5\nb,9,\n")
    components = diagsim.load({"components": str(table), "demand": 2}).components
    assert [own.capacity for own in components] == [2.5, None]


def test_with_no_capacities_production_is_the_availability():
    system = plant_of(3, 2, {"mttf": 50, "replace_time": 9}, "standby", horizon=500, demand=1)
    result = diagsim.simulate(system, runs=100)
    assert math.isclose(result.production.mean, result.availability.mean)
