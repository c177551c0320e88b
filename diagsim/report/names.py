"""Users' names as the lines of a label."""

import re
from collections import Counter
from collections.abc import Iterable
from unicodedata import east_asian_width

from diagsim.common.summary import printable

SHORT = 14  # A table's cell of at most this span is never broken over lines.
_LONGEST = 100  # In narrow characters. A longer name loses its middle.
_PIECE = re.compile(r"[^ ._/@-]*[ ._/@-]*")  # A line may end after any of these marks.


def span(text: str) -> int:
    """The width of a text in narrow characters, of which an East Asian one takes two."""
    return len(text) + sum(east_asian_width(character) in "WF" for character in text)


def _room(text: str) -> float:
    """The span, with more for the letters that are broad in a proportional font."""
    return span(text) + sum(0.7 if own in "MWmw@%" else 0.2 * own.isupper() for own in text)


def wrapped(name: str, width: int) -> list[str]:
    """Break a name into lines of at most this span, between words where it can be done."""
    text = printable(" ".join(name.split()))
    if span(text) > _LONGEST:
        kept = len(text) * _LONGEST // span(text) // 2 - 1
        text = f"{text[:kept]}…{text[-kept:]}"
    lines = [""]
    for word in _PIECE.findall(text):
        for piece in word if _room(word.rstrip()) > width else [word]:
            if _room((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]


def distinct(texts: Iterable[str]) -> list[str]:
    """Number each text that repeats an earlier one."""
    seen: Counter[str] = Counter()
    found = []
    for text in texts:
        seen[text] += 1
        found.append(text if seen[text] == 1 else f"{text} #{seen[text]}")
    return found
