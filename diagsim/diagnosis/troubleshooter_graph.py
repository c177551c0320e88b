"""Every step of a troubleshooting job, worked out beforehand for a page that holds no engine.

The graph follows a plan while the results keep to it, and asks the engine wherever they do not, and
before anything is replaced. It grows first where the fewest things have gone wrong.

A result may lead to a node that has forgotten which tests cannot be run, which keeps the graph far
smaller. So whoever walks it remembers them, and takes `on_skip` on meeting one again.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, NamedTuple

from diagsim.common import progress
from diagsim.common.errors import InputError
from diagsim.diagnosis.engine import History
from diagsim.diagnosis.history import NEW_OCCASION, REPLACED, Step, history_of
from diagsim.diagnosis.troubleshooter_guides import Clue, Guide, Situation

MOST_NODES = 20_000
MOST_OUTCOMES = 64  # A test with more ends the graph.
MOST_SETBACKS = 4
# The work for jobs with less than one setback, for all those with up to one, and for the rest.
BUDGETS = (25_000_000, 32_000_000, 2_000_000)

# What counts as a setback, beside a situation's own doubt.
_SKIP = 1.0
_FAULT_STAYS = 1.25
_NEXT_SUSPECT = 0.125  # The fault stays, and the next part to replace was named already.
_VISIT = 30  # In units of work.
_IMPOSSIBLE = Situation({}, 0, math.inf)


@dataclass(frozen=True)
class Start:
    """A symptom, or None for any fault, with its engine and the nodes of any plan."""

    symptom: str | None
    guide: Guide
    plan: Sequence[dict[str, Any]] = ()


@dataclass(frozen=True)
class Ask:
    """Run a test. The nodes that come next are given by their positions."""

    test: str
    on_outcome: dict[str, int]
    on_skip: int
    is_new_occasion: bool
    inputs: dict[str, str] = field(default_factory=dict)  # What a device's must be meanwhile.
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Replace:
    """Replace the first of these components. The others come next, if the fault stays."""

    components: dict[str, float]  # Each with its probability of being faulty.
    by_elimination: bool
    on_fault_staying: int
    notes: list[str]


@dataclass(frozen=True)
class End:
    """No further step is given."""

    situation: Situation
    clues: list[Clue] = field(default_factory=list)
    no_fault_found: bool = False
    is_cut: bool = False  # Whether `diagnose` might go on.


Node = Ask | Replace | End


@dataclass(frozen=True)
class Graph:
    """The nodes, and the first one for each symptom."""

    nodes: list[Node]
    starts: dict[str | None, int]
    setbacks: float  # The fewest with which a job reaches a step that was not worked out.


class _Place(NamedTuple):
    """How a node was first reached."""

    start: Start
    situation: Situation
    steps: tuple[Step, ...]
    skipped: frozenset[str]
    planned: int | None  # Its node in the plan.

    @property
    def history(self) -> History:
        return replace(history_of(self.start.guide.engine, (), self.steps), skipped=self.skipped)


class _Job(NamedTuple):
    """A technician at a node."""

    node: int
    unavailable: frozenset[str] = frozenset()
    setbacks: float = 0  # Without the doubt of the node's situation.
    last_setback: float = 0
    depth: int = 0  # Of its first setback. An early one leaves more suspects, so it goes first.


def graph_of(starts: Sequence[Start]) -> Graph:
    """Work out as much as the limits allow."""
    return _Explorer(starts).graph()


class _Explorer:
    def __init__(self, starts: Sequence[Start]) -> None:
        self.starts, self.spent = starts, [0.0] * len(BUDGETS)
        self.fewest_setbacks: float = MOST_SETBACKS
        self.places: list[_Place] = []
        self.positions: dict[tuple[Situation, frozenset[str]], int] = {}
        self.nodes: dict[int, Node] = {}
        self.pending: list[tuple[tuple[float, ...], _Job]] = []
        self.visited: set[tuple[int, frozenset[str]]] = set()
        self.numbers = count()

    def graph(self) -> Graph:
        firsts = {}
        for start in self.starts:
            place = _Place(start, start.guide.situation(History()), (), frozenset(), 0)
            firsts[start.symptom] = self._position(place)
            self._add(_Job(firsts[start.symptom]))
        with progress.task("Working out the page", None):
            while self.pending:
                self._go_on(heapq.heappop(self.pending)[1])
            nodes = [self.nodes.get(at) or _end(place) for at, place in enumerate(self.places)]
        return Graph(nodes, firsts, self.fewest_setbacks)

    def _setbacks(self, job: _Job) -> tuple[float, int]:
        """Return all that has gone wrong in a job, and the budget that it therefore draws on."""
        setbacks = job.setbacks + self.places[job.node].situation.doubt
        return setbacks, (setbacks >= 1) + (setbacks > 1)

    def _add(self, job: _Job) -> None:
        setbacks, budget = self._setbacks(job)
        has_no_symptom = self.places[job.node].start.symptom is None
        if setbacks <= MOST_SETBACKS:
            order = budget, has_no_symptom, setbacks, job.depth, next(self.numbers)
            heapq.heappush(self.pending, (order, job))

    def _go_on(self, job: _Job) -> None:
        if (job.node, job.unavailable) in self.visited:
            return
        self.visited.add((job.node, job.unavailable))
        setbacks, budget = self._setbacks(job)
        node = self._afforded(job.node, budget)
        if node is None or (isinstance(node, End) and node.is_cut):
            self.fewest_setbacks = min(self.fewest_setbacks, setbacks)
            return
        before, depth = job.setbacks, job.depth + (job.setbacks < 1)
        if isinstance(node, Ask) and job.last_setback == _NEXT_SUSPECT:
            before += _FAULT_STAYS - _NEXT_SUSPECT  # The search begins again after all.
        for after, unavailable, setback in _ways_on(node, job.unavailable):
            self._add(_Job(after, unavailable, before + setback, setback, depth))

    def _afforded(self, at: int, budget: int) -> Node | None:
        """Return a node, unless the budget is spent or the graph is full."""
        has_room = at in self.nodes or len(self.places) + MOST_OUTCOMES < MOST_NODES
        spent = sum(self.spent[:2]) if budget == 1 else self.spent[budget]
        if spent > BUDGETS[budget] or not has_room:
            return None
        guide = self.places[at].start.guide
        before = guide.work
        if at not in self.nodes:
            self.nodes[at] = self._node_at(self.places[at])
        self.spent[budget] += guide.work - before + _VISIT
        return self.nodes[at]

    def _node_at(self, place: _Place) -> Node:
        plan, guide = place.start.plan, place.start.guide
        if plan and place.planned is not None and "test" in (step := plan[place.planned]):
            return self._ask(place, step["test"], [], step["next"])
        found = guide.findings(history := place.history)
        if found.next_test is not None:
            if len(guide.outcomes(found.next_test)) > MOST_OUTCOMES:
                return _end(place)
            setting = [NEW_OCCASION, *found.next_inputs.items()] if found.next_inputs else []
            ask = self._ask(place, found.next_test, setting, {})
            return replace(ask, inputs=guide.inputs(history, found), notes=found.notes)
        if not found.replace:
            return End(place.situation, no_fault_found=found.no_fault_found)
        return Replace(
            {name: found.suspects.get(name, 0.0) for name in found.replace},
            found.by_elimination,
            self._after(place, [(found.replace[0], REPLACED)], None),
            found.notes,
        )

    def _ask(self, place: _Place, test: str, setting: list[Step], planned: dict[str, int]) -> Ask:
        on_outcome = {
            outcome: self._after(place, [*setting, (test, outcome)], planned.get(outcome))
            for outcome in place.start.guide.outcomes(test)
        }
        without = place._replace(skipped=place.skipped | {test}, planned=None)
        return Ask(test, on_outcome, self._position(without), bool(setting))

    def _after(self, place: _Place, steps: list[Step], planned: int | None) -> int:
        """Return the node after some more steps."""
        skipped = frozenset() if place.start.guide.can_forget_skips else place.skipped
        after = place._replace(steps=(*place.steps, *steps), skipped=skipped, planned=planned)
        try:
            situation = place.start.guide.situation(after.history)
        except InputError:  # Nothing in the model gives this result.
            situation = _IMPOSSIBLE
        # A result that tells nothing must not lead back to its own question.
        return self._position(
            after._replace(situation=situation), is_new=situation is place.situation
        )

    def _position(self, place: _Place, *, is_new: bool = False) -> int:
        key = place.situation, place.skipped
        at = len(self.places) if is_new else self.positions.setdefault(key, len(self.places))
        if at == len(self.places):
            self.places.append(place)
        return at


def _ways_on(
    node: Node, unavailable: frozenset[str]
) -> Iterator[tuple[int, frozenset[str], float]]:
    """Yield each next node, with the tests that cannot be run then, and the setbacks on the way."""
    if isinstance(node, Replace):
        setbacks = _NEXT_SUSPECT if len(node.components) > 1 else _FAULT_STAYS
        yield node.on_fault_staying, unavailable, setbacks
    elif isinstance(node, Ask) and node.test in unavailable:
        yield node.on_skip, unavailable, 0
    elif isinstance(node, Ask):
        yield from ((after, unavailable, 0) for after in node.on_outcome.values())
        yield node.on_skip, unavailable | {node.test}, _SKIP


def _end(place: _Place) -> End:
    situation = place.situation
    clues = place.start.guide.clues(place.history, situation) if situation.suspects else []
    return End(situation, clues, is_cut=situation is not _IMPOSSIBLE)
