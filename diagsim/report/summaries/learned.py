"""What a learner's findings say to a reader."""

import math
from collections.abc import Iterator
from typing import Any

from diagsim.common.errors import counted, listing
from diagsim.common.estimates import Estimate
from diagsim.common.summary import Grid, Summary, shortened
from diagsim.learning.findings import Findings
from diagsim.learning.forecast import figure
from diagsim.report.summaries.bounds import figures
from diagsim.scenario.units import readable

_RISKS_SHOWN, _GROUPS_SHOWN = 10, 30
_CONVINCING = 0.9
_AGE_EFFECTS_NAMED = 4


def summary(found: Findings) -> Summary:
    """How often faults come, what makes them likelier, and the riskiest components."""
    yearly = found.faults_per_year_interval
    pace = f" They now come at {_in_figures(yearly)} a year." if yearly else ""
    parts: Summary = [
        f"{found.learner} learned from {counted(found.faults, 'fault')} on "
        f"{counted(len(found.probabilities), 'component')}.{pace}",
        *([str(found.window)] if found.window else []),
        *found.notes,
    ]
    parts += _about_age(found)
    if found.fails_within is not None and found.within_hours:
        parts.append(
            f"Within {readable(found.within_hours)}, expect a fault on about "
            f"{figure(found.fails_within.sum())} of the components."
        )
    if found.half_life_years:
        parts.append(
            "The pattern drifts, so a fault's weight halves every "
            f"{found.half_life_years:.2g} years."
        )
    parts.append(Grid("Columns of the inventory", ("Column", "Use"), list(found.columns.items())))
    parts += _what_matters(found)
    if found.tree:
        groups = sorted(found.tree.groups, key=lambda group: -group.faults / len(group.components))
        rows = [(g.rule, f"{len(g.components):,}", f"{g.faults:,}") for g in groups[:_GROUPS_SHOWN]]
        title = (
            f"{len(groups):,} groups: L1 {found.tree.model_bits:,.3f} + L2 "
            f"{found.tree.data_bits:,.3f} bits, "
            + ("proven shortest" if found.tree.optimal else "the shortest found")
        )
        parts.append(Grid(title, ("Rule", "Components", "Faults"), rows))
    return [*parts, _risks(found)]


def _about_age(found: Findings) -> Iterator[str]:
    """Say whether the time since the last fault or renewal matters, and for whom."""
    if (found.age_matters or 0) < 0.5:
        return
    claims = {
        "wear-out": "Faults grow likelier with the time since the last fault or renewal",
        "early faults": "Faults are likeliest soon after the last fault or renewal",
    }
    sentences = []
    for kind, claim in claims.items():
        effects = [effect for effect in found.age_effects if effect.kind == kind]
        effects.sort(key=lambda effect: -abs(math.log(effect.shape.mean)))
        named = [f"{it.group} (shape {it.shape.mean:.2g})" for it in effects[:_AGE_EFFECTS_NAMED]]
        if more := len(effects) - len(named):
            named.append(f"and {counted(more, 'more group')}")
        sentences += [f"{claim} for {'; '.join(named)}."] * bool(effects)
    if (found.age_matters or 0) >= _CONVINCING:
        vague = "The shares allow for the time since each component's last fault or renewal."
        yield " ".join(
            ["Age matters.", *sentences] if sentences else ["Age matters a little.", vague]
        )
    else:
        yield " ".join([f"Age may matter, with probability {found.age_matters:.0%}.", *sentences])


def _what_matters(found: Findings) -> Iterator[str | Grid]:
    rows = [
        (
            i.name,
            f"{i.probability:.0%}",
            *(f"{shortened(value)} (x{effect:.2g})" for value, effect in (i.highest, i.lowest)),
        )
        for i in found.influences
        if i.probability >= _CONVINCING
    ]
    if rows:
        yield Grid(
            "What matters", ("Factor", "Probability", "Riskiest value", "Safest value"), rows
        )
    if unclear := [i.name for i in found.influences if i.probability < _CONVINCING]:
        yield f"No clear effect, given the rest: {listing(unclear, most=30)}."


def _risks(found: Findings) -> Grid:
    def shown(row: Any, name: str, prefix: str, spec: str) -> str:
        interval = (
            f" ({row[f'{prefix}low']:{spec}} to {row[f'{prefix}high']:{spec}})"
            if "low" in row
            else ""
        )
        return f"{row[name]:{spec}}{interval}"

    rows = [
        {
            "Component": row["id"],
            "Faults": f"{row['faults']:,}",
            "Share of the next fault": shown(row, "probability", "", ".3%"),
            **(
                {"Faults a year": shown(row, "faults_per_year", "per_year_", ".3g")}
                if found.faults_per_year
                else {}
            ),
            **(
                {f"Fails within {readable(found.within_hours)}": _chance(row["fails_within"])}
                if found.within_hours
                else {}
            ),
            **({"Risk": figures(row["risk"])} if "risk" in row else {}),
        }
        for row in found.ranking.head(_RISKS_SHOWN).to_dict("records")
    ]
    return Grid("The riskiest components", list(rows[0]), [list(row.values()) for row in rows])


def _chance(probability: float) -> str:
    """Spell a probability so that neither a small one nor a large one looks certain."""
    if probability > 0.999:
        return "over 99.9%"
    return (
        f"{100 * probability:.3g}%" if probability >= 1e-6 or not probability else "under 0.0001%"
    )


def _in_figures(rate: Estimate) -> str:
    """Spell a rate with enough decimals to show a rare fault's rate as more than 0.0."""
    least = rate.low or rate.mean or rate.high
    return f"{rate:,.{min(max(-math.floor(math.log10(least)), 1), 6)}f}"
