"""A summary as text."""

from io import StringIO

from rich import box
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from diagsim.common.summary import Grid, Summary, printable


def plain(text: str, style: str = "") -> Text:
    """Text that a terminal shows as it stands, with no markup."""
    return Text(printable(text), style=style)


def renderable(summary: Summary) -> RenderableType:
    parts: list[RenderableType] = []
    for before, item in zip([None, *summary], summary, strict=False):
        gap = "\n" if isinstance(before, Grid) else ""
        parts.append(plain(gap + item) if isinstance(item, str) else _table(item))
    return Group(*parts)


def as_text(summary: Summary) -> str:
    text = StringIO()
    Console(file=text, width=100, color_system=None, force_jupyter=False).print(renderable(summary))
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines()).strip("\n")


def _table(grid: Grid) -> RenderableType:
    columns = (Column(plain(name), overflow="fold") for name in grid.header)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in grid.rows:
        table.add_row(*map(plain, row))
    return Padding(Group(plain(grid.title, "bold"), table), (1, 0, 0, 0), expand=False)
