"""What fitted lives say to a reader."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from diagsim.common.errors import counted, listing
from diagsim.common.estimates import Estimate
from diagsim.common.summary import Grid, Summary, shortened
from diagsim.lives.families import USUAL_SHAPES
from diagsim.lives.recurrent import ProcessFit
from diagsim.lives.results import LifeFit
from diagsim.lives.study import Study
from diagsim.report.summaries.ages import AgeUnit
from diagsim.report.summaries.bounds import bounded, figures

Fit = TypeVar("Fit", bound=LifeFit | ProcessFit)

_GROUPS_SHOWN, _GROUPS_TOLD, _UNITS_SHOWN = 30, 8, 10
_ANY_SHAPE = "for any Weibull shape from {:g} to {:g}".format(*USUAL_SHAPES)
_VERDICTS = {"does_not_pay": "it does not pay", "unproven": "not shown to pay"}


def summary(study: Study) -> Summary:
    """What was read, then each group's fit, and what follows from it in plain words."""
    unit, fits = AgeUnit.of(study), study.fits
    failures = sum(fit.failures for fit in fits)
    groups = (
        f" in {counted(len({f.group for f in fits}), 'group')}" if fits[0].group is not None else ""
    )
    lives = [fit for fit in fits if isinstance(fit, LifeFit)]
    processes = [fit for fit in fits if isinstance(fit, ProcessFit)]
    if modes := {fit.mode for fit in lives} - {None}:
        opening = (
            f"Fitted lives to {counted(failures, 'failure')} by {counted(len(modes), 'mode')}"
            f"{groups}. Each is the life if no other mode could end it."
        )
    elif lives:
        suspensions = counted(sum(fit.suspensions for fit in lives), "suspension")
        opening = f"Fitted lives to {counted(failures, 'failure')} and {suspensions}{groups}."
    else:
        opening = f"Fitted the power-law process to {counted(failures, 'fault')}{groups}."
    parts: Summary = [
        f"{opening} Ages are in {unit.name}.",
        *([str(study.window)] if study.window else []),
        *map(str, study.rows),
        *study.notes,
    ]
    parts += _lives(lives, unit) if lives else _processes(processes, unit)
    if fits[0].replacement:
        parts += _replacements(_shown([*lives, *processes]), unit)
    return parts


def as_table(study: Study) -> pd.DataFrame:
    """A row for each group, with three columns for each estimate."""
    rows, has_modes = [], _has_modes(study.fits)
    for fit in study.fits:
        row: dict[str, object] = {"group": fit.group}
        row |= {"mode": getattr(fit, "mode", None)} if has_modes else {}
        row |= {"distribution": fit.distribution}
        row |= {"status": fit.status, "failures": fit.failures, "suspensions": fit.suspensions}
        row |= {"log_likelihood": fit.log_likelihood, "unit": study.unit}
        estimates = {"b10": fit.b10, "mean_life": fit.mean_life, **fit.parameters}
        estimates |= {f"effect_{name}": effect for name, effect in fit.effects.items()}
        if isinstance(fit, ProcessFit):
            row |= {"trend": fit.trend and fit.trend.direction, "within": fit.forecast.within}
            row |= {"p_value": fit.trend and fit.trend.p_value}
            estimates["forecast"] = fit.forecast.faults
        if advice := fit.replacement:
            row["replacement"] = advice.verdict
            estimates |= {"replacement_age": advice.age or Estimate.exact(float("nan"))}
            estimates |= {"cost_rate": advice.cost_rate, "saving": advice.saving}
            estimates |= {"run_to_failure_cost_rate": advice.run_to_failure_cost_rate}
        for name, estimate in estimates.items():
            row |= estimate.columns(name, f"{name}_")
        rows.append(row)
    return pd.DataFrame(rows)


def _has_modes(fits: Iterable[LifeFit | ProcessFit]) -> bool:
    return any(fit.label != fit.group for fit in fits)


def _shown(fits: Sequence[Fit]) -> list[Fit]:
    """All the groups, or those with the most failures."""
    if len(fits) <= _GROUPS_SHOWN:
        return list(fits)
    return sorted(fits, key=lambda fit: -fit.failures)[:_GROUPS_SHOWN]


def _grid(title: str, rows: Sequence[tuple[LifeFit | ProcessFit, dict[str, str]]]) -> Grid:
    """With a first column of groups, if there are any."""
    heading = "Mode" if _has_modes(fit for fit, _ in rows) else "Group"
    named = [
        cells if fit.label is None else {heading: shortened(fit.label), **cells}
        for fit, cells in rows
    ]
    return Grid(title, list(named[0]), [list(cells.values()) for cells in named])


def _title(what: str, fits: Sequence[object]) -> str:
    some = f": the {_GROUPS_SHOWN} of {len(fits):,} groups with the most failures"
    return f"{what}, with 95% intervals{some * (len(fits) > _GROUPS_SHOWN)}"


def _about(fit: LifeFit | ProcessFit, sentence: str) -> str:
    return sentence if fit.label is None else f"{shortened(fit.label)}: {sentence}"


def _lives(fits: list[LifeFit], unit: AgeUnit) -> Iterator[str | Grid]:
    shown = _shown(fits)
    rows = [
        {
            "Failures": f"{fit.failures:,}",
            "Suspensions": f"{fit.suspensions:,}",
            "B10 life": unit.age(fit.b10),
            "Mean life": unit.age(fit.mean_life),
        }
        for fit in shown
    ]
    yield _grid(_title("Lives", fits), list(zip(shown, rows, strict=True)))
    fitted = [
        (fit, {"Distribution": fit.distribution, "Parameters": _parameters(fit, unit)})
        for fit in shown
        if fit.status != "no_failure"
    ]
    if fitted:
        yield _grid("Distributions", fitted)
    if len(fits) <= _GROUPS_TOLD:
        yield from (_about(fit, words) for fit in fits if (words := _in_words(fit, unit)))
    else:
        yield from _by_kind(fits)
    if fits[0].effects:
        yield from _effects([fit for fit in shown if fit.status != "no_failure"] or shown)


def _parameters(fit: LifeFit | ProcessFit, unit: AgeUnit) -> str:
    ways = {"scale": unit.age, "mu": unit.log_age}
    return ", ".join(
        f"{name} {ways.get(name, bounded)(own)}" for name, own in fit.parameters.items()
    )


def _wear(fit: LifeFit) -> Estimate | None:
    """The evidence on wear-out: a shape that is 1 at a constant rate."""
    return fit.weibull_shape or fit.parameters.get("shape")


def _in_words(fit: LifeFit, unit: AgeUnit) -> str:
    least = (
        f"the B10 life is at least {unit.amount(fit.b10.low)} and the mean life at least "
        f"{unit.amount(fit.mean_life.low)}"
    )
    is_shaped = fit.weibull_shape is not None or fit.distribution != "exponential"
    if fit.status == "no_failure":
        if not fit.mean_life.low:
            return "No unit was watched for any time, so nothing can be said."
        return (
            f"No unit has failed, so there is only a bound: {least}{f', {_ANY_SHAPE}' * is_shaped}."
        )
    if fit.status == "one_failure":
        return f"One failure cannot show whether units wear out. Go by the bounds: {least}."
    if fit.status == "no_maximum":
        cause = "an effect or the shape" if fit.effects else "the shape"
        return (
            f"The data leave {cause} open: the likelihood has no finite maximum. The estimates "
            "keep "
            f"to usual values, so go by the bounds: {least}."
        )
    if fit.status == "borrowed":
        own = counted(fit.failures, "failure") if fit.failures else "no failure"
        return f"With {own} of its own, its fit leans on the other groups."
    if (shape := _wear(fit)) is None:
        return ""
    evidence = f"a {'Weibull ' * bool(fit.weibull_shape)}shape of {bounded(shape)}"
    if shape.low > 1:
        return f"Units wear out: they fail faster with age, at {evidence}."
    if shape.high < 1:
        return f"Young units fail fastest, at {evidence}."
    return f"The data do not show that age matters: they give {evidence}, and 1 is a constant rate."


def _by_kind(fits: list[LifeFit]) -> Iterator[str]:
    """One sentence for each kind of group, where there are too many for one each."""
    kinds: dict[str, list[str]] = {}
    for fit in fits:
        shape = _wear(fit) or Estimate.exact(1)
        by_shape = (
            "Units wear out" if shape.low > 1 else "Young units fail fastest" * (shape.high < 1)
        )
        kind = {
            "no_failure": "No unit has failed, so there are only lower bounds,",
            "one_failure": "One failure cannot show wear-out, so go by the bounds,",
            "no_maximum": "The likelihood has no finite maximum, so go by the bounds,",
            "borrowed": "There are few failures, so the fit leans on the other groups,",
        }.get(fit.status, by_shape)
        kinds.setdefault(kind, []).append(shortened(str(fit.label)))
    for kind, names in kinds.items():
        if kind:
            yield f"{kind} in {counted(len(names), 'group')}: {listing(names, most=_GROUPS_TOLD)}."


def _effects(fits: list[LifeFit]) -> Iterator[str | Grid]:
    rows = [
        (
            fit,
            {
                "Covariate": shortened(name),
                "On log life": bounded(effect),
                "Life is multiplied by": _factor(effect),
            },
        )
        for fit in fits
        for name, effect in fit.effects.items()
    ]
    yield _grid("The effect of one unit more", rows)
    averages = (f"{shortened(name)} {figures(value)}" for name, value in fits[0].at.items())
    yield f"Lives are for a unit with the average covariates: {listing(averages)}."


def _factor(effect: Estimate) -> str:
    with np.errstate(over="ignore"):
        return bounded(Estimate(*np.exp([effect.mean, effect.low, effect.high])))


def _processes(fits: list[ProcessFit], unit: AgeUnit) -> Iterator[str | Grid]:
    shown, ahead = _shown(fits), unit.duration(fits[0].forecast.within)
    rows = [
        {
            "Faults": f"{fit.failures:,}",
            "Parameters": _parameters(fit, unit),
            "Trend": fit.trend.direction if fit.trend else "untested",
            f"Faults in the next {ahead}": _count(fit.forecast.faults),
        }
        for fit in shown
    ]
    yield _grid(_title("Mended units", fits), list(zip(shown, rows, strict=True)))
    if len(fits) <= _GROUPS_TOLD:
        yield from (_about(fit, f"{_trend(fit)} {_forecast(fit, ahead)}") for fit in fits)
    due = [item for fit in fits for item in fit.forecast.by_component.items()]
    if len(due) > len(fits):
        worst = sorted(due, key=lambda item: -item[1])[:_UNITS_SHOWN]
        cells = [(shortened(name), figures(faults)) for name, faults in worst]
        yield Grid("The units with the most faults to come", ("Unit", "Expected"), cells)


def _count(faults: Estimate) -> str:
    return f"{figures(faults.mean)} ({faults.low:,.0f} to {faults.high:,.0f})"


def _trend(fit: ProcessFit) -> str:
    trend = fit.trend
    if trend is None:
        return {
            "no_failure": "There has been no fault, so there is only a bound on the rate.",
            "one_failure": "One fault cannot show a trend, so the rate is taken as constant.",
        }.get(fit.status, "The likelihood has no finite maximum, so the rate is taken as constant.")
    chance = "p < 0.001" if trend.p_value < 0.001 else f"p = {trend.p_value:.2g}"
    words = {
        "worsening": f"Faults come more often with age ({chance}).",
        "improving": f"Faults come less often with age ({chance}).",
        "none": f"There is no clear trend with age ({chance}).",
    }[trend.direction]
    if trend.units_differ:
        words += (
            " The units differ, so the test and the forecast compare each with its own past, at a "
            f"shape of {bounded(trend.shape)}."
        )
    if trend.clumping > 1:
        times = figures(round(trend.clumping, 1))
        words += f" Counts vary {times} times as much as by chance, which the intervals allow for."
    return words


def _forecast(fit: ProcessFit, ahead: str) -> str:
    if not (units := len(fit.forecast.by_component)):
        return "No unit is in service."
    faults = _count(fit.forecast.faults)
    return f"Expect {faults} faults on {counted(units, 'unit')} in the next {ahead}."


def _replacements(fits: Sequence[LifeFit | ProcessFit], unit: AgeUnit) -> Iterator[Grid]:
    rows: list[tuple[LifeFit | ProcessFit, dict[str, str]]] = []
    for fit in fits:
        advice = fit.replacement
        assert advice is not None
        cells = {"Replace at": unit.age(advice.age) if advice.age else _VERDICTS[advice.verdict]}
        if isinstance(fit, LifeFit):
            cells["Saving"] = f"{advice.saving:.0%}" if advice.age else ""
            cells[f"Cost {unit.per}"] = unit.rate(advice.cost_rate)
            cells["If run to failure"] = unit.rate(advice.run_to_failure_cost_rate)
        else:
            cells[f"Cost {unit.per}"] = unit.rate(advice.cost_rate) if advice.age else ""
        rows.append((fit, cells))
    yield _grid("Replacing early, for each unit", rows)
