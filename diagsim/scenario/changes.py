"""Changing one value of a document by its dotted key, as `--set` and sweeps do."""

import re
from copy import copy
from typing import Any

from diagsim.common.errors import InputError, unknown
from diagsim.scenario.document import Listing, Mapping, Unreadable, parse

SET_BY_OPTION = 0  # Stands for the line of a value that is not in the file.


def changed(document: Any, key: str, value: object) -> Any:
    """A copy with one value changed. Text is read as YAML, and `null` removes the key."""
    try:
        if isinstance(value, str):
            value, _ = parse(value)
        steps = [step for step in re.split(r"[.\[\]]", key) if step]
        if not 0 < len(steps) <= 100:
            raise LookupError("write the key with dots, as in parts.line.stock.")
        return _set(document, steps, value)
    except (Unreadable, LookupError) as error:
        raise InputError(f"--set {key}: {error.args[0]}") from None


def _set(holder: Any, steps: list[str], value: object) -> Any:
    if not steps:
        return value
    if holder is None:
        holder = Mapping()
        holder.lines = {}
    if not isinstance(holder, Mapping | Listing):
        raise LookupError(f"{steps[0]!r} is inside a plain value. Set that value as a whole.")
    # Aliases share their values, so each level on the way is copied.
    holder = copy(holder)
    holder.lines = copy(holder.lines)
    step: Any = steps[0] if isinstance(holder, Mapping) else _position(holder, steps[0])
    is_new = isinstance(holder, Mapping) and step not in holder
    holder[step] = _set(None if is_new else holder[step], steps[1:], value)
    if is_new or len(steps) == 1:
        holder.lines[step] = SET_BY_OPTION
    return holder


def _position(items: Listing, step: str) -> int:
    """An entry of a list, by its id or name, or by its position from 0."""
    names = [
        str(item.get("id") or item.get("name") or item.get("kind") or at)
        if isinstance(item, dict)
        else str(at)
        for at, item in enumerate(items)
    ]
    if step in names:
        return names.index(step)
    if step in map(str, range(len(items))):
        return int(step)
    raise LookupError(unknown("entry", step, names))
