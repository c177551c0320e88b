"""The life that remains to a unit whose past was not recorded."""

from __future__ import annotations

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.lives.families import STEP, Curve, Family, Jet, differences, log_difference


class Remaining(Curve):
    """The life that remains to a unit met at a random moment, in a fleet long kept renewed.

    Its density is the family's survival function over the mean life.
    """

    def __init__(self, family: Family) -> None:
        self.family = family

    def log_survival(self, u: Floats, s: Floats) -> Floats:
        beyond = self.family.log_share_beyond(u, s)
        return np.where(beyond > -1e5, log_difference(beyond, self.log_density(u, s)), beyond)

    def log_density(self, u: Floats, s: Floats) -> Floats:
        return self.family.log_survival(u, s) + u - self.family.log_mean(s)

    def density(self, u: Floats, s: Floats) -> Jet:
        below, mean, above = (self.family.log_mean(s + step) for step in (-STEP, 0, STEP))
        by_s, by_ss = differences(below, mean, above)
        jet = self.family.survival(u, s)
        return Jet(jet.value + u - mean, jet.u + 1, jet.s - by_s, jet.uu, jet.us, jet.ss - by_ss)


class MaybeRenewed(Curve):
    """The life that remains in a position that was new a known time ago, and not watched since.

    Either the first unit is still there, or it failed. Then the present one is taken to have been
    fitted at any moment of a recent *window* as likely as another, and the window's middle is the
    mean moment of the first one's failure. That is exact for a constant rate, and tends to a new
    unit's life for a short time unseen and to `Remaining` for a long one.

    `unseen` is the log of that time less the location. Derivatives by `u` move it too.
    """

    def __init__(self, family: Family, unseen: Floats) -> None:
        self.family, self.unseen = family, unseen

    def log_survival(self, u: Floats, s: Floats) -> Floats:
        remaining, (window, weight) = Remaining(self.family), self._renewals(s)
        beyond_window = remaining.log_survival(np.logaddexp(u, window), s)
        later = log_difference(remaining.log_survival(u, s), beyond_window)
        return _log_sum(self.family.log_survival(np.logaddexp(u, self.unseen), s), weight + later)

    def log_density(self, u: Floats, s: Floats) -> Floats:
        family, (window, weight) = self.family, self._renewals(s)
        beyond_window = family.log_survival(np.logaddexp(u, window), s)
        later = log_difference(family.log_survival(u, s), beyond_window) - family.log_mean(s)
        since_new = np.logaddexp(u, self.unseen)
        return _log_sum(family.log_density(since_new, s) - since_new, weight + later) + u

    def survival(self, u: Floats, s: Floats) -> Jet:
        return self._differenced("log_survival", u, s)

    def density(self, u: Floats, s: Floats) -> Jet:
        return self._differenced("log_density", u, s)

    def _renewals(self, s: Floats) -> tuple[Floats, Floats]:
        """The window as a `u`, and the log of the renewals in it for each mean life."""
        family = self.family
        failed = -np.expm1(family.log_survival(self.unseen, s))
        served = -np.expm1(family.log_share_beyond(self.unseen, s)) * np.exp(family.log_mean(s))
        window = np.log(2 * (np.exp(self.unseen) - served / failed))
        return window, np.log(failed / -np.expm1(Remaining(family).log_survival(window, s)))

    def _differenced(self, method: str, u: Floats, s: Floats) -> Jet:
        """One of the two functions, with derivatives from its values at seven points."""
        unit = self.family.log_quantile(0.6, s) - self.family.log_quantile(0.3, s)

        def at(by_u: int, by_s: int) -> Floats:
            shift = by_u * STEP * unit
            moved = MaybeRenewed(self.family, self.unseen + shift)
            found: Floats = getattr(moved, method)(u + shift, s + by_s * STEP)
            return found

        value = at(0, 0)
        by_u, by_uu = differences(at(-1, 0), value, at(1, 0))
        by_s, by_ss = differences(at(0, -1), value, at(0, 1))
        by_us = (differences(at(-1, -1), value, at(1, 1))[1] - by_uu - by_ss) / 2
        return Jet(value, by_u / unit, by_s, by_uu / unit**2, by_us / unit, by_ss)


def _log_sum(first: Floats, later: Floats) -> Floats:
    """Add the first unit's part to a later one's, which is NaN where it underflows."""
    return np.logaddexp(first, np.fmax(later, -np.inf))
