"""Which faults are ever found and mended, and the modes for which the rules have no answer."""

from __future__ import annotations

from diagsim.common.errors import quote
from diagsim.scenario.features import blocks_of
from diagsim.scenario.hazards import Hazard, hazards_of
from diagsim.scenario.model import Block, Part, Scenario
from diagsim.scenario.problems import Problems
from diagsim.scenario.structure import places


def check_repairs(problems: Problems, scenario: Scenario) -> None:
    """Report a minimal repair that would never end, and modes that cannot share one life."""
    if not any(
        part.hidden or part.minimal_repair or part.modes for part in scenario.parts.values()
    ):
        return
    on_standby = _on_standby(scenario)
    for at, hazards in enumerate(hazards_of(scenario)):
        place, name = ("parts", scenario.components[at].part or ""), scenario.components[at].id
        if any(own.minimal_repair and _has_an_end(own) for own in hazards):
            problems.add(
                place,
                "`repair: minimal` keeps a unit's age, so one whose life has an upper limit would "
                "fail without end. Use another distribution, such as `weibull`.",
            )
        if at in on_standby and len({own.hidden for own in hazards if own.share < 1}) > 1:
            problems.add(
                place,
                f"only the hidden modes of {quote(name)} age on standby, so its modes cannot "
                "share one life that wears. Give each mode its own.",
            )


def _has_an_end(hazard: Hazard) -> bool:
    life = hazard.life
    return life.kind in ("fixed", "uniform") or not (life.scale and life.shape)


def never_found(scenario: Scenario) -> list[int]:
    """The components with a hidden mode that no inspection, call or replacement brings to light."""
    on_standby = _on_standby(scenario)
    return [
        at
        for at, (own, hazards) in enumerate(
            zip(scenario.components, hazards_of(scenario), strict=True)
        )
        if any(hazard.hidden for hazard in hazards)
        and not (at in on_standby or _is_looked_after(scenario.parts[own.part or ""]))
    ]


def is_mission(scenario: Scenario) -> bool:
    """Whether nothing that fails is ever put right, so that reliability is what matters."""
    unfound = set(never_found(scenario))
    for at, hazards in enumerate(hazards_of(scenario)):
        part = scenario.parts.get(scenario.components[at].part or "")
        has_spares = part is None or not part.is_one_time_buy or bool(part.stock)
        has_spares |= any(site.stock.get(part.name) for site in scenario.sites if part)
        if any(
            (has_spares or own.minimal_repair) and not (own.hidden and at in unfound)
            for own in hazards
        ):
            return False
    return True


def _is_looked_after(part: Part) -> bool:
    return bool(
        part.is_maintained or (part.inspection and part.is_inspected and part.inspection.coverage)
    )


def _on_standby(scenario: Scenario) -> set[int]:
    """The components that stand in a standby block."""
    blocks = (block for block in blocks_of(scenario.structure) if isinstance(block, Block))
    return {at for block in blocks if block.kind == "standby" for at in places(block)}
