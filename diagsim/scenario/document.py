"""YAML text to plain values that know their lines.

Every scalar stays text, so the id `007` is not a number and the site `NO` is not false; the
schema converts what it needs. No tag is ever run.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import yaml

from diagsim.common.errors import BY_CALLER, Problem, quote
from diagsim.common.errors import Place as Place
from diagsim.scenario import limits

CHANGED = 0  # Stands for the line of a value that a change put in.
_PROSE = ("description", "instruction")
FREE_TEXT = ("id", "name", *_PROSE)
_NUMBER_SIGN = re.compile(r" #\d.*")
_COLON = re.compile(r"\s*:")
_TOO_DEEP = f"nested more than {limits.NESTING} levels deep. Flatten it."


class Cell(NamedTuple):
    """Stands for the line of a value from a table: the line that names it, and the place in it."""

    line: int | None
    table: str
    row: int | None = None
    column: str | None = None

    def __str__(self) -> str:
        row = f", row {self.row}" if self.row else ""
        return self.table + row + (f", column {quote(self.column)}" if self.column else "")


Line: TypeAlias = int | Cell | None


class Mapping(dict[str, Any]):
    """A YAML mapping that knows the line of each key."""

    lines: dict[str, Line]


class Listing(list[Any]):
    """A YAML list that knows the line of each entry."""

    lines: list[Line]
    split_number: str | None = None  # Two entries that look like one number, such as 1,000.


class Unreadable(Exception):
    """A fault in the YAML after which nothing more can be read."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line

    def __reduce__(self) -> tuple[type, tuple[int, str]]:
        """A cluster pickles an error together with the one that led to it."""
        return type(self), (self.line, str(self))


@dataclass
class _Anchored:
    """A value that aliases may repeat, with what each repeat adds to the document."""

    value: Any
    size: int
    depth: int


def parse(text: str) -> tuple[Any, list[tuple[int, str]]]:
    """The document's value, and the line and message of each slip that would lose a value."""
    try:
        builder = _Builder(text)
        return builder.document(), builder.slips
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "nesting" in str(error.problem):  # The parser may look ahead past our own limit.
            raise Unreadable(line, _TOO_DEEP) from None
        raise Unreadable(line, f"not valid YAML: {error.problem}. {_remedy(text, line)}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise Unreadable(line, f"not valid YAML: {error.reason}. Delete the character.") from None


def _remedy(text: str, line: int) -> str:
    """Guess from a line that YAML refuses how to mend it."""
    content = "".join(text.split("\n")[line - 1 : line])
    if content.lstrip(" ").startswith("\t"):
        return "Indent with spaces, not tabs."
    if content.startswith("```"):
        return "Delete the ``` lines."
    return 'Check the indents and brackets, and put quotes around ranges, as in "m{1..5}".'


class _Builder:
    """Builds a document from the parser's events, within the limits on its size."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.events: Iterator[Any] = yaml.parse(text, Loader=yaml.CBaseLoader)
        self.anchors: dict[str, _Anchored] = {}
        self.slips: list[tuple[int, str]] = []
        self.values = self.aliased = self.deepest = 0

    def document(self) -> Any:
        """Read the one document that the text may hold."""
        value = None
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                found = self.value(next(self.events), depth=0)
                if value is not None and found is not None:
                    raise Unreadable(_line(event), "a second document starts here. Keep one.")
                value = value if found is None else found
        return value

    def value(self, event: Any, depth: int) -> Any:
        """Read the value that starts with this event, and keep it if it has an anchor."""
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event, depth)
        first, outer_deepest = self.values + self.aliased, self.deepest
        self.values, self.deepest = self.values + 1, depth
        self.check_size(event)
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self.listing(depth + 1, bool(event.flow_style))
        else:
            value = self.mapping(depth + 1, event.flow_style)
        if event.anchor:
            size = self.values + self.aliased - first
            self.anchors[event.anchor] = _Anchored(value, size, self.deepest - depth)
        self.deepest = max(self.deepest, outer_deepest)
        return value

    def alias(self, event: Any, depth: int) -> Any:
        """Return an anchored value, and count it against the limits as if it were written out."""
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
        """Refuse a document that has passed a limit, or that has a tag."""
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

    def listing(self, depth: int, in_brackets: bool) -> Listing:
        items = Listing()
        items.lines = []
        events = []
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            items.lines.append(_line(event))
            items.append(self.value(event, depth))
            if in_brackets and _is_unquoted(event) and event.value[0] in "+-0123456789":
                events.append(event)
        if len(events) > 1:
            items.split_number = _split_number(events)
        return items

    def mapping(self, depth: int, in_braces: bool) -> Mapping:
        """Read a mapping with its merges, and note each slip that would lose a value."""
        items = Mapping()
        items.lines = {}
        merged: list[Any] = []
        before: tuple[str, Any] | None = None  # The last key, and the event of its value.
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            key_event, line, key = event, _line(event), self.value(event, depth)
            if not isinstance(key, str):
                raise Unreadable(line, "a key must be text. Put quotes around it.")
            value = self.value(event := next(self.events), depth)
            lacks_colon = in_braces and value is None and self.lacks_colon(key_event)
            if lacks_colon and (message := _stray_text(key, before)):
                self.slips.append((line, message))
                continue
            if key in _PROSE and value and _is_unquoted(event):
                # YAML would take the end of `Pull fuse #2` for a comment.
                end = event.end_mark
                if rest := _NUMBER_SIGN.match(self.text_lines[end.line], end.column):
                    value += unicodedata.normalize("NFC", rest[0]).rstrip()
            before = None if value is None else (key, event)
            if key == "<<" and _is_unquoted(key_event):
                merged += value if isinstance(value, list) else [value]
                if not all(isinstance(other, Mapping) for other in merged):
                    raise Unreadable(line, "<< merges mappings, as in `<<: *defaults`.")
                continue
            if key in items:
                message = f"{quote(key)} is also on line {items.lines[key]}. Keep one."
                self.slips.append((line, message))
            items[key], items.lines[key] = value, line
        for other in merged:
            for key in [key for key in other if key not in items]:
                items[key], items.lines[key] = other[key], other.lines[key]
        return items

    def lacks_colon(self, key: Any) -> bool:
        """Whether a key stands alone, as in `{a}`. The events of `{a: }` are the same."""
        return not _COLON.match(self.text_lines[key.end_mark.line], key.end_mark.column)

    @cached_property
    def text_lines(self) -> list[str]:
        return self.text.splitlines()


def _is_unquoted(event: Any) -> bool:
    return isinstance(event, yaml.ScalarEvent) and not event.style and bool(event.value)


def _stray_text(text: str, before: tuple[str, Any] | None) -> str | None:
    """What is wrong with text in braces that YAML takes for a key, unless it is a mere name."""
    if pair := re.fullmatch(r"([^:=]+)[:=](.+)", text):
        return (
            f"{quote(text)} has no value. Write {quote(f'{pair[1].strip()}: {pair[2].strip()}')}."
        )
    if before is None or not _is_unquoted(before[1]):
        return None
    key, value = before[0], before[1].value
    if value[-1].isdigit() and text[:1].isdigit():
        remedy = "Write a number as 7.5 or 1000, a list in [brackets], and text in quotes."
    else:
        remedy = "Put text with a comma in quotes, and a list in [brackets]."
    return (
        f"a comma ends the value of {quote(key)} at {quote(value)}, "
        f"and leaves {quote(text)} over. {remedy}"
    )


def _split_number(numbers: list[Any]) -> str | None:
    """Find a comma that is likely part of a number, as in [1,000] or [0,5, 1,5] but not [1,2,5]."""
    neighbours = [(a, b) for a, b in pairwise(numbers) if a.end_mark.line == b.start_mark.line]
    tight = [(a, b) for a, b in neighbours if b.start_mark.column == a.end_mark.column + 1]
    for first, second in tight:
        others_are_spaced = len(tight) < len(neighbours)
        if re.fullmatch(r"[+-]?\d+", first.value) and (
            others_are_spaced or re.match(r"0\d", second.value)
        ):
            return f"{first.value},{second.value}"
    return None


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _scalar(event: Any) -> Any:
    """A scalar's tidied text, or None if it is empty or a bare `null`."""
    if not event.style and event.value in ("", "~", "null"):
        return None
    return unicodedata.normalize("NFC", event.value).strip()


def line_of(document: Any, place: Sequence[str | int]) -> Line:
    """The line of the value at a place, or of the nearest one that holds it."""
    line, value = None, document
    for step in place:
        try:
            line, value = value.lines[step], value[step]
        except (AttributeError, LookupError, TypeError):
            break
    return line


def problem_at(source: str, document: Any, place: Place, message: str) -> Problem:
    """A problem with the value at a place, which points at its line or at the change to it."""
    line = line_of(document, place)
    if isinstance(line, Cell):
        line, place, message = line.line, ("parts",), f"{line}: {message}"
    return Problem(message, source, line or None, place, BY_CALLER if line == CHANGED else ())
