"""Long jobs report progress here. It is shown only where the command line has set a display."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")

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


def each(description: str, items: Collection[Item]) -> Iterator[Item]:
    """Yield the items, with a bar for how many have been dealt with."""
    with task(description, len(items)) as advance:
        for item in items:
            yield item
            advance(1)
