"""The results of `diagsim.diagnose`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from diagsim.api.result import Result
from diagsim.common.errors import InputError
from diagsim.common.summary import Summary
from diagsim.diagnosis.engine import Findings, Smallest
from diagsim.report.summaries.diagnosis import smallest_sentence, summary

if TYPE_CHECKING:
    from diagsim.report.style import Figure


@dataclass(frozen=True, repr=False)
class Diagnosis(Result, Findings):
    """The suspects after some test results, and what to do next, as `diagnose` returns them.

    Attributes
    ----------
    suspects : dict of str to float
        Each component's probability of being faulty, the likeliest first. Those that are ruled out
        are left out. There may be no fault or several, so these need not add up to 1.
    diagnoses : list of Candidate
        The likeliest sets of faulty components, the likeliest first. An empty one is "no fault".
    exact : bool
        Whether the probabilities are exact. Otherwise they are estimates, within a budget of work.
    next_test : str or None
        The test with the most information for its cost, or None when testing is over.
    replace : list of str
        What to replace, in order, until the fault clears. It is empty while testing goes on, and
        if no fault is found.
    instruction : str
        How to run the next test, if the scenario says.
    outcomes : list of str
        The results that the next test can give. It is empty for a wire with more than 8 values.
    next_inputs : dict of str to str
        The inputs to set before the next test, on a new occasion. It is empty if they stay.
    modes : dict of str to dict of str to float
        For each suspect that has failure modes, the probability of each.
    proven : list of str
        The components that the results prove faulty. With tests that cover components, that takes
        a reliable test which failed and covers nothing else.
    no_fault_found : bool
        Whether testing is over, and nothing is to be replaced.
    by_elimination : bool
        Whether testing is over although no test that covers the leading suspect has failed.
    ambiguity_group : list of str
        The likeliest group of suspects that no test tells apart, the likeliest first.
    pairs : list of Pair
        The likeliest pairs of faults, if no single fault explains the results.
    notes : list of str
        Remarks on the results, and on the fault log if one corrected the probabilities.

    Examples
    --------
    >>> import diagsim
    >>> path = diagsim.example("communication_system").files[0]
    >>> found = diagsim.diagnose(path, observed={"after_m6": "pass", "after_m7": "fail"})
    >>> found.suspects["m7"], found.next_test, found.replace
    (1.0, None, ['m7'])
    """

    def summary(self) -> Summary:
        """Return the leading suspects, and the next test or what to replace."""
        return summary(self)

    def plot(self) -> Figure:
        """Draw the leading suspects' probabilities."""
        from diagsim.report import charts

        return charts.suspects(self.suspects)


@dataclass(frozen=True, repr=False)
class SmallestDiagnoses(Result, Smallest):
    """How few faults explain some results, and in how many ways.

    Attributes
    ----------
    size : int or None
        The fewest faulty components that explain the results, or None if none were found that do.
    count : int
        How many diagnoses of that size there are.
    complete : bool
        Whether that is all of them. If not, the budget of work was spent first, and with a `count`
        of 0, `size` is only a lower bound.

    Examples
    --------
    >>> import diagsim
    >>> path = diagsim.example("communication_system").files[0]
    >>> found = diagsim.Investigation(path).smallest({"after_m6": "pass", "after_m9": "fail"})
    >>> found.size, found.count, found.complete
    (1, 3, True)
    """

    def summary(self) -> Summary:
        """Return the size and the number of the smallest diagnoses."""
        return [smallest_sentence(self)]

    def plot(self) -> Figure:
        """Refuse, since two numbers make no figure."""
        raise InputError("the smallest diagnoses have no figure. Plot a `Diagnosis`.")
