"""The day, month or year that a user names in an option."""

import re

import numpy as np

from diagsim.common.errors import InputError, quote
from diagsim.records.resolution import DAYS, YEARS, Resolution
from diagsim.tables.values import dates_in_hours

YEAR_ALONE, _MONTH = re.compile(r"\d{4}"), re.compile(r"\d{4}-\d\d?")


def period_named(limit: str, text: str, *, dated: bool) -> tuple[float, float]:
    """The start and end of the day, month, year or instant that a user gave for a `limit`."""
    if not dated:
        if not re.fullmatch(r"\d+(\.\d*)?", text):
            raise InputError(f"{limit} {quote(text)}: write hours, as the log's times are.")
        return float(text), float(text)
    resolution, whole = DAYS, text
    if YEAR_ALONE.fullmatch(text):
        resolution, whole = YEARS, f"{text}-01-01"
    elif _MONTH.fullmatch(text):
        resolution, whole = Resolution("month", months=1), f"{text}-01"
    hours = float(dates_in_hours([whole])[0])
    if np.isnan(hours):
        raise InputError(f"{limit} {quote(text)}: write a date such as 2024-01-31.")
    return hours, hours if hours % 24 else float(resolution.end_of(hours))
