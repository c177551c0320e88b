"""Fault trees in and out, against closed forms and brute force."""

import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from scipy.linalg import expm

from diagsim import InputError
from diagsim.structure.decision_diagram import DecisionDiagram
from diagsim.structure.open_psa.reader import read_fault_tree
from diagsim.structure.open_psa.writer import fault_tree_text
from diagsim.structure.weak_points import Events
from tests.helpers import is_up, scenario_of, structures

A, B, C = (f'<event name="{name}"/>' for name in "abc")
CHANCES = {"a": 0.1, "b": 0.25, "c": 0.4}


def floats(*values):
    return "".join(f'<float value="{value}"/>' for value in values)


def event(name, expression):
    return f'<define-basic-event name="{name}">{expression}</define-basic-event>'


def gate(name, formula):
    return f'<define-gate name="{name}">{formula}</define-gate>'


def model(*lines):
    """The first definition is on line 2."""
    return "\n".join(
        ['<opsa-mef><define-fault-tree name="t">', *lines, "</define-fault-tree></opsa-mef>"]
    )


DATA = [event(name, floats(chance)) for name, chance in CHANCES.items()]


def probability(*paths, **options):
    tree = read_fault_tree(paths, **options)
    return DecisionDiagram.of(tree.logic, tree.top).probability(
        np.array(tree.probabilities)[:, None]
    )[0]


@pytest.mark.parametrize(
    ("formula", "truth"),
    [
        (f"<and>{A}<or>{B}<not>{C}</not></or></and>", lambda a, b, c: a and (b or not c)),
        (f"<nand>{A}<nor>{B}{C}</nor></nand>", lambda a, b, c: not a or b or c),
        (f"<xor>{A}{B}{C}</xor>", lambda a, b, c: (a + b + c) % 2),
        (f"<iff>{A}<imply>{B}{C}</imply></iff>", lambda a, b, c: a == (c or not b)),
        (f'<atleast min="2">{A}{B}{C}</atleast>', lambda a, b, c: a + b + c >= 2),
        (f'<cardinality min="1" max="2">{A}{B}{C}</cardinality>', lambda *own: 0 < sum(own) < 3),
        (
            f'<or>{A}{A}<and>{B}<event name="on"/></and><event name="off"/></or>',
            lambda a, b, c: a or b,
        ),
        ('<constant value="true"/>', lambda *own: True),
    ],
)
def test_gates_equal_their_truth_tables(write, formula, truth):
    houses = '<define-house-event name="on"><constant value="true"/></define-house-event>'
    houses += '<define-house-event name="off"/>'
    expected = sum(
        math.prod(p if own else 1 - p for own, p in zip(state, CHANCES.values(), strict=True))
        for state in product([False, True], repeat=3)
        if truth(*state)
    )
    path = write(model(gate("top", formula), houses, *DATA), "tree.xml")
    assert probability(path) == pytest.approx(expected)


def by_chain(rate, repair_rate, interval, first, hours):
    """The states are up, down unnoticed, and under repair."""
    moves = np.array([[-rate, rate, 0], [0, 0, 0], [repair_rate, 0, -repair_rate]])
    state = np.array([1.0, 0, 0])
    for gap in np.diff([0, *np.arange(first, hours, interval), hours]):
        state = np.array([state[0], 0, state[1] + state[2]]) @ expm(moves * gap)
    return 1 - state[0]


TIME = "<system-mission-time/>"
BINS = f"<bin>{floats(0.2, 3)}</bin><bin>{floats(1, 1)}</bin>"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (f'<exponential><parameter name="rate"/>{TIME}</exponential>', 1 - math.exp(-0.2)),
        (f"<GLM>{floats(0.5, 0.001, 0.003)}{TIME}</GLM>", 0.25 + 0.25 * math.exp(-0.4)),
        (f"<Weibull>{floats(160, 2, 20)}{TIME}</Weibull>", 1 - math.exp(-0.25)),
        (f"<periodic-test>{floats(0.01, 30, 5)}{TIME}</periodic-test>", 1 - math.exp(-0.05)),
        (
            f"<periodic-test>{floats(0.01, 0.1, 30, 5)}{TIME}</periodic-test>",
            by_chain(0.01, 0.1, 30, 5, 100),
        ),
        (f"<lognormal-deviate>{floats(-3, 1)}</lognormal-deviate>", math.exp(-2.5)),
        (f"<beta-deviate>{floats(1, 3)}</beta-deviate>", 0.25),
        (
            f"<histogram>{floats(0)}{BINS}</histogram>",
            0.225,
        ),
        (
            f"<ite><lt>{floats(1, 2)}</lt><div>{floats(1, 8)}</div><log/></ite>",
            0.125,
        ),
    ],
)
def test_expressions_equal_closed_forms(write, expression, expected):
    rate = f'<define-parameter name="rate"><mul>{floats(2, 1e-3)}</mul></define-parameter>'
    path = write(model(gate("top", A), event("a", expression), rate), "tree.xml")
    assert probability(path, mission_time=100) == pytest.approx(expected)


def group(kind, *factors):
    members = "".join(f'<basic-event name="{name}"/>' for name in "abc")
    listed = "".join(f"<factor>{floats(own)}</factor>" for own in factors)
    return (
        f'<define-CCF-group name="g" model="{kind}"><members>{members}</members>'
        f"<distribution>{floats(0.1)}</distribution><factors>{listed}</factors></define-CCF-group>"
    )


@pytest.mark.parametrize(
    ("definition", "one", "two", "three"),
    [
        (group("beta-factor", 0.2), 0.08, 0, 0.02),
        (group("MGL", 0.2, 0.25), 0.08, 0.0075, 0.005),
        (group("alpha-factor", 0.8, 0.15, 0.05), 0.064, 0.012, 0.012),
        (group("phi-factor", 0.7, 0.2, 0.1), 0.07, 0.02, 0.01),
    ],
)
def test_common_causes_equal_their_expansion(write, definition, one, two, three):
    path = write(model(gate("top", f"<and>{A}{B}</and>"), definition), "tree.xml")
    apart = 1 - (1 - one) * (1 - two)
    assert probability(path) == pytest.approx(1 - (1 - three) * (1 - two) * (1 - apart**2))
    assert "[a b c]" in read_fault_tree([path]).events


def test_a_private_name_hides_a_public_one_and_files_add_up(write):
    inner = f'<define-component name="c" role="private">{gate("g", A)}{event("a", floats(0.5))}'
    tree = model(gate("top", f'<and>{A}<gate name="c.g"/></and>'), inner + "</define-component>")
    paths = (
        write(tree, "tree.xml"),
        write(f"<opsa-mef><model-data>{DATA[0]}</model-data></opsa-mef>", "data.xml"),
    )
    assert (probability(*paths), probability(*paths, top="t.c.g")) == pytest.approx((0.05, 0.5))


def test_a_chain_of_gates_may_be_very_long(write):
    gates = [
        gate(f"g{at}", f'<and>{A}<not><gate name="g{at + 1}"/></not></and>') for at in range(3000)
    ]
    assert probability(write(model(*gates, gate("g3000", B), *DATA), "t.xml")) == pytest.approx(
        0.025
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1"])
def test_a_file_may_be_in_the_encoding_that_it_declares(tmp_path, encoding):
    text = model(gate("top", '<label>É</label><event name="é"/>'), event("é", floats(" 1E-1 ")))
    declared = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\r\n'
    (path := tmp_path / "tree.xml").write_bytes((declared + text).encode(encoding))
    assert probability(path) == 0.1


TOP = gate("top", A)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            model(gate("top", '<gate name="g"/>'), gate("g", '<gate name="top"/>')),
            "line 2: .*top → g → top",
        ),
        (model(DATA[0], gate("top", B)), "line 3: the event 'b' is not defined"),
        (model(TOP, event("a", floats(1.5))), "line 3: the probability of 'a' is 1.5"),
        (model(TOP, event("a", floats("nan"))), "line 3: the probability of 'a' is nan"),
        (model(TOP, event("a", floats("0,1"))), "line 3: '0,1' is not a number"),
        (model(TOP, event("a", "")), "line 3: 'a' has no probability"),
        (model(TOP, event("a", f"<div>{floats(1, 0)}</div>")), "line 3: <div> has no value"),
        (model(TOP, event("a", f"<periodic-test>{floats(*[1] * 11)}</periodic-test>")), "4 or 5"),
        (model(TOP, *DATA, DATA[0]), "line 6: 'a' is already defined in .*line 3"),
        (model(TOP, gate("other", B), *DATA), "several top gates: top, other"),
        (model(gate("top", f'<atleast min="3">{A}{B}</atleast>'), *DATA), "line 2: `min` is 3"),
        (model(gate("top", f"<priority-and>{A}{B}</priority-and>"), *DATA), "only static gates"),
        (model(gate("top", '<gate name="a"/>'), *DATA), "'a' is a basic-event, not a gate"),
        (model(TOP, group("MGL", 0.1, 0.1, 0.1)), "line 3: MGL needs one factor for each level"),
        (model('<define-event-tree name="e"/>'), "line 2: <define-event-tree>: event trees"),
        (model('<define-substitution name="s"/>'), "substitutions are not supported"),
        (model('<include file="other.xml"/>'), "references to other files"),
        ('<!DOCTYPE opsa-mef [<!ENTITY p "0.1">]>' + model(TOP), "line 1: entities"),
        ('<!DOCTYPE opsa-mef SYSTEM "rules.dtd">' + model(TOP), "external references"),
        (model("<and>"), "line 3: this is not well-formed XML"),
        ("<scram/>", "not an Open-PSA model"),
    ],
)
def test_a_flaw_is_named_with_its_place(write, text, message):
    with pytest.raises(InputError, match=rf"tree\.xml.*{message}"):
        read_fault_tree([write(text, "tree.xml")])


IDS = ["a", "1 b", "c<é>", "a_", "a-"]


@given(structures(IDS))
def test_an_exported_structure_reads_back_as_itself(tmp_path_factory, structure):
    read = scenario_of(components=IDS, structure=structure).structure
    down = np.linspace(0.1, 0.5, len(IDS))
    text = fault_tree_text(
        "2 & more", read, Events(IDS, down[:, None], np.ones(1)), [[0], [1], [2], [3], [4]]
    )
    (path := tmp_path_factory.getbasetemp() / "exported.xml").write_text(text, encoding="utf-8")
    states = np.array(list(product([False, True], repeat=len(IDS))))
    is_down = [not is_up(structure, set(np.array(IDS)[~state])) for state in states]
    assert probability(path) == pytest.approx(
        np.where(states, down, 1 - down).prod(axis=1) @ is_down
    )


def test_the_order_of_a_gates_inputs_changes_nothing(write):
    gates = gate("x", f"<and>{A}{B}</and>"), gate("y", f"<and>{B}{C}</and>")
    x, y = '<gate name="x"/>', '<gate name="y"/>'
    first, second = (
        read_fault_tree([write(model(gate("top", f"<or>{inputs}</or>"), *gates, *DATA), "t.xml")])
        for inputs in (x + y, y + x)
    )
    assert first.logic.gates == second.logic.gates
