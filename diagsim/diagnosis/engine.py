"""What `diagnose` asks of a model of the equipment, whichever kind it is, and what it gets back."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Protocol


@dataclass(frozen=True)
class Occasion:
    """Results that were seen together, with the same inputs and the same units in place."""

    results: tuple[tuple[str, str], ...] = ()  # Each test with its outcome, in their order.
    replaced: tuple[str, ...] = ()  # The components replaced just before, while the fault stayed.


@dataclass(frozen=True)
class History:
    """All that is known of one faulty system. Its names and outcomes have been checked."""

    occasions: tuple[Occasion, ...] = (Occasion(),)  # The last is the present one.
    skipped: frozenset[str] = frozenset()  # The tests that cannot be run.


@dataclass(frozen=True)
class Candidate:
    """One possible diagnosis: these components are faulty, and all the others work.

    Attributes
    ----------
    faults : list of str
        The ids of the faulty components. It is empty for "no fault".
    probability : float
        The probability that exactly these are faulty.
    """

    faults: list[str]
    probability: float


@dataclass(frozen=True)
class Pair:
    """Two faults that together explain results which no single fault does.

    Attributes
    ----------
    components : tuple of (str, str)
        The ids of the two components.
    probability : float
        The pair's share of the probability of all the pairs that explain the results.
    """

    components: tuple[str, str]
    probability: float


@dataclass(frozen=True, repr=False)
class Findings:
    """The suspects and the next step. `diagsim.Diagnosis` describes each field."""

    suspects: dict[str, float]
    diagnoses: list[Candidate]
    exact: bool
    next_test: str | None
    replace: list[str]
    instruction: str = ""
    outcomes: list[str] = field(default_factory=list)
    next_inputs: dict[str, str] = field(default_factory=dict)
    modes: dict[str, dict[str, float]] = field(default_factory=dict)
    proven: list[str] = field(default_factory=list)
    no_fault_found: bool = False
    by_elimination: bool = False
    ambiguity_group: list[str] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, repr=False)
class Smallest:
    """The diagnoses with the fewest faults. `diagsim.SmallestDiagnoses` describes each field."""

    size: int | None
    count: int
    complete: bool


class Engine(Protocol):
    """A model that is ready to be asked about any history. No call affects another."""

    @property
    def tests(self) -> Collection[str]:
        """Every name that can be given a result."""

    @property
    def components(self) -> Collection[str]:
        """The ids of what can be replaced."""

    def outcome(self, test: str, given: str) -> str:
        """Return the model's own spelling of a result, or raise `ValueError("must be ...")`."""

    def findings(self, history: History) -> Findings:
        """Return the suspects, and what to do next."""

    def smallest(self, history: History) -> Smallest:
        """Count the diagnoses that explain the history with the fewest faults."""
