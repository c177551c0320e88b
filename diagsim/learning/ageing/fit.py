"""The hazards of all groups together, fitted to a life table."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from diagsim.common.arrays import Floats, Ints, totals
from diagsim.learning.ageing.design import Design, attribute_cause
from diagsim.learning.ageing.pooling import Posterior, posterior
from diagsim.learning.ageing.table import Counts


@dataclass(frozen=True)
class Fit:
    """The posterior of a design's parameters, and the counts that it comes from."""

    design: Design
    counts: Counts
    posterior: Posterior

    @classmethod
    def of(cls, design: Design, counts: Counts, *, ageing: bool, near: Fit | None = None) -> Fit:
        """Fit the counts, starting from a fit that is `near`, if there is one."""
        likelihood, centre = _Likelihood(design, counts), design.centre()
        start, patterns = centre.copy(), design.patterns(ageing=ageing)
        faults, time = counts.faults.sum(axis=(1, 2)), counts.time.sum(axis=(1, 2))
        start[: design.groups] = np.log((faults + 0.5) / (time + 0.5))
        warm = (near.posterior.mode, near.posterior.spreads) if near else (start, None)
        found = posterior(likelihood.height, likelihood.slopes, patterns, centre, *warm)
        return cls(design, counts, found)

    @property
    def attributes(self) -> list[int]:
        """The positions of the attributes that proved to matter."""
        causes = self.posterior.causes
        return [at for at in range(len(self.design.codes)) if attribute_cause(at) in causes]

    @cached_property
    def hazards(self) -> Floats:
        """The hazard in each cell of the counts."""
        return np.exp(_Likelihood(self.design, self.counts).log_hazards(self.posterior.mode))

    @cached_property
    def slopes(self) -> tuple[Floats, Floats]:
        """The log hazard by group and age, without the periods' factors, and its derivatives."""
        return _Likelihood(self.design, self.counts).by_age(self.posterior.mode)


@dataclass(frozen=True)
class _Likelihood:
    """The faults in each cell are Poisson, with a mean of its hazard times its time at risk."""

    design: Design
    counts: Counts

    def _arguments(self, parameters: Floats) -> tuple[Floats, Floats, Floats, Ints]:
        own, shared, _ = self.design.split(parameters)
        age, origin = self.counts.age, self.counts.origin
        return np.repeat(own, age.shape[1], axis=1), shared, age.ravel(), origin.ravel()

    def _in_periods(self, by_age: Floats, parameters: Floats) -> Floats:
        periods = self.design.split(parameters)[2][:, :-1, None]
        return np.minimum(by_age.reshape(self.design.groups, 1, -1) + periods, 50)

    def log_hazards(self, parameters: Floats) -> Floats:
        return self._in_periods(self.design.hazard.log(*self._arguments(parameters)), parameters)

    def by_age(self, parameters: Floats) -> tuple[Floats, Floats]:
        value, slopes = self.design.hazard.with_slopes(*self._arguments(parameters))
        shape = self.counts.age.shape
        return value.reshape(shape), slopes.reshape(*shape, -1)

    def height(self, parameters: Floats) -> float:
        with np.errstate(all="ignore"):  # A step that goes too far gives NaN, and is refused.
            logs = self.log_hazards(parameters)
            return float((self.counts.faults * logs - self.counts.time * np.exp(logs)).sum())

    def slopes(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Return the gradient, and Fisher's information."""
        value, slopes = self.by_age(parameters)
        expected = self.counts.time * np.exp(self._in_periods(value, parameters))
        surplus, calendar = self.counts.faults - expected, self.design.calendar[:-1]
        within = slopes.transpose(0, 2, 1) @ (expected.sum(axis=1)[..., None] * slopes)
        across = calendar.T @ (expected @ slopes)
        alone = calendar.T @ (expected.sum(axis=2)[..., None] * calendar)
        blocks = np.block([[within, across.transpose(0, 2, 1)], [across, alone]])
        pulls = np.hstack([(surplus @ slopes).sum(axis=1), surplus.sum(axis=2) @ calendar])
        places, size = self.design.places, self.design.size
        pairs = places[:, :, None] * size + places[:, None, :]
        information = totals(pairs.ravel(), blocks.ravel(), size * size).reshape(size, size)
        return totals(places.ravel(), pulls.ravel(), size), information
