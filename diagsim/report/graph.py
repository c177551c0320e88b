"""A diagram of boxes and arrows, before it is laid out."""

from dataclasses import dataclass, field
from typing import Literal

from diagsim.common.summary import printable


@dataclass(frozen=True)
class Box:
    """The first line is its name. A box with no lines is a junction."""

    lines: tuple[str, ...]
    role: Literal["plain", "marked", "end", "note"] = "plain"
    bars: tuple[tuple[str, float], ...] = ()  # Labelled shares, shown under the lines.


@dataclass
class Graph:
    """Labelled boxes and the arrows between them, to be drawn or written as DOT."""

    title: str = ""
    arrows: bool = True
    fits_page: bool = True  # Whether its picture is folded or turned, if it is wider than a page.
    boxes: list[Box] = field(default_factory=list)
    links: list[tuple[int, int, str]] = field(default_factory=list)  # From, to, and a label.

    def add(self, box: Box) -> int:
        self.boxes.append(box)
        return len(self.boxes) - 1

    def link(self, start: int, end: int, label: str = "") -> None:
        self.links.append((start, end, label))

    def as_dot(self) -> str:
        """The graph in Graphviz's language."""
        shapes = {
            "plain": "",
            "marked": ", penwidth=3",
            "end": ", style=rounded",
            "note": ", color=grey",
        }
        lines = [
            "digraph {",
            "  rankdir=LR;",
            "  node [shape=box];",
            f"  label={_quoted(self.title)};",
        ]
        for at, box in enumerate(self.boxes):
            texts = (*box.lines, *(f"{label}: {share:.1%}" for label, share in box.bars))
            lines.append(f"  n{at} [label={_quoted(*texts)}{shapes[box.role]}];")
        for start, end, label in self.links:
            lines.append(
                f"  n{start} -> n{end} "
                f"[label={_quoted(label)}{'' if self.arrows else ', dir=none'}];"
            )
        return "\n".join([*lines, "}", ""])


def _quoted(*lines: str) -> str:
    """Graphviz reads backslashes and HTML entities even inside quotes."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"})
    return '"' + "\\n".join(printable(line).translate(escapes) for line in lines) + '"'
