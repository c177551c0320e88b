"""What a result says to a reader: sentences and small tables, for a terminal or a page."""

import re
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

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def shortened(text: str, width: int = 40) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"
