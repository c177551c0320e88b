"""One availability for each design, however many of a scenario's experiments simulate it."""

from __future__ import annotations

from dataclasses import dataclass, fields

from diagsim.common.estimates import Estimate
from diagsim.scenario.model import Scenario

# These leave the availability as it is, while faults are located at once.
_IMMATERIAL = {"source", "name", "description", "experiments", "workbench_cost", "downtime_cost"}


@dataclass(eq=False)
class Measurement:
    """A design's availability, as precisely as any experiment has found it so far.

    Equal designs share one, so it is read only once every experiment has run.
    """

    value: Estimate


@dataclass(frozen=True)
class Alternative:
    """A design that an experiment sets beside others."""

    name: str
    design: Scenario
    outlay: float  # On spares and workbenches. Infinite if something with a price is unlimited.
    measurement: Measurement
    # That same measure, or its paired gain, on the histories that it shares with the others.
    merit: Estimate
    running_cost: Estimate | None = None

    @property
    def quoted(self) -> Estimate:
        """The availability to quote, or whatever else its experiment goes by."""
        return self.measurement.value

    @property
    def total_cost(self) -> Estimate:
        """The outlay, and the running cost over the horizon as far as that is known."""
        return (self.running_cost or Estimate.exact(0)).shifted(self.outlay)


class Ledger:
    """The measurements of one scenario's experiments."""

    def __init__(self) -> None:
        self._entries: list[tuple[Scenario, Measurement]] = []
        self.has_repeats = False  # Whether some design was entered twice.

    def enter(self, design: Scenario, availability: Estimate) -> Measurement:
        """Return the design's measurement, which is this one unless another is as precise."""
        found = next((own for other, own in self._entries if are_alike(other, design)), None)
        self.has_repeats |= found is not None
        if found is None:
            found = Measurement(availability)
            self._entries.append((design, found))
        elif _width(availability) < _width(found.value):
            found.value = availability
        return found


def _width(estimate: Estimate) -> float:
    return estimate.high - estimate.low


def are_alike(first: Scenario, second: Scenario) -> bool:
    """Whether two designs are the same equipment, with the same stock and upkeep."""
    names = [field.name for field in fields(first) if field.name not in _IMMATERIAL]
    return [getattr(first, name) for name in names] == [getattr(second, name) for name in names]
