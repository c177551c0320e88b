"""Competing failure modes: each has a life, for which a failure by another is a suspension."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from diagsim.common.arrays import Bools
from diagsim.common.errors import InputError, counted, listing, quote
from diagsim.common.options import option
from diagsim.lives.data import LifeData
from diagsim.lives.fitting import fit_lives
from diagsim.lives.results import LifeFit, label_of
from diagsim.records.modes import UNKNOWN
from diagsim.records.records import Modes

MOST_MODES = 50  # Of one group.
_MOST_ROWS = 50_000_000


@dataclass(frozen=True)
class CompetingLives:
    """Life data in which each group is one mode of a group of units.

    Units that never failed have no mode, and stay one group.
    """

    data: LifeData
    pairs: list[tuple[str | None, str | None]]  # Each one's group of units, and its mode.
    is_ageless: Bools  # Whether too few ages are known for any but a constant rate.
    notes: list[str]

    @classmethod
    def of(
        cls, units: LifeData, modes: Modes, also: Iterable[tuple[int, int]] = ()
    ) -> CompetingLives:
        """`also` has the numbers of groups and of modes to fit even if no unit failed so."""
        names = [*modes.names, None]
        failed = units.failed & (units.count > 0)
        seen = np.unique((units.group * len(names) + modes.numbers)[failed])
        seen = np.union1d(seen, np.array([g * len(names) + mode for g, mode in also], int))
        unfailed = np.setdiff1d(np.arange(units.groups), seen // len(names))
        group, mode = np.divmod(np.union1d(seen, (unfailed + 1) * len(names) - 1), len(names))
        sizes = np.bincount(group)
        if sizes.max() > MOST_MODES or sizes[units.group].sum() > _MOST_ROWS:
            raise InputError(
                f"{option('mode')}: one group has {sizes.max():,} modes. The limit is "
                f"{MOST_MODES}, and {_MOST_ROWS:,} lives times modes. Merge the rare ones, or name "
                "a column of codes rather than of free text."
            )
        # A unit of unknown age is as old as all its modes let it be, which no single life tells.
        is_undated = units.age_unknown & (sizes > 1)[units.group]
        undated = units.total(units.count * (failed & is_undated))
        is_ageless = (2 * undated >= units.failures) & (units.total(units.count * is_undated) > 0)
        is_left_out = is_undated & ~is_ageless[units.group]

        copies = sizes[units.group] * ~is_left_out
        row = np.repeat(np.arange(len(copies)), copies)
        pair = np.arange(len(row)) - (np.cumsum(copies) - copies)[row]
        pair += (np.cumsum(sizes) - sizes)[units.group[row]]
        is_own = failed[row] & (modes.numbers[row] == mode[pair])
        # Another mode's failure within an interval ends the watch in the middle of that.
        middles = np.fmin(units.time, np.maximum((units.after + units.time) / 2, units.entry))
        groups = units.group_names or (None,)
        pairs = [(groups[g], names[m]) for g, m in zip(group.tolist(), mode.tolist(), strict=True)]
        data = LifeData.of(
            np.where(is_own, units.time[row], middles[row]),
            is_own,
            after=units.after[row],
            entry=units.entry[row],
            count=units.count[row],
            unseen=np.where(is_undated, 0, units.unseen)[row],
            group=pair,
            group_names=[label_of(*own) or "" for own in pairs],
            covariates=units.covariates[row],
            covariate_names=units.covariate_names,
        )
        unknown = units.count[failed & (modes.numbers == modes.names.index(UNKNOWN))].sum()
        notes = _notes(units, unknown, is_ageless, is_left_out)
        return cls(data, pairs, is_ageless[group], notes)

    def fit(self, distribution: str) -> list[LifeFit]:
        """A fit for each mode. None borrows from another, since they are different mechanisms."""
        fits: dict[int, LifeFit] = {}
        for own, name in (~self.is_ageless, distribution), (self.is_ageless, "exponential"):
            if own.any():
                found = fit_lives(self.data.rows(own[self.data.group]), name, borrow=False)
                fits |= {at: found[at] for at in np.flatnonzero(own).tolist()}
        return [replace(fits[at], group=g, mode=mode) for at, (g, mode) in enumerate(self.pairs)]


def _notes(units: LifeData, unknown: float, is_ageless: Bools, is_left_out: Bools) -> list[str]:
    notes = []
    if unknown:
        notes.append(
            f"With no mode given, and so fitted as {quote(UNKNOWN)}: {counted(unknown, 'failure')}."
        )
    if is_left_out.any():
        lives = counted(units.count[is_left_out].sum(), "life", "lives")
        notes.append(f"Left out of the fits by mode, since their ages are in doubt: {lives}.")
    if is_ageless.any():
        names = [
            quote(name) for name, own in zip(units.group_names, is_ageless, strict=False) if own
        ]
        whose = f" of {listing(names, most=5)}" if names else ""
        notes.append(
            f"Half or more of the failures{whose} came at ages that are in doubt, so each mode "
            "gets only a constant rate."
        )
    return notes
