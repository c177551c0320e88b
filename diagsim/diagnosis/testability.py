"""How well a set of tests can detect and isolate faults."""

from dataclasses import dataclass

import numpy as np

from diagsim.common.arrays import Floats, Ints, Words
from diagsim.diagnosis.coverage import Coverage
from diagsim.diagnosis.responses import Responses
from diagsim.diagnosis.spans import first_differences


@dataclass(frozen=True)
class Testability:
    """How well a scenario's tests can detect faults, and narrow them down.

    Attributes
    ----------
    detected : float
        The share of faults that fail some test.
    isolated : float
        The share of faults that the tests narrow down to one component, whatever its mode.
    undetected : list of str
        The components that no test covers. Where only some of one's modes go unseen, those are
        listed, as `COMPONENT.MODE`.
    ambiguity_groups : list of list of str
        Each set of two or more components that have faults which no test tells apart.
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


def testability(responses: Responses, shares: Floats, among: Ints) -> Testability:
    """Measure testability among some faults, given their shares. Modes count as their unit."""
    scenario, coverage = responses.faults.scenario, responses.coverage.among(among)
    shares = shares[among] if shares[among].any() else np.ones(len(among))
    seen, units = coverage.detected()[coverage.group_of], responses.faults.unit_of[among]
    groups, ids = responses.group_of[among].tolist(), scenario.ids
    members: dict[int, dict[str, None]] = {}
    for group, unit in zip(groups, units.tolist(), strict=True):
        members.setdefault(group, {})[ids[unit]] = None
    alone = np.array([len(members[group]) == 1 for group in groups])
    is_partly_seen = np.isin(units, units[seen])
    undetected = (
        responses.faults.modes[among[at]].name(scenario.components)
        if is_partly_seen[at]
        else ids[units[at]]
        for at in np.flatnonzero(~seen)
    )
    ambiguous = dict.fromkeys(tuple(names) for names in members.values() if len(names) > 1)
    is_plain = responses.are_plain(among, np.arange(len(scenario.tests)))
    redundant = _redundant_tests(coverage) if is_plain else _redundant_by_unit(responses, among)
    return Testability(
        detected=min(float(shares[seen].sum() / shares.sum()), 1.0),
        isolated=min(float(shares[alone].sum() / shares.sum()), 1.0),
        undetected=list(dict.fromkeys(undetected)),
        ambiguity_groups=list(map(list, ambiguous)),
        redundant_tests=[scenario.tests[at].id for at in redundant],
    )


def _redundant_by_unit(responses: Responses, faults: Ints) -> Ints:
    """Like `_redundant_tests`, for any outcomes. To tell one unit's modes apart adds nothing."""
    tests = responses.seeing(faults, np.arange(len(responses.sizes)))
    tests = tests[np.argsort(responses.coverage.tests["cost"][tests], kind="stable")]
    # The last row is "no fault", and each row's class is of those not yet told apart from it.
    units, classes = np.append(responses.faults.unit_of[faults], -1), np.zeros(len(faults) + 1, int)
    mixture = np.random.default_rng(0).random(responses.healthy.shape[1])
    rows, needed = np.arange(len(units)), []
    for test in tests.tolist():
        lowest, highest = np.full(len(units), units.max()), np.full(len(units), -1)
        np.minimum.at(lowest, classes, units[rows])
        np.maximum.at(highest, classes, units[rows])
        is_open = lowest[classes] < highest[classes]
        rows, classes = rows[is_open], classes[is_open]
        table = responses.table(faults[rows[rows < len(faults)]], np.array([test]))[:, 0]
        table = np.vstack([table, responses.healthy[test]])[: len(rows)]
        refined = np.unique(classes + 1j * (table * mixture).sum(axis=1), return_inverse=True)[1]
        needed += [test] if len(np.unique(refined)) > len(np.unique(classes)) else []
        classes = refined
    return np.setdiff1d(tests, needed)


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
