"""The technician's page: a troubleshooting graph in a technician's words, for a phone and paper."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Generic, TypeVar

from jinja2.utils import htmlsafe_json_dumps

from diagsim.diagnosis.troubleshooter_graph import Ask, End, Graph, Node, Replace
from diagsim.report.pages import render
from diagsim.scenario.device import BIT
from diagsim.scenario.model import FAIL, PASS, Component, Scenario

_DESCRIBING = ("description", "name")  # The attributes that say what a component is.
_BITS = {"0": "0 (no, off)", "1": "1 (yes, on)"}
_UNCLEARED = 0.05  # A suspect that is this probable is named although no fault was found.
_Key = TypeVar("_Key", bound=Hashable)


def troubleshooter(scenario: Scenario, graph: Graph, confidence: float) -> str:
    """Return the page. A part that was faulty with this `confidence` is logged as a fault."""
    plan = _Wording(scenario, confidence).plan(graph)
    data = htmlsafe_json_dumps(plan, separators=(",", ":"), ensure_ascii=False)
    return render(
        "troubleshooter",
        plan=plan,
        data=data,
        version=hashlib.sha256(data.encode()).hexdigest()[:12],
        numbers=_numbered(graph),
    )


class _Glossary(Generic[_Key]):
    """Entries that the nodes refer to by position, so that the page holds each only once."""

    def __init__(self, describe: Callable[[_Key], Any]) -> None:
        self.describe = describe
        self.positions: dict[_Key, int] = {}

    def __getitem__(self, key: _Key) -> int:
        return self.positions.setdefault(key, len(self.positions))

    def entries(self) -> list[Any]:
        return list(map(self.describe, self.positions))


class _Wording:
    """Turns a graph into the plain values that the page's script and its paper plan both read."""

    def __init__(self, scenario: Scenario, confidence: float) -> None:
        self.scenario, self.confidence = scenario, confidence
        self.parts = {name: at for at, name in enumerate(scenario.ids)}
        self.own_tests = {test.id: test for test in scenario.tests}
        self.tests, self.texts = _Glossary[str](self._test), _Glossary[str](str)

    def plan(self, graph: Graph) -> dict[str, Any]:
        nodes = list(map(self._node, graph.nodes))
        return {
            "title": self.scenario.name,
            # Pages for single symptoms of one scenario each keep their own job.
            "only": next(iter(graph.starts)) if len(graph.starts) == 1 else None,
            "symptoms": [
                {
                    "id": name,
                    "name": _spaced(name) if name else "Something else, or not sure",
                    "to": first,
                }
                for name, first in graph.starts.items()
            ],
            "parts": [[each.id, _description(each)] for each in self.scenario.components],
            "nodes": nodes,
            "tests": self.tests.entries(),
            "texts": self.texts.entries(),
        }

    def _node(self, node: Node) -> dict[str, Any]:
        if isinstance(node, End):
            return self._end(node)
        if isinstance(node, Ask):
            return {
                "test": self.tests[node.test],
                "to": list(node.on_outcome.values()),
                "skip": node.on_skip,
                **({"anew": True} if node.is_new_occasion else {}),
                **self._setting(node.inputs),
                **self._remarks(node.notes),
            }
        return {
            "replace": [self.parts[name] for name in node.components],
            "faulty": next(iter(node.components.values())) >= self.confidence,
            "stays": node.on_fault_staying,
            **self._remarks([*self._doubts(node), *node.notes]),
        }

    def _doubts(self, node: Replace) -> Iterable[str]:
        first, *others = node.components.values()
        if others and min(first, *others) >= self.confidence:
            yield "There is more than one fault."
        elif first < 0.995:
            yield f"The chance that it is faulty is {_percent(first)}."
        if node.by_elimination:
            yield "It is what is left: no test has shown the fault itself."

    def _end(self, node: End) -> dict[str, Any]:
        least = _UNCLEARED if node.no_fault_found else 0
        suspects = {name: p for name, p in node.situation.suspects.items() if p >= least}
        clues = [
            {
                "test": self.tests[clue.test],
                "points": [
                    [self._outcomes(clue.test).index(outcome), [self.parts[name] for name in names]]
                    for outcome, names in clue.points_to.items()
                ],
                **self._setting(clue.inputs),
            }
            for clue in node.clues
        ]
        return {
            "suspects": [[self.parts[n], self.texts[_percent(p)]] for n, p in suspects.items()],
            **({"sound": True} if node.no_fault_found else {"others": node.situation.others}),
            **({"clues": clues} if clues else {}),
        }

    def _remarks(self, sentences: list[str]) -> dict[str, list[int]]:
        return {"remarks": [self.texts[each] for each in sentences]} if sentences else {}

    def _setting(self, inputs: dict[str, str]) -> dict[str, list[tuple[str, str]]]:
        return {"inputs": list(inputs.items())} if inputs else {}

    def _outcomes(self, name: str) -> list[str]:
        device = self.scenario.device
        return list(map(str, device.domains[name] if device else self.own_tests[name].outcomes))

    def _test(self, name: str) -> dict[str, Any]:
        if device := self.scenario.device:
            instruction = device.measurable[name].instruction or "Find its value."
            words = _BITS if device.domains[name] == BIT else {}
        else:
            instruction = self.own_tests[name].instruction or self._usual_instruction(name)
            words = {PASS: "Pass", FAIL: "Fail"}
        outcomes = [[each, words.get(each, _spaced(each))] for each in self._outcomes(name)]
        return {"id": name, "name": _spaced(name), "how": instruction, "outcomes": outcomes}

    def _usual_instruction(self, name: str) -> str:
        if (probe := self.own_tests[name].probe) is None:
            return "Run this test."
        component = self.scenario.components[probe]
        description = _description(component)
        return f"Check the output of {component.id}{f' ({description})' * bool(description)}."


def _description(component: Component) -> str:
    """Return what a component is called, or else its kind of part, unless that is only its id."""
    attributes = {name.casefold(): value for name, value in component.attributes.items()}
    found = next(filter(None, map(attributes.get, _DESCRIBING)), component.part or "")
    return "" if found == component.id else _spaced(found)


def _spaced(name: str) -> str:
    return name.replace("_", " ").strip() or name


def _percent(probability: float) -> str:
    if probability >= 0.995:
        return "over 99%"
    return f"{probability:.0%}" if probability >= 0.01 else "under 1%"


def _numbered(graph: Graph) -> dict[int, int]:
    """Number the tests that results alone lead to, so that a branch reads down the paper."""
    numbers: dict[int, int] = {}
    pending = list(reversed(graph.starts.values()))
    while pending:
        at = pending.pop()
        if isinstance(node := graph.nodes[at], Ask) and at not in numbers:
            numbers[at] = len(numbers) + 1
            pending += reversed(node.on_outcome.values())
    return numbers
