"""Choosing what to measure next, and with which inputs.

A point is worth the bits that it tells about which faults explain the results. One that the proof
of a fault needs would have to be measured in any case, so it is worth a little even if it tells
nothing, and most of its cost does not count.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.diagnosis.behaviour.case import Case, Values
from diagsim.diagnosis.behaviour.circuit import FREE
from diagsim.diagnosis.behaviour.posterior import Posterior
from diagsim.diagnosis.behaviour.proofs import LocalProofs
from diagsim.diagnosis.behaviour.simulation import simulate
from diagsim.diagnosis.replacing import rounded
from diagsim.scenario.device import Value

LEAST_WORTH = 0.05  # A test that is worth fewer bits cannot help.
MOST_OCCASIONS = 50  # After this many, no untried setting is proposed.
_PROOF_BITS = 0.3  # The worth of a point that a proof is sure to need,
_PROOF_DISCOUNT = 0.8  # and the share of its cost that does not count.
_FREE_OF_CHARGE = 1e-9
_SETTING_WORK = 8_000_000  # Nodes simulated, over all the settings that are tried.
_MOST_SETTINGS = 256
_MOST_PROOFS = 32  # For one component, of the commonest values of its pins.


@dataclass(frozen=True)
class Step:
    """A wire to measure, after setting the inputs to `setting` if there is one."""

    wire: str
    setting: Mapping[str, Value]
    merit: float  # Its worth for its cost.


class Prober:
    """Chooses the next step for one case."""

    def __init__(
        self,
        case: Case,
        posterior: Posterior,
        proofs: LocalProofs,
        proven: Collection[int],
        skipped: Collection[str],
    ) -> None:
        self.case, self.posterior, self.proofs = case, posterior, proofs
        self.circuit, self.device = case.circuit, case.circuit.device
        self.guesses, needed = posterior.guesses, posterior.guesses.needed
        suspected = np.flatnonzero(needed.mean(axis=0) > LEAST_WORTH / 10).tolist()
        self.unproven = [
            (at, np.flatnonzero(needed[:, at])) for at in suspected if at not in proven
        ]
        costs = {wire: own.cost for wire, own in self.device.measurable.items()}
        self.wires = [wire for wire in costs if wire not in skipped]
        self.columns = {wire: at for at, wire in enumerate(self.wires)}
        self.nodes: Ints = np.array([self.circuit.node_of[wire] for wire in self.wires], np.int64)
        self.costs: Floats = np.array([costs[wire] for wire in self.wires]) + _FREE_OF_CHARGE
        self.settable = [
            w for w, own in self.device.inputs.items() if own.settable and w not in skipped
        ]
        self.set_nodes = [self.circuit.node_of[wire] for wire in self.settable]
        self.set_costs: Floats = self.costs[[self.columns[wire] for wire in self.settable]]
        self.outputs: Bools = np.isin(self.wires, self.device.outputs)

    def to_detect(self) -> Step | None:
        """While no fault has shown: an input that is unknown, or else an output that is unread."""
        unseen = self.case.seen[-1, self.nodes] == FREE
        if not (unseen & self.outputs).any():
            return None
        for wire in self.device.inputs:
            if wire in self.columns and unseen[self.columns[wire]]:
                return Step(wire, {}, math.inf)
        values = self.guesses.values[:, -1, self.nodes]
        differing = (values != np.median(values, axis=0)).mean(axis=0)
        return self._best((1 + differing) * (unseen & self.outputs), self.costs, {})

    def to_isolate(self) -> Step | None:
        """The step with the most worth for its cost, among all points and some settings."""
        if not self.guesses.needed.any():
            return None
        best = self._best(*self._worth(self.guesses.values[:, -1], self.case.seen[-1]), {})
        # A setting is tried only if a perfect split after it could do better.
        most = math.log2(self.circuit.nodes.sizes.max())
        if best and best.merit >= most / (self.set_costs.min(initial=np.inf) + self.costs.min()):
            return best
        for seen, cost, earlier in self._settings(len(self.guesses.modes)):
            if best and best.merit >= most / (cost + self.costs.min()):
                continue
            if earlier is None:
                worth, costs = self._worth(self._simulated(self.guesses.modes, seen), seen)
            else:  # Faults are taken to show again as they did then.
                worth, costs = self._worth(self.guesses.values[:, earlier], self.case.seen[earlier])
                worth *= seen[self.nodes] == FREE
            step = self._best(worth, costs + cost, self._named(seen))
            if step and (not best or step.merit > best.merit):
                best = step
        return best

    def to_expose(self) -> Step | None:
        """While no fault has shown: the setting that shows the most named faults at an output.

        The mode `unknown` is left out, since no number of tests rules it out.
        """
        case, weights = self.case, self.posterior.modes.copy()
        count = len(weights)
        weights[:, 0] = weights[np.arange(count), self.circuit.free_modes[:count]] = 0
        components, modes = np.nonzero(weights)
        if not len(modes):
            return None
        faults = np.zeros((len(modes) + 1, len(case.priors)), np.int16)
        faults[np.arange(len(modes)), case.present[components]] = modes
        shares = weights[components, modes] / weights.sum()
        shares *= weights[components, modes] > 0.1 * case.priors[case.present[components], modes]
        best = None
        for seen, cost, earlier in self._settings(len(faults)):
            if earlier is None:
                values = self._simulated(faults, seen, same_noise=True)[:, self.nodes]
                shown = shares @ (values[:-1] != values[-1]) * self.outputs
                step = self._best(shown, self.costs + cost, self._named(seen))
                if step and (not best or step.merit > best.merit):
                    best = step
        return best

    def leaves_settings_untried(self) -> bool:
        """Whether the inputs can be set in some way that no occasion has had."""
        tried = {row.tobytes() for row in self.case.seen[:, self.set_nodes]}
        return len(tried) < math.prod(self.circuit.nodes.sizes[self.set_nodes].tolist())

    def _best(self, worth: Floats, costs: Floats, setting: Mapping[str, Value]) -> Step | None:
        merits = rounded(worth / costs)
        if not merits.any():
            return None
        return Step(self.wires[merits.argmax()], setting, merits.max())

    def _worth(self, values: Values, seen: Values) -> tuple[Floats, Floats]:
        """Each point's worth and the cost that counts, if the guesses give these values."""
        bits = information(values[:, self.nodes], self.guesses.explanations)
        # What it costs to see each node: nothing if it has been seen, and no end if it cannot be.
        prices = np.full(len(seen), np.inf)
        prices[self.nodes], prices[seen != FREE] = self.costs, 0
        proves = np.zeros(len(seen))
        for component, draws in self.unproven:
            pins = self.proofs.pins[component]
            rows = Counter(map(tuple, values[draws[:, None], pins].tolist()))
            own_prices = tuple(prices[pins].tolist())
            for row, count in rows.most_common(_MOST_PROOFS):
                for pin in self.proofs.needs(component, row, own_prices):
                    proves[pins[pin]] += count / len(values)
        needed = np.minimum(proves[self.nodes], 1)
        helps = (bits + needed >= LEAST_WORTH) & (seen[self.nodes] == FREE)
        return (bits + _PROOF_BITS * needed) * helps, self.costs * (1 - _PROOF_DISCOUNT * needed)

    def _settings(self, guesses: int) -> Iterator[tuple[Values, float, int | None]]:
        """Yield the inputs of other occasions, with the cost of going there.

        The last of each three is the earlier occasion that had those inputs, if one did.
        """
        case, nodes = self.case, self.set_nodes
        if not nodes:
            return
        now = case.seen[-1, nodes]
        blank = np.full_like(case.seen[-1], FREE)
        fixed = [self.circuit.node_of[wire] for wire in self.device.inputs]
        blank[fixed] = case.seen[-1, fixed]
        tried: dict[tuple[int, ...], list[int]] = {}
        for occasion in np.flatnonzero((case.units == case.units[-1]).all(axis=1)).tolist():
            tried.setdefault(tuple(case.seen[occasion, nodes].tolist()), []).append(occasion)
        room = min(_MOST_SETTINGS, max(4, _SETTING_WORK // (guesses * len(blank))))
        # A setting is gone back to at most twice, so a fault that comes and goes ends the search.
        earlier = {own: at[0] for own, at in tried.items() if len(at) < 3 and FREE not in own}
        untried = self._untried(now, room) if len(case.seen) < MOST_OCCASIONS else []
        for setting in dict.fromkeys([*list(earlier)[-room:], *untried]):
            if (setting in earlier or setting not in tried) and (changed := now != setting).any():
                seen = blank.copy()
                seen[nodes] = setting
                yield seen, float(self.set_costs @ changed), earlier.get(setting)

    def _untried(self, now: Values, room: int) -> list[tuple[int, ...]]:
        """All settings if they are few, and otherwise random ones, near the present one and far."""
        sizes = self.circuit.nodes.sizes[self.set_nodes]
        if math.prod(sizes.tolist()) <= room:
            return list(product(*map(range, sizes)))
        random = np.random.default_rng(len(self.case.seen))
        shares = np.geomspace(1 / len(sizes), 1, room)[:, None]
        changed = (random.random((room, len(sizes))) < shares) | (now == FREE)
        return list(
            map(tuple, np.where(changed, random.integers(0, sizes, changed.shape), now).tolist())
        )

    def _named(self, seen: Values) -> dict[str, Value]:
        """The inputs that are known on an occasion."""
        values = ((wire, seen[self.circuit.node_of[wire]]) for wire in self.device.inputs)
        return {wire: self.device.domains[wire][at] for wire, at in values if at != FREE}

    def _simulated(self, modes: Values, seen: Values, *, same_noise: bool = False) -> Values:
        """The nodes' values on a new occasion with these inputs, for each row of modes."""
        case = replace(self.case, seen=seen[None], units=self.case.units[-1:])
        values = np.tile(np.maximum(seen, 0) if same_noise else seen, (len(modes), 1, 1))
        simulate(case, modes, values)
        return values[:, 0]


def information(values: Values, groups: Ints) -> Floats:
    """The bits that each column tells about the rows' groups, less the bias of a finite sample."""
    found = np.zeros(values.shape[1])
    varies = (values != values[0]).any(axis=0)
    order, sizes, count = np.argsort(groups), np.bincount(groups), len(groups)
    values, starts = values[:, varies][order], np.cumsum(sizes) - sizes
    times_log = np.arange(count + 1) * np.log(np.maximum(np.arange(count + 1), 1))
    nats = np.full(
        values.shape[1], times_log[count] - times_log[sizes].sum() + (len(sizes) - 1) / 2
    )
    for value in range(values.max(initial=0) + 1):
        cells = np.add.reduceat(values == value, starts, dtype=np.int16)
        totals = cells.sum(axis=0)
        nats += times_log[cells].sum(axis=0) - times_log[totals]
        nats -= (np.count_nonzero(cells, axis=0) - (totals > 0)) / 2  # Miller and Madow.
    found[varies] = np.maximum(nats, 0) / (count * math.log(2))
    return found
