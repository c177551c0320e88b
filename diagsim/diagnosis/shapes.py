"""Plans that are optimal at once, because of the shape that the tests have."""

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints, Records
from diagsim.common.compiled import entry_point
from diagsim.diagnosis.plan import SequencingProblem, grow
from diagsim.diagnosis.search import distinct_tests

_MOST_PAIRS = 200_000_000
_LONGEST_PATH = 2500
_LONGEST_PATH_OF_EQUAL_COSTS = 5000


def solve_by_shape(problem: SequencingProblem) -> Records | None:
    """Return the optimal plan for three or more groups, or None if the tests have no such shape."""
    coverage, groups = problem.coverage, problem.groups
    tests = coverage.splitting(groups)
    sizes = coverage.totals(groups, np.ones(len(groups), np.int64), tests)
    smaller_sides = np.minimum(sizes, len(groups) - sizes)
    if (smaller_sides == 1).all():
        return _one_test_each(problem, tests, sizes == 1)
    # The cuts of a line leave every size on their smaller side.
    may_be_a_line = len(np.unique(smaller_sides)) == len(groups) // 2
    fits = len(groups) * len(coverage.tests) <= _MOST_PAIRS
    if not (may_be_a_line and fits and len(groups) <= _LONGEST_PATH_OF_EQUAL_COSTS):
        return None
    return _along_a_path(problem, *distinct_tests(coverage, groups, tests))


def _one_test_each(problem: SequencingProblem, tests: Ints, covers_one: Bools) -> Records:
    """Where each test singles out one group, test by falling probability per cost (Smith's rule).

    A test covers either that group or all the others. One group is left to be found by
    elimination, and each is tried in that role.
    """
    groups, positions = problem.groups, np.arange(len(problem.groups))
    covered = problem.coverage.totals(groups, positions, tests)
    singled_out = np.where(covers_one, covered, positions.sum() - covered)
    by_cost = np.argsort(problem.coverage.tests["cost"][tests], kind="stable")
    singled_out, cheapest = np.unique(singled_out[by_cost], return_index=True)
    tests = tests[by_cost[cheapest]]
    test_of, costs = np.full(len(groups), -1), np.zeros(len(groups))
    test_of[singled_out], costs[singled_out] = tests, problem.coverage.tests["cost"][tests]
    order = np.argsort(-problem.probabilities[groups] / np.maximum(costs, 1e-200), kind="stable")
    probabilities, costs = problem.probabilities[groups[order]], costs[order]
    # Moving a group to the end spares all from it on its test, and makes it wait for theirs.
    saved = costs * np.cumsum(probabilities[::-1])[::-1] - probabilities * (
        costs.sum() - np.cumsum(costs)
    )
    last = int(np.argmax(np.where(test_of[order] < 0, np.inf, saved)))
    order = np.append(np.delete(order, last), order[last])

    def decide(span: range) -> tuple[int, range, range] | int:
        group, test = int(groups[order[span.start]]), int(test_of[order[span.start]])
        if len(span) == 1:
            return group
        found, others = span[:1], span[1:]
        fails = problem.coverage.covered_by(test, group)
        return (test, others, found) if fails else (test, found, others)

    return grow(range(len(groups)), decide)


def _along_a_path(problem: SequencingProblem, tests: Ints, covers: Bools) -> Records | None:
    """Where tests cut one line of groups, as probes on a path do, the suspects stay a span."""
    count, costs = len(problem.groups), problem.coverage.tests["cost"][tests]
    equal_costs = bool(costs.min() == costs.max())
    if len(tests) != count - 1 or count > (
        _LONGEST_PATH_OF_EQUAL_COSTS if equal_costs else _LONGEST_PATH
    ):
        return None
    # On a line, the group that differs most from any other is at an end.
    end = np.argmax(np.count_nonzero(covers != covers[0], axis=1))
    beyond = covers != covers[end]
    order = np.argsort(np.count_nonzero(beyond, axis=1))
    cuts = np.argsort(-np.count_nonzero(beyond, axis=0))
    if not np.array_equal(beyond[order].take(cuts, axis=1), np.tri(count, count - 1, -1, bool)):
        return None
    groups = problem.groups[order]
    best_cut = _best_cuts(
        np.append(0, np.cumsum(problem.probabilities[groups])), costs[cuts], equal_costs
    )

    def decide(span: range) -> tuple[int, range, range] | int:
        if len(span) == 1:
            return int(groups[span.start])
        cut = int(best_cut[span.start, span.stop - 1])
        near, far = range(span.start, cut + 1), range(cut + 1, span.stop)
        test = int(tests[cuts[cut]])
        return (test, far, near) if covers[order[cut], cuts[cut]] else (test, near, far)

    return grow(range(count), decide)


@entry_point
def _best_cuts(cumulative: Floats, costs: Floats, equal_costs: bool) -> Records:
    """Return the best first cut of each span of the line, by dynamic programming.

    With equal costs, the best cut moves only one way as a span grows (Knuth, 1971).
    """
    count = len(cumulative) - 1
    # Each span's cost is also stored mirrored, so that both of its parts are read along a row.
    least, best_cut = np.zeros((count, count)), np.zeros((count, count), np.int16)
    for first in range(count - 2, -1, -1):
        for last in range(first + 1, count):
            low, high = first, last - 1
            if equal_costs and last > first + 1:
                left, right = best_cut[first, last - 1], best_cut[first + 1, last]
                low, high = min(left, right), max(left, right)
            mass, best = cumulative[last + 1] - cumulative[first], np.inf
            for cut in range(low, high + 1):
                cost = costs[cut] * mass + least[first, cut] + least[last, cut + 1]
                if cost < best:
                    best, best_cut[first, last] = cost, cut
            least[first, last] = least[last, first] = best
    return best_cut
