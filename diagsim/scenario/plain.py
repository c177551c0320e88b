"""Plain Python values to a document, and a document back to plain values and to YAML."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Set
from functools import cache
from typing import Annotated, Any, get_args, get_origin

import yaml
from pydantic import TypeAdapter

from diagsim.common.errors import Place, quote
from diagsim.scenario import distributions, keys, limits
from diagsim.scenario.document import FREE_TEXT, Line, Listing, Mapping
from diagsim.scenario.settings import Keys

_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$")
# Under these keys, and in the mappings under these, what looks like a number is still a name.
_NAMES = {*FREE_TEXT, "part", "components", "structure", "series", "parallel", "of", "edges"}
_NAMES |= {"behaviour", "inputs", "outputs"}
_NAMES |= {"signal_paths", "covers", "outcomes", "modes", "probe", "target"}
_MAPPINGS_OF_NAMES = (
    "inputs",
    "outputs",
    "attributes",
    "each",
    "symptoms",
    "given",
    "records",
    "where",
    "replacements_where",
)


class Unfit(ValueError):
    """A Python value that no scenario file could hold."""

    def __init__(self, place: Place, message: str) -> None:
        super().__init__(message)
        self.place = place

    def __reduce__(self) -> tuple[type, tuple[Place, str]]:
        """A cluster pickles an error together with the one that led to it."""
        return type(self), (self.place, str(self))


def from_plain(value: object, line: Line = None, *, limited: bool = True) -> Any:
    """Copy a Python or NumPy value as if it were read from a file, where every scalar is text.

    What diagsim has read already, such as a large table, need not be `limited` to a file's size.
    """
    return _Copier(line, limited).copy(value, ())


class _Copier:
    """Copies values into a document, within the limits on a file's size."""

    def __init__(self, line: Line, limited: bool) -> None:
        self.line, self.limited = line, limited
        self.values = self.characters = 0

    def copy(self, value: Any, place: Place) -> Any:
        """Copy the value at one place, and all that it holds."""
        self.values += 1
        if len(place) > limits.NESTING:
            message = f"holds itself, or is nested more than {limits.NESTING} levels deep."
            raise Unfit(place[:2], f"{message} Flatten it.")
        if self.limited and (self.values > limits.VALUES or self.characters > limits.FILE_BYTES):
            raise Unfit(
                place[:1],
                f"more than {limits.VALUES:,} values or {limits.FILE_BYTES // 10**6} MB. "
                "Move components or tests to a table.",
            )
        if value is None:
            return None
        if hasattr(value, "items"):
            return self.mapping(value, place)
        is_scalar = isinstance(value, str | bytes) or getattr(value, "ndim", None) == 0
        if is_scalar or not isinstance(value, Iterable):
            text = str(value).lower() if isinstance(value, bool) else str(value)
            self.characters += len(text)
            return unicodedata.normalize("NFC", text).strip()
        # A set's order differs from one process to the next, and results depend on the order.
        entries = sorted(value, key=str) if isinstance(value, Set) else value
        listing = Listing(self.copy(entry, (*place, at)) for at, entry in enumerate(entries))
        listing.lines = [self.line] * len(listing)
        return listing

    def mapping(self, given: Any, place: Place) -> Mapping:
        mapping = Mapping()
        for written, value in given.items():
            key = self.copy(written, place)
            if not isinstance(key, str):
                raise Unfit(place, f"the key {quote(written)} must be text.")
            if key in mapping:
                raise Unfit(place, f"the key {quote(key)} is there twice. Keep one.")
            mapping[key] = self.copy(value, (*place, key))
        mapping.lines = dict.fromkeys(mapping, self.line)
        return mapping


def to_plain(value: Any, path: tuple[str, ...] = ()) -> Any:
    """Copy a document into dictionaries and lists, with numbers and truth values as such."""
    if isinstance(value, dict):
        return {key: to_plain(item, (*path, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [to_plain(item, path) for item in value]
    outer, key = ("", "", *path)[-2:]
    if value is not None and path[:1] in (("behaviours",), ("wires",)):
        return _in_a_device(value, path)
    if value is None or key in _NAMES or outer in _MAPPINGS_OF_NAMES:
        return value
    # Experiments repeat some values in their tables, so there the spelling is kept.
    # Under `covers` and `outcomes`, a key is a user's own name.
    is_own = "experiments" in path[:1] or {"covers", "outcomes"} & {*path[:-1]}
    expected = None if is_own else _expected_types().get(key)
    if value in ("true", "false") or expected is bool:
        return _truth().validate_python(value)
    if len(value) < 100 and _NUMBER.match(value):
        number = int(value) if value.lstrip("+-").isdigit() else float(value)
        if math.isfinite(number) and (expected or str(number) == value):
            return number
    return value


def _in_a_device(text: str, path: tuple[str, ...]) -> Any:
    """Here users choose the keys, so a value is a number only if it reads back as it was."""
    if path[1:2] == ("inputs",) and path[3:] == ("settable",):
        return _truth().validate_python(text)
    is_name = len(path) == 2 or path[1] == "latches" or path[-1] in ("like", "instruction")
    if is_name or len(text) > 99 or not _NUMBER.match(text):
        return text
    number = int(text) if text.lstrip("+-").isdigit() else float(text)
    return number if str(number) == text else text


@cache
def _truth() -> TypeAdapter[bool]:
    return TypeAdapter(bool)


@cache
def _expected_types() -> dict[str, type]:
    """The keys that take a truth value or a number, with `bool` or `float` for each."""
    numeric = {int, float, distributions.Distribution}
    models = (
        model
        for model in (*vars(keys).values(), *distributions.KINDS.values())
        if isinstance(model, type) and issubclass(model, Keys)
    )
    return {
        name: bool if field.annotation is bool else float
        for model in models
        for name, field in model.model_fields.items()
        if field.annotation is bool or set(_alternatives(field.annotation)) <= numeric
    }


def _alternatives(annotation: Any) -> Iterator[Any]:
    """The types that an annotation is made of, apart from None."""
    arguments = get_args(annotation)
    for inner in arguments[:1] if get_origin(annotation) is Annotated else arguments:
        yield from _alternatives(inner)
    if not arguments and annotation is not type(None):
        yield annotation


class _Dumper(yaml.CSafeDumper):
    """Writes a number as Python spells it, and quotes any text that looks like a number."""

    def text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, '"' if "\xa0" in text else None)

    def number(self, number: float) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:float", repr(number))


_Dumper.add_representer(str, _Dumper.text)
_Dumper.add_representer(float, _Dumper.number)
_Dumper.add_implicit_resolver("tag:yaml.org,2002:float", _NUMBER, list("+-.0123456789"))


def to_yaml(plain: dict[str, Any]) -> str:
    """The text of a file that holds these plain values."""
    is_nested = any(isinstance(value, dict | list) for value in plain.values())
    text = yaml.dump(
        plain,
        Dumper=_Dumper,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None if is_nested else False,
        width=100,
    )
    return text.replace("\xa0", "\\_")  # The reader takes a bare no-break space for a space.
