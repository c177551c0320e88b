"""The present fault rate from counts in a row of time bins, averaged over shapes of change.

Faults are Poisson with a mean of exposure x season x shape. A shape is the rate relative to the
present one. The seasons' levels are integrated out, which leaves a multinomial likelihood for each
shape, and a gamma posterior for the present rate given that shape.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from diagsim.common.arrays import Floats, Ints, totals
from diagsim.common.estimates import Estimate
from diagsim.common.intervals import TAIL

# The log of the present rate over the first. Small changes are tried more finely than large ones.
_CHANGES = 0.4 * np.sinh(np.linspace(-3.3, 3.3, 161))
_USUAL_CHANGE = 5.0  # The scale of their Cauchy prior.
_PRIOR_ON_RAMPS, _PRIOR_ON_BENDS, _PRIOR_ON_STEPS = 0.86, 0.1, 0.04
_STRAIGHT = 1 / 3  # The prior probability that a gradual change is linear, and not exponential.
_SHORTEST_STEP = 0.08  # A new level must have lasted for this share of the time.
_MOST_FAULTS = 10_000  # No real rate is known better than so many faults would tell it.
_CLEAR = np.log(10)  # The log Bayes factor at which a change is clear.
_LEANING = 0.03  # How far the estimate leans to the steady rate while a change is unclear.
_FEW_FAULTS = 10  # With about so few, it leans all the way.
_BLOCKS = 12
_QUANTILES = (np.arange(200) + 0.5) / 200


@dataclass(frozen=True)
class Bins:
    """Consecutive stretches of time that end at the present, with the faults in each."""

    edges: Floats
    faults: Floats
    exposure: Floats  # Of what was in service, times hours.
    season: Ints  # Bins of one season lie whole years apart. All 0 where seasons are ignored.

    @cached_property
    def places(self) -> Floats:
        """The edges, from 0 at the start to 1 at the present."""
        return np.asarray((self.edges - self.edges[0]) / (self.edges[-1] - self.edges[0]))

    @cached_property
    def middles(self) -> Floats:
        """The middle of each bin, from 0 at the start to 1 at the present."""
        return (self.places[:-1] + self.places[1:]) / 2

    @cached_property
    def membership(self) -> Floats:
        """A row for each bin and a column for each season with any exposure: 1 for its own."""
        seasons = np.unique(self.season[self.exposure > 0])
        return np.asarray(self.season[:, None] == seasons, float)

    def weigh(self, shapes: Floats) -> tuple[Floats, Floats]:
        """For each row of `shapes`, its log likelihood and each season's present rate."""
        faults, exposure = self.faults @ self.membership, shapes * self.exposure @ self.membership
        return np.log(shapes) @ self.faults - np.log(exposure) @ faults, faults / exposure


class ShapeFit:
    """Every shape of change, weighed by the bins. `clump` is the least overdispersion to allow."""

    def __init__(self, bins: Bins, clump: float) -> None:
        self.bins = bins
        shapes, self._prior = _shapes(bins)
        self._log_likelihood, self._rates = bins.weigh(shapes)
        best = int(np.argmax(self._log_likelihood + np.log(self._prior)))
        self.log_likelihood = float(self._log_likelihood[best])
        expected = shapes[best] * bins.exposure * (bins.membership @ self._rates[best])
        noise, misfit, latest, self._freedom = _scatter(bins, expected)
        noise = max(noise, clump)
        # Whether the rate wanders about the best shape more than the bins' own noise explains.
        self.misfits = misfit > 2.3 * noise or latest > 5 * noise
        self.dispersion = max(noise, misfit if misfit > 2 * noise else 1.0)
        self.dispersion = max(self.dispersion, bins.faults.sum() / _MOST_FAULTS)

    def steady(self) -> Estimate:
        """The rate if it has not changed."""
        return self._estimate(self.bins.weigh(self._flat)[1], np.ones(1))

    def present(self) -> Estimate:
        """The present rate. Its interval holds whether or not the rate has changed."""
        steady = self.steady()
        if np.count_nonzero(self.bins.exposure) <= self.bins.membership.shape[1]:
            return steady  # No season comes twice, so nothing could show a change.
        gain = (self._log_likelihood - self.bins.weigh(self._flat)[0]) / self.dispersion
        log_posterior = gain + np.log(self._prior)
        log_bayes_factor = special.logsumexp(log_posterior)
        changing = self._estimate(self._rates, np.exp(log_posterior - log_bayes_factor))
        if log_posterior.argmax() < len(log_posterior) / len(_CHANGES):
            changing = replace(changing, low=0.0)  # It fell as far as any shape does, or further.
        if log_bayes_factor > _CLEAR or not steady.mean:
            return changing
        # A trend that is not yet clear is often real, so it is discounted by a little at most.
        faults = self.bins.faults.sum() / self.dispersion
        leaning = max(_LEANING, (_FEW_FAULTS / faults) ** 2)
        mean = changing.mean * np.exp(
            np.clip(np.log(steady.mean / changing.mean), -leaning, leaning)
        )
        return Estimate(float(mean), min(steady.low, changing.low), max(steady.high, changing.high))

    @property
    def _flat(self) -> Floats:
        """The one shape in which the rate does not change."""
        return np.ones((1, len(self.bins.faults)))

    def _estimate(self, rates: Floats, posterior: Floats) -> Estimate:
        """The median and interval of a mixture of gammas, with a row of `rates` for each."""
        bins = self.bins
        widths = np.diff(bins.edges) @ bins.membership / bins.membership.sum(axis=0)
        parts = rates * widths / widths.sum()
        levels, likeliest = parts.sum(axis=1), parts[posterior.argmax()]
        if not levels.any():
            return Estimate(0.0, 0.0, float(-np.log(TAIL) / bins.exposure.sum()))
        # As many faults as would give the mean of the seasons its variance.
        in_season = np.maximum(bins.faults @ bins.membership, 1e-300)
        faults = likeliest.sum() ** 2 / (likeliest**2 / in_season).sum() / self.dispersion
        order = np.argsort(levels)
        typical = levels[order][np.searchsorted(np.cumsum(posterior[order]), _QUANTILES)]
        # Garwood's interval takes one more fault for its upper end.
        low, high = (
            np.quantile(np.outer(typical, special.gammaincinv(shape, _QUANTILES) / faults), level)
            for shape, level in ((faults, TAIL), (faults + 1, 1 - TAIL))
        )
        mean = np.median(typical)
        # Student's allowance, where the dispersion had to be estimated from few bins.
        student = special.stdtrit(self._freedom, 1 - TAIL) / special.ndtri(1 - TAIL)
        wider = 1 + (student - 1) * (1 - 1 / self.dispersion)
        return Estimate(*map(float, mean * (np.array([mean, low, high]) / mean) ** wider))


def _shapes(bins: Bins) -> tuple[Floats, Floats]:
    """Each shape's rate in each bin, relative to the present rate, and its prior probability."""
    middles, bends = bins.middles, np.linspace(0.2, 0.8, 4)[:, None]
    steps = bins.places[1:-1][bins.places[1:-1] <= 1 - _SHORTEST_STEP][:, None]
    # How much of the change is still to come: all along, from a bend on, or up to a bend.
    ramps = np.vstack([1 - middles, (1 - middles) / (1 - bends), 1 - middles / bends]).clip(0, 1)
    ramp_priors = np.append(_PRIOR_ON_RAMPS, [_PRIOR_ON_BENDS / (2 * len(bends))] * 2 * len(bends))
    before = np.exp(-_CHANGES)[:, None, None]
    shapes = np.concatenate(
        [before**ramps, 1 + (before - 1) * np.vstack([ramps, middles < steps])], axis=1
    )
    step_priors = np.full(len(steps), _PRIOR_ON_STEPS / max(len(steps), 1))
    priors = np.outer(
        np.gradient(_CHANGES) / (1 + (_CHANGES / _USUAL_CHANGE) ** 2),
        np.concatenate([ramp_priors * (1 - _STRAIGHT), ramp_priors * _STRAIGHT, step_priors]),
    )
    return shapes.reshape(-1, len(middles)), priors.ravel() / priors.sum()


def _scatter(bins: Bins, expected: Floats) -> tuple[float, float, float, int]:
    """The variance over the mean about a fit: from bin to bin, between blocks, and in the last.

    The fourth value is the degrees of freedom of the first.
    """
    used = expected > 1e-9
    faults, expected = bins.faults[used], expected[used]
    spare = len(faults) - len(np.unique(bins.season[used])) - 1
    if spare < 1:
        return 1.0, 1.0, 1.0, 1
    # A bin that expects a fraction of a fault would give one fault too large a residual.
    residuals = (faults - expected) / np.sqrt(np.maximum(expected, 0.5))
    noise = (np.diff(residuals) ** 2).mean() / 2 * len(faults) / spare
    block = np.arange(len(faults)) * min(_BLOCKS, len(faults)) // len(faults)
    squares = totals(block, faults - expected) ** 2 / np.maximum(totals(block, expected), 1)
    return float(noise), float(squares.sum() / min(len(squares) - 2, spare)), squares[-1], spare


def wave_log_likelihood(bins: Bins, year: float) -> float:
    """How well a steady rate with one smooth yearly wave fits the bins, at best."""
    angles = 2 * np.pi * (bins.edges[:-1] + bins.edges[1:]) / 2 / year
    waves = np.cos(angles - np.linspace(0, 2 * np.pi, 72, endpoint=False)[:, None])
    depths = np.linspace(0, 1, 26)[:, None, None]
    shapes = np.concatenate([1 + 0.999 * depths * waves, np.exp(3 * depths * waves)])
    return float(bins.weigh(shapes.reshape(-1, len(angles)))[0].max())
