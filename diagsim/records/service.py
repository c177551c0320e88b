"""When each component entered and left service, and which are in service now."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.common.errors import InputError, quote
from diagsim.common.options import option
from diagsim.records.dates import holds_years
from diagsim.records.inventory import Inventory
from diagsim.records.resolution import CALENDAR_YEAR, DAY, YEARS
from diagsim.tables.table import Table
from diagsim.tables.values import Spelling, times


@dataclass(frozen=True)
class ServiceColumns:
    """An inventory's table, and its columns of service dates, of which one may be missing."""

    table: Table
    in_service: str | None
    retired: str | None
    spelling: Spelling

    def added_to(self, inventory: Inventory, *, dated: bool, near: float | None) -> Inventory:
        """`dated` says whether the log has dates, and `near` is when it ends, if it has rows."""
        start, end = (self._times(name, dated, near) for name in (self.in_service, self.retired))
        # A fault on the day of retirement is still its own: it is often the reason.
        if self.retired and dated and holds_years(self.table, self.retired, end):
            end[~np.isnan(end)] = YEARS.end_of(end[~np.isnan(end)])
            too_early = end <= start
        else:
            too_early = end < start
            end += DAY * (dated & (end % DAY == 0))
        if self.retired:
            problem = "{} is before its in-service date. Correct one."
            self.table.refuse(too_early, self.retired, problem)
        return replace(
            inventory,
            in_service=np.where(np.isnan(start), -np.inf, start),
            retired=np.where(np.isnan(end), np.inf, end),
        )

    def _times(self, column: str | None, dated: bool, near: float | None) -> Floats:
        table = self.table
        if column is None or not table.values(column):
            return np.full(len(table), np.nan)
        hours, are_dates = times(
            table, column, self.spelling, on_calendar=dated, near=near if dated else None
        )
        if are_dates != dated and near is not None and not np.isnan(hours).all():
            raise InputError(
                f"{table.source}, column {quote(column)}: these and the log's times must both be "
                "dates, or both be hours."
            )
        return hours

    def as_of(self, inventory: Inventory, end: float | None, *, stated: bool) -> Inventory:
        """Set "now": the `end` of observation if the user `stated` it, and else about then.

        An inventory is usually a little newer than the log's last row. So its dates in the year
        after that have passed, and later ones are plans.
        """
        assert inventory.in_service is not None
        assert inventory.retired is not None
        dates = np.append(inventory.in_service, inventory.retired)
        dates = dates[np.isfinite(dates)]
        if end is None:
            starts = inventory.in_service[np.isfinite(inventory.in_service)]
            end = float(starts.max() if len(starts) else dates.min() if len(dates) else 0)
        latest = end if stated else float(dates[dates <= end + CALENDAR_YEAR].max(initial=end))
        # If all would be gone by then, those dates are plans too.
        for today in latest, end, end - DAY:
            present = replace(inventory, today=today)
            if inventory.exposure[present.is_serving].any():
                return present
        raise InputError(
            f"{self.table.source}, column {quote(self.retired or self.in_service)}: none is in "
            f"service at the end of the log. Check it, or give an earlier {option('until')}."
        )
