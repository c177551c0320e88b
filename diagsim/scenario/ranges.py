"""Ranges in names: `m{1..50}`, `LRU{1,4,7}`, `p{01..12}`, `{a..d}`, and `m{1..k}` under `each`.

A doubled brace stands for the brace itself.
"""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import product

from diagsim.common.errors import quote
from diagsim.scenario import limits

_BRACES = re.compile(r"(\{\{|\}\}|\{[^{}]*\})")
_DOUBLED = {"{{": "{", "}}": "}"}
_WHOLE = re.compile(r"-?[0-9]{1,18}")
_VARIABLE = re.compile(r"([^\W\d]\w*)\s*([+-]\s*[0-9]{1,9})?")

Variables = Mapping[str, str]


def escaped(name: str) -> str:
    """The pattern that stands for this one name, whatever braces it holds."""
    return name.replace("{", "{{").replace("}", "}}")


def expand(pattern: str, variables: Variables, most: int) -> list[str]:
    """The names that a pattern stands for. Too many are refused before any is made."""
    if len(pattern) > limits.NAME_LENGTH and "," not in pattern:
        raise ValueError(f"{quote(pattern)} is longer than {limits.NAME_LENGTH} characters.")
    if "{" not in pattern and "}" not in pattern:
        return [pattern]
    pieces = _BRACES.split(pattern)
    if any("{" in piece or "}" in piece for piece in pieces[::2]):
        raise ValueError(f"the braces in {quote(pattern)} are nested or do not pair up.")
    groups = [
        _group(piece, pattern, variables, most) if at % 2 else [[piece]]
        for at, piece in enumerate(pieces)
    ]
    count = math.prod(sum(map(len, group)) for group in groups)
    if count > most or sum(piece not in _DOUBLED for piece in pieces[1::2]) >= 20:
        raise ValueError(f"{quote(pattern)} stands for too many names: at most {most:,} fit.")
    texts = [[str(choice) for choices in group for choice in choices] for group in groups]
    if count * sum(max(map(len, group)) for group in texts) > 30 * limits.NAMES:
        raise ValueError(f"{quote(pattern)} stands for too much text. Shorten the names.")
    return list(map("".join, product(*texts)))


def _group(braces: str, pattern: str, variables: Variables, most: int) -> list[Sequence[str | int]]:
    """What each item in one pair of braces stands for."""
    if braces in _DOUBLED:
        return [[_DOUBLED[braces]]]
    inside = braces[1:-1].strip()
    group = [_choices(item, variables, most) for item in braces[1:-1].split(",")]
    if group == [[inside]] and inside not in variables:
        raise ValueError(
            f"{braces} in {quote(pattern)} is not a range such as {{1..5}} or {{a,b}}, "
            "nor a name set by `each`. For a brace in a name, write it twice."
        )
    return group


def _choices(item: str, variables: Variables, most: int) -> Sequence[str | int]:
    """The values that one item in braces stands for, such as `1..5`, `a..d` or a name."""
    ends = [_resolved(end.strip(), variables) for end in item.split("..")]
    if len(ends) == 1:
        return ends
    first, last, *steps = ends
    if len(steps) <= 1 and all(map(_WHOLE.fullmatch, steps)):
        step = abs(int(steps[0])) or 1 if steps else 1
        if _WHOLE.fullmatch(first) and _WHOLE.fullmatch(last):
            numbers = _between(int(first), int(last), step)
            if len(numbers) > most or not any(re.match(r"-?0\d", end) for end in (first, last)):
                return numbers
            return [str(number).zfill(max(len(first), len(last))) for number in numbers]
        if re.fullmatch("[a-z]{2}|[A-Z]{2}", first + last) and len(first) == 1:
            return list(map(chr, _between(ord(first), ord(last), step)))
    raise ValueError(f"{quote(item)} is not a range. Write it like 1..50 or a..d.")


def _between(first: int, last: int, step: int) -> range:
    """Count from the first to the last, both included, whether upwards or downwards."""
    return range(first, last + 1, step) if first <= last else range(first, last - 1, -step)


def _resolved(text: str, variables: Variables) -> str:
    """The value of `k` or `k+1` under `each`. Any other text stays as it is."""
    match = _VARIABLE.fullmatch(text)
    if not match or match[1] not in variables:
        return text
    value = variables[match[1]]
    if not match[2]:
        return value
    if not _WHOLE.fullmatch(value):
        raise ValueError(f"{quote(text)} needs a number, but {match[1]} is {quote(value)}.")
    return str(int(value) + int("".join(match[2].split()))).zfill(len(value) * (value[0] == "0"))
