"""The second paper's baselines for stock optimisation: random stocks, and a genetic algorithm."""

from typing import Any

import numpy as np

from diagsim.common.arrays import Floats, Ints
from diagsim.common.intervals import Moments
from diagsim.evaluation.trials import Provision, Trials
from diagsim.scenario.shelves import Shelf, stock_cost, stock_of


class StockSpace:
    """Any number of units on each shelf, from 0 to its `most`."""

    def __init__(self, most: dict[Shelf, int], trials: Trials) -> None:
        self.scenario, self.trials = trials.scenario, trials
        self.shelves, self.most = list(most), np.array(list(most.values()))

    def stock(self, units: Ints) -> dict[Shelf, int]:
        return dict(zip(self.shelves, map(int, units), strict=True))

    def costs(self, population: Ints) -> Floats:
        today = stock_of(self.scenario)
        return np.array(
            [stock_cost(self.scenario, today | self.stock(units)) for units in population]
        )

    def simulate(self, population: Ints, runs: range, doing: str) -> list[Moments]:
        return self.trials.run([Provision(self.stock(units)) for units in population], runs, doing)

    def random(self, count: int, seed: int) -> Ints:
        """Spread over all costs, which independent draws for each shelf would not be."""
        draws = np.random.default_rng(abs(seed))
        richness = draws.random((count, 1))
        return draws.binomial(
            self.most, draws.beta(0.05 + 3 * richness, 3.05 - 3 * richness, (count, len(self.most)))
        )

    def evolve(self, runs: range, population: int, generations: int, seed: int) -> Ints:
        """The designs on NSGA-II's last front. Needs the extra `genetic`."""
        from pymoo.algorithms.moo.nsga2 import NSGA2
        from pymoo.core.problem import Problem
        from pymoo.operators.crossover.sbx import SBX
        from pymoo.operators.mutation.pm import PM
        from pymoo.operators.repair.rounding import RoundingRepair
        from pymoo.optimize import minimize

        space = self

        class Stocking(Problem):  # type: ignore[misc]
            """The two objectives, cost and log unavailability, in the form that pymoo takes."""

            def _evaluate(
                self, designs: Ints, out: dict[str, Any], *args: Any, **kwargs: Any
            ) -> None:
                means = np.array(
                    [m.mean for m in space.simulate(designs, runs, "Genetic algorithm")]
                )
                out["F"] = np.column_stack([space.costs(designs), np.log(means + 1e-9)])

        algorithm = NSGA2(
            pop_size=population,
            sampling=self.random(population, seed),
            crossover=SBX(eta=3, vtype=float, repair=RoundingRepair()),
            mutation=PM(eta=3, vtype=float, repair=RoundingRepair()),
        )
        problem = Stocking(n_var=len(self.most), n_obj=2, xl=0, xu=self.most, vtype=int)
        front = minimize(problem, algorithm, ("n_gen", generations), seed=abs(seed) % 2**32).X
        return np.atleast_2d(front).astype(np.int64)
