"""Changing one value of a document by its dotted key, as `--set` and sweeps do."""

import json
import re
from collections.abc import Iterable
from copy import copy
from typing import Any

from diagsim.common.errors import InputError, unknown
from diagsim.scenario import limits
from diagsim.scenario.document import Listing, Mapping, Unreadable, parse

SET_BY_OPTION = 0  # Stands for the line of a value that is not in the file.


def changed(document: Any, key: str, value: object) -> Any:
    """A copy with one value changed. Text is read as YAML, and `null` removes the key."""
    try:
        if isinstance(value, str):
            value, slips = parse(str(value))
            if slips:
                raise Unreadable(*slips[0])
        else:
            value = _as_document(value)
        steps = [step for step in re.split(r"[.\[\]]", key) if step]
        if not 0 < len(steps) <= 100:
            raise LookupError("write the key with dots, as in parts.line.stock.")
        return _set(document, steps, value)
    except (Unreadable, LookupError) as error:
        raise InputError(f"--set {key}: {error.args[0]}") from None


def as_yaml(value: object) -> str:
    """The text that `--set` needs in order to make the same change."""
    document = _as_document(value)
    return document if isinstance(document, str) else json.dumps(document, ensure_ascii=False)


def _as_document(value: Any, depth: int = 0) -> Any:
    """A Python or NumPy value as if it were read from a file, where every scalar is text."""
    if depth > limits.NESTING:
        raise LookupError(f"nested more than {limits.NESTING} levels deep. Flatten it.")
    if value is None or isinstance(value, Mapping | Listing):
        return value
    if hasattr(value, "items"):
        mapping = Mapping({str(key): _as_document(item, depth + 1) for key, item in value.items()})
        mapping.lines = dict.fromkeys(mapping, SET_BY_OPTION)
        return mapping
    is_scalar = isinstance(value, str | bytes) or getattr(value, "ndim", None) == 0
    if is_scalar or not isinstance(value, Iterable):
        return str(value)
    listing = Listing(_as_document(item, depth + 1) for item in value)
    listing.lines = [SET_BY_OPTION] * len(listing)
    return listing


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
