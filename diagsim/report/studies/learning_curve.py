"""The figures of the `learning_curve` experiment."""

from matplotlib.axes import Axes

from diagsim.report.axes import band, learner_looks, percents, plain_numbers
from diagsim.report.studies import Figures, Tables
from diagsim.report.style import BLUE, Figure


def draw(tables: Tables) -> Figures:
    curve, groups = tables[""], tables.get("_groups")
    figure = Figure(figsize=(7.5, 4.6 if groups is None else 6.4))
    ratios = [1.0] if groups is None else [2.6, 1]
    axes = figure.subplots(len(ratios), sharex=True, squeeze=False, height_ratios=ratios)[:, 0]
    for name, look in learner_looks(curve["learner"]).items():
        rows = curve[curve["learner"] == name]
        band(axes[0], rows["training_faults"], rows["tests"], rows["low"], rows["high"], **look)
    axes[0].axhline(
        tables["_bounds"]["entropy_bits"][0], color="black", linestyle=":", label="entropy bound"
    )
    axes[0].set(title="The effect of learning, with 95% intervals", ylabel="Tests per fault")
    axes[0].legend()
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
