"""The constraints of Gruber and Ben-Gal (sections 2.2 and 4), for the target and for the rest."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from diagsim.scenario.settings import Keys

Percentage = Annotated[float, Field(ge=0, le=100)]
# With a million rows, gains far too small to matter are beyond chance, and would bury the
# target's causes under arcs among the other columns.
DEFAULT_REST_BETA = 1.0

Whole = Annotated[int, Field(ge=0)]
LearnerName = Literal["targeted", "adding-arrows", "chow-liu", "k2"]


@dataclass(frozen=True)
class Limits:
    """What the search may give one variable."""

    parents: float = math.inf
    children: float = math.inf
    complexity: float = math.inf  # Independent parameters in its own table.
    beta: float = 0.0  # A parent must explain more than this percentage of its entropy.
    eta: float = 100.0  # No more parents once this percentage is explained.


class Options(Keys):
    """How to learn a network.

    These are the keys of an experiment, and the options of the command.
    """

    learner: LearnerName = "targeted"
    family: Literal["nuclear", "extended"] = "extended"
    max_parents: Whole | None = None
    target_parents: Whole | None = None
    rest_parents: Whole | None = None
    target_children: Whole | None = None
    rest_children: Whole | None = None
    target_complexity: Whole | None = None
    rest_complexity: Whole | None = None
    target_beta: Percentage | None = None
    rest_beta: Percentage | None = None
    target_eta: Percentage | None = None
    rest_eta: Percentage | None = None
    beyond_chance: bool | None = None

    def limits_given(self, side: Literal["target", "rest"]) -> dict[str, float]:
        """The limits that the user set for the target, or for each other column."""
        values = {name: getattr(self, f"{side}_{name}") for name in Limits.__dataclass_fields__}
        if values["parents"] is None:
            values["parents"] = self.max_parents
        return {name: value for name, value in values.items() if value is not None}

    def limits(self, *, of_target: bool) -> Limits:
        """The limits in force: those given, on top of the default ones."""
        given = self.limits_given("target" if of_target else "rest")
        if not of_target:
            given["beta"] = max(given.get("beta", 0.0), self.least_rest_beta)
        return Limits(**given)

    @property
    def least_rest_beta(self) -> float:
        """The beta that holds for columns other than the target, unless a larger one is given."""
        is_greedy = self.learner in ("targeted", "adding-arrows")
        has_default = is_greedy and self.needs_significance and self.rest_beta != 0
        return DEFAULT_REST_BETA if has_default else 0.0

    @property
    def needs_significance(self) -> bool:
        """Whether a gain must be beyond chance. A beta of 0 asks for the published rule instead."""
        if self.beyond_chance is not None:
            return self.beyond_chance
        return 0 not in (self.target_beta, self.rest_beta)
