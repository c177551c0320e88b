"""A scenario's failure modes and common causes, as the plant's records."""

from collections import defaultdict
from collections.abc import Callable
from itertools import accumulate, pairwise

import numpy as np

from diagsim.common.arrays import Floats, Ints, Records
from diagsim.plant.layout import HAZARD, SHOCK, WEAR
from diagsim.scenario.distributions import Distribution, FittedLife
from diagsim.scenario.grid import ShelfGrid
from diagsim.scenario.hazards import hazards_of, is_plain, shocks_of
from diagsim.scenario.model import Scenario

# Gives the number of a distribution that is stretched in time, and may be a fit.
Numbering = Callable[[Distribution | None, float, FittedLife | None], int]


class FailureModes:
    """Lays out the wear of the components that need it, with its hazards and its shocks."""

    def __init__(self, scenario: Scenario, grid: ShelfGrid, number_of: Numbering) -> None:
        self.hazards = hazards_of(scenario)
        self._grid, self._number_of = grid, number_of
        self._shocks = list(shocks_of(scenario, self.hazards))
        self._betas: dict[int, list[float]] = defaultdict(list)  # Of each hazard, by component.
        for shock in self._shocks:
            for component, at in shock.members:
                betas = self._betas[component]
                betas += [0.0] * (len(self.hazards[component]) - len(betas))
                betas[at] += shock.beta
        is_inspected = np.array([part.is_inspected for part in grid.parts])[grid.part_of]
        self.has_wear = is_inspected | [
            not is_plain(own) or at in self._betas for at, own in enumerate(self.hazards)
        ]
        self._rows: list[tuple[object, ...]] = []
        self._listed: dict[object, tuple[int, int]] = {}
        self._first_columns = [0, *accumulate(len(part.modes) for part in grid.parts)]

    def wear(self, stretch: Floats, site_of: Ints) -> tuple[Records, Records]:
        """Every position's wear, unless none has any, and the hazards that it points to."""
        grid, number_of = self._grid, self._number_of
        wear = np.zeros(stretch.shape, WEAR)
        worn = np.flatnonzero(self.has_wear).tolist()
        for own, stretches in zip(wear, stretch.tolist(), strict=True):
            ranges = np.reshape([self._list(at, stretches[at]) for at in worn], (-1, 2))
            own["first_hazard"][worn], own["end_hazard"][worn] = ranges.T
        wear["fault"] = wear["first_hazard"]
        modes = np.diff(self._first_columns)[grid.part_of]
        wear["first_account"] = len(modes) + np.cumsum(modes) - modes
        inspections = [
            (own.coverage, number_of(own.duration, 1.0, None)) if (own := p.inspection) else (0, 0)
            for p in grid.parts
        ]
        wear["coverage"], wear["inspection_time"] = np.array(inspections)[grid.part_of].T
        return wear[site_of if worn else []].ravel(), np.array(self._rows, HAZARD)

    def _list(self, component: int, stretch: float) -> tuple[int, int]:
        """Where a component's hazards start and end. Those of like components are listed once."""
        hazards = self.hazards[component]
        betas = tuple(self._betas.get(component) or [0.0] * len(hazards))
        if (key := (id(hazards), stretch, betas)) in self._listed:
            return self._listed[key]
        first, column = len(self._rows), int(self._grid.part_of[component])
        part, number_of = self._grid.parts[column], self._number_of
        no_mode = number_of(part.replace_time, 1.0, None), -1, -1, False, part.minimal_repair
        self._rows.append((0, 0, 0, 0, *no_mode))
        shares = [hazard.share for hazard in hazards]
        lucks = pairwise([0, *accumulate(shares[:-1]), 1]) if min(shares) < 1 else None
        for at, (hazard, beta) in enumerate(zip(hazards, betas, strict=True)):
            least, most = next(lucks) if lucks else (0, 1)
            life = number_of(hazard.life, stretch / (1 - beta) if beta < 1 else 1.0, hazard.fit)
            mode = (at, self._first_columns[column] + at) if hazard.mode else (-1, -1)
            replace_time = number_of(hazard.replace_time, 1.0, None)
            row = least, most * (beta < 1), 0, life, replace_time, *mode
            self._rows.append((*row, hazard.hidden, hazard.minimal_repair))
        self._listed[key] = first, len(self._rows)
        return self._listed[key]

    def shocks(self, stretch: Floats, site_of: Ints, links: list[int]) -> Records:
        """Every system's shocks. Their members are added to the `links`."""
        shocks = np.zeros((len(site_of), len(self._shocks)), SHOCK)
        for own, shock in zip(shocks.T, self._shocks, strict=True):
            own["mean"] = stretch[site_of, shock.members[0][0]] / shock.rate
            own["first_link"] = len(links)
            links += [number for component, at in shock.members for number in (component, at + 1)]
            own["end_link"] = len(links)
        shocks["system"] = systems = np.arange(len(site_of))[:, None]
        # The streams of a system's positions come first.
        shocks["stream"] = (systems << 32) + len(self.hazards) + np.arange(len(self._shocks))
        return shocks.ravel()
