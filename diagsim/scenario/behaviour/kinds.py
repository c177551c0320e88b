"""Reading `behaviours`, and the library of those that every scenario may use."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from diagsim.common.errors import Place, quote, unknown
from diagsim.scenario.behaviour.expressions import NAME, RESERVED
from diagsim.scenario.behaviour.rules import Flaw, RuleReader, flaws_at
from diagsim.scenario.device import BIT, UNKNOWN, Behaviour, Domain
from diagsim.scenario.device_keys import BehaviourKeys
from diagsim.scenario.document import parse
from diagsim.scenario.problems import Problems

MOST_VALUES = 256
MOST_MODES = 100
UNKNOWN_SHARE = 0.05  # Of a component's faults, where it has named modes too.
_JOINS = {"and": "and", "nand": "and", "or": "or", "nor": "or", "xor": "xor", "xnor": "xor"}
_JOINS["junction"] = "or"
_WHOLE = r"-?[0-9]{1,9}"


@cache
def _library() -> Mapping[str, Any]:
    text = files(__package__).joinpath("library.yaml").read_text(encoding="utf-8")
    return dict(parse(text)[0])


@cache
def library() -> Mapping[str, Behaviour]:
    """The shipped behaviours, by name."""
    return {
        name: _behaviour(RuleReader(), name, entry, (name,), _JOINS.get(name), None)
        for name, entry in _library().items()
    }


def read_behaviours(problems: Problems, given: Any) -> dict[str, Behaviour | None]:
    """Return the scenario's own behaviours by name, with None for each that has a problem."""
    behaviours: dict[str, Behaviour | None] = {}
    entries, joins, reader = dict(_library()), dict(_JOINS), RuleReader()
    for place, name, written in problems.named_entries(given, ("behaviours",)):
        behaviours[name], before = None, len(problems.found)
        keys = problems.validate(BehaviourKeys, written, place)
        if keys is None or len(problems.found) > before:
            continue
        entry = {key: value for key, value in written.items() if value is not None}
        keeps_gate = entry.keys().isdisjoint(("inputs", "outputs", "working"))
        entry["weights"] = keys.weights or {}
        if keys.like is not None:
            if keys.like not in entries:
                if behaviours.get(keys.like, name) or keys.like == name:
                    problems.add(
                        (*place, "like"), problems.unknown("behaviour", keys.like, entries)
                    )
                continue
            entry = _extended(entries[keys.like], entry)
        own_join = joins.get(keys.like or "") if keeps_gate else None
        try:
            behaviours[name] = _behaviour(reader, name, entry, place, own_join, written)
        except Flaw as flaw:
            problems.add(flaw.place, str(flaw))
        else:
            entries[name], joins[name] = entry, own_join or ""
    return behaviours


def _extended(base: Mapping[str, Any], entry: Mapping[str, Any]) -> dict[str, Any]:
    """An entry over the one that it is like. Rules, modes and weights are added to the base's."""
    merged = {**base, **entry}
    for key in "working", "faults", "weights":
        if isinstance(entry.get(key), dict):
            merged[key] = {**base.get(key, {}), **entry[key]}
    return merged


def _behaviour(
    reader: RuleReader,
    name: str,
    entry: Mapping[str, Any],
    place: Place,
    joins: str | None,
    written: Any,
) -> Behaviour:
    inputs = _ports(entry.get("inputs"), (*place, "inputs"))
    working = _mapping(entry.get("working"), (*place, "working"))
    outputs = _ports(entry.get("outputs") or list(working), (*place, "outputs"))
    if not outputs:
        raise Flaw(place, "says nothing of its outputs. Add, say, `working: {out: supply}`.")
    words = {value for domain in (*inputs.values(), *outputs.values()) for value in domain}
    for port in inputs:
        if port in outputs or port in words:
            other = "an output" if port in outputs else "a value"
            raise Flaw((*place, "inputs"), f"{quote(port)} is also {other}. Rename one.")
    modes: dict[Place, Mapping[str, Any]] = {(*place, "working"): working}
    faults = {**_mapping(entry.get("faults"), (*place, "faults"))}
    if len(faults) > MOST_MODES:
        raise Flaw((*place, "faults"), f"has more than {MOST_MODES} modes. Merge some.")
    if faults.setdefault(UNKNOWN, None):
        raise Flaw(
            (*place, "faults", UNKNOWN),
            "this mode is built in, and lets every output be anything. Give yours another name.",
        )
    shares = _shares(list(faults), entry.get("weights", {}), (*place, "weights"))
    for mode in shares:
        at = (*place, "faults", mode)
        modes[at] = (
            dict.fromkeys(outputs, UNKNOWN) if mode == UNKNOWN else _mapping(faults[mode], at)
        )
        if not modes[at]:
            raise Flaw(at, "changes no output. Say what one is in this mode, as in `{out: 0}`.")
    for at, rules in modes.items():
        for port in rules:
            if port not in outputs:
                raise Flaw((*at, port), unknown("output", port, outputs))
    if missing := [port for port in outputs if port not in working]:
        raise Flaw((*place, "working"), f"has no rule for {quote(missing[0])}. Add one.")
    read = {}
    for port, domain in outputs.items():
        usual = ((*place, "working", port), working[port])
        by_mode = [((*at, port), own[port]) if port in own else usual for at, own in modes.items()]
        read[port] = reader.rule(by_mode, inputs, port, domain)
    return Behaviour(name, inputs, outputs, shares, read, joins or None, written)


def _mapping(given: Any, place: Place) -> Mapping[str, Any]:
    if given is not None and not isinstance(given, dict):
        raise Flaw(place, f"must be a mapping of `name: ...` pairs, not {quote(given)}.")
    return given or {}


def _shares(modes: list[str], given: Mapping[str, Any], place: Place) -> dict[str, float]:
    """Each mode's share of the faults. A mode whose weight is 0 is left out."""
    for mode in given:
        if mode not in modes:
            raise Flaw((*place, mode), unknown("fault mode", mode, modes))
    weights = {mode: float(given.get(mode, 1)) for mode in modes if mode != UNKNOWN}
    usual = sum(weights.values()) * UNKNOWN_SHARE / (1 - UNKNOWN_SHARE) or 1.0
    weights[UNKNOWN] = float(given.get(UNKNOWN, usual))
    if not (total := sum(weights.values())):
        raise Flaw(place, "every weight is 0. Make at least one positive.")
    return {mode: weight / total for mode, weight in weights.items() if weight}


def _ports(given: Any, place: Place) -> dict[str, Domain]:
    """Read ports from a mapping to their values, or from a list of those that are 0 or 1."""
    if not isinstance(given, dict):
        names = given if isinstance(given, list) else [given] * (given is not None)
        if len(given := dict.fromkeys(map(str, names))) < len(names):
            raise Flaw(place, "lists a port twice. Give each its own name.")
    ports = {}
    for port, values in given.items():
        with flaws_at((*place, port)):
            ports[_word(port)] = BIT if values is None else domain_of(values)
    return ports


def _word(text: Any) -> str:
    if not isinstance(text, str) or not NAME.fullmatch(text):
        raise ValueError(f"{quote(text)} is not a name. Use letters, digits and _, a letter first.")
    if text.lower() in (*RESERVED, "skip", "replaced"):
        raise ValueError(f"{quote(text)} has a meaning of its own. Choose another name.")
    return text


def domain_of(given: Any) -> Domain:
    """Read values from a range such as `0..31`, or from a list of words or of whole numbers."""
    if isinstance(given, list) and len(given) == 1:
        given = given[0]
    values: range | list[int] | list[str]
    if ends := re.fullmatch(rf"({_WHOLE}) *\.\. *({_WHOLE})", str(given)):
        values = range(int(ends[1]), int(ends[2]) + 1)
    elif not isinstance(given, list):
        raise ValueError(f"{quote(given)} is no set of values. Write 0..9, or [low, normal, high].")
    elif all(re.fullmatch(_WHOLE, str(value)) for value in given):
        values = sorted(map(int, given))
    else:
        values = list(map(_word, given))
    if not 2 <= len(values) <= MOST_VALUES:
        raise ValueError(f"has {len(values):,} values. Give it from 2 to {MOST_VALUES}.")
    if len({str(value).casefold() for value in values}) < len(values):
        raise ValueError("lists a value twice. Keep one.")
    return tuple(values)
