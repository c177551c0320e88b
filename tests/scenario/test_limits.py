import copy
import json
import random
from contextlib import suppress

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import diagsim
from diagsim.scenario.ranges import expand
from diagsim.scenario.units import hours, per_hour
from tests.helpers import SCENARIOS

ONE = "horizon: 100\ncomponents: [{id: a, mttf: 10}]\n"
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))
ALIAS_CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 1000))
PAST_THE_LIMITS = {
    "aliases": (LAUGHS, "aliases repeat"),
    "alias to itself": ("a: &a [*a]", "needs a complete &a"),
    "nesting": ("a: " + "[" * 100_000 + "]" * 100_000, "nested more than"),
    "nesting by alias": (ALIAS_CHAIN, "nested more than"),
    "range": ('components: [{id: "m{1..1000000000}"}]', "too many names"),
    "product of ranges": ('components: ["{1..999}{1..999}{1..999}"]', "too many names"),
    "each": (
        ONE + 'tests: [{id: "t{j}{k}", each: {j: 1..9999, k: 1..9999}, probe: a}]',
        "more than 50,000 tests",
    ),
    "all names": (
        'components: ["m{1..9000}"]\ntests: [{id: "t{k}", each: {k: 1..9000}, covers: '
        '"m{1..9000}"}]',
        "more than 10,000,000 ids",
    ),
    "zero life": ("horizon: 1\ncomponents: [{id: a, mttf: 0}]", "clock would never advance"),
    "zero fixed life": (
        "horizon: 1\ncomponents: [{id: a, life: {distribution: fixed, value: 0}}]",
        "clock would never",
    ),
    "zero period": (ONE + "parts: {p: {preventive: {every: 0}}}", "clock would never"),
    "nan": ("horizon: .nan\ncomponents: [a]", "is not a duration"),
    "infinity": (ONE + "parts: {p: {cost: inf}}", "finite"),
    "overflow": ("horizon: 1e999\ncomponents: [a]", "is not a duration"),
    "endless horizon": (
        "horizon: 1e9 years\ncomponents: [{id: a, mttf: 1}]",
        "Shorten the horizon",
    ),
    "vast fleet": (
        'horizon: 1\ncomponents: [{id: "m{1..999}", mttf: 1}]\nsites: [{name: s, systems: 99999}]',
        "over all systems",
    ),
    "python tag": ("name: !!python/object/apply:os.getcwd []", "has no meaning"),
    "own learner": (
        ONE + "experiments: [{kind: closed_loop, learners: ['os:getcwd']}]",
        "never runs code",
    ),
    "name with a path": (
        ONE + "experiments: [{kind: availability, name: ../../x}]",
        "may hold only",
    ),
}


@pytest.mark.parametrize("case", PAST_THE_LIMITS)
def test_input_past_a_limit_is_refused(cli, write, case):
    text, expected = PAST_THE_LIMITS[case]
    done = cli("simulate", write(text))
    assert done.status == 2
    assert expected in done.err


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--runs", "999999999999"], "not 999,999,999,999"),
        (["--runs", "0"], "must be from 1 to"),
        (["--states-out", "s.csv", "--every", "1e-9"], "cells, and the limit is"),
        (["--workers", "0"], "must be from 1 to 1024, not 0"),
        (["--stock", "line=-1"], "stock of 'line': must be a whole number"),
    ],
)
def test_options_past_a_limit_are_refused(cli, options, said, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = cli("simulate", SCENARIOS / "radio_link.yaml", *options)
    assert done.status == 2
    assert said in done.err
    assert not list(tmp_path.iterdir())


@settings(max_examples=500)
@given(st.text("0123456789.,e-+{}akh ١²/", max_size=20) | st.text(max_size=10))
def test_the_small_parsers_give_a_value_or_a_value_error(text):
    with suppress(ValueError):
        assert 0 <= hours(text) < float("inf")
    with suppress(ValueError):
        assert 0 < per_hour(text) < float("inf")
    with suppress(ValueError):
        assert 1 <= len(expand(text, {"k": "3"}, 1000)) <= 1000


ODD = [
    None,
    "",
    -1,
    0,
    1e308,
    "nan",
    "x",
    "{",
    "m{1..3}",
    [],
    {},
    [[]],
    [None],
    {"a": None},
    True,
    "\0",
    "in",
    [["a", ["b"]]],
    ".",
]


def holders(value):
    if isinstance(value, dict | list) and value:
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from holders(item)


@pytest.mark.parametrize("path", sorted(SCENARIOS.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_mutated_scenario_loads_or_is_refused(path, tmp_path):
    for table in SCENARIOS.glob(f"{path.stem}_*.csv"):
        (tmp_path / table.name).write_bytes(table.read_bytes())
    draws, text = random.Random(0), path.read_text()
    original, refused = yaml.safe_load(text), 0
    for turn in range(100):
        if turn % 4:
            document = copy.deepcopy(original)
            holder = draws.choice(list(holders(document)))
            key = draws.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            holder[key] = draws.choice([*ODD, draws.choice(list(holders(original)))])
            mutated = json.dumps(document)
        else:
            at = draws.randrange(len(text))
            mutated = (
                text[:at] + draws.choice('{}[]:&*!-"\n\t,#\x01') + text[at + draws.randrange(9) :]
            )
        (tmp_path / "mutated.yaml").write_text(mutated)
        try:
            diagsim.load(tmp_path / "mutated.yaml")
        except diagsim.InputError:
            refused += 1
    assert refused > 25
