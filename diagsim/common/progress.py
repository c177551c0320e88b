"""Long jobs report progress here. It is shown only where the command line has set a display."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

display: ContextVar[Progress | None] = ContextVar("display", default=None)


@contextmanager
def task(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances the task's bar by an amount."""
    bars = display.get()
    if bars is None:
        yield lambda amount: None
        return
    bar = bars.add_task(description, total=total)
    try:
        yield lambda amount: bars.advance(bar, amount)
    finally:
        bars.remove_task(bar)
