"""The sentences and figures of the `learning_curve` experiment."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes

from diagsim.common.errors import counted, listing
from diagsim.common.estimates import Estimate
from diagsim.common.summary import Grid
from diagsim.experiments.learning_curve import Settings
from diagsim.experiments.outcome import Outcome
from diagsim.report.account import LEARNER, NAKAKUKI, Account, Decision
from diagsim.report.axes import band, learner_looks, percents, plain_numbers
from diagsim.report.studies import Figures
from diagsim.report.style import BLUE, PAGE_WIDTH, Figure
from diagsim.scenario.model import Scenario

_MOST_OF_THE_WAY = 0.8
_MOST_SIZES = 10

_Curves = dict[str, dict[int, Estimate]]  # By learner, and by the number of training faults.


def tell(scenario: Scenario, settings: Settings, outcome: Outcome) -> Account:
    table, bounds = outcome.tables[""], outcome.tables["_bounds"].iloc[0]
    curves = _curves(table, "tests", "")
    learned = {name: own for name, own in curves.items() if name not in ("known", "uniform")}
    starts = [Estimate.exact(bounds["unlearned_tests"])] if "unlearned_tests" in bounds else []
    starts += [*curves.get("uniform", {}).values(), *(c[0] for c in learned.values() if 0 in c)]
    known, bits = bounds["known_tests"], bounds.get("entropy_bits")
    findings = [
        f"With the true probabilities a fault takes {known:.2f} tests."
        + ("" if bits is None else f" The entropy bound is {bits:.2f}.")
    ]
    saved = _saved(table, curves, starts[0]) if starts else {}
    if learned and saved:
        could_gain = round(starts[0].low, 2) > round(known, 2)
        if settings.is_simulated(scenario):  # Then both of those are themselves samples.
            could_gain &= any(own.low > 0 for curve in saved.values() for own in curve.values())
        findings.append(_progress(learned, starts[0].mean, known if could_gain else None))
        findings += _harm({name: saved[name] for name in learned})
    if "_groups" in outcome.tables:
        findings.append(_groups(outcome.tables["_groups"]))
    decision = _decision(learned, saved, "number") if learned else None
    if learned and "cost" in table and (table["cost"] - table["tests"]).abs().max() > 1e-9:
        costs = _curves(table, "cost", "cost_")  # Tests are chosen by these, not by their number.
        cost_saved = _curves(table, "cost_saved", "cost_saved_")
        decision = _decision({name: costs[name] for name in learned}, cost_saved, "cost")
    if learned and saved and not decision:
        findings.insert(0, "No learner is clearly better than no learning in these training sets.")
    several = f"Each system has {settings.faults_at_once} at once. " * (settings.faults_at_once > 1)
    return Account(
        "How many tests does it take to locate a fault, after learning from so many earlier ones? "
        f"{several}Each learner meets the same {settings.training_sets(scenario):,} training sets.",
        findings,
        [_grid(curves)],
        decision,
        f"Fig. 6-1 of {NAKAKUKI}",
    )


def _curves(table: pd.DataFrame, column: str, prefix: str) -> _Curves:
    curves: _Curves = {}
    for row in table.to_dict("records"):
        value = Estimate(row[column], row[f"{prefix}low"], row[f"{prefix}high"])
        curves.setdefault(row["learner"], {})[row["training_faults"]] = value
    return curves


def _saved(table: pd.DataFrame, curves: _Curves, unlearned: Estimate) -> _Curves:
    """The tests saved against no learning: paired, or else from the ends of both intervals."""
    if "saved" in table:
        return _curves(table, "saved", "saved_")
    return {
        name: {
            size: Estimate(
                unlearned.mean - own.mean, unlearned.low - own.high, unlearned.high - own.low
            )
            for size, own in curve.items()
        }
        for name, curve in curves.items()
    }


def _progress(learned: _Curves, unlearned: float, known: float | None) -> str:
    """Say from how few faults on each learner stays near `known`, if there is a way to go."""
    opening = f"With no learning it takes {unlearned:.2f}"
    if known is None:
        return f"{opening}, and there is nothing clear for learning to gain."
    level, needs = unlearned - _MOST_OF_THE_WAY * (unlearned - known), []
    for name, curve in learned.items():
        short = max(
            (size for size, own in curve.items() if not size or own.mean > level), default=0
        )
        enough = next((size for size in curve if size > short), None)
        needs.append(
            f"{name} not within {short:,}"
            if enough is None
            else f"{name} from {counted(enough, 'fault')} on"
        )
    return f"{opening}. Learners get down to {level:.2f}: {', '.join(needs)}."


def _harm(saved: _Curves) -> Iterator[str]:
    for name, curve in saved.items():
        if worse := {size: -own.mean for size, own in curve.items() if size and own.high < -0.005}:
            yield (
                f"{name} does worse than no learning at these numbers of faults: "
                f"{listing(worse)}. It takes up to {max(worse.values()):.2f} more tests."
            )


def _groups(groups: pd.DataFrame) -> str:
    sizes = groups["training_faults"]
    usual = sizes[sizes > max(sizes[groups["share"] <= 0.5], default=-1)]
    if not len(usual):
        return (
            "Even at the largest size, the presumption tree misses the true groups in at least "
            "half of the training sets."
        )
    return (
        "The presumption tree finds exactly the true groups in most training sets from "
        f"{counted(usual.iloc[0], 'fault')} on."
    )


def _decision(learned: _Curves, saved: _Curves, measure: str) -> Decision | None:
    """Name the best learner at the middle size, or at the first after it where learning pays."""
    sizes = [size for size in next(iter(learned.values())) if size]
    for size in sizes[len(sizes) // 2 :]:
        best, *others = sorted(learned, key=lambda name: learned[name][size].mean)
        tests = learned[best][size]
        if saved and saved[best][size].low < 0.005:
            continue
        gain = f"After {counted(size, 'fault')}, the {measure} of tests per fault is "
        gain += f"{tests.mean:.2f}"
        gain += f", which is {saved[best][size]:.2f} less than with no learning." if saved else "."
        if others:
            rivals = (f"{learned[name][size].mean:.2f} with {name}" for name in others)
            gain += f" It is {listing(rivals)}."
        if close := [name for name in others if learned[name][size].low <= tests.high]:
            gain += f" Its lead over {listing(close)} is within the intervals."
        return Decision(LEARNER, f"Learn from the faults with {best}, the best learner here.", gain)
    return None


def _grid(curves: _Curves) -> Grid:
    sizes = list(next(iter(curves.values())))
    sizes = sizes[:: -(-len(sizes) // _MOST_SIZES)]
    rows = [[name, *(f"{own[size].mean:.2f}" for size in sizes)] for name, own in curves.items()]
    header = ["Learner", *(f"{size:,}" for size in sizes)]
    return Grid("Tests per fault, by the faults learned from", header, rows)


def draw(outcome: Outcome) -> Figures:
    tables = outcome.tables
    curve, groups = tables[""], tables.get("_groups")
    figure = Figure(figsize=(PAGE_WIDTH, 4.2 if groups is None else 5.6))
    ratios = [1.0] if groups is None else [2.6, 1]
    axes = figure.subplots(len(ratios), sharex=True, squeeze=False, height_ratios=ratios)[:, 0]
    for name, look in learner_looks(curve["learner"]).items():
        rows = curve[curve["learner"] == name]
        band(axes[0], rows["training_faults"], rows["tests"], rows["low"], rows["high"], **look)
    for bits in tables["_bounds"].get("entropy_bits", ()):
        axes[0].axhline(bits, color="black", linestyle=":", label="entropy bound")
    axes[0].set(title="The effect of learning, with 95% intervals", ylabel="Tests per fault")
    figure.legend(loc="outside lower center", ncols=3)
    if groups is not None:
        band(
            axes[1],
            groups["training_faults"],
            groups["share"],
            groups["low"],
            groups["high"],
            color=BLUE,
            marker="o",
        )
        axes[1].set(
            title="The presumption tree finds the true groups",
            ylabel="Training sets (%)",
            ylim=(-0.04, 1.04),
        )
        percents(axes[1].yaxis)
    _fault_axis(axes[-1], sorted(set(curve["training_faults"])))
    return {"": figure}


def _fault_axis(axes: Axes, sizes: list[int]) -> None:
    axes.set_xscale("symlog", linthresh=1, linscale=0.35)
    axes.set_xticks(sizes[:: len(sizes) // 13 + 1])
    axes.set_xticks([], minor=True)
    axes.set(xlabel="Training faults", xlim=(sizes[0] * 0.9 - 0.2, sizes[-1] * 1.15 + 0.2))
    plain_numbers(axes.xaxis)
