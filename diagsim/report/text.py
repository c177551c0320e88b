"""A summary as text."""

from io import StringIO

from diagsim.common.process import process_unchanged
from diagsim.common.summary import Grid, Summary, printable

with process_unchanged():  # Importing rich draws from the generator that the user may have seeded.
    from rich import box
    from rich.console import Console, Group
    from rich.table import Column, Table
    from rich.text import Text


def _plain(text: str, style: str = "") -> Text:
    """Text that a terminal shows as it stands, with no markup."""
    return Text(printable(text), style=style)


def as_text(summary: Summary, width: int = 100, *, bold: bool = False) -> str:
    """Lay a summary out as plain text. With `bold`, titles carry a terminal's codes for that."""
    text = StringIO()
    console = Console(
        file=text,
        width=width,
        force_terminal=bold,
        color_system="standard" if bold else None,
        force_jupyter=False,
    )
    for before, item in zip([None, *summary], summary, strict=False):
        if isinstance(before, Grid) or isinstance(item, Grid):
            console.line()
        console.print(_plain(item) if isinstance(item, str) else _table(item))
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines()).strip("\n")


def _table(grid: Grid) -> Group:
    columns = (Column(_plain(name), overflow="fold") for name in grid.header)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in grid.rows:
        table.add_row(*map(_plain, row))
    return Group(_plain(grid.title, "bold"), table)
