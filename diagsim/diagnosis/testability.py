"""How well a set of tests can detect and isolate faults."""

from dataclasses import dataclass

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints, Words
from diagsim.diagnosis.coverage import Coverage
from diagsim.diagnosis.spans import first_differences
from diagsim.scenario.model import Scenario


@dataclass(frozen=True)
class Testability:
    """How well a scenario's tests can detect faults, and narrow them down.

    Attributes
    ----------
    detected : float
        The share of faults that fail some test.
    isolated : float
        The share of faults that the tests narrow down to one component.
    undetected : list of str
        The components that no test covers.
    ambiguity_groups : list of list of str
        Each set of two or more components that no test tells apart.
    redundant_tests : list of str
        Tests that could all go, and leave detection and isolation the same.

    Examples
    --------
    >>> import diagsim
    >>> path = diagsim.example("communication_system").files[0]
    >>> diagsim.plan(path).testability.ambiguity_groups
    []
    """

    __test__ = False  # Keeps pytest from collecting it.

    detected: float
    isolated: float
    undetected: list[str]
    ambiguity_groups: list[list[str]]
    redundant_tests: list[str]


def testability(
    scenario: Scenario, coverage: Coverage, probabilities: Floats, suspects: Bools | None = None
) -> Testability:
    """Measure testability among the suspects, and for the tests that see any of them."""
    among = np.arange(len(probabilities)) if suspects is None else np.flatnonzero(suspects)
    coverage = coverage.among(among)
    shares = probabilities[among] if probabilities[among].any() else np.ones(len(among))
    seen = coverage.detected()[coverage.group_of]
    alone = (np.bincount(coverage.group_of) == 1)[coverage.group_of]
    ids = [scenario.components[at].id for at in among]
    return Testability(
        detected=min(float(shares[seen].sum() / shares.sum()), 1.0),
        isolated=min(float(shares[alone].sum() / shares.sum()), 1.0),
        undetected=[ids[at] for at in np.flatnonzero(~seen)],
        ambiguity_groups=[
            [ids[at] for at in group] for group in coverage.members if len(group) > 1
        ],
        redundant_tests=[scenario.tests[at].id for at in _redundant_tests(coverage)],
    )


def _redundant_tests(coverage: Coverage) -> Ints:
    """Return the tests that see a fault, but tell apart nothing that cheaper ones do not.

    "No fault" is one of the things to tell apart, and of two equal tests the earlier one counts.
    """
    order = np.argsort(coverage.tests["cost"], kind="stable")
    is_idle = np.zeros(len(order), bool)
    groups = np.arange(coverage.group_count)
    is_idle[coverage.splitting(groups)] = True
    is_idle |= coverage.matrix(groups[:1], np.arange(len(order)))[0]
    if coverage.has_spans:
        is_idle[first_differences(coverage.spans, order)] = False
    else:
        is_idle[_first_differences(coverage.bits, order)] = False
    return np.flatnonzero(is_idle)


def _first_differences(bits: Words, order: Ints) -> list[int]:
    """Return each test that is the first in `order` to tell two groups, or "no fault", apart."""
    if bits.any(axis=1).all():
        bits = np.vstack([bits, np.zeros_like(bits[:1])])
    rows, classes = np.arange(len(bits)), np.zeros(len(bits), np.int64)
    needed = []
    for test in order.tolist():
        fails = (bits[rows, test >> 6] >> np.uint64(test & 63) & np.uint64(1)).astype(np.int64)
        refined = 2 * classes + fails
        sizes = np.bincount(refined, minlength=2 * len(rows))
        if sizes.reshape(-1, 2).all(axis=1).any():
            needed.append(test)
            # A fault that is told apart from all others needs no more tests.
            shared = sizes > 1
            rows, classes = rows[shared[refined]], (np.cumsum(shared) - 1)[refined[shared[refined]]]
    return needed
