"""Life data made ready for fitting, in the ways that are the same for every distribution."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from diagsim.common.arrays import Floats, totals
from diagsim.common.errors import InputError, listing, quote
from diagsim.lives.calibration import Roots, roots_for
from diagsim.lives.data import LifeData
from diagsim.lives.families import Family
from diagsim.lives.likelihood import Likelihood
from diagsim.lives.terms import Terms, terms_of

ENOUGH_OF_KNOWN_AGE = 20


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows that a fit uses, and what it needs to know of each group and each covariate."""

    data: LifeData
    terms: list[Terms]
    roots: Roots
    longest: Floats  # The greatest age in each group.
    rough_mean: Floats  # Its time in service for each failure.
    log_failure_ages: Floats  # Their sum, by which densities of age and of log age differ.
    averages: Floats  # Of each covariate in each group.
    deviations: Floats
    correlation: Floats

    @classmethod
    def of(cls, given: LifeData) -> Sample:
        """Choose the rows, standardise the covariates, and lay out the likelihood's terms."""
        data = _without_needless_unknown_ages(given)
        standard, averages, deviations, correlation = _standardised(data)
        terms, longest = terms_of(data, standard), data.largest(data.time * (data.count > 0))
        service = data.total(data.count * (data.time - data.entry))
        # Units that enter late and leave at once would put the start far below every age.
        rough_mean = np.maximum(service / np.maximum(data.failures, 0.5), longest / 100)
        logs = np.zeros(data.groups)
        for exact in (term for term in terms if term.kind == "at"):
            owner = np.repeat(np.arange(data.groups), exact.blocks)
            logs += totals(owner, np.vecdot(exact.log_age, exact.weight), data.groups)
        return cls(
            data,
            terms,
            roots_for(data),
            longest,
            np.where(longest > 0, rough_mean, longest.max() or 1),
            logs,
            averages,
            deviations,
            correlation,
        )

    def coarse(self, effects: Floats) -> Sample:
        """Far fewer terms, whose log-likelihood is right to about 0.01, for a rough fit.

        Each group's `effects`, in standard units, are taken out of its ages.
        """
        data = self.data
        if effects.size:
            slopes = effects / self.deviations
            if data.groups == 1:
                shift = data.covariates @ slopes[0]
            else:
                shift = np.vecdot(data.covariates, slopes[data.group])
            factor = np.exp(np.vecdot(self.averages, slopes)[data.group] - shift)
            data = replace(
                data,
                time=data.time * factor,
                after=data.after * factor,
                entry=data.entry * factor,
                unseen=data.unseen * factor,
            )
        return replace(
            self,
            terms=terms_of(data, np.zeros((0, len(data.time))), error=0.01),
            averages=self.averages[:, :0],
            deviations=self.deviations[:0],
            correlation=self.correlation[:0, :0],
        )

    def likelihood(self, family: Family) -> Likelihood:
        """The family's likelihood, with no prior."""
        groups, size = self.data.groups, 2 + len(self.deviations)
        return Likelihood(
            family,
            self.terms,
            self.correlation,
            anchor(self.data.failures, self.data.units),
            np.tile(family.limits, (groups, 1)),
            np.zeros((groups, size)),
            np.zeros((groups, size, size)),
        )


def anchor(failures: Floats, units: Floats) -> Floats:
    """The fraction failed at the age that the data tell best, whatever the shape."""
    return ((failures + 0.5) / (units + 1)).clip(1e-6, 0.5)


def _without_needless_unknown_ages(data: LifeData) -> LifeData:
    """Leave out spells of unknown age where those of known age tell most of the story.

    The former are right only for a fleet that has long been renewed. The latter assume nothing.
    """
    undated = np.isinf(data.unseen)
    if not undated.any():
        return data
    known = data.total(data.count * (data.failed & ~undated))
    enough = (known >= ENOUGH_OF_KNOWN_AGE) & (2 * known > data.failures)
    return data.rows(~(undated & enough[data.group]))


def _standardised(data: LifeData) -> tuple[Floats, Floats, Floats, Floats]:
    """The covariates in standard units, from their group's averages, a row for each.

    Return also those averages, and the deviations and correlations over all the groups.
    """
    names = data.covariate_names
    if not names:
        return data.covariates.T, np.zeros((data.groups, 0)), np.zeros(0), np.zeros((0, 0))
    shares = data.count / max(data.count.sum(), 1e-300)
    averages = shares @ data.covariates
    standard = np.subtract(data.covariates.T, averages[:, None], order="C")
    products = (standard * shares) @ standard.T
    deviations = np.sqrt(np.diag(products))
    if (constant := deviations <= 1e-11 * np.abs(averages)).any():
        raise InputError(
            f"the covariate {quote(names[constant.argmax()])} is the same in every row, so it has "
            "no effect to estimate. Leave it out."
        )
    correlation = products / np.outer(deviations, deviations)
    variances, directions = np.linalg.eigh(correlation)
    if variances[0] < 1e-11:
        tied = (quote(names[i]) for i in np.flatnonzero(np.abs(directions[:, 0]) > 1e-4))
        raise InputError(
            f"each of the covariates {listing(tied)} follows from the rest of them, so their "
            "effects cannot be told apart. Leave one out."
        )
    own = np.zeros((data.groups, len(names)))
    if data.groups > 1:
        sums = np.column_stack([data.total(data.count * column) for column in standard])
        own = sums / np.maximum(data.units, 1e-300)[:, None]
        standard -= own.T[:, data.group]
        # A covariate that is constant in a group must not be left as rounding errors.
        standard[np.abs(standard) < 1e-10 * deviations[:, None]] = 0
    standard /= deviations[:, None]
    return standard, averages + own, deviations, correlation
