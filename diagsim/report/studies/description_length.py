"""The sentences and figures of the `description_length` experiment."""

from diagsim.common.errors import counted
from diagsim.common.summary import Grid
from diagsim.experiments.description_length import Found, Settings
from diagsim.report.account import NAKAKUKI, Account
from diagsim.report.axes import labels, name_rows, rows_height
from diagsim.report.diagrams import tree_graph
from diagsim.report.drawing import draw_graphs
from diagsim.report.studies import Figures
from diagsim.report.style import PAGE_WIDTH, Figure
from diagsim.scenario.model import Scenario

_BITS = {"model_bits": "The tree (L1)", "data_bits": "The faults (L2)", "total_bits": "In all"}


def tell(scenario: Scenario, settings: Settings, found: Found) -> Account:
    *given, shortest = trees = found.tables[""].to_dict("records")
    findings = [
        f"The shortest tree ({'proven' if found.is_proven else 'not proven'}) takes "
        f"{shortest['total_bits']:.3f} bits, and has {counted(shortest['groups'], 'group')}."
    ]
    if best := min(given, key=lambda row: row["total_bits"], default=None):
        findings.append(
            f"Of the given trees, {best['tree']} is the shortest, at {best['total_bits']:.3f} bits."
        )
    rows = [
        (row["tree"], f"{row['groups']:,}", *(f"{row[name]:.3f}" for name in _BITS))
        for row in trees
    ]
    return Account(
        f"Which grouping of the components describes their "
        f"{counted(sum(settings.faults.values()), 'fault')} in the fewest bits?",
        findings,
        [Grid("Description lengths, in bits", ("Tree", "Groups", *_BITS.values()), rows)],
        method=f"Tables 2-1 and 4-1 of {NAKAKUKI}",
    )


def draw(found: Found) -> Figures:
    lengths, nodes = found.tables[""], found.tables["_nodes"]
    figure = Figure(figsize=(PAGE_WIDTH, 1.2 + rows_height(labels(lengths["tree"]))))
    axes = figure.subplots()
    rows = range(len(lengths))
    axes.barh(rows, lengths["model_bits"], label="the tree (L1)")
    data = axes.barh(
        rows,
        lengths["data_bits"],
        left=lengths["model_bits"],
        label="the faults, given the tree (L2)",
    )
    axes.bar_label(data, [f"{bits:.3f}" for bits in lengths["total_bits"]], padding=3)
    name_rows(axes, lengths["tree"])
    axes.set(
        xlabel="Description length (bits)",
        ylabel="Tree",
        xlim=(0, lengths["total_bits"].max() * 1.12),
    )
    axes.grid(axis="y", visible=False)
    figure.legend(loc="outside upper center", ncols=2)
    graphs = [
        tree_graph(f"{name}: {bits:.3f} bits", nodes[nodes["tree"] == name].to_dict("records"))
        for name, bits in zip(lengths["tree"], lengths["total_bits"], strict=True)
    ]
    return {"": figure, "_trees": draw_graphs(*graphs)}
