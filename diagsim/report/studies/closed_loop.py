"""The figures of the `closed_loop` experiment."""

from diagsim.report.axes import band, dots, in_time_unit, label, learner_looks, percents
from diagsim.report.studies import Figures, Tables
from diagsim.report.style import GREY, Figure


def draw(tables: Tables) -> Figures:
    totals, periods = tables[""], tables["_over_time"]
    figure = Figure(figsize=(10.5, 7))
    axes = figure.subplot_mosaic([["tests", "up"], ["saved", "gain"]])
    baseline = label(totals["learner"][0])
    looks = learner_looks(totals["learner"])
    for name, look in looks.items():
        rows = periods[periods["learner"] == name]
        time, time_label = in_time_unit(rows["time"])
        band(
            axes["tests"],
            time,
            rows["tests_per_fault"],
            rows["tests_low"],
            rows["tests_high"],
            **look,
        )
        band(axes["up"], time, rows["availability"], rows["low"], rows["high"], **look)
        band(axes["gain"], time, rows["gain"], rows["gain_low"], rows["gain_high"], **look)
    axes["gain"].set(
        title=f"Paired difference from {baseline}",
        xlabel=time_label,
        ylabel="Availability (percentage points)",
    )
    percents(axes["gain"].yaxis)
    axes["tests"].set(
        title="Tests, with 95% intervals", xlabel=time_label, ylabel="Tests per fault"
    )
    axes["up"].set(title="Availability", xlabel=time_label, ylabel="Availability (%)")
    percents(axes["up"].yaxis)
    figure.legend(
        *axes["tests"].get_legend_handles_labels(),
        loc="outside upper center",
        ncols=min(len(looks), 6),
    )
    colours = [look["color"] for look in looks.values()]
    dots(
        axes["saved"],
        totals["learner"],
        totals["hours_saved"],
        totals["saved_low"],
        totals["saved_high"],
        colours,
    )
    axes["saved"].axvline(0, color=GREY, linewidth=0.8)
    axes["saved"].set(
        title=f"Paired difference from {baseline}",
        xlabel="Downtime saved in one history (hours)",
    )
    return {"": figure}
