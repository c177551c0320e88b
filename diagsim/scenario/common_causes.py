"""Reading the common causes, and checking that the beta factor defines them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from diagsim.common.errors import quote
from diagsim.scenario.hazards import Hazards, hazards_of, named_hazards
from diagsim.scenario.keys import CommonCauseKeys
from diagsim.scenario.model import CommonCause, Fault, Scenario
from diagsim.scenario.modes import fault_name
from diagsim.scenario.problems import Problems

_KEY = "common_causes"


def read_common_causes(
    problems: Problems, given: Any, faults: Mapping[str, Fault]
) -> Iterator[CommonCause]:
    """Read the entries of `common_causes`, given the components and their modes by name."""
    for place, entry in problems.entries(given, (_KEY,)):
        if keys := problems.validate(CommonCauseKeys, entry, place):
            members = problems.positions(keys.of, (*place, "of"), faults)
            yield CommonCause(tuple(members), keys.beta)


def check_common_causes(problems: Problems, scenario: Scenario) -> None:
    """Report each common cause whose members do not fail at one constant rate."""
    hazards = hazards_of(scenario) if scenario.common_causes else []
    betas: dict[tuple[int, int], float] = defaultdict(float)
    for at, cause in enumerate(scenario.common_causes):
        if message := next(_flaws(scenario, hazards, cause), None):
            problems.add((_KEY, at, "of"), message)
            continue
        for member in cause.members:
            for hazard in named_hazards(hazards, member):
                betas[hazard] += cause.beta
                if betas[hazard] > 1 + 1e-9 and not message:
                    message = f"the betas of {_name(scenario, member)} add up to more than 1."
                    problems.add((_KEY, at, "beta"), f"{message} Lower one.")


def _flaws(scenario: Scenario, hazards: list[Hazards], cause: CommonCause) -> Iterator[str]:
    components = [own if isinstance(own, int) else own.component for own in cause.members]
    if len(set(components)) < max(len(components), 2):
        yield "needs two or more components, each named once."
    if not all(hazards[at] for at in components):
        return  # Simulation asks for their lives, and nothing else reads a common cause.
    usual = {site.utilisation or scenario.utilisation for site in scenario.sites}
    first: list[float] = []
    for member, component in zip(cause.members, components, strict=True):
        own = [hazards[component][at] for _, at in named_hazards(hazards, member)]
        name = _name(scenario, member)
        if any(hazard.fit for hazard in own):
            yield f"the life of {name} is from records, but beta needs a known rate. Give `mttf`."
        if any(hazard.constant_rate is None for hazard in own):
            yield (
                f"the failure rate of {name} changes with age, but a beta factor is a share of a "
                "constant rate. Give it `mttf`, or name a mode that has one, as COMPONENT.MODE."
            )
        rates = [
            (hazard.constant_rate or 0) * (scenario.components[component].utilisation or share)
            for share in usual or [scenario.utilisation]
            for hazard in own
        ]
        first = first or rates
        if len(rates) != len(first) or not all(map(math.isclose, rates, first)):
            yield (
                f"{_name(scenario, cause.members[0])} and {name} differ in their lives, modes or "
                "utilisation, but a beta factor is a share of one rate. Make them equal, or give "
                "each a mode with the rate that they share, and name it as COMPONENT.MODE."
            )


def _name(scenario: Scenario, member: Fault) -> str:
    return quote(fault_name(scenario.components, member))
