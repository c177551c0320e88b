"""Estimates whose ends may be open, in words."""

import math

from diagsim.common.estimates import Estimate


def figures(value: float) -> str:
    """Three significant figures, and all those before the decimal point."""
    return f"{value:,.0f}" if 99.5 <= abs(value) < 1e12 else f"{value:.3g}"


def bounded(estimate: Estimate) -> str:
    """Such as "2.5 (1.9 to 3.2)", "900 (410 or more)" and "at least 410"."""
    mean, low, high = estimate.mean, estimate.low, estimate.high
    if not math.isfinite(mean):
        return f"at least {figures(low)}" if low > 0 else "unknown"
    if low == high:
        return figures(mean)
    if not math.isfinite(low):
        return f"{figures(mean)} ({f'{figures(high)} or less' if math.isfinite(high) else 'any'})"
    ends = f"to {figures(high)}" if math.isfinite(high) else "or more"
    return f"{figures(mean)} ({figures(low)} {ends})"
