"""What an inventory and its fault log come to, once they are read."""

from dataclasses import dataclass

from diagsim.common.arrays import Floats, Ints
from diagsim.records.inventory import Inventory


@dataclass(frozen=True)
class Records:
    """An inventory and the rows of its fault log, oldest first."""

    inventory: Inventory
    component: Ints
    count: Floats
    time: Floats | None
    notes: list[str]
    columns: dict[str, str]  # What was done with each column of the inventory.
    histories: int  # A simulated log may pool several.
    consequence: Floats | None = None
