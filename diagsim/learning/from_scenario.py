"""A scenario's components as an inventory."""

import numpy as np
import pandas as pd

from diagsim.records.inventory import RANGES, Inventory
from diagsim.scenario.model import Scenario
from diagsim.tables.categories import MOST_NUMBERS, categorise
from diagsim.tables.cells import text_column
from diagsim.tables.table import Table
from diagsim.tables.values import Spelling


def inventory_of(scenario: Scenario) -> Inventory:
    """What a simulated learner may see: ids and attributes, and neither lives nor probabilities."""
    components = scenario.components
    names = dict.fromkeys(name for component in components for name in component.attributes)
    cells = {name: [c.attributes.get(name, "") for c in components] for name in names}
    columns = {name: text_column(np.array(texts, dtype=object)) for name, texts in cells.items()}
    table = Table(str(scenario.path), columns, pd.RangeIndex(1, len(components) + 1))
    # A column of a table of components may be free text, but one with few values is meant.
    found = (
        categorise(
            table, name, Spelling(), ranges=RANGES, required=len(column.categories) <= MOST_NUMBERS
        )[0]
        for name, column in columns.items()
    )
    attributes = tuple(attribute for attribute in found if attribute)
    return Inventory(scenario.ids, attributes, np.ones(len(components)))
