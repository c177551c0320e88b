"""The figures of the `description_length` experiment."""

from diagsim.report.axes import label
from diagsim.report.diagrams import tree_graph
from diagsim.report.drawing import draw_graphs
from diagsim.report.studies import Figures, Tables
from diagsim.report.style import Figure


def draw(tables: Tables) -> Figures:
    lengths, nodes = tables[""], tables["_nodes"]
    figure = Figure(figsize=(7, 1.6 + 0.4 * len(lengths)))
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
    axes.set_yticks(rows, map(label, lengths["tree"]))
    axes.set(
        xlabel="Description length (bits)",
        ylabel="Tree",
        xlim=(0, lengths["total_bits"].max() * 1.12),
    )
    axes.invert_yaxis()
    axes.grid(axis="y", visible=False)
    figure.legend(loc="outside upper center", ncols=2)
    graphs = [
        tree_graph(f"{name}: {bits:.3f} bits", nodes[nodes["tree"] == name].to_dict("records"))
        for name, bits in zip(lengths["tree"], lengths["total_bits"], strict=True)
    ]
    return {"": figure, "_trees": draw_graphs(*graphs, side_by_side=True)}
