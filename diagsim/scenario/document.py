"""YAML text to plain values that know their lines.

Every scalar stays text, so the id `007` is not a number and the site `NO` is not false; the
schema converts what it needs. No tag is ever run.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import yaml

from diagsim.common.errors import quote
from diagsim.scenario import limits

Place: TypeAlias = tuple[str | int, ...]  # The keys and positions that lead to a value.
_TOO_DEEP = f"nested more than {limits.NESTING} levels deep. Flatten it."


class Mapping(dict[str, Any]):
    lines: dict[str, int]


class Listing(list[Any]):
    lines: list[int]


class Unreadable(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


@dataclass
class _Anchored:
    value: Any
    size: int
    depth: int


def parse(text: str) -> tuple[Any, list[tuple[int, str]]]:
    """The document's value, and the line and message of each repeated key."""
    try:
        builder = _Builder(yaml.parse(text, Loader=yaml.CBaseLoader))
        return builder.document(), builder.repeated_keys
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "nesting" in str(error.problem):  # The parser may look ahead past our own limit.
            raise Unreadable(line, _TOO_DEEP) from None
        raise Unreadable(line, f"not valid YAML: {error.problem}. {_remedy(text, line)}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise Unreadable(line, f"not valid YAML: {error.reason}. Delete the character.") from None


def _remedy(text: str, line: int) -> str:
    content = "".join(text.split("\n")[line - 1 : line])
    if content.lstrip(" ").startswith("\t"):
        return "Indent with spaces, not tabs."
    if content.startswith("```"):
        return "Delete the ``` lines."
    return 'Check the indents and brackets, and put quotes around ranges, as in "m{1..5}".'


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self.events = events
        self.anchors: dict[str, _Anchored] = {}
        self.repeated_keys: list[tuple[int, str]] = []
        self.values = self.aliased = self.deepest = 0

    def document(self) -> Any:
        value = None
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                found = self.value(next(self.events), depth=0)
                if value is not None and found is not None:
                    raise Unreadable(_line(event), "a second document starts here. Keep one.")
                value = value if found is None else found
        return value

    def value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event, depth)
        first, outer_deepest = self.values + self.aliased, self.deepest
        self.values, self.deepest = self.values + 1, depth
        self.check_size(event)
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self.listing(depth + 1)
        else:
            value = self.mapping(depth + 1)
        if event.anchor:
            size = self.values + self.aliased - first
            self.anchors[event.anchor] = _Anchored(value, size, self.deepest - depth)
        self.deepest = max(self.deepest, outer_deepest)
        return value

    def alias(self, event: Any, depth: int) -> Any:
        anchored = self.anchors.get(event.anchor)
        if anchored is None:
            raise Unreadable(
                _line(event), f"*{event.anchor} needs a complete &{event.anchor} above."
            )
        self.aliased += anchored.size
        self.deepest = max(self.deepest, depth + anchored.depth)
        self.check_size(event)
        return anchored.value

    def check_size(self, event: Any) -> None:
        if self.deepest > limits.NESTING:
            problem = _TOO_DEEP
        elif self.aliased > limits.ALIASED_VALUES:
            problem = f"aliases repeat more than {limits.ALIASED_VALUES:,} values. Use ranges."
        elif self.values > limits.VALUES:
            problem = f"more than {limits.VALUES:,} values. Move components or tests to a table."
        elif getattr(event, "tag", None) not in (None, "!", "tag:yaml.org,2002:str"):
            problem = f"the tag {quote(event.tag)} has no meaning in a scenario. Delete it."
        else:
            return
        raise Unreadable(_line(event), problem)

    def listing(self, depth: int) -> Listing:
        items = Listing()
        items.lines = []
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            items.lines.append(_line(event))
            items.append(self.value(event, depth))
        return items

    def mapping(self, depth: int) -> Mapping:
        items = Mapping()
        items.lines = {}
        merged: list[Any] = []
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            line, key = _line(event), self.value(event, depth)
            if not isinstance(key, str):
                raise Unreadable(line, "a key must be text. Put quotes around it.")
            value = self.value(next(self.events), depth)
            if key == "<<":
                merged += value if isinstance(value, list) else [value]
                if not all(isinstance(other, Mapping) for other in merged):
                    raise Unreadable(line, "<< merges mappings, as in `<<: *defaults`.")
                continue
            if key in items:
                message = f"{quote(key)} is also on line {items.lines[key]}. Keep one."
                self.repeated_keys.append((line, message))
            items[key], items.lines[key] = value, line
        for other in merged:
            for key in [key for key in other if key not in items]:
                items[key], items.lines[key] = other[key], other.lines[key]
        return items


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _scalar(event: Any) -> Any:
    if not event.style and event.value in ("", "~", "null"):
        return None
    return unicodedata.normalize("NFC", event.value).strip()


def line_of(document: Any, place: Sequence[str | int]) -> int | None:
    """The line of the value at a place, or of the nearest one that holds it."""
    line, value = None, document
    for step in place:
        try:
            line, value = value.lines[step], value[step]
        except (AttributeError, LookupError, TypeError):
            break
    return line


def dotted(place: Sequence[str | int]) -> str:
    return "".join(f"[{s}]" if isinstance(s, int) else f".{s[:60]}" for s in place).lstrip(".")
