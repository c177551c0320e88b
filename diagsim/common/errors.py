"""The one error for bad input, and the wording that its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice


class InputError(ValueError):
    """Input that the user can correct. The message names the file, place, cause and remedy."""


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
