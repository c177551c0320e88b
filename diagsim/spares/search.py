"""The designs on and near a catalogue's frontier of cost against unavailability."""

import math

import numpy as np

from diagsim.common import progress
from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.common.compiled import entry_point, inlined
from diagsim.spares.catalogue import Catalogue

WORK_BUDGET = 3e9  # In multiplications, so that the answer does not depend on the machine.
_MOST_DESIGNS = 400_000
_MOST_CELLS = 20_000_000
_MANY_GROUPS, _GROUPS_FOR_EACH_STEP = 200, 25


def promising_designs(catalogue: Catalogue, budget: float | None = None) -> tuple[Ints, Floats]:
    """Designs and their unavailabilities: every one if that is affordable, or else a search's."""
    affordable = min(
        WORK_BUDGET / catalogue.work_per_design, _MOST_DESIGNS, _MOST_CELLS / len(catalogue.sizes)
    )
    varied = np.flatnonzero(catalogue.sizes > 1)
    if math.prod(catalogue.sizes.tolist()) <= affordable:
        grid = (
            np.indices(catalogue.sizes[varied].tolist() or [1]).reshape(max(len(varied), 1), -1).T
        )
        designs = np.zeros((len(grid), len(catalogue.sizes)), np.int64)
        designs[:, varied] = grid
        return designs, catalogue.unavailabilities(designs)
    designs = _marginal_path(catalogue, np.zeros_like(catalogue.sizes), np.inf)
    if budget is not None and (within := designs[catalogue.costs(designs) <= budget]).size:
        designs = np.vstack([designs, _marginal_path(catalogue, within[-1], budget)[1:]])
    return _explore(catalogue, designs, affordable)


def on_frontier(costs: Floats, unavailabilities: Floats) -> Ints:
    """The designs that no cheaper one matches, by rising cost."""
    order = np.lexsort((unavailabilities, costs))
    best_before = np.append(np.inf, np.minimum.accumulate(unavailabilities[order])[:-1])
    return np.asarray(order[unavailabilities[order] < best_before * (1 - 1e-9) - 1e-14])


def shortfalls(costs: Floats, unavailabilities: Floats) -> Floats:
    """Each design's unavailability over the best for its cost. It is 1 on the frontier."""
    order = np.lexsort((unavailabilities, costs))
    # Against the best that is strictly before it, a tie with a cheaper design is no longer 1.
    floor = 1e-13
    best = np.minimum.accumulate(unavailabilities[order])
    ratios = np.empty(len(costs))
    ratios[order] = (unavailabilities[order] + floor) / (best + floor) + 1e-9
    ratios[on_frontier(costs, unavailabilities)] = 1.0
    return ratios


def neighbours(catalogue: Catalogue, designs: Ints) -> Ints:
    """One choice up or down in one group."""
    varied = np.flatnonzero(catalogue.sizes > 1)
    steps = np.zeros((len(varied), len(catalogue.sizes)), np.int64)
    steps[np.arange(len(varied)), varied] = 1
    moved = (designs[:, None] + np.vstack([steps, -steps])).reshape(-1, len(catalogue.sizes))
    return moved[((moved >= 0) & (moved < catalogue.sizes)).all(axis=1)]


def unseen(designs: Ints, seen: set[bytes]) -> Bools:
    """Which designs are new. They are added to `seen`."""
    is_new = np.zeros(len(designs), bool)
    for at, design in enumerate(designs.astype(np.int16)):
        is_new[at] = (key := design.tobytes()) not in seen
        seen.add(key)
    return is_new


def _explore(catalogue: Catalogue, designs: Ints, affordable: float) -> tuple[Ints, Floats]:
    """Pareto local search: try the neighbours of the designs that are nearest to the frontier."""
    seen: set[bytes] = set()
    designs = designs[unseen(designs, seen)]
    values, expanded = catalogue.unavailabilities(designs), np.zeros(len(designs), bool)
    per_design = 2 * np.count_nonzero(catalogue.sizes > 1)
    while (room := int((affordable - len(designs)) / per_design)) > 0 and not expanded.all():
        distance = np.where(expanded, np.inf, shortfalls(catalogue.costs(designs), values))
        count = min(
            room, max(np.count_nonzero(distance == 1), len(designs) // (8 * per_design), 20)
        )
        chosen = np.argsort(distance, kind="stable")[:count]
        expanded[chosen] = True
        fresh = neighbours(catalogue, designs[chosen])
        fresh = fresh[unseen(fresh, seen)]
        designs, expanded = (
            np.vstack([designs, fresh]),
            np.append(expanded, np.zeros(len(fresh), bool)),
        )
        values = np.append(values, catalogue.unavailabilities(fresh))
    return designs, values


def _marginal_path(catalogue: Catalogue, start: Ints, budget: float) -> Ints:
    """Marginal analysis: keep buying whatever adds the most log availability for its cost.

    A step may skip choices, since a first spare can be worth less than a second. Among very many
    groups, the best few take theirs together, so that the path's length does not grow with them.
    """
    offsets = np.cumsum([0, *(group.tables.shape[1] for group in catalogue.groups)])
    together = max(len(catalogue.groups) // _GROUPS_FOR_EACH_STEP, 1)
    together = together if len(catalogue.groups) > _MANY_GROUPS else 1
    path = [start]
    with progress.task("Finding the best next spares", None):
        while (design := _next_design(catalogue, path[-1], budget, offsets, together)) is not None:
            path.append(design)
    return np.array(path)


def _next_design(
    catalogue: Catalogue, design: Ints, budget: float, offsets: Ints, together: int
) -> Ints | None:
    """The design after the best steps that the budget allows, or None if there are none."""
    if (design == catalogue.sizes - 1).all():
        return None
    now = design + catalogue.first_choices
    availability, slopes = catalogue.polynomial.slopes(
        catalogue.tables, catalogue.first_rows[now], catalogue.weights, offsets
    )
    money = budget - float(catalogue.costs(design))
    worths, choices = _best_steps(
        catalogue.tables,
        catalogue.first_rows,
        catalogue.choice_costs,
        now,
        catalogue.first_choices + catalogue.sizes,
        slopes,
        offsets,
        availability,
        money,
    )
    best = np.argsort(-worths, kind="stable")[: min(together, np.count_nonzero(worths))]
    prices = catalogue.choice_costs[choices[best]] - catalogue.choice_costs[now[best]]
    best = best[np.cumsum(prices) <= money]
    if len(best):
        following = design.copy()
        following[best] += choices[best] - now[best]
        return following
    if money < np.inf or availability > 1e-200:
        return None
    return np.minimum(
        design + 1, catalogue.sizes - 1
    )  # So little works that no spare shows a gain.


@entry_point
def _best_steps(
    tables: Floats,
    first_rows: Ints,
    costs: Floats,
    now: Ints,
    ends: Ints,
    slopes: Floats,
    offsets: Ints,
    availability: float,
    money: float,
) -> tuple[Floats, Ints]:
    """Each group's best next choice, and its gain for its price, which is 0 if it has none.

    The availability is linear in any one group's table, so the slopes give each gain exactly.
    """
    worths, choices = np.zeros(len(now)), now.copy()
    for group in range(len(now)):
        own = slopes[offsets[group] : offsets[group + 1]]
        most = _gain(tables, first_rows[now[group]], first_rows[ends[group] - 1], own)
        for choice in range(now[group] + 1, min(ends[group], now[group] + 16)):
            price = costs[choice] - costs[now[group]]
            if price > money or most <= worths[group] * price * availability:
                break  # Not even ample stock would be worth more at this price.
            gain = _gain(tables, first_rows[now[group]], first_rows[choice], own)
            if gain > 1e-13 * availability > 0:
                worth = math.log1p(gain / availability) / max(price, 1e-200)
                if worth > worths[group]:
                    worths[group], choices[group] = worth, choice
    return worths, choices


@inlined
def _gain(tables: Floats, old: int, new: int, slopes: Floats) -> float:
    """The availability that is gained from a group's table at one row to that at another."""
    gain = 0.0
    for pattern in range(len(slopes)):
        for column in range(tables.shape[1]):
            change = tables[new + pattern, column] - tables[old + pattern, column]
            gain += slopes[pattern, column] * change
    return gain
