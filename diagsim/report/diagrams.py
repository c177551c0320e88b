"""What the diagrams show: a structure, signal paths, a tree, a plan and a network."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from diagsim.common.errors import counted, listing
from diagsim.report.graph import Box, Graph
from diagsim.report.summaries.faults_and_flows import diagram_notes
from diagsim.report.wiring import wiring_graph
from diagsim.scenario.model import IN, OUT, Block, NetworkBlock, Scenario, Structure
from diagsim.scenario.structure import steps_from_in

MOST_BOXES = 150  # In a picture. DOT files are not cut.
_LONGEST_RUN = 6
_MOST_BARS, _MOST_LABELLED_ARCS = 10, 20

Rows = Iterable[Mapping[Any, Any]]


def scenario_graphs(scenario: Scenario) -> list[Graph]:
    """The diagrams of what the scenario describes."""
    graphs = [wiring_graph(scenario.device)] if scenario.device else []
    # Without a structure all is in series, which says nothing beside the other diagrams.
    is_implied = not scenario.source.document.get("structure")
    if scenario.components and not (is_implied and (graphs or scenario.signal_paths)):
        graphs.append(_BlockDiagram(scenario).graph)
    return graphs + ([_signal_paths(scenario)] if scenario.signal_paths else [])


def _more(count: int) -> Box:
    return Box((f"{count:,} more",), "end")


class _BlockDiagram:
    """Builds the graph of a structure, with a box for each component and junctions between."""

    def __init__(self, scenario: Scenario) -> None:
        self.components, self.notes = scenario.components, diagram_notes(scenario)
        self.graph = graph = Graph("Block diagram", arrows=False)
        last = self.add(scenario.structure, graph.add(Box(("in",), "end")))
        demand = [f"demand {scenario.demand:,.6g}"] if scenario.demand else []
        graph.link(last, graph.add(Box(("out", *demand), "end")))

    def add(self, structure: Structure | Box, before: int) -> int:
        """Draw it after a box, and return the box at which it ends."""
        if isinstance(structure, Block | NetworkBlock) and len(self.graph.boxes) > MOST_BOXES:
            structure = Box(("a block",), "end")
        if isinstance(structure, Block):
            return self.add_block(structure, before)
        if isinstance(structure, NetworkBlock):
            return self.add_network(structure, before)
        at = self.graph.add(structure if isinstance(structure, Box) else self.box(structure))
        self.graph.link(before, at)
        return at

    def box(self, at: int) -> Box:
        component = self.components[at]
        part = component.part or component.id
        names = (component.id,) if component.id.startswith(part) else (component.id, part)
        return Box((*names, *self.notes[at]))

    def add_block(self, block: Block, before: int) -> int:
        members: list[Structure | Box] = list(block.members)
        if len(members) > _LONGEST_RUN + 2:
            members[_LONGEST_RUN - 2 : -1] = [_more(len(members) - _LONGEST_RUN + 1)]
        if block.kind == "series":
            for member in members:
                before = self.add(member, before)
            return before
        ends = [self.add(member, before) for member in members]
        rule = (f"{block.k} of {len(block.members)}", *["standby"] * (block.kind == "standby"))
        joint = self.graph.add(Box(rule, "marked"))
        for end in ends:
            self.graph.link(end, joint)
        return joint

    def add_network(self, network: NetworkBlock, before: int) -> int:
        order = {end: at for at, end in enumerate(steps_from_in(network.edges))}
        if len(order) > MOST_BOXES / 3:
            return self.add(Box((f"a network of {len(order) - 2:,}",), "end"), before)
        boxes = {end: self.graph.add(self.box(end)) for end in order if end >= 0}
        boxes |= {IN: before, OUT: self.graph.add(Box(("any path",), "marked"))}
        order[OUT] = len(order)
        for edge in network.edges:
            if edge[0] in order and edge[0] != edge[1]:
                nearer, further = sorted(edge, key=order.__getitem__)
                self.graph.link(boxes[nearer], boxes[further])
        return boxes[OUT]


def _signal_paths(scenario: Scenario) -> Graph:
    """The graph in which each component points to those that it feeds."""
    graph, boxes = Graph("Signal paths"), {}
    uses = Counter(component for path in scenario.signal_paths for component in path)
    probed = {test.probe for test in scenario.tests}
    links = set()
    for path in scenario.signal_paths:
        if len(graph.boxes) > MOST_BOXES:
            graph.title = "Signal paths (the first few)"
            break
        stops: list[int] = []
        hidden = 0
        for at, component in enumerate(path):
            # The middle of a long path is folded, but for where it meets another.
            if (
                len(path) > _LONGEST_RUN + 2
                and 3 <= at < len(path) - 2
                and (uses[component] == 1 or len(stops) > 40)
            ):
                hidden += 1
                continue
            stops += [graph.add(_more(hidden))] if hidden else []
            if component not in boxes:
                lines = (scenario.components[component].id, *["probed"] * (component in probed))
                boxes[component] = graph.add(Box(lines))
            stops.append(boxes[component])
            hidden = 0
        links |= {link for link in pairwise(stops) if link[0] != link[1]}
    graph.links += [(start, end, "") for start, end in sorted(links)]
    return graph


def tree_graph(title: str, outline: Rows) -> Graph:
    """The graph of a presumption tree, from the rows of its outline."""
    rows = list(outline)
    graph = Graph(title + (f" (the first {MOST_BOXES} nodes)" if len(rows) > MOST_BOXES else ""))
    branching = {row["parent"] for row in rows}
    for row in rows[:MOST_BOXES]:
        lines = (
            row["step"],
            f"{counted(row['faults'], 'fault')}, {counted(row['components'], 'component')}",
        )
        at = graph.add(Box(lines, "end" if row["node"] in branching else "plain"))
        if at:
            graph.link(int(row["parent"]), at)
    return graph


def plan_graph(title: str, nodes: Sequence[Mapping[str, Any]], most: float = 63) -> Graph:
    """Breadth first, so that a large plan shows its first tests."""
    below = [0] * len(nodes)
    for at in reversed(range(len(nodes))):
        below[at] = sum(below[child] for child in nodes[at].get("next", {}).values()) + (
            "test" in nodes[at]
        )
    graph, queue = Graph(title, fits_page=False), [(0, -1, "")]
    for at, parent, result in queue:
        node = nodes[at]
        if "test" not in node:
            suspects = listing(node["suspects"], most=3 if most < 1e9 else 10**9)
            box = graph.add(Box((suspects or "no single fault",), "marked"))
        elif len(queue) + len(node["next"]) > most:
            box = graph.add(Box((counted(below[at], "more test"),), "end"))
        else:
            box = graph.add(Box((node["test"],)))
            queue += [(child, box, outcome) for outcome, child in node["next"].items()]
        if parent >= 0:
            graph.link(parent, box, result)
    return graph


def network_graph(
    title: str,
    arcs: Rows,
    columns: Sequence[str],
    target: str | None,
    posteriors: Mapping[str, Mapping[str, float]] | None = None,
    most: float = MOST_BOXES,
) -> Graph:
    """Of a wide table, only linked columns are shown.

    Arcs are labelled with their gain in bits, in a picture only those with the largest.
    """
    rows = list(arcs)
    if len(rows) > most:
        title, rows = f"{title} (the first {most:.0f} of {len(rows):,} arcs)", rows[: int(most)]
    linked = [end for row in rows for end in (row["child"], row["parent"])]
    shown = dict.fromkeys(
        [
            *([target] if target else []),
            *linked,
            *(columns if len(columns) <= 6 or most > 1e9 else ()),
        ]
    )
    labelled = [] if posteriors else sorted(range(len(rows)), key=lambda at: -rows[at]["gain_bits"])
    if len(labelled) > _MOST_LABELLED_ARCS and most < 1e9:
        del labelled[_MOST_LABELLED_ARCS // 2 :]
        title += f" (the {len(labelled)} largest are labelled)"
    gains = {at: f"{rows[at]['gain_bits']:.3g}" for at in labelled}
    graph, boxes = Graph(title), {}
    for name in shown or columns[:1]:
        probabilities = (posteriors or {}).get(name, {})
        likeliest = set(
            sorted(probabilities, key=probabilities.__getitem__, reverse=True)[:_MOST_BARS]
        )
        bars = tuple(
            (state, chance) for state, chance in probabilities.items() if state in likeliest
        )
        boxes[name] = graph.add(Box((name,), "marked" if name == target else "plain", bars))
    for at, row in enumerate(rows):
        graph.link(boxes[row["parent"]], boxes[row["child"]], gains.get(at, ""))
    return graph
