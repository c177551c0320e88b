"""Expressions against Python's own arithmetic, and under a seeded fuzzer."""

import random
from itertools import product

import pytest

from diagsim.scenario.behaviour.expressions import parse

FLOW = ("none", "low", "normal")
INPUTS = {"a": (0, 1, 2, 3), "b": (0, 1), "flow": FLOW}
ROWS = [dict(zip(INPUTS, row, strict=True)) for row in product(*INPUTS.values())]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a + b * 2 - 1", lambda a, b, flow: a + b * 2 - 1),
        ("a - b - 1", lambda a, b, flow: a - b - 1),
        ("(a + 5) / 2 % 3", lambda a, b, flow: (a + 5) // 2 % 3),
        ("-a * -b", lambda a, b, flow: a * b),
        ("b or a and not b", lambda a, b, flow: bool(b or a)),
        ("NOT a = 2 And b", lambda a, b, flow: a != 2 and b),
        ("a xor b", lambda a, b, flow: bool(a) != bool(b)),
        ("a <> 1", lambda a, b, flow: a != 1),
        ("flow >= low", lambda a, b, flow: flow != "none"),
        ("min(flow, Low)", lambda a, b, flow: "none" if flow == "none" else "low"),
        ("max(low, if b then flow else none) > low", lambda a, b, flow: b and flow == "normal"),
        ("b = on and not dead", lambda a, b, flow: b),
        ("max(a, b, 2) + abs(b - a)", lambda a, b, flow: max(a, b, 2) + abs(b - a)),
        (
            "if b then flow else if a > 1 then low else none",
            lambda a, b, flow: flow if b else "low" if a > 1 else "none",
        ),
    ],
)
def test_an_expression_means_what_python_does(text, expected):
    value = parse(text, INPUTS, FLOW).value
    assert [value(row) for row in ROWS] == [expected(**row) for row in ROWS]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("flow = lwo", "Did you mean 'low'"),
        ("a = 7", "unknown value '7': a is a whole number from 0 to 3"),
        ("flow = b", "flow and b share no value"),
        ("if b then a", "lacks `else` at the end"),
        ("(a + 1", r"lacks `\)`"),
        ("a +", "ends too soon"),
        ("a b", "'b' is out of place"),
        ("__import__('os')", "unknown value or input"),
        ("(" * 40 + "a" + ")" * 40, "nested too deeply"),
        ("a" + " + a" * 300, "too long"),
    ],
)
def test_a_bad_expression_is_explained(text, message):
    with pytest.raises(ValueError, match=message):
        parse(text, INPUTS, FLOW)


def test_random_tokens_give_a_value_or_a_message():
    draws, parsed = random.Random(0), 0
    operands = ["a", "b", "flow", "low", "0", "2", "true", "(a)", "min(a, 1)", "max(flow, b)"]
    operators = "+ - * / % = != < >= and or xor".split()  # noqa: SIM905
    odd = "if then else not ( ) , abs ' . 1.5 é ² ٣ \0 ** 99999999999".split()  # noqa: SIM905
    for _ in range(4000):
        tokens = [
            draws.choice((operands, operators)[at % 2]) for at in range(draws.randrange(1, 8, 2))
        ]
        for _ in range(draws.randrange(3)):
            tokens.insert(draws.randint(0, len(tokens)), draws.choice(odd))
        try:
            value = parse(" ".join(tokens), INPUTS, FLOW).value(draws.choice(ROWS))
        except ZeroDivisionError:
            continue  # Whoever lists the cases reports it, with the case.
        except ValueError as error:
            assert type(error) is ValueError
            assert str(error).endswith((".", "?"))
        else:
            assert type(value) is int or value in FLOW
            parsed += 1
    assert 300 < parsed < 3000
