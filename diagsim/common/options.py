"""Naming an option in a message, in the way that its reader would give it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

# From an option's keyword and a value, or None, to its spelling.
Spelling: TypeAlias = Callable[[str, object], str]


def _as_keyword(name: str, value: object) -> str:
    return f"`{name}`" if value is None else f"`{name}={value!r}`"


_spellings: list[Spelling] = [_as_keyword]  # Not a context variable, which threads would miss.


def option(name: str, value: object = None) -> str:
    """Spell the option with this keyword, and a value for it: for Python, or for a command line."""
    return _spellings[-1](name, value)


@contextmanager
def spelled(spelling: Spelling) -> Iterator[None]:
    """Spell options in another way within the block."""
    _spellings.append(spelling)
    try:
        yield
    finally:
        _spellings.pop()
