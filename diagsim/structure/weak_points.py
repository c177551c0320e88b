"""Single points of failure, cut sets and importance, for independent events."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.structure.cut_sets import CutSets
from diagsim.structure.decision_diagram import DecisionDiagram
from diagsim.structure.steps import TooEntangled

if TYPE_CHECKING:
    import pandas as pd

_MOST_COUNTED = 10**1000  # Python will not print a number that is very much longer.
_FEW_DIGITS_LEFT = 1e-6  # Of a difference that is this share of its terms.
_CANDIDATES = 4  # For each cut set listed, where probabilities change with time.


@dataclass(frozen=True)
class CutSet:
    """Components or events that together bring the system down, with none to spare.

    Attributes
    ----------
    components : list of str
        Their ids.
    probability : float
        The probability that all of them are down at once.
    """

    components: list[str]
    probability: float


@dataclass(frozen=True)
class Importance:
    """How much one component or event matters.

    Q is the probability that the system is down. It is Q1 if this one is always down, and Q0 if it
    never is. Where Q is 0, the three ratios are not numbers.

    Attributes
    ----------
    probability : float
        The probability that it is down itself.
    birnbaum : float
        Q1 - Q0: the probability that it decides whether the system is down.
    fussell_vesely : float
        (Q - Q0) / Q: the share of Q that would go if it never failed.
    raw : float
        Q1 / Q: the risk achievement worth, or how many times likelier failure is while it is down.
    rrw : float
        Q / Q0: the risk reduction worth. It is infinite if the system cannot fail without it.
    """

    probability: float
    birnbaum: float
    fussell_vesely: float
    raw: float
    rrw: float


class Events(NamedTuple):
    """The names of the events, and their probabilities at some times, each with a weight."""

    names: Sequence[str]
    probabilities: Floats
    weights: Floats

    @property
    def means(self) -> Floats:
        return self.probabilities @ self.weights

    def likeliest_first(self, events: Ints) -> list[str]:
        order = np.argsort(-self.means[events].astype(np.float32), kind="stable")
        return [self.names[at] for at in events[order]]


@dataclass(frozen=True, repr=False)
class WeakPoints:
    """What independent events give. `api.analyze.Analysis` describes each field."""

    probability_if_independent: float | None
    single_points_of_failure: list[str]
    cut_set_count: int | None
    cut_sets: list[CutSet]
    importance: dict[str, Importance]

    def importance_table(self) -> pd.DataFrame:
        """Return `importance` with a row for each component or event."""
        import pandas as pd

        rows = [(name, *vars(own).values()) for name, own in self.importance.items()]
        return pd.DataFrame(rows, columns=["id", *(own.name for own in fields(Importance))])

    def cut_set_table(self) -> pd.DataFrame:
        """Return `cut_sets` with a row for each."""
        import pandas as pd

        rows = [(", ".join(c.components), len(c.components), c.probability) for c in self.cut_sets]
        return pd.DataFrame(rows, columns=["components", "size", "probability"])


def weak_points(diagram: DecisionDiagram, events: Events, cut_sets: int) -> WeakPoints:
    """List so many `cut_sets`. With 0 they are not counted either."""
    probability, importance = _importance(diagram, events)
    count, listed = _cut_sets(diagram, events, cut_sets) if cut_sets else (None, [])
    return WeakPoints(probability, _single_points(diagram, events), count, listed, importance)


def _single_points(diagram: DecisionDiagram, events: Events) -> list[str]:
    """The events that cause the failure alone, likeliest first."""
    _, slopes = diagram.birnbaum(np.zeros((diagram.events, 1)))
    return events.likeliest_first(np.flatnonzero(slopes[:, 0] > 0))


def _importance(diagram: DecisionDiagram, events: Events) -> tuple[float, dict[str, Importance]]:
    """The mean probability of the failure, and each event's importance, the greatest first."""
    _, own, weights = events
    by_time, slopes = diagram.birnbaum(own)
    total, gone = by_time @ weights, (own * slopes) @ weights
    never, always = total - gone, total + ((1 - own) * slopes) @ weights
    for value, found in enumerate((never, always)):
        for at in np.flatnonzero(found < _FEW_DIGITS_LEFT * total):
            changed = own.copy()
            changed[at] = value
            found[at] = diagram.probability(changed) @ weights
    with np.errstate(all="ignore"):
        rows = np.transpose(
            [events.means, slopes @ weights, gone / total, always / total, total / never]
        )
    ranked = np.lexsort((-rows[:, 1].astype(np.float32), -rows[:, 2].astype(np.float32)))
    return float(total), {events.names[at]: Importance(*rows[at].tolist()) for at in ranked}


def _cut_sets(
    diagram: DecisionDiagram, events: Events, wanted: int
) -> tuple[int | None, list[CutSet]]:
    """How many minimal cut sets there are, unless that takes too much work, and the likeliest."""
    with suppress(TooEntangled):
        family = CutSets.of(diagram)
        candidates = wanted * (_CANDIDATES if len(events.weights) > 1 else 1)
        found = [
            (float(events.probabilities[own].prod(axis=0) @ events.weights), own)
            for own in family.likeliest(events.means, candidates)
        ]
        found.sort(key=lambda item: (-float(f"{item[0]:.12g}"), len(item[1]), item[1]))
        listed = [CutSet([events.names[at] for at in own], value) for value, own in found[:wanted]]
        return count if (count := family.count()) < _MOST_COUNTED else None, listed
    return None, []
