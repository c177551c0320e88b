"""The plan of least expected cost, with a proof, as far as a budget of work allows."""

from diagsim.diagnosis import lookahead
from diagsim.diagnosis.entropy import greedy_tree
from diagsim.diagnosis.plan import Plan, SequencingProblem
from diagsim.diagnosis.search import EVERY_TEST, MOST_GROUPS, cheaper_plan
from diagsim.diagnosis.shapes import solve_by_shape

# In steps of the search, so that the answer does not depend on the machine.
BUDGET = 10_000_000_000
AUTO_BUDGET = 2_000_000_000


def plan(problem: SequencingProblem, budget: int = BUDGET) -> Plan:
    """Return the cheapest plan or, once the budget of work is spent, the best one found."""
    if len(problem.groups) <= 2:
        return Plan(greedy_tree(problem)[0], optimal=True)
    if (nodes := solve_by_shape(problem)) is not None:
        return Plan(nodes, optimal=True)
    nodes = lookahead.plan(problem).nodes
    if len(problem.groups) > MOST_GROUPS:
        return Plan(nodes)
    cost = problem.expected_cost(nodes)
    better, finished = cheaper_plan(problem, cost, width=EVERY_TEST, budget=budget)
    return Plan(nodes if better is None else better, finished)


def auto(problem: SequencingProblem) -> Plan:
    """Look for the cheapest plan on a budget that is short enough to wait for."""
    return plan(problem, AUTO_BUDGET)
