"""A posterior by Laplace's method, under a normal prior whose variances are learned too.

The prior's covariance is a sum of patterns, such as "groups of one part are alike", each with its
own variance. Those take the values that best explain the data (MacKay's updates), and patterns that
the data do not show are left out.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from diagsim.common.arrays import Floats

_MOST_STEPS, _LAST_STEPS, _MOST_HALVINGS = 40, 10, 12
_SETTLED = 0.2  # In log likelihood.
_KEEP = 0.5  # A variance is held off 0, as if by so many degrees of freedom.


@dataclass(frozen=True)
class Cause:
    """A reason for some patterns. It is left out unless it adds its `price` to the log evidence."""

    name: str
    price: float


@dataclass(frozen=True)
class Pattern:
    """How some parameters vary together. Its spread has an exponential prior of mean `usual`."""

    where: slice
    covariance: Floats
    usual: float
    # It is left out if any of these causes is. With none it stays, and its spread is just `usual`.
    causes: tuple[Cause, ...] = ()


@dataclass(frozen=True)
class Posterior:
    """The parameters' mode and covariance, and the patterns' spreads that go with them."""

    mode: Floats
    covariance: Floats
    spreads: Floats
    causes: set[Cause]  # Those that were kept.
    log_evidence: float


def posterior(
    height: Callable[[Floats], float],
    slopes: Callable[[Floats], tuple[Floats, Floats]],
    patterns: Sequence[Pattern],
    centre: Floats,
    start: Floats,
    spreads: Floats | None = None,
) -> Posterior:
    """Climb from `start`. `height` is the log likelihood, `slopes` its gradient and information.

    `centre` is the prior's mean, and `spreads` may be those of a fit to much the same data.
    """
    usual, is_free = np.array([(p.usual, bool(p.causes)) for p in patterns]).T
    spreads = usual if spreads is None else spreads
    mode, level, evidence = start, height(start), -np.inf
    for steps_left in range(_MOST_STEPS)[::-1]:
        gradient, information = slopes(mode)
        near = _Quadratic(gradient + information @ (mode - centre), information, patterns)
        prior = near.prior(spreads)
        pull, precision, log_volume = near.solve(prior, with_precision=True)
        step = centre + prior @ pull - mode
        rise, bend = gradient @ step, step @ information @ step
        size, freedom = spreads**2 * np.transpose([_shown(p, pull, precision) for p in patterns])
        before, evidence = (
            evidence,
            level + log_volume + float(rise - (bend + pull @ prior @ pull) / 2),
        )
        # Each spread that the data have set is paid for.
        evidence -= float(is_free @ (spreads / usual + np.minimum(freedom, 1)))
        for share in 0.5 ** np.arange(_MOST_HALVINGS):
            promised, trial = share * rise - share**2 * bend / 2, height(mode + share * step)
            if trial - level >= promised - abs(promised) / 2 - 0.1:
                mode, level = mode + share * step, trial
                break
        if (bend < 2 * _SETTLED and abs(evidence - before) < _SETTLED) or steps_left == _LAST_STEPS:
            spreads, unpruned = near.pruned(spreads), spreads
            if np.array_equal(spreads, unpruned) and steps_left != _LAST_STEPS:
                break
        ratio = (size + _KEEP) / (freedom + spreads / usual + 1e-300)
        spreads = spreads * np.clip(ratio, 0.1, 10) ** (is_free / 2)
    causes = set(near.causes(spreads))
    return Posterior(mode, prior - prior @ precision @ prior, spreads, causes, float(evidence))


@dataclass(frozen=True)
class _Quadratic:
    """The log likelihood as a parabola, by its gradient at the prior's mean and its information."""

    gradient: Floats
    information: Floats
    patterns: Sequence[Pattern]

    def prior(self, spreads: Floats) -> Floats:
        """Return the prior's covariance. It may be singular, so it is never inverted."""
        found = np.zeros_like(self.information)
        for pattern, spread in zip(self.patterns, spreads, strict=True):
            if spread:
                found[pattern.where, pattern.where] += spread**2 * pattern.covariance
        return found

    def solve(self, prior: Floats, *, with_precision: bool = False) -> tuple[Floats, Floats, float]:
        """Return the gradient at the mode, the data's precision, and the log of Occam's factor."""
        from scipy.linalg import lapack

        free = np.flatnonzero(prior.diagonal())
        information = self.information[both := np.ix_(free, free)]
        system = np.eye(len(free)) + information @ prior[both]
        sides = np.column_stack([self.gradient[free], *[information] * with_precision])
        factors, _, solved, _ = lapack.dgesv(system, sides)
        pull, precision = np.zeros(len(prior)), np.zeros_like(prior)
        pull[free] = solved[:, 0]
        if with_precision:
            precision[both] = solved[:, 1:]
        return pull, precision, -np.log(np.abs(factors.diagonal())).sum() / 2

    def log_evidence(self, spreads: Floats) -> float:
        """Return it up to a constant."""
        pull, _, log_volume = self.solve(prior := self.prior(spreads))
        return float(self.gradient @ prior @ pull / 2 + log_volume)

    def causes(self, spreads: Floats) -> list[Cause]:
        """List those of the patterns that have not been left out."""
        present = (p.causes for p, spread in zip(self.patterns, spreads, strict=True) if spread)
        return list(dict.fromkeys(chain(*present)))

    def pruned(self, spreads: Floats) -> Floats:
        """Leave out the causes that do not pay, weakest first, as one may stand for another."""

        def without(cause: Cause) -> Floats:
            return np.asarray(spreads * [cause not in pattern.causes for pattern in self.patterns])

        def surplus(cause: Cause) -> float:
            return evidence - self.log_evidence(without(cause)) - cause.price

        evidence = self.log_evidence(spreads)
        surpluses = {cause: surplus(cause) for cause in self.causes(spreads)}
        for cause in sorted(surpluses, key=surpluses.__getitem__):
            if surpluses[cause] < 0 and (found := surplus(cause)) < 0:
                spreads, evidence = without(cause), evidence - found - cause.price
        return spreads


def _shown(pattern: Pattern, pull: Floats, precision: Floats) -> tuple[float, float]:
    """How strongly the data show a pattern, and how strongly they would by chance."""
    where, covariance = pattern.where, pattern.covariance
    by_chance = float((precision[where, where] * covariance).sum())
    return max(float(pull[where] @ covariance @ pull[where]), 0), max(by_chance, 0)
