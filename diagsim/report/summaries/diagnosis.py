"""What a diagnosis says to a reader."""

from diagsim.common.errors import listing
from diagsim.common.summary import Grid, Summary
from diagsim.diagnosis.findings import Findings

_SHOWN = 5


def summary(findings: Findings) -> Summary:
    """List the leading suspects, or else pairs of faults, and say what to do next."""
    if not findings.suspects:
        rows = [
            (" and ".join(pair.components), f"{pair.probability:.1%}") for pair in findings.pairs
        ]
        return [
            *findings.notes,
            "No single fault explains these results.",
            Grid("The likeliest pairs of faults", ("Components", "Probability"), rows)
            if rows
            else (
                "Nor does any pair. The fault may come and go, or lie outside the model, "
                "or there are more."
            ),
        ]
    rows = [
        (name, f"{probability:.1%}")
        for name, probability in list(findings.suspects.items())[:_SHOWN]
    ]
    suspects = Grid(
        f"Leading suspects, of {len(findings.suspects):,}", ("Component", "Probability"), rows
    )
    return [*findings.notes, suspects, _advice(findings)]


def _advice(findings: Findings) -> str:
    """Name the next test or, if there is none, what to replace."""
    if findings.next_test is not None:
        return f"Next test: {findings.next_test}. {findings.instruction}".rstrip()
    group = findings.ambiguity_group
    probability = sum(findings.suspects[name] for name in group)
    advice = (
        f"Replace {group[0]}."
        if len(group) == 1
        else f"No test tells these apart, so replace them in this order: {listing(group)}."
    )
    if len(group) < len(findings.suspects):
        advice += f" The probability that this finds the fault is {probability:.1%}."
    if findings.by_elimination:
        advice += " It was reached by elimination: no test that covers it has failed."
    return advice
