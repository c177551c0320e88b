"""The one error for bad input, and the wording that its messages share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice
from typing import TypeAlias

from diagsim.common.options import option

Place: TypeAlias = tuple[str | int, ...]  # The keys and positions that lead to a value.
BY_CALLER: Place = ("changes",)


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong with the input, and where it is.

    Attributes
    ----------
    message : str
        The cause and the remedy.
    source : str or None
        The file, or what stands for input that has no file.
    line : int or None
        The line of that file, from 1.
    key : tuple of str and int
        The keys and positions that lead to the value, such as ``("components", 2, "mttf")``.
    changed_by : tuple of str and int
        What changed the scenario so that it has this problem: ``("changes",)`` for the caller, or
        an experiment's place, whose line `line` then is. It is empty if nothing did.
    """

    message: str
    source: str | None = None
    line: int | None = None
    key: Place = ()
    changed_by: Place = ()

    def __str__(self) -> str:
        by_caller = self.changed_by == BY_CALLER
        where = self.source, self.line and f"line {self.line}", by_caller and option("changes")
        pieces = (
            ", ".join(piece for piece in where if piece),
            "" if by_caller else dotted(self.changed_by),
            dotted(self.key),
            self.message,
        )
        return ": ".join(filter(None, pieces))


class InputError(ValueError):
    """Input that the user can correct. The message names the file, place, cause and remedy.

    Attributes
    ----------
    problems : tuple of Problem
        Each thing that is wrong. Those of a scenario have their places as data.
    """

    def __init__(self, *problems: Problem | str, closing: str = "") -> None:
        self.problems = tuple(Problem(p) if isinstance(p, str) else p for p in problems)
        lines = list(map(str, self.problems))
        if len(lines) > 1:
            first, *others = dict.fromkeys(problem.source for problem in self.problems)
            source = first if first and not any(others) else "the input"
            lines.insert(0, f"{len(lines)} problems in {source}")
        super().__init__("\n".join(filter(None, [*lines, closing])))


def dotted(place: Sequence[str | int]) -> str:
    """A place as people write it, such as `components[2].mttf`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step[:60]}" for step in place)
    return "".join(steps).removeprefix(".")


def quote(value: object, width: int = 60) -> str:
    """Show a user's value in a message, shortened and with control characters escaped."""
    text = str(value)
    return repr(text if len(text) <= width else text[: width - 3] + "...")


def listing(names: Iterable[object], most: int = 12) -> str:
    """Join names with commas, and count those past the first few."""
    remaining = iter(names)
    shown = ", ".join(map(str, islice(remaining, most)))
    hidden = sum(1 for _ in remaining)
    return f"{shown} and {hidden:,} more" if hidden else shown


def counted(count: float, noun: str, plural: str = "") -> str:
    """Such as "1 fault" and "2,000 faults"."""
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def unknown(noun: str, given: object, valid: Iterable[str]) -> str:
    """Say that a name is unknown, with the nearest valid one or else the choices."""
    by_folded = {name.casefold(): name for name in valid}
    nearest = get_close_matches(str(given)[:200].casefold(), by_folded, n=1, cutoff=0.65)
    if nearest:
        remedy = f"Did you mean {quote(by_folded[nearest[0]])}?"
    elif by_folded:
        remedy = f"Choose from: {listing(by_folded.values(), most=20)}."
    else:
        remedy = "None is defined."
    return f"unknown {noun} {quote(given)}. {remedy}"
