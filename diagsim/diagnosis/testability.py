"""How well a set of tests can detect and isolate faults."""

from dataclasses import dataclass

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.common.errors import listing
from diagsim.diagnosis.coverage import Coverage
from diagsim.scenario.model import Scenario


@dataclass(frozen=True)
class Testability:
    __test__ = False  # Keeps pytest from collecting it.

    detected: float  # The share of faults that fail some test.
    isolated: float  # The share of faults that the tests narrow down to one component.
    undetected: list[str]
    ambiguity_groups: list[list[str]]
    redundant_tests: list[str]  # Without all of these, detection and isolation are the same.

    def sentences(self) -> list[str]:
        groups = [f"[{listing(group, most=6)}]" for group in self.ambiguity_groups]
        named = {
            "No test sees": self.undetected,
            "Ambiguity groups": groups,
            "Tests that add nothing to detection or isolation": self.redundant_tests,
        }
        return [
            f"The tests detect {self.detected:.2%} of faults, "
            f"and isolate {self.isolated:.2%} to one component.",
            *(f"{what}: {listing(names, most=8)}." for what, names in named.items() if names),
        ]


def testability(
    scenario: Scenario, coverage: Coverage, probabilities: Floats, suspects: Bools | None = None
) -> Testability:
    """Among the suspects, and for the tests that see any of them."""
    among = np.arange(len(probabilities)) if suspects is None else np.flatnonzero(suspects)
    coverage = Coverage.from_bits(coverage.bits[coverage.group_of[among]], coverage.tests)
    shares = probabilities[among] if probabilities[among].any() else np.ones(len(among))
    seen = np.asarray(coverage.bits.any(axis=1))[coverage.group_of]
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
    """Those that tell apart nothing, "no fault" included, that cheaper or earlier tests do not."""
    bits = coverage.bits
    if bits.any(axis=1).all():
        bits = np.vstack([bits, np.zeros_like(bits[:1])])
    rows, classes = np.arange(len(bits)), np.zeros(len(bits), np.int64)
    redundant: list[int] = []
    seeing = np.bitwise_or.reduce(bits)
    for test in np.argsort(coverage.tests["cost"], kind="stable").tolist():
        fails = (bits[rows, test >> 6] >> np.uint64(test & 63) & np.uint64(1)).astype(np.int64)
        sizes = np.bincount(2 * classes + fails, minlength=2 * len(rows)).reshape(-1, 2)
        if not sizes.all(axis=1).any():
            redundant += [test] if seeing[test >> 6] >> np.uint64(test & 63) & np.uint64(1) else []
            continue
        # A fault that is told apart from all others needs no more tests.
        shared = sizes.ravel() > 1
        refined = 2 * classes + fails
        rows, classes = rows[shared[refined]], (np.cumsum(shared) - 1)[refined[shared[refined]]]
    return np.sort(np.array(redundant, np.int64))
