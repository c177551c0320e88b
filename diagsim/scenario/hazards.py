"""The ways in which each component fails, with every default resolved, and their common causes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from diagsim.scenario.distributions import INSTANT, Distribution, FittedLife
from diagsim.scenario.model import Component, Fault, Part, Scenario
from diagsim.scenario.shares import competing


@dataclass(frozen=True)
class Hazard:
    """One failure mode of a component. A component whose part has no modes has one, unnamed."""

    mode: str
    life: Distribution  # Its common causes are part of it.
    share: float  # Below 1, the modes have one life, which ends by this one so often.
    replace_time: Distribution
    hidden: bool
    minimal_repair: bool
    fit: FittedLife | None  # If `life` is from records: each history draws its own from it.

    @property
    def constant_rate(self) -> float | None:
        """Its failures in an operating hour, unless that changes with age or is in doubt."""
        life = self.life
        is_ageless = life.kind in ("exponential", "weibull") and (life.shape, life.location) == (
            1,
            0,
        )
        return self.share / life.mean if is_ageless and not self.fit else None


Hazards = tuple[Hazard, ...]


class Shock(NamedTuple):
    """A common cause of one mode."""

    beta: float
    rate: float  # In an operating hour of its members.
    members: tuple[tuple[int, int], ...]  # Each one's component, and its place in the `Hazards`.


def hazards_of(scenario: Scenario) -> list[Hazards]:
    """Each component's hazards, in the order of its modes. One with no life has none."""
    known: dict[tuple[str | None, int], Hazards] = {}
    found = []
    for component in scenario.components:
        if (key := (component.part, id(component.life))) not in known:
            known[key] = _hazards(component, scenario.parts.get(component.part or ""))
        found.append(known[key])
    return found


def _hazards(component: Component, part: Part | None) -> Hazards:
    if not component.lives:
        return ()
    life = component.lives[0]
    if part is None:
        return (Hazard("", life, 1.0, INSTANT, False, False, None),)
    modes, fit = part.every_mode, part.fit_for(component)
    hazards = [
        Hazard(
            mode.name,
            mode.life or life,
            1.0,
            mode.replace_time or INSTANT,
            bool(mode.hidden),
            bool(mode.minimal_repair),
            fit.modes[at] if fit and fit.modes else fit,
        )
        for at, mode in enumerate(modes)
    ]
    if not part.modes or (modes[0].life and component.life == part.life):
        return tuple(hazards)
    shares = zip(hazards, competing(part.modes)[1], strict=True)
    if life.kind == "exponential" and not fit:
        return tuple(
            replace(own, life=Distribution.exponential(life.mean / max(share, 1e-100)))
            for own, share in shares
        )
    return tuple(replace(own, life=life, share=share) for own, share in shares)


def named_hazards(hazards: list[Hazards], fault: Fault) -> list[tuple[int, int]]:
    """The component and the place of each hazard that a component, or a mode of one, stands for."""
    component = fault if isinstance(fault, int) else fault.component
    return [
        (component, at)
        for at, hazard in enumerate(hazards[component])
        if isinstance(fault, int) or hazard.mode == fault.mode
    ]


def shocks_of(scenario: Scenario, hazards: list[Hazards]) -> Iterator[Shock]:
    """The shocks of each common cause: one for each mode of its members."""
    for cause in scenario.common_causes:
        for members in zip(*(named_hazards(hazards, own) for own in cause.members), strict=True):
            component, at = members[0]
            if rate := cause.beta * (hazards[component][at].constant_rate or 0):
                yield Shock(cause.beta, rate, tuple(sorted(members)))


def is_plain(hazards: Hazards) -> bool:
    """Whether a unit has one life, after which it is replaced at once."""
    return not (hazards[0].mode or hazards[0].hidden or hazards[0].minimal_repair)


def failure_rate(hazards: Hazards, age: float, span: float) -> float:
    """Roughly the failures in an operating hour of a unit that is renewed within a `span`."""
    renewals = sum(own.share / own.life.mean for own in hazards if not own.minimal_repair)
    if not (mended := [own for own in hazards if own.minimal_repair]):
        return renewals
    import numpy as np

    from diagsim.scenario.survival import hazard_from

    span = min(span, 1 / renewals if renewals else math.inf)
    repairs = (own.share * float(hazard_from(own.life, age, np.array(span))) for own in mended)
    return renewals + min(sum(repairs), 1e30) / span
