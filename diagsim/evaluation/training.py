"""One repeat of a learning curve: the field's faults train learners, whose searches are scored."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.common.errors import InputError
from diagsim.diagnosis.coverage import Coverage
from diagsim.diagnosis.plan import SequencingProblem, expected
from diagsim.diagnosis.strategies import strategy_named
from diagsim.evaluation.field import first_faults
from diagsim.evaluation.searches.steps import Searcher
from diagsim.learning.evidence import Evidence, Inventory
from diagsim.learning.from_scenario import inventory_of
from diagsim.learning.presumption_tree import PresumptionTree
from diagsim.learning.registry import LearnerChoice, new_learner, probabilities
from diagsim.plant.build import build_model
from diagsim.plant.model import Model
from diagsim.scenario.model import Scenario
from diagsim.scenario.shares import long_run_shares


class Score(NamedTuple):
    """What it takes to get one fault out, on average."""

    tests: float
    cost: float = np.nan  # These two come only from simulated searches.
    wrong_replacements: float = np.nan


class Repeat(NamedTuple):
    """What came of one training set."""

    scores: Floats  # By learner, size and field of `Score`.
    has_true_groups: Bools  # By size: whether the presumption tree found them.
    unlearned: Score
    known: Score


@dataclass(frozen=True)
class Planned:
    """Scores beliefs by the plan that they lead to, for one fault and plain, reliable tests."""

    coverage: Coverage
    strategy: str
    test_faults: int | None  # None scores on the true probabilities.

    def scorer(self, truth: Floats, later: Ints, key: Sequence[int]) -> Callable[[Floats], Score]:
        """Score on the faults that came `later` than the training set, if any were asked for."""
        shares = np.bincount(later, minlength=len(truth)) / len(later) if len(later) else truth
        return lambda beliefs: Score(self.tests(beliefs, shares))

    def tests(self, beliefs: Floats, truth: Floats) -> float:
        nodes = strategy_named(self.strategy)(SequencingProblem.of(self.coverage, beliefs)).nodes
        return expected(nodes, self.coverage.by_group(truth), np.ones(len(self.coverage.tests)))

    def entropy(self, truth: Floats) -> float:
        """Of the ambiguity groups, in bits: no plan needs fewer tests on average."""
        shares = self.coverage.by_group(truth)
        return float(-shares[shares > 0] @ np.log2(shares[shares > 0]))


@dataclass(frozen=True)
class Searched:
    """Scores beliefs by simulated searches, each of a system with so many faults `at_once`."""

    searcher: Searcher
    test_faults: int  # The systems that are searched.
    at_once: int

    def scorer(self, truth: Floats, later: Ints, key: Sequence[int]) -> Callable[[Floats], Score]:
        """Each `later` fault gets its companions. All beliefs meet the same systems and luck."""
        random, systems = np.random.default_rng(key), []
        for first in later.tolist():
            # Of exponential lives with these rates, the shortest are draws without replacement.
            with np.errstate(divide="ignore"):
                lives = random.exponential(size=len(truth)) / truth
            lives[first] = 0
            systems.append((np.argsort(lives)[: self.at_once].tolist(), random.random()))

        def score(beliefs: Floats) -> Score:
            steps = [
                step
                for faults, seed in systems
                for step in self.searcher.steps(beliefs, dict.fromkeys(faults), Random(seed))
            ]
            costs = [self.searcher.costs[at] for action, at in steps if action != "replace"]
            tests, faults = sum(step.action == "test" for step in steps), len(later) * self.at_once
            return Score(
                tests / faults, sum(costs) / faults, (len(steps) - len(costs)) / faults - 1
            )

        return score


@dataclass(frozen=True)
class Training:
    """The settings of a learning curve, with all that its repeats share."""

    model: Model | None  # None where the scenario gives probabilities, and no lives.
    inventory: Inventory
    truth: Floats
    learners: Sequence[LearnerChoice]
    sizes: Sequence[int]
    scoring: Planned | Searched

    @classmethod
    def of(
        cls,
        scenario: Scenario,
        learners: Sequence[LearnerChoice],
        sizes: Sequence[int],
        scoring: Planned | Searched,
    ) -> Training:
        # The history runs until it has enough faults, so any horizon will do.
        endless = replace(scenario, horizon=scenario.horizon or 1.0)
        model = None if any(endless.simulation_problems()) else build_model(endless)
        truth = long_run_shares(scenario)
        return cls(model, inventory_of(scenario), truth, learners, sizes, scoring)

    def repeat(self, seed: int, run: int) -> Repeat:
        """Train each learner on the first faults of one history, and score what it believes."""
        faults = self._faults(seed, run, self.sizes[-1] + (self.scoring.test_faults or 0))
        scorer = self.scoring.scorer(self.truth, faults[self.sizes[-1] :], [abs(seed), run, 1])
        scored: dict[bytes, Score] = {}

        def score(beliefs: Floats) -> Score:
            """Beliefs that differ only by rounding are scored once."""
            key = beliefs.astype(np.float32).tobytes()
            return scored[key] if key in scored else scored.setdefault(key, scorer(beliefs))

        unlearned, known = score(np.full(len(self.truth), 1 / len(self.truth))), score(self.truth)
        scores = np.empty((len(self.learners), len(self.sizes), len(Score._fields)))
        found = np.zeros(len(self.sizes), bool)
        for at, size in enumerate(self.sizes):
            evidence = Evidence.of(self.inventory, faults[:size])
            for row, choice in enumerate(self.learners):
                learner = new_learner(choice, self.truth)
                scores[row, at] = score(probabilities(learner, evidence))
                if isinstance(learner, PresumptionTree):
                    found[at] = self._are_true_groups(
                        [leaf.members for leaf in learner.tree.leaves]
                    )
        return Repeat(scores, found, unlearned, known)

    def _faults(self, seed: int, run: int, count: int) -> Ints:
        """The first faults of a history or, with no lives, draws from the probabilities."""
        if self.model is None:
            return np.random.default_rng([abs(seed), run]).choice(
                len(self.truth), count, p=self.truth
            )
        faults = first_faults(self.model, seed, run, count)
        if len(faults) < count:
            raise InputError(
                f"learning_curve: a history gave {len(faults):,} of the {count:,} faults "
                "needed before its "
                "spares ran out. Make the stock unlimited for this experiment, with `changes`."
            )
        return faults

    def _are_true_groups(self, leaves: list[Ints]) -> bool:
        """The true groups are the components of equal probability."""
        levels = [self.truth[members] for members in leaves if len(members)]
        is_pure = all(level.min() == level.max() for level in levels)
        return is_pure and len({level[0] for level in levels}) == len(levels)
