"""What an analysis of weak points says to a reader."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import TYPE_CHECKING

from diagsim.common.errors import counted, listing
from diagsim.common.summary import Grid
from diagsim.scenario.assumptions import flattering_defaults
from diagsim.scenario.features import features_of
from diagsim.scenario.model import Scenario
from diagsim.scenario.units import readable

if TYPE_CHECKING:
    from diagsim.evaluation.weak_points import Analysed
    from diagsim.structure.open_psa.reader import FaultTree
    from diagsim.structure.weak_points import CutSet, WeakPoints

MOST_ROWS = 12


def headline(
    name: str,
    is_fault_tree: bool,
    hours: float | None,
    runs: int,
    probability: float | None,
    ends: tuple[float, float],
) -> str:
    subject = name + (f", {readable(hours)}" if hours is not None else "")
    if probability is None:
        return (
            f"{subject}: the probability of the top event is from {ends[0]:.5g} to {ends[1]:.5g}."
        )
    if is_fault_tree:
        return f"{subject}: the probability of the top event is {probability:.6g}."
    return f"{subject}: {unavailability(probability, ends, runs)}"


def unavailability(mean: float, ends: tuple[float, float], runs: int) -> str:
    if not runs:
        return f"the mean unavailability is {mean:.5g}, solved exactly."
    histories = counted(runs, "history", "histories")
    return (
        f"the mean unavailability is {mean:.3g} ({ends[0]:.3g} to {ends[1]:.3g}), from {histories}."
    )


def findings(found: WeakPoints, subject: str, *, is_rough: bool) -> Iterator[str]:
    """The single points of failure, the number of cut sets, and what matters most."""
    if alone := found.single_points_of_failure:
        yield f"{counted(len(alone), 'single point')} of failure: {listing(alone)}."
    else:
        yield "There is no single point of failure."
    if (count := found.cut_set_count) is not None:
        number = f"{count:,}" if count < 10**15 else f"about {Decimal(count):.3g}"
        yield f"It has {number} minimal cut set{'s' * (count != 1)}."
    if is_rough:
        yield (
            "Its components depend on one another. If they did not, the unavailability would be "
            f"{found.probability_if_independent:.3g}, so the figures below are only a rough guide."
        )
    for name, own in islice(found.importance.items(), 1):
        if own.fussell_vesely > 0 and not is_rough:
            yield f"If {name} never failed, {_share(own.fussell_vesely)} of {subject} would go."


def grids(found: WeakPoints, kind: str) -> Iterator[Grid]:
    total = found.probability_if_independent or math.nan
    if found.cut_sets:
        rows = [
            (members(own), f"{own.probability:.4g}", _share(own.probability / total))
            for own in found.cut_sets
        ]
        yield Grid("The likeliest cut sets", ("Cut set", "Probability", "Share"), rows)
    ranked = [
        (
            name,
            f"{own.probability:.4g}",
            f"{own.birnbaum:.4g}",
            _share(own.fussell_vesely),
            _ratio(own.raw),
            _ratio(own.rrw),
        )
        for name, own in islice(found.importance.items(), MOST_ROWS)
    ]
    if ranked:
        more = f": the first {len(ranked)} of {len(found.importance):,}"
        header = (kind, "Probability", "Birnbaum", "Fussell-Vesely", "Achievement", "Reduction")
        yield Grid("Importance" + more * (len(found.importance) > len(ranked)), header, ranked)


def members(cut_set: CutSet) -> str:
    return listing(cut_set.components, most=8) or "(no event at all)"


def _share(share: float) -> str:
    return "" if math.isnan(share) else f"{100 * share:.3g}%"


def _ratio(ratio: float) -> str:
    return "" if math.isnan(ratio) else "infinite" if math.isinf(ratio) else f"{ratio:,.4g}"


def of_fault_tree(tree: FaultTree) -> Iterator[str]:
    yield "Basic events are independent, apart from common-cause groups."
    if tree.is_uncertain:
        yield "An uncertain value counts as its mean."
    if tree.in_other_units:
        yield f"Times are in hours, and units are not converted: {listing(tree.in_other_units, 6)}."


def left_out(found: WeakPoints, cut_sets: int) -> Iterator[str]:
    if found.probability_if_independent is None:
        yield "It is too entangled to solve, so it has bounds, and no cut sets or importance."
    elif cut_sets and found.cut_set_count is None:
        yield "The cut sets are too many to count."


def of_scenario(scenario: Scenario, analysed: Analysed) -> Iterator[str]:
    """What ties the components together, which cut sets and importance leave out."""
    sizes = Counter(component.part for component in scenario.components)
    pooled = [
        name
        for name, part in scenario.parts.items()
        if part.stock is not None and sizes[name] > 1 and (part.stock or not part.is_one_time_buy)
    ]
    used = features_of(scenario)
    ties = {
        f"the spares of {listing(pooled, 6)}": pooled,
        "the crews": scenario.crews and analysed.runs,
        "the workbenches": scenario.workbenches and analysed.runs,
        "the sites": scenario.sites,
        "standby": "Block.kind=standby" in used,
        "ageing only while the system is up": scenario.ageing == "system_up",
        "planned work": analysed.runs and used & {"Part.maintenance", "Part.inspection"},
        "common causes": scenario.common_causes,
    }
    apart, mean = analysed.found.probability_if_independent or 0.0, analysed.unavailability.mean
    named = [tie for tie, applies in ties.items() if applies]
    if analysed.runs or not math.isclose(apart, mean, rel_tol=1e-4, abs_tol=1e-15):
        each = "its simulated mean" if analysed.runs else "its own probability over time"
        yield (
            f"Cut sets and importance take each component as independent, with {each}, which "
            f"gives an unavailability of {apart:.3g}."
        )
        if named:
            yield f"They leave out how components are tied by {'; '.join(named)}."
    if scenario.common_causes:
        yield "A common cause is an event of its own, named after its members in brackets."
    yield from flattering_defaults(scenario)
