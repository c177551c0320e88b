"""The bundled devices, with every component working, do what their descriptions say."""

from itertools import product

import pytest

from diagsim.scenario.behaviour.loops import drivers, stages
from tests.helpers import bundled


def settled(device, **inputs):
    """Every wire's value, found by going over the components until none changes."""
    values = {wire: own.default for wire, own in device.inputs.items()} | inputs
    values |= {wire: values[start] for wire, start in device.latches.items()}
    driven, before = drivers(device), None
    order = [wire for stage in stages(device) for wire in stage.wires]
    while values != before:
        before = dict(values)
        for wire in order:
            name, port = driven[wire]
            (values[wire],) = device.connections[name].working(port, values)
    return values


def bits(names, number):
    return {name: number >> at & 1 for at, name in enumerate(names)}


def number(values, names):
    return sum(values[name] << at for at, name in enumerate(names))


def test_the_adder_adds():
    device = bundled("adder").device
    for a, b, carry in product(range(16), range(0, 16, 3), range(2)):
        inputs = bits(["a0", "a1", "a2", "a3"], a) | bits(["b0", "b1", "b2", "b3"], b)
        assert number(settled(device, carry0=carry, **inputs), device.outputs) == a + b + carry


def test_the_multiplier_multiplies_and_adds():
    device = bundled("multiplier").device
    for a, b, (c, d) in product(range(8), range(8), [(0, 0), (5, 3), (7, 7)]):
        inputs = bits(["a0", "a1", "a2"], a) | bits(["b0", "b1", "b2"], b)
        inputs |= bits(["s01", "s02", "s03"], c) | bits(["c10", "c20", "c30"], d)
        assert number(settled(device, **inputs), device.outputs) == a * b + c + d


def test_the_polybox_gives_twelve_twice():
    values = settled(bundled("polybox").device)
    assert (values["F"], values["G"]) == (12, 12)


@pytest.mark.parametrize(("start", "stop", "started"), list(product(range(2), repeat=3)))
def test_the_starter_seals_itself_in_until_it_is_stopped(start, stop, started):
    values = settled(bundled("motor_starter").device, start=start, stop=stop, started=started)
    assert values["turning"] == values["lamp"] == ((start or started) and not stop)


def test_either_pump_of_the_skid_delivers():
    device = bundled("pump_skid").device
    readings = [settled(device, run_a=a, run_b=b)["meter"] for a, b in product(range(2), repeat=2)]
    assert readings == ["none", "normal", "normal", "normal"]
    assert settled(device, tank="low")["meter"] == "low"
