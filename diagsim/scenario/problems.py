"""Collecting everything that is wrong with a scenario, so that one error can list it all."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import ValidationError

from diagsim.common.errors import InputError, Place, Problem, dotted, quote, unknown
from diagsim.common.options import option
from diagsim.scenario import limits
from diagsim.scenario.document import problem_at
from diagsim.scenario.model import Source
from diagsim.scenario.ranges import Variables, expand
from diagsim.scenario.settings import Keys
from diagsim.scenario.terms import unknown_key

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

Model = TypeVar("Model", bound=Keys)
Named = TypeVar("Named")
Report = Callable[[Place, str], None]

MOST_PROBLEMS = 100
# Searching a long list of ids for the nearest takes a while, so only so many names are compared.
NAMES_COMPARED = 300_000


class Problems:
    """The problems found so far in one scenario, and the checks that report to it."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.label = source.label
        self.document = source.document
        self.inputs = list(source.inputs)
        self.digests: dict[str, bytes] = {}  # Of each table that is read, by its name.
        self.found: dict[Problem, None] = {}  # A set that keeps its order.
        self.out_of_service: set[str] = set()
        self.names_left = limits.NAMES
        self.comparisons_left = NAMES_COMPARED

    def add(self, place: Place, message: str) -> None:
        """Report a problem with the value at a place."""
        self.record(problem_at(self.label, self.document, place, message))

    def include(self, error: InputError, place: Place) -> None:
        """Report the problems that arise from the change or the table that a place asks for."""
        here = problem_at(self.label, self.document, place, "")
        for problem in error.problems:
            if problem.source == self.label:
                self.record(replace(problem, line=here.line, changed_by=place))
            else:
                self.record(problem if problem.source else replace(here, message=problem.message))

    def record(self, problem: Problem) -> None:
        """Keep a problem for the error, which is raised at once if there are too many."""
        self.found[problem] = None
        if len(self.found) >= MOST_PROBLEMS:
            self.raise_any("The check stopped here. Fix these to see the rest.")

    def unknown(self, noun: str, name: str, valid: Collection[str]) -> str:
        """Say that a name is unknown, with the nearest valid one while that takes little time."""
        if noun == "component" and name in self.out_of_service:
            return f"{quote(name)} is not in service at the end of the records. Leave it out here."
        self.comparisons_left -= len(valid)
        if self.comparisons_left > 0:
            return unknown(noun, name, valid)
        return f"unknown {noun} {quote(name)}. Define it, or correct the name."

    def input(self, name: str) -> Path:
        """The path of a table that is about to be read, whose contents the scenario then holds."""
        path = self.source.table_path(name)
        self.inputs.append(path.absolute())
        self.digests[name] = self.source.digest(name)
        return path

    def raise_any(self, closing: str = "") -> None:
        """Raise one error that lists the problems in the order of their lines, if there are any."""
        if self.found:
            in_order = sorted(self.found, key=lambda problem: problem.line or 0)
            raise InputError(*in_order, closing=closing)

    def validate(
        self, model: type[Model], given: Any, place: Place, report: Report | None = None
    ) -> Model | None:
        """Report each bad key, and return what is left without them, so checks can go on."""
        try:
            return model.model_validate(given)
        except ValidationError as error:
            details = error.errors(include_url=False)
        for detail in details:
            steps = [step for step in detail["loc"] if not _names_a_type(step)]
            (report or self.add)((*place, *steps), _message(detail))
        if not isinstance(given, dict):
            return None
        bad = {detail["loc"][0] for detail in details if detail["loc"]}
        try:
            return model.model_validate({key: given[key] for key in given.keys() - bad})
        except ValidationError:
            return None

    def entries(self, given: Any, place: Place) -> Iterator[tuple[Place, Any]]:
        """The entries of what must be a list."""
        if isinstance(given, list):
            yield from (((*place, at), entry) for at, entry in enumerate(given))
        elif given is not None:
            self.add(place, "must be a list. Start each entry with `- `, or write [a, b].")

    def named_entries(self, given: Any, place: Place) -> Iterator[tuple[Place, str, Any]]:
        """The entries of what must be a mapping by name."""
        if isinstance(given, dict):
            yield from (((*place, name), name, entry) for name, entry in given.items())
        elif given is not None:
            self.add(place, "must be a mapping, with a `name: ...` for each entry.")

    def names(
        self,
        pattern: Any,
        place: Place,
        variables: Variables | None = None,
        most: int = limits.COMPONENTS,
    ) -> list[str]:
        """The names that one id or range stands for."""
        if not isinstance(pattern, str | int) or pattern == "":
            self.add(
                place, f"{quote(pattern)} is not an id. Write one, in quotes if it has braces."
            )
            return []
        try:
            names = expand(str(pattern), variables or {}, most)
        except ValueError as error:
            self.add(place, str(error))
            return []
        self.names_left -= len(names)
        if self.names_left < 0:
            self.add(
                place, f"the file names more than {limits.NAMES:,} ids. Use probes or a matrix."
            )
            self.raise_any()
        return names

    def positions(
        self,
        given: Any,
        place: Place,
        index: Mapping[str, Named],
        variables: Variables | None = None,
    ) -> list[Named]:
        """What `index` has for the components that an id, a range or a list of those names."""
        with suppress(KeyError, TypeError):  # A list of known ids needs no expanding.
            if isinstance(given, list):
                return [index[name] for name in given]
        found: list[Any] = []
        for at, pattern in (
            self.entries(given, place) if isinstance(given, list) else [(place, given)]
        ):
            names = self.names(pattern, at, variables)
            try:
                found += [index[name] for name in names]
            except KeyError as missing:
                found += [0] * len(names)  # Keeps counts right for the checks that follow.
                if index:  # Otherwise the components' own problem has been reported.
                    self.add(at, self.unknown("component", missing.args[0], index))
        return found


def checked_options(model: type[Model], options: Mapping[str, object]) -> Model:
    """Check a function's options in the same way as the keys of a file."""
    try:
        return model.model_validate(dict(options))
    except ValidationError as error:
        lines = (f"{option(dotted(d['loc']))}: {_message(d)}" for d in error.errors())
        raise InputError("\n".join(lines)) from None


def _names_a_type(step: str | int) -> bool:
    """Whether a step is no key, but the type that pydantic tried and added to the place."""
    return isinstance(step, str) and (step in ("constrained-str", "bool") or "[" in step)


def _message(detail: ErrorDetails) -> str:
    """Put one of pydantic's errors in the words of a scenario."""
    kind, given = detail["type"], detail["input"]
    if kind == "extra_forbidden":
        return unknown_key(detail["loc"][-1], given.valid)
    if kind == "missing":
        return "this key is missing. Add it."
    if kind == "value_error":
        return str(detail["ctx"]["error"])
    if kind in ("model_type", "dict_type"):
        return f"must be a mapping of `key: value` pairs, not {quote(given)}."
    if kind == "string_pattern_mismatch":
        return f"{quote(given)} may hold only letters, digits, spaces, - and _ (at most 80)."
    if kind == "literal_error":
        return unknown("value", given, detail["ctx"]["expected"].split("'")[1::2])
    rule = detail["msg"].split(", unable")[0].replace("Input should", "must")
    return f"{rule}, not {quote(given)}."
