"""Expressions such as `if coil and not jammed then supply else 0`, which run no code.

One is parsed into small functions of the inputs' values. Every problem is a `ValueError`.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from diagsim.common.errors import quote, unknown
from diagsim.scenario.device import BIT_WORDS, UNKNOWN, Domain, Value, described

Row = Mapping[str, Value]
Formula = Callable[[Row], Value]

NAME = re.compile(r"[^\W\d]\w*")
MOST_TOKENS, MOST_DEPTH = 400, 30
_TOKEN = re.compile(rf"{NAME.pattern}|[0-9]+|[=!<>]=|<>|\S")
_EQUALITIES = {"=": operator.eq, "==": operator.eq, "!=": operator.ne, "<>": operator.ne}
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_LOGIC: dict[str, Callable[[int, int], int]] = {
    "or": lambda a, b: bool(a or b),
    "xor": lambda a, b: bool(a) != bool(b),
    "and": lambda a, b: bool(a and b),
}
_SUMS = {"+": operator.add, "-": operator.sub}
_PRODUCTS = {"*": operator.mul, "/": operator.floordiv, "%": operator.mod}
_FUNCTIONS: dict[str, Callable[..., int]] = {"min": min, "max": max, "abs": abs}
RESERVED = {"if", "then", "else", "not", "any", UNKNOWN, *_LOGIC}


@dataclass(frozen=True)
class Expression:
    """A parsed expression, and the input ports that it reads."""

    value: Formula
    ports: frozenset[str]
    steps: int = 1  # The work of one case.


@dataclass(frozen=True)
class _Term:
    """A piece of an expression. One that is a lone port or a lone value says which."""

    value: Formula
    port: str | None = None
    constant: Value | None = None
    words: Domain = ()  # Those of the port that its value comes from, lowest first.


def parse(text: str, inputs: Mapping[str, Domain], output: Domain) -> Expression:
    """Parse an expression over some input ports, whose words may name their values or `output`."""
    parser = _Parser(text, inputs, output)
    steps, term = len(parser.tokens), parser.choice()
    if parser.tokens:
        raise ValueError(f"{quote(parser.tokens[-1])} is out of place in {quote(text)}.")
    return Expression(term.value, frozenset(parser.ports), steps)


def _number(value: Value) -> int:
    if isinstance(value, str):
        raise ValueError(
            f"{quote(value)} is neither a number nor true or false. Compare it, as in "
            f"`port = {value}`."
        )
    return value


def _applied(function: Callable[..., int], *terms: _Term) -> _Term:
    """The term that applies a function to the numbers that others give."""
    return _Term(lambda row: int(function(*[_number(term.value(row)) for term in terms])))


def _words_of(*terms: _Term) -> Domain:
    return next((term.words for term in terms if term.words), ())


def _ranked(*terms: _Term) -> list[_Term]:
    """Turn words into numbers, by the order in which their port lists them."""
    words = _words_of(*terms)

    def rank(value: Value) -> int:
        if value not in words:
            raise ValueError(f"{quote(value)} cannot be ranked among {described(words)}.")
        return words.index(value)

    def ranked(term: _Term) -> _Term:
        return _Term(lambda row: rank(term.value(row)))

    return list(map(ranked, terms) if words else terms)


class _Parser:
    """Reads one expression by recursive descent, from the loosest operator to the tightest."""

    def __init__(self, text: str, inputs: Mapping[str, Domain], output: Domain) -> None:
        self.text, self.inputs = text, inputs
        self.tokens = _TOKEN.findall(text)[::-1]
        if len(self.tokens) > MOST_TOKENS:
            raise ValueError(f"{quote(text)} is too long. Use a table, or several components.")
        domains = (output, *inputs.values())
        self.words = {own: None for domain in domains for own in domain if isinstance(own, str)}
        self.folded = {word.casefold(): word for word in self.words}
        self.ports: set[str] = set()
        self.depth = 0

    def take(self, *wanted: str) -> str | None:
        """Consume the next token if it is one of these."""
        if self.tokens and self.tokens[-1].lower() in wanted:
            return str(self.tokens.pop().lower())
        return None

    def expect(self, wanted: str) -> None:
        if not self.take(wanted):
            where = f"before {quote(self.tokens[-1])}" if self.tokens else "at the end"
            raise ValueError(f"{quote(self.text)} lacks `{wanted}` {where}. Add it.")

    def nested(self, read: Callable[[], _Term]) -> _Term:
        self.depth += 1
        if self.depth > MOST_DEPTH:
            raise ValueError(f"{quote(self.text)} is nested too deeply. Use a table.")
        term = read()
        self.depth -= 1
        return term

    def choice(self) -> _Term:
        if not self.take("if"):
            return self.logic(list(_LOGIC))
        condition = self.nested(self.choice).value
        self.expect("then")
        first = self.nested(self.choice)
        self.expect("else")
        second = self.nested(self.choice)
        return _Term(
            lambda row: (first if _number(condition(row)) else second).value(row),
            words=_words_of(first, second),
        )

    def chain(self, operators: Mapping[str, Any], operand: Callable[[], _Term]) -> _Term:
        """Read operands that are joined by operators of one strength, from left to right."""
        term = operand()
        while sign := self.take(*operators):
            term = _applied(operators[sign], term, operand())
        return term

    def logic(self, words: list[str]) -> _Term:
        if words:
            return self.chain({words[0]: _LOGIC[words[0]]}, lambda: self.logic(words[1:]))
        if self.take("not"):
            return _applied(operator.not_, self.nested(lambda: self.logic([])))
        return self.comparison()

    def comparison(self) -> _Term:
        left = self.sum()
        if not (sign := self.take(*_EQUALITIES, *_ORDERINGS)):
            return left
        right = self.sum()
        for one, other in (left, right), (right, left):
            domain = self.inputs.get(one.port or "")
            is_exact = sign in _EQUALITIES or isinstance(other.constant, str)
            if domain and is_exact and other.constant not in (None, *domain):
                raise ValueError(
                    f"unknown value {quote(other.constant)}: {one.port} is {described(domain)}."
                )
        if sign in _ORDERINGS:
            return _applied(_ORDERINGS[sign], *_ranked(left, right))
        if (
            left.port
            and right.port
            and {*self.inputs[left.port]}.isdisjoint(self.inputs[right.port])
        ):
            raise ValueError(f"{left.port} and {right.port} share no value. Compare each with one.")
        return _Term(lambda row: int(_EQUALITIES[sign](left.value(row), right.value(row))))

    def sum(self) -> _Term:
        return self.chain(_SUMS, lambda: self.chain(_PRODUCTS, self.operand))

    def operand(self) -> _Term:
        if self.take("-"):
            return _applied(operator.neg, self.nested(self.operand))
        if self.take("("):
            term = self.nested(self.choice)
            self.expect(")")
            return term
        if not self.tokens:
            raise ValueError(f"{quote(self.text)} ends too soon. Complete it.")
        token = self.tokens.pop()
        if token in self.inputs:
            self.ports.add(token)
            words = tuple(own for own in self.inputs[token] if isinstance(own, str))
            return _Term(operator.itemgetter(token), port=token, words=words)
        if token.lower() in _FUNCTIONS and self.take("("):
            return self.call(token.lower())
        constant = self.constant(token)
        return _Term(lambda row: constant, constant=constant)

    def call(self, name: str) -> _Term:
        terms = [self.nested(self.choice)]
        while self.take(","):
            terms.append(self.nested(self.choice))
        self.expect(")")
        if (len(terms) == 1) != (name == "abs"):
            raise ValueError(f"{name} takes {'one value' if name == 'abs' else 'two or more'}.")
        if name == "abs" or not (words := _words_of(*terms)):
            return _applied(_FUNCTIONS[name], *terms)
        rank = _applied(_FUNCTIONS[name], *_ranked(*terms)).value
        return _Term(lambda row: words[_number(rank(row))], words=words)

    def constant(self, token: str) -> Value:
        if token in self.words:
            return str(token)
        if token.casefold() in self.folded:
            return self.folded[token.casefold()]
        if re.fullmatch("[0-9]{1,9}", token):
            return int(token)
        if token.lower() in BIT_WORDS:
            return BIT_WORDS[token.lower()]
        if NAME.fullmatch(token) and token.lower() not in RESERVED:
            raise ValueError(unknown("value or input", token, [*self.inputs, *self.words]))
        raise ValueError(
            f"{quote(token)} is out of place in {quote(self.text)}. An expression has whole "
            "numbers, names, and, or, xor, not, if then else, + - * / %, comparisons and brackets."
        )
