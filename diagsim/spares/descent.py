"""Local search for the policy of least total cost. It moves only where a saving is clear."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, field

from diagsim.scenario.model import Scenario
from diagsim.scenario.shelves import Shelf, stock_of
from diagsim.scenario.stock import restocked
from diagsim.spares.ages import Candidates, age_of, with_ages
from diagsim.spares.costing import Costed, Costing

_MOST_PASSES = 4


@dataclass(frozen=True)
class Descent:
    """Changes the stock of the `stocked` parts, and the age of those with `candidates`.

    With a `target`, a policy that reaches it beats any that does not.
    """

    costing: Costing
    stocked: Collection[str]
    candidates: Candidates = field(default_factory=dict)
    target: float | None = None

    def from_policy(self, start: Scenario) -> Scenario:
        """Improve one part after another, until a pass over them all changes nothing."""
        best = self.costing.trial(start)
        for _ in range(_MOST_PASSES):
            before = best
            for part in start.parts:
                best = self._with_best_stock(best, part)
                if part in self.candidates:
                    best = self._with_best_age(best, part)
            if best is before:
                break
        return best.policy

    def run_to_failure(self, policy: Scenario, part: str) -> Scenario:
        """The policy with no planned replacement of one part, and the stock that suits that."""
        return self._at_age(self.costing.trial(policy), part, math.inf).policy

    def _with_best_stock(self, best: Costed, part: str) -> Costed:
        places = [None, *(site.name for site in best.policy.sites)] if part in self.stocked else []
        for shelf in (Shelf(part, place) for place in places):
            for step in 1, -1:
                while not self.costing.is_spent:
                    units = (stock_of(best.policy)[shelf] or 0) + step
                    rival = self.costing.trial(restocked(best.policy, {shelf: max(units, 0)}))
                    if not self._beats(rival, best):
                        break
                    best = rival
        return best

    def _with_best_age(self, best: Costed, part: str) -> Costed:
        """Walk along the candidates. Replacing early has to beat running to failure clearly."""
        ages = self.candidates[part]
        for step in 1, -1:
            at = ages.index(age_of(best.policy, part)) + step
            while 0 <= at < len(ages) and not self.costing.is_spent:
                rival = self._at_age(best, part, ages[at])
                if not self._beats(rival, best):
                    break
                best, at = rival, at + step
        never = self._at_age(best, part, math.inf)
        return best if self._beats(best, never) else never

    def _at_age(self, start: Costed, part: str, age: float) -> Costed:
        changed = self.costing.trial(with_ages(start.policy, {part: age}))
        return self._with_best_stock(changed, part)

    def _beats(self, rival: Costed, best: Costed) -> bool:
        availabilities = [own.performance.availability.mean for own in (rival, best)]
        if self.target is not None and min(availabilities) < self.target:
            return availabilities[0] > availabilities[1]
        return rival is not best and rival.saving_over(best).low > 0
