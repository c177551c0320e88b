"""The figures of the `complexity_surface` experiment."""

from matplotlib.axis import Axis
from matplotlib.colors import LogNorm
from matplotlib.ticker import LogLocator

from diagsim.report.axes import plain_numbers
from diagsim.report.studies import Figures, Tables
from diagsim.report.style import PALETTE, Figure


def draw(tables: Tables) -> Figures:
    points, k2 = tables[""], tables["_k2"]
    # A table whose columns never change has no parameters, which a log scale cannot show.
    points, k2 = (table.assign(complexity=table["complexity"].clip(1)) for table in (points, k2))
    figure = Figure(figsize=(11, 4.8))
    surface, cuts = figure.subplots(1, 2)
    grid = points.pivot_table("complexity", "rest_eta", "target_eta")
    mesh = surface.pcolormesh(
        grid.columns, grid.index, grid, norm=LogNorm(), cmap="Greys", shading="nearest", alpha=0.75
    )
    _log_ticks(figure.colorbar(mesh, label="Complexity k (parameters)").ax.yaxis)
    surface.grid(visible=False)
    lines = [
        (
            "diagonal",
            points[points["target_eta"] == points["rest_eta"]],
            {"color": "black", "linestyle": "--", "linewidth": 1, "zorder": 3},
        )
    ]
    for at, (eta, rows) in enumerate(points[points["is_curve"]].groupby("rest_eta")):
        name = "best target (rest at 0%)" if eta == 0 else f"rest at {eta:g}%"
        # Each is thinner than the last, so that curves which coincide all show.
        lines.append(
            (name, rows, {"color": PALETTE[at % 4], "linewidth": max(6 - 1.6 * at, 1) if at else 2})
        )
    for name, rows, look in lines:
        surface.plot(rows["target_eta"], rows["rest_eta"], **look)
        cuts.plot(rows["target_eta"], rows["complexity"], label=name, **look)
    look = {"color": PALETTE[4], "marker": "o", "linestyle": ":"}
    surface.plot(k2["target_explained"], k2["rest_explained"], **look)
    cuts.plot(k2["target_explained"], k2["complexity"], label="K2, by what it explains", **look)
    surface.set(title="The surface", xlabel="Eta for the target (%)", ylabel="Eta for the rest (%)")
    cuts.set(
        title="Along each curve",
        xlabel="Eta for the target (%)",
        ylabel="Complexity k (parameters)",
        yscale="log",
    )
    _log_ticks(cuts.yaxis)
    cuts.legend()
    return {"": figure}


def _log_ticks(axis: Axis) -> None:
    low, high = axis.get_view_interval()
    steps = range(1, 10) if high < 5 * low else (1, 2, 5) if high < 200 * low else (1,)
    axis.set_major_locator(LogLocator(subs=list(steps)))
    plain_numbers(axis)
