"""The figures of fitted lives, and of mended units."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import LogLocator
from scipy import special

from diagsim.common.arrays import Floats
from diagsim.common.errors import counted
from diagsim.lives.data import LifeData
from diagsim.lives.families import FAMILIES
from diagsim.lives.nonparametric import fraction_failed
from diagsim.lives.recurrent import ProcessFit
from diagsim.lives.results import LifeFit
from diagsim.lives.study import Study
from diagsim.report.axes import label, percents, plain_numbers
from diagsim.report.style import GREY, MARKERS, PALETTE, Figure, styled
from diagsim.report.summaries.ages import AgeUnit

_MOST_NAMED, _NAMED_OF_MANY, _MOST_BANDS, _MOST_POINTS = 7, 4, 3, 150
_UNLIKELY = 0.25
_FAINT = "#BBBBBB"
_FRACTIONS = (1e-6, 1e-5, 1e-4, 0.001, 0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 0.999)

_Paper = tuple[Callable[[Any], Any], Callable[[Any], Any]]  # To the axis' own scale, and back.
_WEIBULL_PAPER: _Paper = (
    lambda p: np.log(-np.log1p(-np.clip(p, 1e-300, 1 - 1e-15))),
    lambda y: -np.expm1(-np.exp(np.minimum(y, 10))),
)
_NORMAL_PAPER: _Paper = lambda p: special.ndtri(np.clip(p, 1e-300, 1 - 1e-15)), special.ndtr


@styled
def figure_of(study: Study) -> Figure:
    """Draw two panels, with the groups named if they are few, and else only the worst of them."""
    figure, unit = Figure(figsize=(10.5, 4.8)), AgeUnit.of(study)
    left, right = figure.subplots(1, 2)
    with np.errstate(all="ignore"):
        if study._data is None:
            processes = [fit for fit in study.fits if isinstance(fit, ProcessFit)]
            _processes(left, right, processes, unit)
        else:
            lives = [fit for fit in study.fits if isinstance(fit, LifeFit)]
            _lives(left, right, lives, study._data, unit)
    for axes in left, right:
        axes.set_xlabel(f"Age ({unit.name})")
        plain_numbers(axes.xaxis)
    plain_numbers(right.yaxis, "{:,.4g}")
    handles, names = right.get_legend_handles_labels()
    if study.fits[0].label is not None:
        figure.legend(
            handles, names, loc="outside lower center", ncols=min(len(names), 3 + (len(names) == 4))
        )
    return figure


def _looks(fits: Sequence[LifeFit | ProcessFit]) -> dict[int, dict[str, Any]]:
    """The groups to name, by their places: all, or those whose B10 life is most surely short."""
    places = list(range(len(fits)))
    if len(fits) > _MOST_NAMED:
        places = sorted(places, key=lambda at: fits[at].b10.high)[:_NAMED_OF_MANY]
    return {
        at: {"color": colour, "marker": marker}
        for at, colour, marker in zip(places, PALETTE, MARKERS, strict=False)
    }


def _others(axes: Axes, curves: list[Floats]) -> None:
    """The unnamed groups, as faint lines. Each curve has a row of ages and one of values."""
    if curves:
        name = f"{len(curves):,} groups with longer or less certain lives"
        alpha = min(0.9, 6 / np.sqrt(len(curves)))
        lines = [curve.T for curve in curves]
        faint = LineCollection(lines, colors=_FAINT, linewidths=0.6, alpha=alpha)
        axes.plot([], [], color=_FAINT, label=name)
        axes.add_collection(faint, autolim=False)


def _curve(axes: Axes, ages: Floats, band: Sequence[Floats], has_band: bool, **look: Any) -> None:
    axes.plot(ages, band[0], **look)
    if has_band:
        low, high = (np.minimum(end, 1e100) for end in band[1:])
        axes.fill_between(ages, low, high, color=look["color"], alpha=0.15, linewidth=0)


def _lives(left: Axes, right: Axes, fits: list[LifeFit], data: LifeData, unit: AgeUnit) -> None:
    looks, data = _looks(fits), _at_average_covariates(fits, data)
    data = _with_likely_ages(data, {at: fits[at] for at in looks})
    points = {at: _points(fits[at], data, at) for at in looks}
    seen = np.concatenate([ages for ages, _ in points.values()])
    oldest = float(data.time.max(initial=0)) or 1.0
    youngest = min(
        seen.min(initial=oldest), *(fits[at].b10.mean or oldest for at in looks), oldest / 5
    )
    ages, even = np.geomspace(youngest / 1.5, oldest * 1.5, 120), np.linspace(0, oldest, 201)[1:]
    has_band, highest = len(fits) <= _MOST_BANDS, []
    for at, look in looks.items():
        fit, colour = fits[at], look["color"]
        alive, hazard = fit.survival(ages), fit.hazard(even)
        _curve(left, ages / unit.size, [1 - own for own in alive], has_band, color=colour)
        left.plot(points[at][0] / unit.size, points[at][1], linestyle="", **look)
        name = f"{label(fit.label)} ({_distribution(fit) if fit.failures else 'no failure'})"
        rates = [own * unit.size for own in hazard]
        _curve(right, even / unit.size, rates, has_band, color=colour, label=name)
        # A hazard soars where no unit lives to feel it.
        felt = (fit.survival(even).mean > 0.02) & (even > oldest / 100)
        highest.append(rates[0 if fit.failures else 2][felt].max(initial=0))
    rest = [fit for at, fit in enumerate(fits) if at not in looks and np.isfinite(fit.b10.mean)]
    _others(left, [np.array([ages / unit.size, _plain_curves(f, ages)[0]]) for f in rest])
    _others(
        right, [np.array([even / unit.size, _plain_curves(f, even)[1] * unit.size]) for f in rest]
    )
    is_lognormal = all(fit.distribution == "lognormal" for fit in fits)
    _paper(left, is_lognormal, np.concatenate([shares for _, shares in points.values()]))
    left.set_xlim(ages[0] / unit.size, ages[-1] / unit.size)
    decades = np.log10(ages[-1] / ages[0])
    left.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 2.6 else (1,)))
    which = f"{_distribution(fits[0])} fit" if len(fits) == 1 else "fits"
    left.set_title(
        f"Share failed: the data (points) and the {which}"
        if data.failed.any()
        else "None has failed: the shares that the data allow"
    )
    if hidden := (data.count * (data.failed & data.age_unknown))[
        np.isin(data.group, list(looks))
    ].sum():
        remark = f"No point for {counted(hidden, 'failure')} at an unknown age"
        left.text(0.98, 0.02, remark, transform=left.transAxes, ha="right", color=GREY, size=9)
    right.set(
        title="Hazard" + ", with its 95% interval" * has_band,
        ylabel=f"Failures of a survivor per {unit.singular}",
        xlim=(0, oldest / unit.size),
        ylim=(0, (1.6 if has_band else 1.15) * np.nan_to_num(max(highest), posinf=0) or 1),
    )


def _distribution(fit: LifeFit) -> str:
    return "Weibull" if fit.distribution == "weibull" else fit.distribution


def _paper(axes: Axes, is_lognormal: bool, shares: Floats) -> None:
    """Scale the axes so that a Weibull, or a lognormal, is a straight line."""
    axes.set_xscale("log")
    axes.set_yscale("function", functions=_NORMAL_PAPER if is_lognormal else _WEIBULL_PAPER)
    low = min(shares.min(initial=1) / 2, 0.05 if len(shares) else 0.001)
    high = max(1 - (1 - shares.max(initial=0)) / 2, 0.5 if len(shares) else 0.99)
    axes.set_yticks([share for share in _FRACTIONS if low <= share <= high])
    axes.set_ylim(low, high)
    percents(axes.yaxis)
    axes.set_ylabel(f"Failed (%), on {'lognormal' if is_lognormal else 'Weibull'} paper")


def _at_average_covariates(fits: list[LifeFit], data: LifeData) -> LifeData:
    """The ages that the units would have reached with the covariates for which the fits hold."""
    if not data.covariate_names:
        return data
    effects = np.array([[effect.mean for effect in fit.effects.values()] for fit in fits])
    averages = np.array([list(fit.at.values()) for fit in fits])
    logs = ((averages[data.group] - data.covariates) * effects[data.group]).sum(axis=1)
    factor = np.exp(np.nan_to_num(logs).clip(-50, 50))
    names = "time", "after", "entry", "unseen"
    return replace(data, **{name: getattr(data, name) * factor for name in names})


def _with_likely_ages(data: LifeData, fits: dict[int, LifeFit]) -> LifeData:
    """Take at its date's word each unit that is unlikely to have been renewed unseen."""
    since = np.zeros(len(data.time))
    for group, fit in fits.items():
        rows = np.flatnonzero((data.group == group) & data.age_unknown & np.isfinite(data.unseen))
        if len(rows) and np.isfinite(fit.b10.mean):
            since[rows] = data.unseen[rows] * (_plain_curves(fit, data.unseen[rows])[0] < _UNLIKELY)
    ages = {name: getattr(data, name) + since for name in ("time", "after", "entry")}
    return replace(data, unseen=data.unseen - since, **ages)


def _points(fit: LifeFit, data: LifeData, group: int) -> tuple[Floats, Floats]:
    """The non-parametric estimate, thinned evenly along the paper where it has very many steps."""
    steps = fraction_failed(data, group, survival=lambda age: float(fit.survival(age).mean))
    shares = steps.positions
    if not len(shares):
        return steps.ages, shares
    heights = _WEIBULL_PAPER[0](shares)
    cells = np.round((heights - heights[0]) / (np.ptp(heights) or 1) * _MOST_POINTS)
    kept = np.unique(cells, return_index=True)[1] if len(cells) > _MOST_POINTS else slice(None)
    return steps.ages[kept], shares[kept]


def _plain_curves(fit: LifeFit, ages: Floats) -> tuple[Floats, Floats]:
    """The share failed and the hazard, without the work that their intervals take."""
    family, values = FAMILIES[fit.distribution], {n: own.mean for n, own in fit.parameters.items()}
    steepness = np.log([values.get("shape", 1 / values.get("sigma", 1))])
    log_scale = values["mu"] if "mu" in values else np.log(values["scale"])
    u = np.log(ages) - log_scale + family.log_scale(steepness)
    alive = family.log_survival(u, steepness)
    return -np.expm1(alive), np.exp(family.log_density(u, steepness) - alive) / ages


def _processes(left: Axes, right: Axes, fits: list[ProcessFit], unit: AgeUnit) -> None:
    looks, has_band = _looks(fits), len(fits) <= _MOST_BANDS
    oldest = max(fit._repairs.oldest for fit in fits)
    tops: list[tuple[float, float]] = []
    totals, rates = [], []
    for at, fit in enumerate(fits):
        first = float(fit._repairs.entry.min(initial=fit._repairs.oldest))
        ages = np.linspace(first, fit._repairs.oldest, 121)[1:]
        shapes = np.append(fit.parameters["shape"].mean, fit._edge[0])[:, None]
        scales = np.append(fit.parameters["scale"].mean, np.exp(fit._edge[1]))[:, None]
        due = (ages / scales) ** shapes
        total, rate = (
            [own[0], own.min(axis=0), own.max(axis=0)]
            for own in (due - (first / scales) ** shapes, due * shapes / ages * unit.size)
        )
        if at not in looks:
            totals.append(np.array([ages / unit.size, total[0]]))
            rates.append(np.array([ages / unit.size, rate[0]]))
            continue
        colour = looks[at]["color"]
        found_at, found = fit._repairs.mean_cumulative()
        kept = np.unique(np.linspace(0, len(found) - 1, min(len(found), 2000)).astype(int))
        steps = np.append(first, found_at[kept]) / unit.size, np.append(0, found[kept])
        left.step(*steps, where="post", color=colour, linewidth=1.8)
        _curve(left, ages / unit.size, total, has_band, color=colour, linestyle="--", linewidth=1)
        _curve(right, ages / unit.size, rate, has_band, color=colour, label=label(fit.group))
        end = 0 if fit.failures else 2
        tops.append((max(found.max(initial=0), total[end][-1]), rate[end][2:].max()))
    _others(left, totals)
    _others(right, rates)
    top = np.nan_to_num(np.max(tops, axis=0), posinf=0)
    left.set(
        title="Faults by age: the data (steps) and the fit (dashed)",
        ylabel="Mean faults of a unit so far",
        xlim=(0, oldest / unit.size),
        ylim=(0, 1.2 * top[0] or 1),
    )
    right.set(
        title="Rate of faults" + ", with its 95% interval" * has_band,
        ylabel=f"Faults of a unit per {unit.singular}",
        xlim=(0, oldest / unit.size),
        ylim=(0, (1.7 if has_band else 1.15) * top[1] or 1),
    )
