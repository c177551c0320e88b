"""How much each level of a grouping multiplies the fault rate, averaged over hypotheses.

Under a hypothesis, the effects have a gamma prior of mean 1, and a `share` of the levels stand out,
with a far wider one. So the hypotheses run from "no level differs", through "one stands out", which
is a tree with one split, to "all differ" by a little or a lot, which is a term of a log-linear
model. Faults are Poisson, so the marginal likelihood has a closed form but for the overall rate,
where Laplace's method serves.
"""

import math

import numpy as np

from diagsim.common.arrays import Floats, Record, Records
from diagsim.common.compiled import entry_point, inlined, outlined
from diagsim.common.records import record

HYPOTHESIS = record(
    usual=float,  # The shape and rate of the usual levels' prior. If infinite, their effect is 1.
    share=float,  # Of the levels that stand out, whose prior has the next two.
    shape=float,
    rate=float,
    log_gamma_usual=float,  # Of the two shapes, since that is dear to work out for each level.
    log_gamma_shape=float,
    prior=float,
    posterior=float,
    scale=float,  # The overall rate that suits it, relative to `expected`.
)
LEVEL = record(
    faults=float,
    expected=float,  # From all else in the model.
    effect=float,
    square=float,  # The effect's second moment.
    # What of `faults` and `expected` still tells about the rest of the model, given this effect.
    telling_faults=float,
    telling_expected=float,
)

_SHAPES = (30.0, 10.0, 3.0, 1.0, 0.3)  # The effects' standard deviation is 1 / sqrt(shape).
# A gamma can only reach far up by putting most levels near 0. So a few bad small models would clear
# every large one that has had no fault yet. Letting them stand out, and a floor, prevent that.
_STANDING_OUT, _LEAST_SHAPE = 0.025, 0.5
_FEW_LEVELS = 4  # Of so few, most may well be near 0.
_SCALE_STEPS, _SETTLED = 4, 1e-3
_NEGLIGIBLE = 1e-9


def hypotheses_for(levels: int, prior_on: float, breadth: float, *, outliers: bool) -> Records:
    """List the hypotheses about a grouping with so many levels. The first is "no level differs".

    `prior_on` is the probability of all the others. `breadth` multiplies their variances.
    `outliers` lets some levels stand out even where all differ.
    """
    floor = outliers * _LEAST_SHAPE * max(1 - _FEW_LEVELS / levels, 0)
    hypotheses = np.zeros(len(_SHAPES) + 2, HYPOTHESIS)
    hypotheses["usual"] = np.inf, np.inf, *(shape / breadth + floor for shape in _SHAPES)
    hypotheses["share"], hypotheses["shape"], hypotheses["rate"] = (
        outliers * _STANDING_OUT,
        0.5,
        0.06,
    )
    hypotheses["share"][:2] = 0, min(1 / levels, 0.5)
    # The only level that stands out may be near 0 or tens of times the others.
    hypotheses["shape"][1], hypotheses["rate"][1] = 0.15, 0.015
    hypotheses["prior"] = prior_on / (len(_SHAPES) + 1)
    hypotheses["prior"][0] = 1 - prior_on
    return hypotheses


@entry_point
def weigh(levels: Records, hypotheses: Records) -> None:
    """Fill in the hypotheses' posteriors and the levels' effects.

    `expected` adds up to `faults`.
    """
    best, total = -np.inf, 0.0
    for at in range(len(hypotheses)):
        hypotheses[at].log_gamma_usual = math.lgamma(hypotheses[at].usual)
        hypotheses[at].log_gamma_shape = math.lgamma(hypotheses[at].shape)
        hypotheses[at].posterior = math.log(hypotheses[at].prior) + _log_marginal(
            levels, hypotheses[at]
        )
        best = max(best, hypotheses[at].posterior)
    for at in range(len(hypotheses)):
        hypotheses[at].posterior = math.exp(hypotheses[at].posterior - best)
        total += hypotheses[at].posterior
    for index in range(len(levels)):
        level = levels[index]
        level.effect = level.square = level.telling_faults = level.telling_expected = 0.0
    for at in range(len(hypotheses)):
        hypotheses[at].posterior /= total
        if hypotheses[at].posterior > _NEGLIGIBLE:
            _add_effects(levels, hypotheses[at])


@inlined
def _log_likelihood(
    shape: float, log_gamma: float, rate: float, faults: float, expected: float
) -> float:
    """Return that of a level's faults, up to a constant, if its effect has this gamma prior."""
    if shape == np.inf:
        return -expected
    found = -shape * math.log(1 + expected / rate)
    if faults > 0:
        found += math.lgamma(shape + faults) - log_gamma - faults * math.log(rate + expected)
    return found


@inlined
def _log_odds(hypothesis: Record, faults: float, expected: float) -> float:
    """Return the log Bayes factor for a level's standing out."""
    apart = _log_likelihood(
        hypothesis.shape, hypothesis.log_gamma_shape, hypothesis.rate, faults, expected
    )
    return apart - _log_likelihood(
        hypothesis.usual, hypothesis.log_gamma_usual, hypothesis.usual, faults, expected
    )


@inlined
def _stands_out(hypothesis: Record, faults: float, expected: float) -> float:
    """Return the posterior probability that a level stands out."""
    share: float = hypothesis.share
    if share == 0:
        return share
    return share / (share + (1 - share) * math.exp(-_log_odds(hypothesis, faults, expected)))


@inlined
def _telling(
    hypothesis: Record, stands_out: float, faults: float, expected: float
) -> tuple[float, float]:
    """Return the part of a level's faults, seen and expected, that its own effect leaves over."""
    usual = (1 - stands_out) / (1 + expected / hypothesis.usual)
    apart = stands_out / (hypothesis.rate + expected)
    return faults * (usual + apart * hypothesis.rate), expected * (usual + apart * hypothesis.shape)


@outlined
def _log_marginal(levels: Records, hypothesis: Record) -> float:
    """Return the hypothesis's log marginal likelihood, and fit its overall scale on the way."""
    scale, share, usual = 1.0, hypothesis.share, hypothesis.usual
    for _ in range(_SCALE_STEPS if share or usual < np.inf else 1):
        faults = expected = 1e-12
        for index in range(len(levels)):
            seen, mean = levels[index].faults, scale * levels[index].expected
            telling = _telling(hypothesis, _stands_out(hypothesis, seen, mean), seen, mean)
            faults, expected = faults + telling[0], expected + telling[1]
        scale *= faults / expected
        if abs(faults / expected - 1) < _SETTLED:
            break
    hypothesis.scale = scale
    log_scale, log_marginal = math.log(scale), -math.log(faults) / 2
    for index in range(len(levels)):
        seen, mean = levels[index].faults, scale * levels[index].expected
        log_marginal += seen * log_scale + _log_likelihood(
            usual, hypothesis.log_gamma_usual, usual, seen, mean
        )
        if share > 0:
            odds = _log_odds(hypothesis, seen, mean)
            if odds > 50:
                log_marginal += odds + math.log(share)
            else:
                log_marginal += math.log(1 - share + share * math.exp(odds))
    return log_marginal


@outlined
def _add_effects(levels: Records, hypothesis: Record) -> None:
    """Add each level's effect under this hypothesis, weighted by the hypothesis's posterior."""
    weight, scale, variance = hypothesis.posterior, hypothesis.scale, 1 / hypothesis.usual
    for index in range(len(levels)):
        level = levels[index]
        mean = scale * level.expected
        stands_out = _stands_out(hypothesis, level.faults, mean)
        usual = (1 + variance * level.faults) / (1 + variance * mean)
        apart = (hypothesis.shape + level.faults) / (hypothesis.rate + mean)
        usual_square = usual * (usual + variance / (1 + variance * mean))
        apart_square = apart * (apart + 1 / (hypothesis.rate + mean))
        level.effect += weight * scale * ((1 - stands_out) * usual + stands_out * apart)
        square = (1 - stands_out) * usual_square + stands_out * apart_square
        level.square += weight * scale**2 * square
        faults, expected = _telling(hypothesis, stands_out, level.faults, mean)
        level.telling_faults += weight * faults
        level.telling_expected += weight * expected


def weigh_trends(levels: Records, ordered: int, prior_on: float) -> float:
    """Average the effects of ordered levels over a slope, and a step at each cut.

    Return the probability that there is any such trend.
    """
    place = np.full(len(levels), (ordered - 1) / 2)
    place[:ordered] = np.arange(ordered)
    steps = place > np.arange(ordered - 1)[:, None]
    shapes = np.vstack([(place - place.mean()) / (ordered / 2), steps] * 2).astype(float)
    prior = np.tile([1, *[1 / len(steps)] * len(steps)], 2) * prior_on / 4
    precision = np.repeat([0.3**-2, 1.0], ordered)
    faults, expected = levels["faults"], levels["expected"]
    total, slopes = faults.sum(), np.zeros(len(shapes))
    for _ in range(30):
        shares = expected * np.exp(slopes[:, None] * shapes)
        scale = shares.sum(axis=1)
        centre = (shares * shapes).sum(axis=1) / scale
        curvature = total * ((shares * shapes**2).sum(axis=1) / scale - centre**2) + precision
        step = (shapes @ faults - total * centre - precision * slopes) / curvature
        if np.abs(step).max() < 1e-4:
            break
        slopes += np.clip(step, -0.7, 0.7)
    fit = slopes * (shapes @ faults) - total * np.log(scale / total) - precision * slopes**2 / 2
    log_posterior = np.append(
        np.log(prior) + fit + np.log(precision / curvature) / 2, np.log1p(-prior_on)
    )
    posterior: Floats = np.exp(log_posterior - log_posterior.max())
    posterior /= posterior.sum()
    means = slopes[:, None] * shapes - np.log(scale / total)[:, None]
    variances = (shapes - centre[:, None]) ** 2 / curvature[:, None]
    levels["effect"] = posterior[:-1] @ np.exp(means + variances / 2) + posterior[-1]
    levels["square"] = posterior[:-1] @ np.exp(2 * means + 2 * variances) + posterior[-1]
    return float(1 - posterior[-1])
