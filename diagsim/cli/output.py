"""Printing: results to standard output, progress and notices to standard error."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from diagsim.common import progress

if TYPE_CHECKING:
    from diagsim.api.result import Result
    from diagsim.common.summary import Summary


def show(result: Result, as_json: bool) -> None:
    if as_json:
        sys.stdout.write(result.to_json())
    else:
        say(result.summary())


def say(summary: Summary) -> None:
    from diagsim.report.text import as_text

    # A file or a pipe has no width to wrap at.
    is_terminal = sys.stdout.isatty()
    width = shutil.get_terminal_size().columns if is_terminal else 10_000
    text = as_text(summary, width, bold=is_terminal and "NO_COLOR" not in os.environ)
    if "utf" not in (sys.stdout.encoding or "utf").lower():
        text = text.replace("─", "-")
    sys.stdout.write(text + "\n")


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show the progress of the work in the block, where standard error is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        token = progress.display.set(bars)
        try:
            yield
        finally:
            progress.display.reset(token)
