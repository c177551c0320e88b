"""What a diagnosis says to a reader."""

from itertools import islice

from diagsim.common.errors import counted, listing
from diagsim.common.summary import Grid, Summary
from diagsim.diagnosis.engine import Findings, Smallest

_SHOWN = 5
_SURE = 0.9995  # What rounds to 100.0%.


def summary(findings: Findings) -> Summary:
    """List the leading suspects and diagnoses, and say what to do next."""
    estimated = "These probabilities are estimates: exact ones would take too long."
    return [
        *findings.notes,
        *(["No single fault explains these results."] if findings.pairs else []),
        *_suspects(findings),
        *_diagnoses(findings),
        *([] if findings.exact else [estimated]),
        _advice(findings),
    ]


def smallest_sentence(smallest: Smallest) -> str:
    """Say how few faults explain the results, and in how many ways."""
    spent = "The budget of work was spent"
    if smallest.size is None:
        return "No faults explain these results." if smallest.complete else f"{spent} in vain."
    if smallest.size == 0 and smallest.count:
        return "No fault is needed to explain these results."
    faults = counted(smallest.size, "fault")
    ways = f"{smallest.count:,} {'diagnosis' if smallest.count == 1 else 'diagnoses'}"
    if smallest.complete:
        return f"It takes {faults} to explain these results: {ways} of that size."
    if not smallest.count:
        return f"{spent}. It takes at least {faults} to explain these results."
    return f"{spent}. The smallest found have {faults}: at least {ways}."


def _percent(probability: float, *, is_proven: bool = False) -> str:
    """Only what is proven is shown as certain."""
    if probability >= _SURE:
        return "100%, proven" if is_proven else "over 99.9%"
    return f"{probability:.1%}" if probability >= 1 - _SURE else "under 0.1%"


def _suspects(findings: Findings) -> list[Grid]:
    """The leading suspects, with all that are likely, and without those far behind the first."""
    probabilities = list(findings.suspects.values())
    count = max(_SHOWN, sum(probability > 0.5 for probability in probabilities))
    rows = []
    for name, probability in islice(findings.suspects.items(), count):
        if probability >= probabilities[0] / 100:
            row = [name, _percent(probability, is_proven=name in findings.proven)]
            ranked = sorted(findings.modes.get(name, {}).items(), key=lambda own: -own[1])
            modes = (f"{mode} {_percent(p)}" for mode, p in ranked if p >= probability / 100)
            rows.append([*row, listing(modes, most=3)] if findings.modes else row)
    header = ("Component", "Probability", "Modes")[: 3 if findings.modes else 2]
    return [Grid("Leading suspects", header, rows)] if rows else []


def _diagnoses(findings: Findings) -> list[Grid]:
    """The likeliest diagnoses, if the first has several faults and a rival."""
    leading = findings.diagnoses[:_SHOWN]
    leading = [each for each in leading if each.probability >= leading[0].probability / 20]
    if len(leading) < 2 or len(leading[0].faults) < 2:
        return []
    rows = [(_joined(each.faults) or "no fault", _percent(each.probability)) for each in leading]
    return [Grid("The likeliest diagnoses", ("Faulty", "Probability"), rows)]


def _joined(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if 1 < len(names) < 13 else listing(names)


def to_replace_at_once(findings: Findings) -> list[str]:
    """All that is to be replaced if each is very likely faulty, and otherwise only the first."""
    are_all_faulty = all(findings.suspects.get(name, 0.0) >= 0.95 for name in findings.replace)
    return findings.replace if are_all_faulty else findings.replace[:1]


def _advice(findings: Findings) -> str:
    """Name the next test or, if there is none, what to replace."""
    settings = ", ".join(f"{name}={value}" for name, value in findings.next_inputs.items())
    if findings.next_test is not None:
        first = f"Set {settings}. " if settings else ""
        return f"{first}Next test: {findings.next_test}. {findings.instruction}".rstrip()
    if not findings.replace:
        return _nothing_to_replace(findings)
    names = findings.replace
    if len(names) == 1:
        p = findings.suspects.get(names[0], 0.0)
        doubt = f" The probability that it is faulty is {_percent(p)}." if p < _SURE else ""
        advice = f"Replace {names[0]}.{doubt}"
    elif len(to_replace_at_once(findings)) > 1:
        advice = f"Replace {_joined(names)}: there is more than one fault."
    else:
        alike = set(names) == set(findings.ambiguity_group)
        lead = "No test tells these apart, so replace them" if alike else "Replace these"
        advice = f"{lead} in this order, until the fault clears: {listing(names)}."
    if findings.by_elimination:
        advice += " This was reached by elimination: no test has shown the fault."
    return advice


def _nothing_to_replace(findings: Findings) -> str:
    """Say that no fault was found, and where one could still be."""
    if not findings.no_fault_found:
        return "No test can help, and no diagnosis was found. The fault may lie outside the model."
    left = [name for name, p in islice(findings.suspects.items(), _SHOWN) if p >= 0.05]
    where = f"the tests have not cleared {_joined(left)}. Or " if left else ""
    return (
        f"No fault found. If the trouble is still there, {where}it may come and go, or lie in "
        "something that the scenario leaves out."
    )
