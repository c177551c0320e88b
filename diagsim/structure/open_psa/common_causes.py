"""A common-cause group as independent events, each of which fails some of its members."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import combinations

from diagsim.common.errors import quote, unknown
from diagsim.structure.open_psa.elements import Element
from diagsim.structure.open_psa.expressions import probability_of

MOST_EVENTS = 10_000
_MODELS = ("beta-factor", "MGL", "alpha-factor", "phi-factor")


def members_of(group: Element) -> list[Element]:
    if [own.tag for own in group.children[:2]] != ["members", "distribution"]:
        raise group.error("a group needs <members>, <distribution> and its factors, in that order.")
    if len(members := group.children[0].children) < 2:
        raise group.error("a group needs at least two members. Add the others.")
    return members


def events_of(group: Element, named: Callable[[Element], float]) -> dict[tuple[int, ...], float]:
    """The probability of each event, by the places of the members that it fails."""
    size, name = len(members_of(group)), quote(group.text("name"))
    _, distribution, factors = group.holding(3)
    total = probability_of(distribution, named, f"the probability of {name}")
    shares = _shares(
        group, size, factors.holding() if factors.tag == "factors" else [factors], named
    )
    if sum(math.comb(size, level) for level in shares) > MOST_EVENTS:
        raise group.error(f"{name} has over {MOST_EVENTS:,} combinations. Use a beta factor.")
    return {
        members: total * share
        for level, share in shares.items()
        for members in combinations(range(size), level)
    }


def _shares(
    group: Element, size: int, given: list[Element], named: Callable[[Element], float]
) -> dict[int, float]:
    """By number of members: one such event's probability, over that of a member's failure."""
    if (model := group.text("model")) not in _MODELS:
        raise group.error(unknown("model", model, _MODELS))
    first = {"beta-factor": size, "MGL": 2}.get(model, 1)
    factors, level = {}, first - 1
    for factor in given:
        level = factor.whole_number("level", size) if "level" in factor.attributes else level + 1
        factors[level] = probability_of(factor, named, "a factor")
    if sorted(factors) != list(range(first, first + len(given))) or max(factors) > size:
        raise group.error(f"{model} needs one factor for each level from {first}, up to {size}.")
    if model == "beta-factor":
        return {1: 1 - factors[size], size: factors[size]}
    if model == "MGL":
        return {
            k: math.prod(factors[j] for j in range(2, k + 1))
            * (1 - factors.get(k + 1, 0))
            / math.comb(size - 1, k - 1)
            for k in range(1, max(factors) + 1)
        }
    if model == "phi-factor":
        if not math.isclose(sum(factors.values()), 1, abs_tol=1e-4):
            raise group.error(f"the factors add up to {sum(factors.values()):g}. Make that 1.")
        return factors
    if not (failed := sum(k * alpha for k, alpha in factors.items())):
        raise group.error("every factor is 0. Make them add up to 1.")
    return {k: k * factors[k] / failed / math.comb(size - 1, k - 1) for k in sorted(factors)}
