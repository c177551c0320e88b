"""A ridge log-linear model, averaged over strengths of the ridge by marginal likelihood."""

from typing import Any

import numpy as np
from scipy.linalg import lapack

from diagsim.common.arrays import Floats, totals
from diagsim.common.compiled import entry_point
from diagsim.common.errors import InputError
from diagsim.learning.evidence import Evidence

# Prior standard deviations of a value's log effect, equally likely beforehand.
SPREADS = (0.05, 0.15, 0.3, 0.6, 1.2, 2.4)


class LogLinear:
    """The learner `log-linear` lets each value of each attribute multiply the fault rate.

    Parameters
    ----------
    spreads : tuple of float, default (0.05, 0.15, 0.3, 0.6, 1.2, 2.4)
        The standard deviations to try for the normal prior of a value's log effect. The fits are
        averaged by how well each explains the faults. A single one gives plain ridge regression.

    Examples
    --------
    >>> import diagsim, pandas as pd
    >>> from diagsim.learning.log_linear import LogLinear
    >>> pumps = pd.DataFrame({"id": ["P1", "P2", "P3"], "make": ["X", "Y", "Y"]})
    >>> faults = pd.DataFrame({"component": ["P1", "P2", "P3"], "count": [17, 1, 2]})
    >>> learned = diagsim.learn(pumps, faults, learner=LogLinear(spreads=(0.5,)))
    >>> learned.learner, learned.probabilities.idxmax()
    ('LogLinear(spreads=(0.5,))', 'P1')
    """

    def __init__(self, *, spreads: tuple[float, ...] = SPREADS) -> None:
        self.spreads = tuple(map(float, np.ravel(spreads)))
        if not (self.spreads and all(0 < spread < np.inf for spread in self.spreads)):
            raise InputError(f"spreads: give one or more numbers above 0, not {spreads!r}.")

    def fit(self, evidence: Evidence) -> Floats:
        """Return each component's weight as the next to fail."""
        inventory = evidence.inventory
        if not inventory.attributes or not evidence.faults.any():
            return evidence.exposure
        codes, cell_of = inventory.cells
        offsets = np.cumsum(inventory.sizes) - inventory.sizes
        terms = np.ascontiguousarray(codes.T + offsets, np.uint32)
        faults, past, now = (
            totals(cell_of, weights)
            for weights in (evidence.faults, evidence.past_exposure, evidence.exposure)
        )
        effects, rates, log_marginals = np.zeros(inventory.sizes.sum()), [], []
        for spread in self.spreads:
            effects, log_rates, log_marginal = _mode(terms, faults, past, effects, spread**-2)
            rate = np.exp(log_rates - log_rates.max())
            rates.append(rate / (rate @ now))
            log_marginals.append(log_marginal)
        weights = np.exp(np.array(log_marginals) - max(log_marginals))
        shares: Floats = (weights @ rates)[cell_of] * evidence.exposure
        return shares


def _mode(
    terms: Any, faults: Floats, past: Floats, start: Floats, precision: float
) -> tuple[Floats, Floats, float]:
    """Find the likeliest effects by Newton's method.

    Return them, each cell's log rate, and Laplace's log marginal likelihood.
    """
    size = len(start)
    gradient, curvature, log_rates = np.empty(size), np.empty((size, size)), np.empty(len(terms))
    effects, step, best = start, np.zeros(size), -np.inf
    for _ in range(200):
        trial = effects + step
        height = _log_posterior(
            terms, faults, past, trial, precision, log_rates, gradient, curvature
        )
        if height < best - 1e-9:
            step /= 2
            continue
        effects, best = trial, height
        factor, step, _ = lapack.dposv(curvature, gradient, lower=True)
        if step @ gradient < 1e-6:
            break
    log_volume = size * np.log(precision) / 2 - np.log(factor.diagonal()).sum()
    return effects, log_rates, best + log_volume


@entry_point
def _log_posterior(
    terms: Any,
    faults: Floats,
    past: Floats,
    effects: Floats,
    precision: float,
    log_rates: Floats,
    gradient: Floats,
    curvature: Floats,
) -> float:
    """Return the effects' log posterior, given the number of faults.

    It also fills in the log rates, the gradient and the lower half of the curvature.
    """
    size, total, scale, height = len(effects), 0.0, 0.0, 0.0
    shares = np.zeros(size)
    for row in range(size):
        gradient[row] = -precision * effects[row]
        height -= precision * effects[row] ** 2 / 2
        for column in range(size):
            curvature[row, column] = 0.0
    for cell in range(len(terms)):
        log_rate = 0.0
        for at in range(terms.shape[1]):
            log_rate += effects[terms[cell, at]]
        weight = past[cell] * np.exp(log_rate)
        log_rates[cell] = log_rate
        total, scale, height = (
            total + faults[cell],
            scale + weight,
            height + faults[cell] * log_rate,
        )
        for at in range(terms.shape[1]):
            row = terms[cell, at]
            gradient[row] += faults[cell]
            shares[row] += weight
            for earlier in range(at + 1):
                curvature[row, terms[cell, earlier]] += weight
    for row in range(size):
        gradient[row] -= total * shares[row] / scale
        for column in range(row + 1):
            together = curvature[row, column] - shares[row] * shares[column] / scale
            curvature[row, column] = total * together / scale + precision * (row == column)
    return float(height - total * np.log(scale))
