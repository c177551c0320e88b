"""Scoring the probabilities of a fault within some time, as they would have been given."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.common.errors import InputError
from diagsim.common.estimates import Estimate
from diagsim.common.intervals import Moments
from diagsim.common.options import option
from diagsim.learning.ages import ages_before
from diagsim.learning.blend import Blend
from diagsim.learning.evidence import Evidence, Learner
from diagsim.learning.forecast import as_shares, faults_a_year
from diagsim.learning.registry import follows_ages, probabilities_at
from diagsim.learning.within import fails_within
from diagsim.records.records import Records
from diagsim.records.timeline import Timeline

_MOST_TIMES = 24
_FEWEST_TIMES = 4  # Unless the stretches would overlap.
_MOST_PROBABILITIES = 500_000


@dataclass(frozen=True)
class Hindcasts:
    """Stretches of the log that do not overlap. Each is forecast from its start."""

    records: Records
    evidence: Evidence
    stretches: list[tuple[float, float]]

    @classmethod
    def of(cls, records: Records, evidence: Evidence, first_row: int, hours: float) -> Hindcasts:
        """Lay stretches of so many hours, in whole periods of the log, over its later rows."""
        window = evidence.window
        if window is None or evidence.time is None:
            raise InputError(
                f"{option('within')}: the fault log has no times, so such forecasts cannot be "
                f"scored. Name its times with {option('time')}."
            )
        start, period = evidence.time_after(first_row), evidence.period
        if hours < 0.9 * period:
            raise InputError(
                f"{option('within')}: each row of the log covers a {window.resolution.name}, so a "
                "shorter time cannot be scored. Give a longer one."
            )
        most = np.clip(_MOST_PROBABILITIES // len(records.inventory), _FEWEST_TIMES, _MOST_TIMES)
        step, stretches = (window.end - start) / most, []
        while (end := float(window.resolution.start_of(start + hours + period / 2))) <= window.end:
            if not any(opens < end and start < closes for opens, closes in window.gaps):
                stretches.append((start, end))
            start = max(end, float(window.resolution.start_of(start + step)))
        if not stretches:
            raise InputError(
                f"{option('within')}: the later half of the log holds no such time to score. It "
                f"lasts for {(window.end - evidence.time_after(first_row)) / 24:,.3g} days. Give a "
                "shorter one."
            )
        return cls(records, evidence, stretches)

    def losses(self, learner: Learner, weights: Floats, start: int, end: int) -> Floats:
        """Return three rows: each component's forecasts, and their bits and squared errors in all.

        The learner gave these weights for the rows before `start`. It is scored on the stretches
        that begin before the row `end`.
        """
        evidence, records = self.evidence, self._known_after(start)
        assert evidence.time is not None
        opens, closes = evidence.time_after(start), evidence.time_after(end)
        found = np.zeros((3, len(weights)))
        if not records.inventory.is_serving.any():
            return found
        is_blend = isinstance(learner, Blend)
        lasting = learner.long_run_weights() if isinstance(learner, Blend) else weights
        shares = as_shares(lasting, records.inventory)
        if (yearly := faults_a_year(records, shares)[0]) is None:
            return found
        middles = evidence.time + evidence.period / 2
        for time, later in (it for it in self.stretches if opens <= it[0] < closes):
            inventory, hours = replace(evidence.inventory, today=time), later - time
            ages = evidence.spells and ages_before(evidence.spells, np.nextafter(time, np.inf))
            if ages and follows_ages(learner) and not is_blend and inventory.is_serving.any():
                shares = as_shares(probabilities_at(learner, ages, hours), inventory)
            chances = fails_within(learner, shares, yearly, hours, ages or None)
            failed = np.zeros(len(weights), bool)
            failed[evidence.component[slice(*np.searchsorted(middles, [time, later], "right"))]] = (
                True
            )
            with np.errstate(divide="ignore"):
                bits = -np.log2(np.where(failed, chances, np.maximum(1 - chances, 1e-15)))
            found += np.where(
                inventory.is_serving, [np.ones(len(bits)), bits, (failed - chances) ** 2], 0
            )
        return found

    def _known_after(self, rows: int) -> Records:
        """The records as they stood after so many rows."""
        earlier, none = replace(self.evidence, spells=None).first(rows), 0 * self.records.undated
        time, window = earlier.time, earlier.window
        assert time is not None
        assert window is not None
        return replace(
            self.records,
            inventory=replace(earlier.inventory, today=window.end),
            component=earlier.component,
            count=earlier.count,
            time=time,
            undated=none,
            isolated=none,
            window=window,
            timeline=Timeline.of(time, earlier.count, window) if window.hours else None,
        )


def hindcast_scores(losses: Floats) -> dict[str, float]:
    """Make a learner's cells of the table. Each component is one sample, with all its forecasts."""
    forecasts, bits, squares = losses[:, losses[0] > 0]
    if not len(forecasts):
        raise InputError(
            f"{option('within')}: the earlier half of the log covers too little time to "
            "forecast from. Leave the option out."
        )
    bits, brier = (mean_per(total, forecasts) for total in (bits, squares))
    return bits.columns("within_bits", "within_") | brier.columns("brier", "brier_")


def mean_per(totals: Floats, counts: Floats) -> Estimate:
    """Return the mean of things that come in independent clusters, from the clusters' totals."""
    if not np.isfinite(totals).all():
        return Estimate.exact(totals.sum())
    centre = totals.sum() / counts.sum()
    return Moments.of(centre + (totals - centre * counts) / counts.mean()).estimate()
