"""Reading what one output does, from an expression or a table, and listing it case by case."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from typing import Any

from diagsim.common.errors import Place, quote, unknown
from diagsim.scenario.behaviour.expressions import Expression, Row, parse
from diagsim.scenario.device import UNKNOWN, Domain, Rule, Value, described, value_in

MOST_CASES = 70_000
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


def read_rule(
    by_mode: Sequence[tuple[Place, Any]], inputs: Mapping[str, Domain], output: str, domain: Domain
) -> Rule:
    """Read an output's expression or table for each mode, of which the first is "working"."""
    if by_mode[0][1] == UNKNOWN:
        raise Flaw(by_mode[0][0], "a working output cannot be unknown. Say what it is.")
    expressions = [
        None if given == UNKNOWN else _expression(given, place, inputs, output, domain)
        for place, given in by_mode
    ]
    used = [port for port in inputs if any(own and port in own.ports for own in expressions)]
    if (cases := math.prod(len(inputs[port]) for port in used)) > MOST_CASES:
        raise Flaw(
            by_mode[0][0],
            f"its inputs have {cases:,} combinations, and at most {MOST_CASES:,} fit. "
            "Use fewer values, or split the component.",
        )
    rows = [dict(zip(used, row, strict=True)) for row in product(*(inputs[port] for port in used))]
    tables = (
        _listed(own, rows, domain, place) if own else None
        for own, (place, _) in zip(expressions, by_mode, strict=True)
    )
    return Rule(tuple(used), tuple(tables))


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
    for at, row in enumerate(given):
        if not isinstance(row, list) or not all(isinstance(cell, str) for cell in row):
            raise Flaw((*place, at), "each row of a table is a list, as in `- [0, any, none]`.")
        if len(row) != len(given[0]):
            raise Flaw(
                (*place, at),
                f"has {len(row)} cells, and the heading has {len(given[0])}. Give each column one.",
            )
    if not given or given[0][-1:] != [output]:
        raise Flaw(place, f"a table starts with a heading: some inputs, and then {quote(output)}.")
    heading = given[0][:-1]
    for port in heading:
        if port not in inputs:
            raise Flaw((*place, 0), unknown("input", port, inputs))
    cases = [
        (
            _conditions(dict(zip(heading, cells, strict=False)), inputs, (*place, at)),
            _expression(cells[-1], (*place, at), inputs, output, domain),
        )
        for at, cells in enumerate(given[1:], 1)
    ]
    # Rows are looked up by the ports that they name, so a long table costs no more than its size.
    by_ports: dict[tuple[str, ...], dict[tuple[Value, ...], int]] = {}
    for at, (wanted, _) in enumerate(cases):
        by_ports.setdefault(tuple(wanted), {}).setdefault(tuple(wanted.values()), at)

    def look_up(row: Row) -> Value:
        found = (rows.get(tuple(row[port] for port in ports)) for ports, rows in by_ports.items())
        first = min((at for at in found if at is not None), default=None)
        if first is None:
            missing = ", ".join(f"{port} = {row[port]}" for port in heading)
            raise ValueError(f"the table has no row for the case {missing}. Add one.")
        return cases[first][1].value(row)

    return Expression(look_up, frozenset(heading).union(*(own.ports for _, own in cases)))


def _conditions(
    cells: Mapping[str, str], inputs: Mapping[str, Domain], place: Place
) -> dict[str, Value]:
    """The value that a row asks of each port, apart from those for which any will do."""
    wanted = {}
    for port, cell in cells.items():
        if cell.lower() != ANY:
            if (value := value_in(inputs[port], cell)) is None:
                raise Flaw(
                    place, f"unknown value {quote(cell)}: {port} is {described(inputs[port])}."
                )
            wanted[port] = value
    return wanted
