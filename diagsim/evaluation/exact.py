"""Availability with no simulation: chains for pools of spares, renewal equations for the rest."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.common.errors import InputError
from diagsim.common.options import option
from diagsim.evaluation.blame import Blame, TooMuchWork
from diagsim.evaluation.chains import Solution, solve
from diagsim.evaluation.independence import Independence
from diagsim.evaluation.leaves import Bank, Leaves
from diagsim.evaluation.renewal.unit import State, Unit, UnitSolution
from diagsim.evaluation.times import Times, steady_runs
from diagsim.scenario import features
from diagsim.scenario.features import FIRST_PLANT, Shortcut, named
from diagsim.scenario.model import Scenario
from diagsim.structure.decision_diagram import DecisionDiagram
from diagsim.structure.steps import TooEntangled
from diagsim.structure.unfolding import Unfolded, unfolded

EXACT = Shortcut(
    FIRST_PLANT
    | (features.MODES_TO_DEMAND - features.DEMAND)
    | named(Scenario="systems", Distribution="kind=normal", Component="age possible_ages"),
    {
        "Scenario.sites": "sites: they share the depot",
        "Scenario.ageing=system_up": "ageing: system_up makes every part depend on the others",
        "Part.fit": "life: records leaves a life in doubt, so each history draws its own",
        "Block.kind=standby": "structure: standby members do not age independently",
    },
)
MOST_VALUES = 30_000_000  # Different units, times the times at which each is solved.
_MOST_KINKS = 50
_VALUES_AT_ONCE = 4_000_000


class NotExact(InputError):
    """The scenario has a setting that the exact model does not cover."""

    @classmethod
    def of(cls, scenario: Scenario, reasons: list[str]) -> NotExact:
        listed = "".join(f"\n  {reason}" for reason in list(dict.fromkeys(reasons))[:20])
        return cls(f"{scenario.path}: no exact answer, so leave out {option('exact')}:{listed}")


@dataclass(frozen=True)
class ExactModel:
    """Pools and independent units over time, and how a system's state follows from theirs."""

    sorted: Independence
    leaves: Leaves
    times: Times

    @classmethod
    def of(
        cls, scenario: Scenario, steps_per_bin: int = 16, pooled: Collection[str] = ()
    ) -> ExactModel:
        """Set it up, or raise `NotExact` with every setting that is in the way."""
        scenario.require_simulable()
        sorted_ = Independence(scenario, pooled)
        if reasons := EXACT.obstacles(scenario) + sorted_.obstacles:
            raise NotExact.of(scenario, reasons)
        return cls(sorted_, Leaves(sorted_), _times(sorted_, steps_per_bin))

    @cached_property
    def unfolded(self) -> Unfolded:
        """Its first groups are the pools."""
        events = self.leaves.of_component
        group_of = {
            events[member]: group
            for group, sharing in enumerate(self.sorted.sharings)
            for member in sharing.members
            if member in events
        }
        with self._unless_entangled():
            return unfolded(self.leaves.logic, self.leaves.top, group_of, len(self.sorted.sharings))

    def table(self, group: int, down: Floats) -> Floats:
        """From the probability that 0, 1, 2... of a group are down, to that of each pattern."""
        return self.unfolded.polynomial.pattern_probabilities(group, len(down) - 1) @ down

    def independent_tables(self, columns: Ints | slice = slice(None)) -> list[Floats]:
        """The tables of the groups that follow the pools."""
        events = self._curves[0][:, columns][self._rows]
        found = self.unfolded.diagram.probabilities(events, self.unfolded.independent)
        first = len(self.sorted.sharings)
        return [self.table(at, np.array([1 - own, own])) for at, own in enumerate(found, first)]

    @cached_property
    def pools(self) -> list[Solution]:
        solved = cache(lambda pool: solve(pool, self.times))
        return [solved(sharing.pool) for sharing in self.sorted.sharings]

    @cached_property
    def _solutions(self) -> dict[Unit, UnitSolution]:
        return {}

    def solution(self, unit: Unit) -> UnitSolution:
        if unit not in self._solutions:
            self._solutions[unit] = unit.solve(self.times)
        return self._solutions[unit]

    def components(self) -> tuple[Floats, Ints]:
        """The different curves of a component's being down, and each component's row in them."""
        curves = [np.arange(len(own.down)) @ own.down / (len(own.down) - 1) for own in self.pools]
        rows = np.zeros(len(self.sorted.units), np.int64)
        for row, sharing in enumerate(self.sorted.sharings):
            rows[sharing.members] = row
        for unit, members in self.sorted.independent.items():
            rows[members] = len(curves)
            curves.append(self.solution(unit).down)
        return np.array(curves), rows

    @cached_property
    def _banks(self) -> dict[Bank | None, list[int]]:
        """The events of each kind of bank. Those of pools are under None."""
        shared = {e for at, e in self.leaves.of_component.items() if self.sorted.is_shared(at)}
        banks = defaultdict(list)
        for event, bank in enumerate(self.leaves.banks):
            banks[None if event in shared else bank].append(event)
        return banks

    @cached_property
    def _rows(self) -> Ints:
        """Each event's row in the `_curves`."""
        rows = np.zeros(len(self.leaves.banks), np.int64)
        for row, events in enumerate(self._banks.values()):
            rows[events] = row
        return rows

    @cached_property
    def _curves(self) -> Floats:
        """By bank and time: the probability of being down, and then the weights of going down."""
        none = np.zeros((2, len(self.times.weights)))
        curves = [own.curves(self.solution(own.unit)) if own else none for own in self._banks]
        return np.stack(curves, axis=1)

    def down_and_outages(self) -> tuple[Floats, float]:
        """The probability that a system is down at each time, and how often it goes down."""
        starts = steady_runs(np.vstack([self._curves[0], *(own.down for own in self.pools)]))
        falls = np.add.reduceat(self._curves[1], starts, axis=1)
        rising = [
            np.add.reduceat(own.rising * self.times.panels.weights, starts, 1) for own in self.pools
        ]
        size = len(self._rows)
        if self.pools:
            size += self.unfolded.polynomial.states + len(self.unfolded.polynomial.edges)
        down, outages = [], 0.0
        for runs in np.array_split(
            np.arange(len(starts)), math.ceil(len(starts) * min(size / _VALUES_AT_ONCE, 1))
        ):
            events = self._curves[0][:, starts[runs]][self._rows]
            if self.pools:
                found, slopes, by_pool = self._with_pools(events, starts[runs])
                outages += sum(
                    np.vdot(own, r[:, runs]) for own, r in zip(by_pool, rising, strict=True)
                )
            else:
                found, slopes = self._diagram.birnbaum(events)
            down.append(found)
            outages += np.vdot(slopes, falls[:, runs][self._rows])
        lengths = np.diff(starts, append=len(self.times.weights))
        return np.repeat(np.clip(np.concatenate(down), 0, 1), lengths), max(float(outages), 0.0)

    @cached_property
    def _diagram(self) -> DecisionDiagram:
        with self._unless_entangled():
            return DecisionDiagram.of(self.leaves.logic, self.leaves.top)

    @contextmanager
    def _unless_entangled(self) -> Iterator[None]:
        try:
            yield
        except TooEntangled:
            reason = "structure: too many components are entangled in it"
            raise NotExact.of(self.sorted.scenario, [reason]) from None

    def _with_pools(self, events: Floats, columns: Ints) -> tuple[Floats, Floats, list[Floats]]:
        """The probability of being down, and its slopes by each event and by each pool's counts."""
        polynomial, diagram = self.unfolded.polynomial, self.unfolded.diagram
        tables = [self.table(at, own.down[:, columns]) for at, own in enumerate(self.pools)]
        tables += self.independent_tables(columns)
        first_rows, stacked = (
            np.cumsum([0, *map(len, tables)]),
            np.ascontiguousarray(np.vstack(tables)),
        )
        _, slopes = polynomial.slopes(stacked, first_rows, np.ones(len(columns)), first_rows)
        sizes = [len(own.down) - 1 for own in self.pools] + [1] * len(self.unfolded.independent)
        by_count = [
            -polynomial.pattern_probabilities(group, size).T @ own
            for group, (size, own) in enumerate(
                zip(sizes, np.split(slopes, first_rows[1:-1]), strict=True)
            )
        ]
        weights = np.reshape(
            [own[1] - own[0] for own in by_count[len(self.pools) :]], (-1, len(columns))
        )
        _, by_event = diagram.slopes(events, self.unfolded.independent, weights)
        return 1 - polynomial.values(stacked, first_rows), by_event, by_count[: len(self.pools)]

    def blamed(self) -> dict[tuple[int, State], float]:
        """The hours of downtime by component, state and mode, unless components are dependent."""
        if self.pools or self.sorted.shocks or not self.leaves.stands_once:
            return {}
        curves, rows = self.components()
        starts = steady_runs(curves)
        curves, banks = curves[:, starts], self._curves[0][:, starts]
        blame = Blame(
            lambda at: curves[rows[at]],
            {block: banks[self._rows[event]] for block, event in self.leaves.of_block.items()},
        )

        @cache
        def hours(unit: Unit) -> dict[State, Floats]:
            states = self.solution(unit).states.items()
            return {
                k: np.add.reduceat(own * self.times.panels.weights, starts) for k, own in states
            }

        blamed: dict[tuple[int, State], float] = {}
        with suppress(TooMuchWork):
            for components, share in blame.shares(self.sorted.scenario.structure):
                for state, own in hours(self.sorted.units[components[0]]).items():
                    blamed |= dict.fromkeys([(at, state) for at in components], float(own @ share))
        return blamed


def _times(sorted_: Independence, steps_per_bin: int) -> Times:
    """Times that follow every pool and every unit."""
    scenario, units = sorted_.scenario, sorted_.independent
    span, breaks = scenario.warm_up + (scenario.horizon or 0), []
    for unit, members in units.items():
        if (own := unit.breaks(span)) is None:
            name = scenario.components[members[0]].id
            raise NotExact.of(
                scenario, [f"component {name}: too many dates, or too much detail in its life"]
            )
        breaks.append(own)
    kinks = np.unique(np.concatenate([[0], *(unit.kinks() for unit in units if not unit.rates)]))
    rates = [1 / repair.mean for unit in units for repair in unit.repairs if repair.mean]
    rates.append(sum(len(members) * unit.failure_rate for unit, members in units.items()))
    for pool in (own.pool for own in sorted_.sharings):
        replacing = pool.replace_rate if pool.replace_rate < math.inf else 0
        rates.append(pool.positions * (pool.failure_rate + pool.shock_rate + replacing))
        rates[-1] += 10 * pool.refill_rate
    marks = np.concatenate([*breaks, kinks[: len(kinks) * (len(kinks) <= _MOST_KINKS)]])
    times = Times(scenario.warm_up, scenario.horizon or 0, max(rates), steps_per_bin, marks)
    if len(units) * len(times.weights) > MOST_VALUES:
        raise NotExact.of(scenario, ["components: too many differ in their lives or their dates"])
    return times
