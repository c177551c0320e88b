"""What a plan of tests says to a reader."""

from diagsim.common.errors import listing
from diagsim.common.options import option
from diagsim.common.summary import Summary
from diagsim.diagnosis.named_plan import NamedPlan
from diagsim.report.summaries.description import testability_sentences

_LINES_SHOWN = 31


def summary(plan: NamedPlan) -> Summary:
    """Say what the plan costs, how well the tests isolate faults, and how the plan begins."""
    proof = (
        "It is proven optimal."
        if plan.optimal
        else f"It is not proven optimal: no plan costs less than {plan.lower_bound:,.4g}."
    )
    return [
        f"{plan.name}: the {plan.strategy} plan takes {plan.expected_tests:.4g} tests "
        "on average, "
        f"at a cost of {plan.expected_cost:,.4g}. {proof}",
        *plan.notes,
        *testability_sentences(plan.testability),
        "\n" + "\n".join(_outline(plan)),
    ]


def _outline(plan: NamedPlan) -> list[str]:
    """Return the first levels of the tree, as indented lines."""
    shown = [0]
    for at in shown:
        if len(shown) + 2 <= _LINES_SHOWN:
            shown += plan.nodes[at].get("next", {}).values()
    lines, pending = [], [(0, "", "")]
    while pending:
        at, indent, result = pending.pop()
        node = plan.nodes[at]
        if "test" not in node:
            how = " (by elimination)" if node["by_elimination"] else ""
            lines.append(f"{indent}{result}replace {listing(node['suspects'], most=6)}{how}")
        elif node["next"]["pass"] in shown:
            lines.append(f"{indent}{result}test {node['test']}")
            pending += [
                (node["next"][result], indent + "  ", f"{result}: ") for result in ("fail", "pass")
            ]
        else:
            lines.append(f"{indent}{result}test {node['test']} ...")
    if len(shown) < len(plan.nodes):
        lines.append(f"To write the whole plan to a file, give {option('out')}.")
    return lines
