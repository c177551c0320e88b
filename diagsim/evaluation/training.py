"""One repeat of a learning curve: the field's faults train learners, whose plans are scored."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from diagsim.common.arrays import Bools, Floats, Ints
from diagsim.common.errors import InputError
from diagsim.diagnosis.coverage import Coverage
from diagsim.diagnosis.plan import SequencingProblem, expected
from diagsim.diagnosis.strategies import strategy_named
from diagsim.evaluation.field import first_faults
from diagsim.learning.evidence import Evidence, Inventory
from diagsim.learning.from_scenario import inventory_of
from diagsim.learning.presumption_tree import PresumptionTree
from diagsim.learning.registry import LearnerChoice, new_learner, probabilities
from diagsim.plant.build import build_model
from diagsim.plant.model import Model
from diagsim.scenario.model import Scenario
from diagsim.scenario.shares import long_run_shares


@dataclass(frozen=True)
class Training:
    """The settings of a learning curve, with all that its repeats share."""

    model: Model | None  # None where the scenario gives probabilities, and no lives.
    inventory: Inventory
    coverage: Coverage
    truth: Floats
    learners: Sequence[LearnerChoice]
    sizes: Sequence[int]
    test_faults: int | None
    strategy: str

    @classmethod
    def of(
        cls,
        scenario: Scenario,
        learners: Sequence[LearnerChoice],
        sizes: Sequence[int],
        test_faults: int | None,
        strategy: str,
    ) -> Training:
        # The history runs until it has enough faults, so any horizon will do.
        endless = replace(scenario, horizon=scenario.horizon or 1.0)
        model = None if any(endless.simulation_problems()) else build_model(endless)
        truth = long_run_shares(scenario)
        return cls(
            model,
            inventory_of(scenario),
            Coverage.of(scenario),
            truth,
            learners,
            sizes,
            test_faults,
            strategy,
        )

    @property
    def entropy(self) -> float:
        """Of the ambiguity groups, in bits: no plan needs fewer tests on average."""
        shares = self.coverage.by_group(self.truth)
        return float(-shares[shares > 0] @ np.log2(shares[shares > 0]))

    @property
    def known_tests(self) -> float:
        """The tests that a fault takes with the true probabilities."""
        return self._tests(self.truth, self.truth)

    def repeat(self, seed: int, run: int) -> tuple[Floats, Bools]:
        """Tests per fault by learner and size, and by size whether the tree has the true groups."""
        faults = self._faults(seed, run, self.sizes[-1] + (self.test_faults or 0))
        scored_on = self.truth
        if self.test_faults:
            scored_on = (
                np.bincount(faults[self.sizes[-1] :], minlength=len(self.truth)) / self.test_faults
            )
        tests, found = (
            np.empty((len(self.learners), len(self.sizes))),
            np.zeros(len(self.sizes), bool),
        )
        for at, size in enumerate(self.sizes):
            evidence = Evidence.of(self.inventory, faults[:size])
            for row, choice in enumerate(self.learners):
                learner = new_learner(choice, self.truth)
                tests[row, at] = self._tests(probabilities(learner, evidence), scored_on)
                if isinstance(learner, PresumptionTree):
                    found[at] = self._are_true_groups(
                        [leaf.members for leaf in learner.tree.leaves]
                    )
        return tests, found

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

    def _tests(self, beliefs: Floats, truth: Floats) -> float:
        nodes = strategy_named(self.strategy)(SequencingProblem.of(self.coverage, beliefs)).nodes
        return expected(nodes, self.coverage.by_group(truth), np.ones(len(self.coverage.tests)))

    def _are_true_groups(self, leaves: list[Ints]) -> bool:
        """The true groups are the components of equal probability."""
        levels = [self.truth[members] for members in leaves if len(members)]
        is_pure = all(level.min() == level.max() for level in levels)
        return is_pure and len({level[0] for level in levels}) == len(levels)
