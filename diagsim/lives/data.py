"""Life data: the ages at which units failed, or were last seen working."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from diagsim.common.arrays import Bools, Floats, Ints, totals
from diagsim.common.errors import InputError, quote


class BadLife(InputError):
    """A row that cannot be a life. `row` counts from 0, so that a reader can name its line."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(f"row {row + 1}: {cause}")
        self.row, self.cause = row, cause


@dataclass(frozen=True, eq=False)
class LifeData:
    """Spells of life, one a row, with all ages in one unit of time. Build it with `of`.

    Attributes
    ----------
    time : array of float
        The age at failure, or when last seen working.
    failed : array of bool
        Whether the spell ended in a failure.
    after : array of float
        The failure came between this age and `time`. It is NaN for exact failures and survivors.
    entry : array of float
        The age at which observation began.
    count : array of float
        How many units the row stands for.
    unseen : array of float
        How long before observation began the position was new, if it may have been renewed
        unrecorded since. Such a row's `time` and `after` count from when observation began. It
        is infinite if nothing is known of the unit's age, and 0 if the age is known.
    group : array of int
        The row's place in `group_names`. There is one group if there are no names.
    covariates : array of float
        A column for each of `covariate_names`.
    """

    time: Floats
    failed: Bools
    after: Floats
    entry: Floats
    count: Floats
    unseen: Floats
    group: Ints
    group_names: tuple[str, ...]
    covariates: Floats
    covariate_names: tuple[str, ...]

    @classmethod
    def of(
        cls,
        time: ArrayLike,
        failed: ArrayLike | None = None,
        *,
        after: ArrayLike | None = None,
        entry: ArrayLike | None = None,
        count: ArrayLike | None = None,
        unseen: ArrayLike | None = None,
        age_unknown: ArrayLike | None = None,
        group: ArrayLike | None = None,
        group_names: Sequence[str] = (),
        covariates: ArrayLike | None = None,
        covariate_names: Sequence[str] = (),
    ) -> LifeData:
        """Check the columns, and fill in those left out: new single units that failed exactly.

        `age_unknown` marks rows whose `unseen` is infinite.
        """
        ages = np.asarray(time, dtype=float)

        def column(given: ArrayLike | None, default: float) -> np.ndarray:
            values = np.asarray(default if given is None else given, dtype=type(default))
            return np.broadcast_to(values, ages.shape)

        ended, since = column(failed, True), column(after, np.nan)
        if after is not None:
            since = np.where(ended & (since != ages), since, np.nan)
        before = column(unseen, 0.0)
        if age_unknown is not None:
            before = np.where(column(age_unknown, False), np.inf, before)
        columns = np.asarray([] if covariates is None else covariates, dtype=float)
        data = cls(
            ages,
            ended,
            since,
            column(entry, 0.0),
            column(count, 1.0),
            before,
            column(group, 0),
            tuple(group_names),
            columns.reshape(len(ages), len(covariate_names)),
            tuple(covariate_names),
        )
        data._check()
        return data

    @property
    def groups(self) -> int:
        """How many groups there are."""
        return len(self.group_names) or 1

    @property
    def age_unknown(self) -> Bools:
        """The rows whose `time` is not an age, but the time since observation began."""
        return self.unseen > 0

    @cached_property
    def failures(self) -> Floats:
        """How many units failed in each group."""
        return self.total(self.count * self.failed)

    @cached_property
    def units(self) -> Floats:
        """How many spells there are in each group, ended or not."""
        return self.total(self.count)

    def total(self, values: Floats) -> Floats:
        """The sum of a value of each row, over each group."""
        if self.groups == 1:
            return np.array([values.sum()])
        return totals(self.group, values, self.groups)

    def largest(self, values: Floats) -> Floats:
        """The largest value of any row in each group, and at least 0."""
        if self.groups == 1:
            return np.array([values.max(initial=0.0)])
        found = np.zeros(self.groups)
        np.maximum.at(found, self.group, values)
        return found

    def rows(self, kept: Bools) -> LifeData:
        """The same groups and covariates, with only these rows."""
        if kept.all():
            return self
        names = "time", "failed", "after", "entry", "count", "unseen", "group", "covariates"
        return replace(self, **{name: getattr(self, name)[kept] for name in names})

    def _check(self) -> None:
        """Raise for the first row that breaks a rule."""
        time, after, entry, count = self.time, self.after, self.entry, self.count
        rules = [
            (~np.isfinite(time), "the age is missing or infinite. Give one, or remove the row."),
            (time < 0, "the age {time:g} is negative. Check the dates that it came from."),
            (
                ~(np.isfinite(entry) & (entry >= 0)),
                "`entry` is {entry:g}. It must be an age, or 0 for a unit watched from new.",
            ),
            (~(self.unseen >= 0), "the time before observation began is negative or missing."),
            (after < 0, "`after` is {after:g}. It must be an age, or 0 if none is known."),
            (
                after > time,
                "`after` ({after:g}) is above `time` ({time:g}). The failure must lie between "
                "them, so swap them.",
            ),
            (
                time < entry,
                "the life ends at {time:g}, before its `entry` at {entry:g}. Both are ages, "
                "counted from when the unit was new.",
            ),
            (
                self.failed & (time == 0),
                "a failure at age 0 has no life to fit. If it failed within the first day, say, "
                "give that day as `time` and 0 as `after`. If it never worked, remove the row.",
            ),
            (
                (after < time) & (time == entry),
                "the failure came before its `entry` at {entry:g}. A unit is working at its "
                "entry, so correct one of them.",
            ),
            (
                ~(np.isfinite(count) & (count >= 0)),
                "`count` is {count:g}. It must be a number of units, 0 or more.",
            ),
        ]
        for broken, cause in rules:
            if broken.any():
                row = int(broken.argmax())
                values = {"time": time, "after": after, "entry": entry, "count": count}
                raise BadLife(row, cause.format(**{k: v[row] for k, v in values.items()}))
        if not np.isfinite(self.covariates).all():
            row, column = np.argwhere(~np.isfinite(self.covariates))[0]
            name = quote(self.covariate_names[column])
            raise BadLife(int(row), f"{name} is not a number. Give one, or remove the row.")
