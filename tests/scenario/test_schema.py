"""The JSON Schema against the reader, with files typed as an editor types them."""

import json
import re
import tempfile
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import diagsim
from tests.helpers import SCENARIOS

VALIDATOR = jsonschema.Draft202012Validator(diagsim.schema())
ONE = "horizon: 9\ncomponents: [{id: a, mttf: 5}, {id: b, mttf: 5}]\n"
FULL = """
name: Plant
description: Text
horizon: 100
warm_up: 1
utilisation: 0.5
ageing: always
crews: 1
parts:
  p:
    life: {distribution: weibull, shape: 2, scale: 50, mean: null}
    replace_time: {distribution: uniform, low: 1, high: 2}
    stock: 1
    discard: true
    lead_time: 5
    reorder: {at: 0, quantity: 1}
    cost: 1
    failure_cost: 1
    preventive: {age: 20, cost: 1}
components:
- {id: a, part: p, attributes: {kw: 7}, utilisation: 1}
- {id: b, failure_rate: 25 FPMH}
structure: {standby: {k: 1, of: [a, b], start_failure: 0.1}}
tests:
- {id: t, covers: [a], cost: 1, instruction: Look, miss: 0, each: {k: 1}}
sites:
- {name: north, systems: 1, stock: {p: 1}, shipping: 2}
experiments:
- {kind: availability, name: first, runs: 5}
- {kind: learning_curve, strategy: entropy, training_faults: [1], repeats: 2}
- {kind: stock_comparison, stocks: [{p: 1}]}
- {kind: network, propose: false, family: nuclear, max_parents: 1}
"""
SCALARS = [found.span(1) for found in re.finditer(r"(?<=: )([\w.][\w. ]*)", FULL)]
WORDS = (
    *("", "~", "0", "1", "737", "1.0", "1e0", "1.5e+1", "+1", ".5", "1_0", "01", "50%", "50 %"),
    *("yes", "No", "TRUE", "off", "y", "Unlimited", "2 Days", "Été", "試験 1", "{}", "[]"),
)


def loads(text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "s.yaml")
        path.write_text(text, encoding="utf-8")
        try:
            return bool(diagsim.load(path))
        except diagsim.InputError:
            return False


def test_the_schema_is_a_valid_one_and_the_sample_is_sound():
    VALIDATOR.check_schema(VALIDATOR.schema)
    assert loads(FULL)


@settings(max_examples=60)
@given(st.data())
def test_whatever_loads_is_accepted(data):
    """Values are respelt one after another, and each spelling that loads is kept."""
    text = FULL
    chosen = data.draw(st.sets(st.sampled_from(SCALARS), min_size=6, max_size=12))
    for start, end in sorted(chosen, reverse=True):
        old = text[start:end]
        word = data.draw(st.sampled_from([old, old.title(), ""]) | st.sampled_from(WORDS))
        written = data.draw(st.sampled_from(["{}", "{}", '"{}"', '" {} "'])).format(word)
        if loads(respelt := text[:start] + written + text[end:]):
            text = respelt
    VALIDATOR.validate(yaml.safe_load(text))


@pytest.mark.parametrize(
    "text",
    [
        "name: 737",
        "name:\ndescription:\nwarm_up:\nageing:\nparts:\nexperiments:",
        "parts: {p: {life: {distribution: Weibull, shape: '2', mean: 5}, stock: Unlimited}, q: }",
        "experiments: [{kind: availability, name: Disponibilité été}]",
        "experiments: [{kind: availability, name: 2024, runs: , changes: }]",
        "structure: {series: {parallel: [a, b]}}",
        "sites: [{name: NO, utilisation: '0.5'}]",
    ],
)
def test_ordinary_spellings_load_and_are_accepted(text):
    assert loads(ONE + text)
    VALIDATOR.validate(yaml.safe_load(ONE + text))


@pytest.mark.parametrize(
    "text",
    [
        "warm_up: soon",
        "warm_up: -1",
        "crews: many",
        "crews: 1.5",
        "crews: 0",
        "utilisation: 2",
        "ageing: Sometimes",
        "name: [a]",
        "horizn:",
        "parts: {p: {failure_rate: 5}}",
        "parts: {p: {discard: perhaps}}",
        "parts: {p: {stock: lots}}",
        "parts: {p: {life: {distribution: normal, mean: 5}}}",
        "parts: {p: {life: {distribution: gamma, shape: , mean: 5}}}",
        "tests: [{id: , covers: a}]",
        "experiments: [{kind: guess}]",
        "experiments: [{kind: availability, name: ../up}]",
    ],
)
def test_what_is_plainly_wrong_is_rejected(text):
    assert not loads(ONE + text)
    assert not VALIDATOR.is_valid(yaml.safe_load(ONE + text))


def test_the_bundled_schema_accepts_the_same_spellings():
    bundled = json.loads((SCENARIOS / "scenario.schema.json").read_text())
    jsonschema.Draft202012Validator(bundled).validate(yaml.safe_load("name: 737\nwarm_up:"))
