"""The figures of the `network` experiment."""

from diagsim.report.diagrams import network_graph
from diagsim.report.drawing import draw_graphs
from diagsim.report.studies import Figures, Tables


def draw(tables: Tables) -> Figures:
    arcs, columns = tables[""].to_dict("records"), tables["_columns"]
    names, target = list(columns["column"]), columns["column"][columns["is_target"]].iloc[0]
    title = f"Gains in bits, {tables['']['gain_bits'].sum():.4g} in all"
    figures = {"": draw_graphs(network_graph(title, arcs, names, target))}
    if "_posteriors" in tables:
        graphs = []
        for given, rows in tables["_posteriors"].groupby("given", sort=False):
            probabilities = {
                str(n): dict(zip(r["state"], r["probability"], strict=True))
                for n, r in rows.groupby("column")
            }
            graphs.append(network_graph(f"Given {given}", arcs, names, target, probabilities))
        figures["_posteriors"] = draw_graphs(*graphs)
    return figures
