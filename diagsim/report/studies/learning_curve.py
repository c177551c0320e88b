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

_Curves = dict[str, dict[int, Estimate]]  # Tests per fault, by learner and by training faults.


def tell(scenario: Scenario, settings: Settings, outcome: Outcome) -> Account:
    curves: _Curves = {}
    for row in outcome.tables[""].to_dict("records"):
        tests = Estimate(row["tests"], row["low"], row["high"])
        curves.setdefault(row["learner"], {})[row["training_faults"]] = tests
    bounds = outcome.tables["_bounds"].iloc[0]
    learned = {name: own for name, own in curves.items() if name not in ("known", "uniform")}
    starts = [own[0] for own in learned.values() if 0 in own]
    starts += [Estimate.exact(bounds["unlearned_tests"])] if "unlearned_tests" in bounds else []
    unlearned = next(iter([*curves.get("uniform", {}).values(), *starts]), None)
    bits = bounds.get("entropy_bits")
    bound = "" if bits is None else f" The entropy bound is {bits:.2f}."
    findings = [
        f"With the true probabilities a fault takes {bounds['known_tests']:.2f} tests.{bound}",
        *(_progress(learned, unlearned, bounds["known_tests"]) if learned and unlearned else ()),
        *([_groups(outcome.tables["_groups"])] if "_groups" in outcome.tables else ()),
    ]
    return Account(
        "How many tests does it take to locate a fault, after learning from so many earlier ones? "
        f"Each learner meets the same {settings.repeats:,} training sets.",
        findings,
        [_grid(curves)],
        _decision(learned, unlearned) if learned else None,
        f"Fig. 6-1 of {NAKAKUKI}",
    )


def _progress(learned: _Curves, unlearned: Estimate, known: float) -> Iterator[str]:
    """Say how few faults each learner needs to near the truth, and where learning does harm."""
    opening = f"With no learning a fault takes {unlearned.mean:.2f} tests"
    if round(unlearned.low, 2) <= round(known, 2):
        yield f"{opening}, so there is nothing clear for learning to gain."
    else:
        level = unlearned.mean - _MOST_OF_THE_WAY * (unlearned.mean - known)
        needs = []
        for name, curve in learned.items():
            short = max((size for size, own in curve.items() if own.mean > level), default=-1)
            enough = next((size for size in curve if size > short), None)
            needs.append(
                f"{name} not within {short:,}"
                if enough is None
                else f"{name} from {counted(enough, 'fault')} on"
            )
        yield f"{opening}. Learners get down to {level:.2f}: {', '.join(needs)}."
    for name, curve in learned.items():
        if worse := [size for size, own in curve.items() if size and own.low > unlearned.high]:
            yield (
                f"{name} does worse than no learning at these numbers of faults: "
                f"{listing(worse)}. It takes up to "
                f"{max(own.mean for own in curve.values()) - unlearned.mean:.2f} more tests."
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


def _decision(learned: _Curves, unlearned: Estimate | None) -> Decision | None:
    """Name the best learner at the middle size, or at the first after it where learning pays."""
    sizes = [size for size in next(iter(learned.values())) if size]
    for size in sizes[len(sizes) // 2 :]:
        best, *others = sorted(learned, key=lambda name: learned[name][size].mean)
        tests = learned[best][size]
        if unlearned and tests.high >= unlearned.low:
            continue
        rivals = [f"{unlearned.mean:.2f} with no learning"] if unlearned else []
        rivals += [f"{learned[name][size].mean:.2f} with {name}" for name in others]
        gain = f"After {counted(size, 'fault')}, a new one takes {tests.mean:.2f} tests"
        gain += f", against {listing(rivals)}." if rivals else "."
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
