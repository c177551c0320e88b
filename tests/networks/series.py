"""Tables whose rows are not independent, with a known truth. The benchmarks use them too.

Each function gives columns x0 to x9 and a target y. With `cause`, y depends on x0 alone, and
without it all the columns are independent of one another.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter

NAMES = [*(f"x{at}" for at in range(10)), "y"]


def chains(draws, shape, keep, down=0.5):
    """Along the first axis, each cell keeps its state with probability `keep` on average."""
    is_redrawn = draws.random(shape) < (1 - keep) / (2 * down * (1 - down))
    steps = np.indices(shape)[0]
    last = np.maximum.accumulate(np.where(is_redrawn, steps, 0), axis=0)
    return np.take_along_axis(draws.random(shape) < down, last, axis=0)


def _table(draws, states, cause, flips=0.1):
    frame = pd.DataFrame(states.reshape(-1, len(NAMES)), columns=NAMES)
    if cause:
        frame["y"] = frame["x0"] ^ (draws.random(len(frame)) < flips)
    return frame


def sticky(draws, cause, keep, rows=1095, down=0.5):
    return _table(draws, chains(draws, (rows, 11), keep, down), cause)


def rare_outages(draws, cause):
    return _table(draws, chains(draws, (3650, 11), 0.995, down=0.05), cause, flips=0.01)


def interleaved(draws, cause, systems=12):
    """A fleet that reports every day, with no column to name the system."""
    return _table(draws, chains(draws, (300, systems, 11), 0.98), cause)


def irregular(draws, cause, systems=50):
    """A fleet whose systems report in no fixed order."""
    frame = _table(draws, chains(draws, (80, systems, 11), 0.97), cause)
    frame["machine_id"] = np.tile(np.arange(systems), 80)
    times = draws.exponential(size=(80, systems)).cumsum(axis=0)
    return frame.iloc[np.argsort(times.ravel())]


def pooled(draws, cause):
    """Histories that all start new, and in which each column wears out once."""
    lives = draws.exponential(60, size=(150, 1, 11))
    return _table(draws, np.arange(50)[:, None] > lives, cause)


def machines(draws, cause, count=40):
    """Sorted by machine. Each has its own fixed attributes, and its own risk."""
    frame = _table(draws, np.repeat(draws.random((count, 11)) < 0.5, 50, axis=0), False)
    risks = np.repeat(draws.uniform(0.05, 0.45, count), 50) + 0.5 * cause * frame["x0"]
    return frame.assign(y=draws.random(len(frame)) < risks)


def _numbers(draws, values, cause):
    frame = pd.DataFrame(values, columns=NAMES)
    noise = 0.3 * frame["x0"].std() * draws.normal(size=len(frame))
    return frame.assign(y=frame["x0"] + noise) if cause else frame


def drifts(draws, cause):
    return _numbers(draws, draws.normal(size=(1500, 11)).cumsum(axis=0), cause)


def trends(draws, cause):
    times = np.linspace(0, 1, 1500)[:, None] ** draws.uniform(0.5, 2, 11)
    return _numbers(draws, times * draws.uniform(-6, 6, 11) + draws.normal(size=(1500, 11)), cause)


def autoregressive(draws, cause):
    return _numbers(draws, lfilter([1], [1, -0.9], draws.normal(size=(1500, 11)), axis=0), cause)


def many_states(draws, cause):
    """Work orders whose codes drift in use. Only now and then does x0 decide y."""
    leanings = 0.05 * draws.normal(size=(2000, 11, 8)).cumsum(axis=0)
    codes = (leanings + draws.gumbel(size=leanings.shape)).argmax(axis=2)
    codes[:, -1] = np.where(draws.random(2000) < 0.3 * cause, codes[:, 0], codes[:, -1])
    return pd.DataFrame(np.array(list("abcdefgh"))[codes], columns=NAMES)


def sorted_by(draws, cause, column):
    """Independent rows, put in the order of one column."""
    values = draws.normal(size=(600, 11))
    values[:, -1] += 0.6 * cause * values[:, 0]
    return pd.DataFrame(values, columns=NAMES).sort_values(column)


def dated(draws, cause):
    days = pd.date_range("2020-01-01", periods=1095)
    return sticky(draws, cause, 0.97).assign(day=days, weekday=days.day_name())


KINDS = {
    "rare, long outages": rare_outages,
    "a fleet, interleaved": interleaved,
    "a fleet, in no fixed order": irregular,
    "pooled histories that start new": pooled,
    "sorted by machine": machines,
    "random walks": drifts,
    "trends": trends,
    "autoregressive numbers": autoregressive,
    "many states that drift": many_states,
    "sorted by the cause": partial(sorted_by, column="x0"),
    "sorted by the target": partial(sorted_by, column="y"),
    "with dates and weekdays": dated,
}
