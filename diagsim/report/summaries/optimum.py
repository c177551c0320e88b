"""What a search over stock says to a reader."""

import math
from collections.abc import Iterator
from itertools import compress

import numpy as np

from diagsim.common.errors import listing
from diagsim.common.estimates import Estimate
from diagsim.common.options import option
from diagsim.common.summary import Grid, Summary
from diagsim.scenario.units import readable
from diagsim.spares.advice import Advice, Ceiling
from diagsim.spares.choice import PlannedReplacement
from diagsim.spares.frontier import Design

_ROWS_SHOWN, _MOST_COLUMNS, _MOST_PURCHASES = 15, 6, 40


def summary(advice: Advice) -> Summary:
    """Today's stock, the answer to the question, and some of the frontier."""
    source = (
        "the exact model" if advice.method == "exact" else f"fresh histories, seed {advice.seed}"
    )
    today = _gives(advice.today)
    return [
        f"{advice.name}: {len(advice.frontier):,} stocks on the frontier. "
        f"{'Figures' if advice.today.production else 'Availabilities'} are from {source}.",
        f"Today's stock costs {advice.today.cost:,.0f} and gives {today}."
        if math.isfinite(advice.today.cost)
        else f"Today's stock gives {today}, but part of it is unlimited, at no finite cost.",
        *(_when_to_replace(*planned) for planned in advice.preventive.items()),
        *_answer(advice),
        _frontier(advice),
        *(
            [f"The aim is availability. For the demand, give {option('aim', 'production')}."]
            if advice.today.production and advice.aim == "availability"
            else []
        ),
        *(
            [f"Not searched, for want of a `cost` or one-for-one refills: {listing(advice.kept)}."]
            if advice.kept
            else []
        ),
        "Assumed: " + " ".join(advice.assumptions),
    ]


def _gives(design: Design | Ceiling) -> str:
    if design.production:
        return (
            f"an availability of {design.availability.percent} and "
            f"{design.production.percent} of the demand"
        )
    return design.availability.percent


def _when_to_replace(part: str, planned: PlannedReplacement) -> str:
    if planned.age is None or planned.saving is None:
        return f"Run {part} to failure: no earlier replacement clearly pays within the horizon."
    when = "at an age of" if planned.by == "age" else "every"
    return (
        f"Replace {part} {when} {readable(planned.age)}. Over the horizon, that costs "
        f"{_less(planned.saving)} than running it to failure."
    )


def _less(saving: Estimate) -> str:
    if saving.mean >= 0:
        return f"{saving:,.0f} less"
    return f"{Estimate(-saving.mean, -saving.high, -saving.low):,.0f} more"


def _answer(advice: Advice) -> Iterator[str | Grid]:
    """The best stock and its shopping list, or else why there is none."""
    is_for_production = advice.aim == "production"
    target = f"{100 * (advice.target or 0):.10g}%" + " of the demand" * is_for_production
    if advice.best:
        stock = "The stock of least total cost"
        if advice.budget is not None:
            stock = f"The best stock for {advice.budget:,.0f}"
        elif advice.target is not None:
            stock = f"The best stock to reach {target}"
        yield f"{stock} costs {advice.best.cost:,.0f} and gives {_gives(advice.best)}."
        if advice.target and getattr(advice.best, advice.aim).low < advice.target:
            yield f"Its interval reaches below the target. More {option('effort')} narrows it."
        if total := advice.best.total_cost:
            saving = f" That is {_less(advice.saving)} than today." if advice.saving else ""
            yield f"With its running cost over the horizon it comes to {total:,.0f}.{saving}"
        yield _shopping(advice)
    elif advice.ceiling:
        yield (
            f"No stock found reaches {target}. "
            f"With ample stock the ceiling is {_gives(advice.ceiling)}."
        )
        if causes := [f"{cause} {share:.0%}" for cause, share in advice.ceiling.causes.items()]:
            yield (
                f"The {'loss' if is_for_production else 'downtime'} left is {listing(causes)}, "
                f"most of it from {listing(advice.ceiling.components)}."
            )
    elif advice.budget is not None:
        yield (
            "No stock is within the budget: "
            f"what is not searched already costs {advice.frontier[0].cost:,.0f}."
        )


def _shopping(advice: Advice) -> str | Grid:
    """What to buy or, of a long list, what involves the most money."""
    changes, title = advice.purchases, "Shopping list"
    if len(changes) > _MOST_PURCHASES:
        title += (
            f" (the {_ROWS_SHOWN} largest sums of {len(changes):,}; "
            f"{option('shopping_list')} writes all)"
        )
        changes = sorted(changes, key=lambda own: -abs(own.cost))[:_ROWS_SHOWN]
    rows = [
        (own.item, "unlimited", str(own.best), "")
        if own.today is None
        else (own.item, str(own.today), str(own.best), f"{own.buy:+}")
        for own in changes
    ]
    header = "Item", "Today", "Best", "Buy"
    return Grid(title, header, rows) if rows else "That is today's stock."


def _frontier(advice: Advice) -> Grid:
    """Some stocks along the frontier, with a column for each shelf if those are few."""
    shown = np.unique(np.linspace(0, len(advice.frontier) - 1, _ROWS_SHOWN).round().astype(int))
    designs = [advice.frontier[at] for at in shown]
    units = np.array([list(design.quantities.values()) for design in designs])
    varies = (units != units[0]).any(axis=0)
    items, units = list(compress(designs[0].quantities, varies)), units[:, varies]
    if len(items) > _MOST_COLUMNS:
        items, units = ["Items"], units.sum(axis=1, keepdims=True)
    rows = [
        (f"{design.cost:,.0f}", getattr(design, advice.aim).percent, *map(str, own))
        for design, own in zip(designs, units, strict=True)
    ]
    title = "The frontier"
    if len(rows) < len(advice.frontier):
        title += f" ({len(rows)} of its stocks; {option('out')} writes all)"
    return Grid(title, ("Cost", advice.aim.capitalize(), *items), rows)
