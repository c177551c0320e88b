"""What a result says to a reader: sentences and small tables, for a terminal or a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Grid:
    """A small table whose cells are already formatted. They are always shown as plain text."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


Summary: TypeAlias = list[str | Grid]
