"""Units that entered service before the log began, and may have been renewed unrecorded since.

An inventory's date is either that of the unit in place, or that of the first unit in its place.
Late entry is right for the one, and makes young units look old for the other. The records tell
which, by how well each reading explains them under a Weibull life.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from diagsim.common.arrays import Bools, Floats
from diagsim.lives.data import LifeData
from diagsim.lives.fitting import fit_lives
from diagsim.lives.results import LifeFit
from diagsim.lives.sample import ENOUGH_OF_KNOWN_AGE

_MOST_ROWS = 4000  # Of one group. More would not change the choice.
# The log-likelihood by which late entry must explain the records better. It is the reading that
# flatters a life when it is wrong.
_MARGIN, _BATCH_MARGIN = 1.0, 8.0
_BATCH_SPREAD = 0.25
_HARDLY_ANY = 0.02


def allowing_for_renewals(data: LifeData, doubtful: Bools) -> tuple[LifeData, Bools]:
    """The data to fit, and the groups whose `doubtful` rows were taken as perhaps renewed."""
    is_open = (data.total(doubtful.astype(float)) > 0) & (data.failures > 0)
    if not is_open.any():
        return data, is_open
    # Rows come unit by unit, so a fixed stride could keep in step with them.
    draws = np.random.default_rng(0).random(len(doubtful))
    chosen = is_open[data.group] & (draws * data.units[data.group] < _MOST_ROWS)
    chosen &= ~data.age_unknown
    sample = replace(data, covariates=data.covariates[:, :0], covariate_names=()).rows(chosen)
    unsure = doubtful[chosen]
    dated, unseen = (
        fit_lives(reading, "weibull", borrow=False)
        for reading in (sample, _unseen(sample, unsure, sample.entry))
    )
    gain = [b.log_likelihood - a.log_likelihood for a, b in zip(dated, unseen, strict=True)]
    own = np.where(is_open & (sample.failures > 0), np.nan_to_num(gain), 0)
    # One inventory tends to keep all its dates in one way.
    others = np.clip(own.sum() - own, -_MARGIN, _MARGIN)
    renewed = is_open & (
        own + others > -np.where(_are_one_batch(sample, unsure), _BATCH_MARGIN, _MARGIN)
    )
    # Where other failures tell the story, an unknown age leaves the row out, and assumes nothing.
    known = data.total(data.count * (data.failed & ~data.age_unknown & ~doubtful))
    ample = (known >= ENOUGH_OF_KNOWN_AGE) & (2 * known > data.failures)
    before = np.where(ample[data.group], np.inf, data.entry)
    # A unit that hardly any would have failed ahead of is as old as its date says.
    soonest = np.min([list(map(_age_of_first_failures, fits)) for fits in (dated, unseen)], axis=0)
    rows = doubtful & renewed[data.group] & (data.entry > soonest[data.group])
    return _unseen(data, rows, before), data.total(rows.astype(float)) > 0


def _age_of_first_failures(fit: LifeFit) -> float:
    return float(fit.parameters["scale"].mean * _HARDLY_ANY ** (1 / fit.parameters["shape"].mean))


def _are_one_batch(data: LifeData, doubtful: Bools) -> Bools:
    """The groups whose dates are about the same, as those of units that replaced others are not."""
    units = np.maximum(data.total(doubtful.astype(float)), 1)
    mean, square = (data.total(doubtful * data.entry**power) / units for power in (1, 2))
    return square - mean**2 <= (_BATCH_SPREAD * mean) ** 2


def _unseen(data: LifeData, rows: Bools, before: Floats) -> LifeData:
    """The same with these rows counted from their entry, after an unseen time `before` it."""
    entry = data.entry * rows
    time = data.time - entry
    return replace(
        data,
        # A fault at the very opening of observation came after the least time there is.
        time=np.where(rows, np.maximum(time, data.time * 1e-9), time),
        after=data.after - entry,
        entry=data.entry - entry,
        unseen=np.where(rows, before, data.unseen),
    )
