"""The figures of each study. A module's `draw` returns them by the suffix of their files' names."""

from collections.abc import Mapping
from importlib import import_module
from typing import TypeAlias

import pandas as pd

from diagsim.report.style import Figure, styled

Tables: TypeAlias = Mapping[str, pd.DataFrame]
Figures: TypeAlias = dict[str, Figure]


@styled
def figures_of(kind: str, tables: Tables) -> Figures:
    figures: Figures = import_module(f"{__name__}.{kind}").draw(tables)
    return figures
