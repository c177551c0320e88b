"""Changing one value of a document by its dotted key, as `Scenario.changed` and sweeps do."""

import json
import re
import unicodedata
from collections.abc import Collection
from copy import copy
from difflib import get_close_matches
from typing import Any

from diagsim.common.errors import BY_CALLER, InputError, Place, Problem, quote, unknown
from diagsim.scenario.document import CHANGED, FREE_TEXT, Line, Listing, Mapping, Unreadable, parse
from diagsim.scenario.plain import Unfit, from_plain

_QUOTED = re.compile(r"""(["'])(.*?)\1(?=[.\[\]]|$)""")
_BARE = re.compile(r"[^.\[\]]+")
_SEPARATORS = ".[]"
_MOST_STEPS = 100


def changed(source: str, document: Any, key: str, value: object) -> Any:
    """A copy with one value changed. Text is read as YAML, and `null` removes the key."""
    try:
        place = place_of(document, key)
        return with_value(document, place, _as_document(value, place), CHANGED)
    except (Unreadable, Unfit, LookupError) as error:
        problem = Problem(error.args[0], source, key=(str(key),), changed_by=BY_CALLER)
        raise InputError(problem) from None


def as_yaml(value: object) -> str:
    """The text that makes the same change as this value does."""
    document = value if isinstance(value, str) else from_plain(value)
    return str(document) if isinstance(document, str) else json.dumps(document, ensure_ascii=False)


def _as_document(value: object, place: Place) -> Any:
    """Read the value of a change, which is YAML if it is text."""
    if not isinstance(value, str):
        return from_plain(value, CHANGED)
    is_markup = value.strip() in ("", "~", "null") or value.lstrip()[0] in "\"'[{"
    if place[-1] in FREE_TEXT and not is_markup:  # In a sentence, # and : are no YAML.
        return from_plain(value, CHANGED)
    document, slips = parse(str(value))
    if slips:
        raise Unreadable(*slips[0])
    return _marked(document)


def _marked(document: Any) -> Any:
    """Mark every value as changed, since its line in a change's text is none of the file's."""
    if isinstance(document, Mapping):
        document.lines = dict.fromkeys(document, CHANGED)
        for value in document.values():
            _marked(value)
    elif isinstance(document, Listing):
        document.lines = [CHANGED] * len(document)
        for value in document:
            _marked(value)
    return document


def place_of(document: Any, key: str) -> Place:
    """The place that a dotted key names.

    A name may hold full stops: each step is the longest name that the document has there, or else
    what stands in quotes or before the next full stop.
    """
    # A site's stock may not name a part yet.
    parts = list(document["parts"]) if isinstance(document.get("parts"), dict) else []
    rest = unicodedata.normalize("NFC", str(key))
    place: list[str | int] = []
    holder = document
    while rest.strip(_SEPARATORS) and len(place) <= _MOST_STEPS:
        names = _entry_names(holder) if isinstance(holder, list) else holder
        known = [*names] if isinstance(names, dict | list) else []
        name, rest = _first_step(rest, known + parts if len(place) > 1 else known)
        if isinstance(holder, list):
            place.append(_position(names, name))
            holder = holder[place[-1]]  # type: ignore[index]
        elif holder is None or isinstance(holder, dict):
            place.append(name)
            holder = (holder or {}).get(name)
        else:
            raise LookupError(f"{name!r} is inside a plain value. Set that value as a whole.")
    if not 0 < len(place) <= _MOST_STEPS:
        raise LookupError("write the key with dots, as in parts.line.stock.")
    return tuple(place)


def _first_step(key: str, names: Collection[str]) -> tuple[str, str]:
    """Split a key into its first name and the rest."""
    key = key.removeprefix("]").removeprefix(".")
    for text in key, key.lstrip(_SEPARATORS):
        fitting = [n for n in names if n and text.startswith(n) and text[len(n) :][:1] in ".[]"]
        if fitting:
            name = max(fitting, key=len)
            return name, text[len(name) :]
    if quoted := _QUOTED.match(text):
        return quoted[2], text[quoted.end() :]
    name = _BARE.findall(text)[0]
    for known in names:  # A misspelt name must not be cut at its full stop, into two new ones.
        if known.startswith(f"{name}.") and get_close_matches(text[: len(known)], [known], 1, 0.8):
            raise LookupError(
                f"unknown name. Did you mean {quote(known)}? Put a new name in quotes."
            )
    return name, text[len(name) :]


def _entry_names(entries: list[Any]) -> list[str]:
    """The name that a dotted key may use for each entry of a list."""
    return [
        str(entry.get("id") or entry.get("name") or entry.get("kind") or at)
        if isinstance(entry, dict)
        else str(at)
        for at, entry in enumerate(entries)
    ]


def _position(names: list[str], step: str) -> int:
    """An entry of a list, by its id or name, or by its position from 0."""
    if step in names:
        return names.index(step)
    if step in map(str, range(len(names))):
        return int(step)
    raise LookupError(unknown("entry", step, names))


def with_value(holder: Any, place: Place, value: object, line: Line) -> Any:
    """A copy of a document with this value at this place. None removes what is there."""
    if not place:
        return value
    # Aliases and earlier scenarios share their values, so each level on the way is copied.
    holder = from_plain({}) if holder is None else copy(holder)
    holder.lines = copy(holder.lines)
    step, is_last = place[0], len(place) == 1
    is_new = isinstance(holder, Mapping) and step not in holder
    if is_last and value is None and not is_new:  # A new key stays, so a misspelt one is named.
        del holder[step], holder.lines[step]
        return holder
    holder[step] = with_value(None if is_new else holder[step], place[1:], value, line)
    if is_new or is_last:
        holder.lines[step] = line
    return holder
