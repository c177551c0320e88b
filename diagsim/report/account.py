"""What a report says of one experiment, and the decisions with which it opens."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from diagsim.common.summary import Grid

NAKAKUKI = 'Nakakuki, Koseki and Tanaka, "Inductive Learning in Probabilistic Domain"'
GRUBER = (
    'Gruber and Ben-Gal, "Efficient Bayesian Network Learning for System Optimization in '
    'Reliability Engineering"'
)

STOCK, LEARNER = "stock", "learner"  # Subjects on which several kinds of experiment decide.
# How much an experiment's evidence counts, against another's on the same subject.
HINTED, KEPT, COMPARED, SEARCHED = 0.0, 0.5, 1.0, 3.0


@dataclass(frozen=True)
class Decision:
    """What to do, and what that gains."""

    subject: str  # A report opens with one decision on each subject.
    action: str
    gain: str
    weight: float = COMPARED
    condition: str = ""  # The changes to the scenario under which it was found.

    def __str__(self) -> str:
        return " ".join(filter(None, (self.action, self.gain, self.condition)))


@dataclass(frozen=True)
class Account:
    """An experiment in words."""

    question: str
    findings: list[str]
    grids: Sequence[Grid] = ()
    decision: Decision | None = None
    method: str = ""  # The figure or table of a paper that the experiment follows.

    def given(self, changes: Sequence[str]) -> "Account":
        """The account of an experiment that changed these values of the scenario."""
        if not (changes and self.decision):
            return self
        condition = f"This assumes {'; '.join(changes)}."
        return replace(self, decision=replace(self.decision, condition=condition))


def leading(decisions: Iterable[Decision | None]) -> dict[int, Decision]:
    """The best-founded decision on each subject, by its position. Keeping things comes last.

    One about the scenario as it stands goes before any that needs a change to it.
    """
    offered = [(at, own) for at, own in enumerate(decisions) if own]
    first: dict[str, tuple[int, Decision]] = {}
    for at, own in sorted(offered, key=lambda item: (bool(item[1].condition), -item[1].weight)):
        first.setdefault(own.subject, (at, own))
    return dict(sorted(first.values(), key=lambda item: item[1].weight == KEPT))
