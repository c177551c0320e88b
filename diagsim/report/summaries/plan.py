"""What a plan of tests says to a reader."""

from typing import Any

from diagsim.common.errors import listing
from diagsim.common.options import option
from diagsim.common.summary import Summary
from diagsim.diagnosis.named_plan import NamedPlan
from diagsim.report.summaries.description import testability_sentences

_LINES_SHOWN = 31


def summary(plan: NamedPlan) -> Summary:
    """Say what the plan costs, how well the tests isolate faults, and how the plan begins."""
    if plan.testability is None:
        return [f"{plan.name}: the page follows `diagnose`, one step at a time.", *plan.notes]
    proof = (
        "It is proven optimal."
        if plan.optimal
        else f"It is not proven optimal: no plan costs less than {plan.lower_bound:,.4g}."
    )
    return [
        f"{plan.name}: the {plan.strategy} plan takes {plan.expected_tests:.4g} tests "
        "on average, "
        f"at a cost of {plan.expected_cost:,.4g}. {proof}",
        *_doubts(plan),
        *plan.notes,
        *testability_sentences(plan.testability),
        "\n" + "\n".join(_outline(plan)),
    ]


def page_sentences(setbacks: float) -> list[str]:
    """Say when the technician's page ends early, given the fewest setbacks with which it does."""
    when = "For some faults" if setbacks < 1 else "Where a test cannot be run, or misleads,"
    ending = "the page may end early, with the suspects and the tests that tell them apart."
    return [f"{when} {ending}"] if setbacks <= 1 else []


def _doubts(plan: NamedPlan) -> list[str]:
    """Say how often a plan with unreliable tests is right, and how often it ends early."""
    doubts = []
    if plan.accuracy < 1:
        share = f"{plan.accuracy:.1%}" if plan.accuracy < 0.9995 else "over 99.9%"
        doubts.append(f"Some tests are unreliable, so it is right for {share} of faults.")
    if plan.unfinished:
        share = f"{plan.unfinished:.1%}" if plan.unfinished >= 0.0005 else "under 0.1%"
        doubts.append(
            f"For {share} of faults it ends early, since it would grow too large. Go on from "
            "there with diagnose, whose tests are not in its cost."
        )
    return doubts


def _outline(plan: NamedPlan) -> list[str]:
    """Return the first levels of the tree, as indented lines."""
    shown = [0]
    for at in shown:
        children = plan.nodes[at].get("next", {}).values()
        shown += children if len(shown) + len(children) <= _LINES_SHOWN or not at else ()
    lines, pending = [], [(0, "", "")]
    while pending:
        at, indent, result = pending.pop()
        node = plan.nodes[at]
        if "test" not in node:
            lines.append(f"{indent}{result}{_verdict(node)}")
        elif all(child in shown for child in node["next"].values()):
            lines.append(f"{indent}{result}test {node['test']}")
            pending += [
                (child, indent + "  ", f"{name}: ")
                for name, child in reversed(node["next"].items())
            ]
        else:
            lines.append(f"{indent}{result}test {node['test']} ...")
    if len(shown) < len(plan.nodes):
        lines.append(f"To write the whole plan to a file, give {option('out')}.")
    return lines


def _verdict(leaf: dict[str, Any]) -> str:
    if not leaf["suspects"]:
        return "no single fault gives this"
    if leaf.get("unfinished"):
        return "go on with diagnose"
    remarks = ["by elimination"] * leaf["by_elimination"]
    remarks += [f"{leaf['probability']:.1%}"] if leaf.get("probability", 1) < 0.9995 else []
    return f"replace {listing(leaf['suspects'], most=6)}" + f" ({listing(remarks)})" * bool(remarks)
