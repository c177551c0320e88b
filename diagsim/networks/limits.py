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
    """For one variable."""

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

    def limits_given(self, side: str) -> dict[str, float]:
        values = {name: getattr(self, f"{side}_{name}") for name in Limits.__dataclass_fields__}
        if values["parents"] is None:
            values["parents"] = self.max_parents
        return {name: value for name, value in values.items() if value is not None}

    def limits(self, *, of_target: bool) -> Limits:
        if not (of_target or self.has_limits) and self.needs_significance:
            return Limits(beta=DEFAULT_REST_BETA)
        return Limits(**self.limits_given("target" if of_target else "rest"))

    @property
    def has_limits(self) -> bool:
        return bool(self.limits_given("target") or self.limits_given("rest"))

    @property
    def needs_significance(self) -> bool:
        """With no limit given, a gain must be beyond chance. With one, the paper's rule holds."""
        if self.beyond_chance is not None:
            return self.beyond_chance
        return not (self.learner in ("chow-liu", "k2") or self.has_limits)
