"""The sentences and figures of the `complexity_surface` experiment."""

from matplotlib.colors import LogNorm

from diagsim.experiments.complexity_surface import Settings
from diagsim.experiments.outcome import Outcome
from diagsim.report.account import GRUBER, Account
from diagsim.report.axes import log_ticks
from diagsim.report.studies import Figures
from diagsim.report.style import PAGE_WIDTH, PALETTE, Figure
from diagsim.scenario.model import Scenario


def tell(scenario: Scenario, settings: Settings, outcome: Outcome) -> Account:
    points = outcome.tables[""].to_dict("records")
    best, full = (
        next(row for row in points if (row["target_eta"], row["rest_eta"]) == (100, eta))
        for eta in (0, 100)
    )
    return Account(
        f"How many parameters does a network need to explain more of {settings.target}, and more "
        "of the other columns? Eta is the share of a column's entropy at which it gets no more "
        f"parents. A parent must add {settings.beta:g}% of it.",
        [
            f"Explaining {best['target_explained']:.1f}% of {settings.target} takes a complexity "
            f"of {best['complexity']:,} with the rest's eta at 0%, "
            f"and {full['complexity']:,} with it at 100%."
        ],
        method=f"Figure 11 of {GRUBER}",
    )


def draw(outcome: Outcome) -> Figures:
    points, k2 = outcome.tables[""], outcome.tables["_k2"]
    # A table whose columns never change has no parameters, which a log scale cannot show.
    points, k2 = (table.assign(complexity=table["complexity"].clip(1)) for table in (points, k2))
    figure = Figure(figsize=(PAGE_WIDTH, 3.9))
    surface, cuts = figure.subplots(1, 2)
    grid = points.pivot_table("complexity", "rest_eta", "target_eta")
    mesh = surface.pcolormesh(
        grid.columns, grid.index, grid, norm=LogNorm(), cmap="Greys", shading="nearest", alpha=0.75
    )
    mesh.set_rasterized(True)  # As shapes, its cells would be most of a page's size.
    log_ticks(figure.colorbar(mesh).ax.yaxis)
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
    surface.set(
        title="Complexity k (parameters)",
        xlabel="Eta for the target (%)",
        ylabel="Eta for the rest (%)",
    )
    cuts.set(
        title="The same, along each curve",
        xlabel="Eta for the target (%)",
        yscale="log",
    )
    log_ticks(cuts.yaxis)
    figure.legend(loc="outside lower center", ncols=3)
    return {"": figure}
