"""The fitted life of one group of units."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from diagsim.common.arrays import Floats
from diagsim.common.errors import InputError, quote
from diagsim.common.estimates import Estimate
from diagsim.lives.draws import Draws, draw_parameters
from diagsim.lives.families import Family
from diagsim.lives.intervals import outline
from diagsim.lives.likelihood import LEVEL, STEEPNESS
from diagsim.lives.replacement import Replacement
from diagsim.lives.solution import Solution, Status


class Band(NamedTuple):
    """A fitted curve, and the ends of its 95% interval at each age."""

    mean: Floats
    low: Floats
    high: Floats


class Origin(NamedTuple):
    """The solutions behind a fit, and its place among their groups."""

    chosen: Solution
    doubts: Solution  # The Weibull's where the exponential was chosen, and otherwise the same.
    group: int


def label_of(group: str | None, mode: str | None) -> str | None:
    return ": ".join(name for name in (group, mode) if name is not None) or None


@dataclass(frozen=True)
class LifeFit:
    """How long the units of one group last. Ages are in the data's unit of time.

    Each estimate has a 95% likelihood-ratio interval. An end that the data leave open is 0 or
    infinite, and in JSON an infinite number is null.

    Attributes
    ----------
    group : str or None
        The group's name, or None if the data were not grouped.
    distribution : str
        ``"weibull"``, ``"lognormal"``, ``"exponential"`` or ``"gamma"``.
    parameters : dict of str to Estimate
        `shape` and `scale`; the lognormal's `mu` and `sigma`; or the exponential's `scale`.
    log_likelihood : float
        That of the data, at those parameters.
    failures, suspensions : int
        How many lives ended in a failure, and how many were cut short or still go on.
    b10 : Estimate
        The age by which a tenth of the units fail.
    mean_life : Estimate
        The mean age at failure. If the exponential was chosen and not asked for, its interval
        and that of `b10` allow for any Weibull shape that the data do. Whichever was chosen,
        this interval allows for a lognormal's longer tail unless the data rule that out.
    effects : dict of str to Estimate
        What one unit more of each covariate adds to the logarithm of life.
    replacement : Replacement or None
        Whether and when to replace early, if costs were given.
    status : str
        ``"maximum"`` or ``"one_failure"``: the estimates are those of maximum likelihood.
        ``"no_failure"``: there are only lower bounds. ``"no_maximum"``: the likelihood has no
        finite maximum, so the shape was kept to the usual range, or an effect restrained.
        ``"borrowed"``: the group has under 5 failures, and is pulled towards the others.
    weibull_shape : Estimate or None
        If the distribution was chosen and not asked for, the evidence on wear-out: a Weibull's
        shape, which is above 1 if failures come faster with age.
    at : dict of str to float
        The covariates' averages in the group, at which the parameters and all ages hold.
    intercept : float or None
        The logarithm of the scale, or `mu`, where all covariates are 0. None if there are none.
    mode : str or None
        The failure mode, if modes were fitted. The life is then that which units would have if
        they could fail in no other way, and failures by other modes are among its suspensions.
    label : str or None
        The group and the mode in one name, such as "pump: seal".

    Examples
    --------
    >>> from diagsim.lives.data import LifeData
    >>> from diagsim.lives.fitting import fit_lives
    >>> (fit,) = fit_lives(LifeData.of([410, 560, 690, 760, 850, 930, 1040, 1150, 1290, 1520]))
    >>> print(fit.distribution, format(fit.parameters["shape"], ".1f"), format(fit.b10, ".0f"))
    weibull 3.1 (1.5 to 4.5) 503 (235 to 741)
    """

    group: str | None
    distribution: str
    parameters: dict[str, Estimate]
    log_likelihood: float
    failures: int
    suspensions: int
    b10: Estimate
    mean_life: Estimate
    effects: dict[str, Estimate]
    replacement: Replacement | None
    status: Status
    weibull_shape: Estimate | None
    at: dict[str, float]
    intercept: float | None
    _origin: Origin = field(repr=False, compare=False)
    mode: str | None = None

    @property
    def label(self) -> str | None:
        """The group and the mode in one name."""
        return label_of(self.group, self.mode)

    def survival(self, ages: ArrayLike) -> Band:
        """Return the fraction of units that outlive each of these ages."""
        return self._band(ages, lambda family, u, s: np.exp(family.log_survival(u, s)))

    def hazard(self, ages: ArrayLike) -> Band:
        """Return the rate of failure of a unit that has reached each of these ages, above 0."""
        by_log_age = self._band(ages, lambda family, u, s: np.exp(family.log_hazard(u, s)))
        return Band(*(rates / np.asarray(ages, dtype=float) for rates in by_log_age))

    def draws(self, count: int = 1024) -> Draws:
        """Return equally likely sets of parameters, given the data. They are always the same."""
        _, doubts, group = self._origin
        if not (doubts.borrowed[group] or doubts.sample.longest[group]):
            whose = "" if self.label is None else f" for {quote(self.label)}"
            raise InputError(f"there is no time in service{whose}, so no life can be fitted.")
        with np.errstate(all="ignore"):
            return draw_parameters(doubts, group, count)

    @cached_property
    def _outline(self) -> tuple[Floats, Floats]:
        return outline(self._origin.doubts, np.array([self._origin.group]))

    def _band(self, ages: ArrayLike, curve: Callable[[Family, Floats, Floats], Floats]) -> Band:
        """A curve at the estimate, and its range over the outline of the confidence region."""
        chosen, doubts, group = self._origin
        peak = chosen.points[[group]]
        with np.errstate(all="ignore"):
            log_ages = np.log(np.asarray(ages, dtype=float))[..., None]
            location = chosen.likelihood.location(peak, np.array([group]))
            if self.status == "no_failure":
                location = location + 100  # As good as never.
            best = curve(chosen.family, log_ages - location, peak[:, STEEPNESS])
            around = curve(doubts.family, log_ages - self._outline[0][0], self._outline[1][0])
            if doubts.unbounded[group, LEVEL, 1]:
                never = curve(doubts.family, log_ages - location - 100, peak[:, STEEPNESS])
                around = np.concatenate([around, never], axis=-1)
        every = np.concatenate([best, around], axis=-1)
        return Band(best[..., 0], np.fmin.reduce(every, axis=-1), np.fmax.reduce(every, axis=-1))
