"""Reading what one output does, from an expression or a table, and listing it case by case."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from itertools import product
from typing import Any

from diagsim.common.errors import Place, quote, unknown
from diagsim.scenario.behaviour.expressions import Expression, Row, parse
from diagsim.scenario.device import UNKNOWN, Domain, Rule, Value, described, value_in

MOST_CASES = 70_000
MOST_STEPS = 20_000_000  # Cases times the length of their rule, over all of a scenario's rules.
ANY = "any"


class Flaw(Exception):
    """What is wrong at one place in a behaviour."""

    def __init__(self, place: Place, message: str) -> None:
        super().__init__(message)
        self.place = place


@contextmanager
def flaws_at(place: Place) -> Iterator[None]:
    """Give a place to the `ValueError` of a value that is read."""
    try:
        yield
    except ValueError as error:
        raise Flaw(place, str(error)) from None


class RuleReader:
    """Reads rules, within one budget of work for them all."""

    def __init__(self) -> None:
        self.steps_left = MOST_STEPS

    def rule(
        self,
        by_mode: Sequence[tuple[Place, Any]],
        inputs: Mapping[str, Domain],
        output: str,
        domain: Domain,
    ) -> Rule:
        """Read an output's expression or table for each mode, of which the first is "working"."""
        working = by_mode[0][0]
        if by_mode[0][1] == UNKNOWN:
            raise Flaw(working, "a working output cannot be unknown. Say what it is.")
        expressions = {
            place: _expression(given, place, inputs, output, domain)
            for place, given in dict(by_mode).items()
            if given != UNKNOWN
        }
        used = [port for port in inputs if any(port in own.ports for own in expressions.values())]
        rows = [dict(zip(used, case, strict=True)) for case in _cases(used, inputs, working)]
        self.steps_left -= len(rows) * sum(own.steps for own in expressions.values())
        if self.steps_left < 0:
            raise Flaw(
                working,
                f"the behaviours' rules take more than {MOST_STEPS:,} steps to list. "
                "Give their ports fewer values.",
            )
        tables = {place: _listed(own, rows, domain, place) for place, own in expressions.items()}
        return Rule(tuple(used), tuple(tables.get(place) for place, _ in by_mode))


def _cases(
    ports: Sequence[str], inputs: Mapping[str, Domain], place: Place
) -> Iterator[tuple[Value, ...]]:
    """Every combination of these ports' values."""
    if (cases := math.prod(len(inputs[port]) for port in ports)) > MOST_CASES:
        raise Flaw(
            place,
            f"its inputs have {cases:,} combinations, and at most {MOST_CASES:,} fit. "
            "Use fewer values, or split the component.",
        )
    return product(*(inputs[port] for port in ports))


def _listed(
    expression: Expression, rows: list[dict[str, Value]], domain: Domain, place: Place
) -> tuple[int, ...]:
    """The position in the output's domain of the expression's value in each case."""
    positions = {value: at for at, value in enumerate(domain)}
    table = []
    with flaws_at(place):
        for row in rows:
            try:
                value = expression.value(row)
            except ZeroDivisionError:
                raise ValueError(f"divides by 0{_when(row, expression)}. Add an `if`.") from None
            if value not in positions:
                remedy = "Widen its values, or bound it with min() or max()."
                raise ValueError(
                    f"gives the unknown value {quote(value)}{_when(row, expression)}, but the "
                    f"output is {described(domain)}. {remedy * isinstance(domain[0], int)}".strip()
                )
            table.append(positions[value])
    return tuple(table)


def _when(row: Row, expression: Expression) -> str:
    case = " and ".join(f"{port} is {row[port]}" for port in row if port in expression.ports)
    return f" when {case}" if case else ""


def _expression(
    given: Any, place: Place, inputs: Mapping[str, Domain], output: str, domain: Domain
) -> Expression:
    if isinstance(given, list):
        return _table(given, place, inputs, output, domain)
    if not isinstance(given, str):
        raise Flaw(place, "must be an expression, such as `coil and supply`, or a table's rows.")
    if given not in inputs and (value := value_in(domain, given)) is not None:
        return Expression(lambda row: value, frozenset())
    with flaws_at(place):
        return parse(given, inputs, domain)


def _table(
    given: list[Any], place: Place, inputs: Mapping[str, Domain], output: str, domain: Domain
) -> Expression:
    """Read a heading of ports and the rows under it, of which the first that fits counts."""
    heading, rows = _heading(given, place, inputs, output), dict(enumerate(given[1:], 1))
    cases = _cases(heading, inputs, place)
    # For each column and value, a bit for each row that accepts it.
    accepting = [dict.fromkeys(inputs[port], 0) for port in heading]
    for at, cells in rows.items():
        for port, cell, column in zip(heading, cells, accepting, strict=False):
            with flaws_at((*place, at)):
                for value in _accepted(cell, port, inputs[port]):
                    column[value] |= 1 << at
    results = {at: _expression(rows[at][-1], (*place, at), inputs, output, domain) for at in rows}
    chosen, every_row = {}, (2 << len(rows)) - 2
    for case in cases:
        fitting = reduce(operator.and_, map(operator.getitem, accepting, case), every_row)
        if not fitting:
            missing = ", ".join(map("{} = {}".format, heading, case))
            raise Flaw(place, f"the table has no row for the case {missing}. Add one.")
        chosen[case] = (fitting & -fitting).bit_length() - 1
    for at in sorted(rows.keys() - chosen.values()):
        if any(cell.lower() != ANY for cell in rows[at][:-1]):
            raise Flaw(
                (*place, at),
                "this row never applies, since the first row that fits counts. Move it up, or "
                "narrow the rows above it.",
            )
    return Expression(
        lambda row: results[chosen[tuple(row[port] for port in heading)]].value(row),
        frozenset(heading).union(*(own.ports for own in results.values())),
        len(heading) + max(own.steps for own in results.values()),
    )


def _heading(
    table: list[Any], place: Place, inputs: Mapping[str, Domain], output: str
) -> list[str]:
    """Check a table's shape, and return the input ports that head its columns."""
    for at, row in enumerate(table):
        if not isinstance(row, list) or not all(isinstance(cell, str) for cell in row):
            raise Flaw((*place, at), "each row of a table is a list, as in `- [0, any, none]`.")
        if len(row) != len(table[0]):
            raise Flaw(
                (*place, at),
                f"has {len(row)} cells, and the heading has {len(table[0])}. Give each column one.",
            )
    if len(table) < 2 or len(table[0]) < 2 or table[0][-1] != output:
        raise Flaw(
            place, f"a table has a heading of some inputs and then {quote(output)}, and rows below."
        )
    heading: list[str] = table[0][:-1]
    for port in heading:
        if port not in inputs:
            raise Flaw((*place, 0), unknown("input", port, inputs))
        if heading.count(port) > 1:
            raise Flaw((*place, 0), f"{quote(port)} heads two columns. Keep one.")
    return heading


def _accepted(cell: str, port: str, domain: Domain) -> Domain:
    """The values that a cell accepts: `any`, `low`, `low or normal`, `2..5` or `not none`."""

    def position(text: str) -> int:
        if (value := value_in(domain, text)) is None:
            raise ValueError(f"unknown value {quote(text.strip())}: {port} is {described(domain)}.")
        return domain.index(value)

    if cell.lower() == ANY:
        return domain
    negation, accepted = re.match(r"(?i)not\s", cell), set[Value]()
    choices = re.split(r"(?i)\sor\s", cell[negation.end() :] if negation else cell)
    if negation and len(choices) > 1:
        raise ValueError(f"{quote(cell)} can be read in two ways. List the values that fit.")
    for choice in choices:
        ends = sorted(map(position, choice.split("..", 1)))
        accepted.update(domain[ends[0] : ends[-1] + 1])
    return tuple(value for value in domain if (value in accepted) != bool(negation))
