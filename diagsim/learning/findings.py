"""All that one learner finds in a user's records."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from diagsim.common.estimates import Estimate
from diagsim.learning.ageing.effects import AgeEffect, age_effects
from diagsim.learning.blend import Blend, Influence
from diagsim.learning.evidence import Learner
from diagsim.learning.forecast import Forecast
from diagsim.learning.presumption_tree import PresumptionTree
from diagsim.learning.tree import Group
from diagsim.records.records import Observation, Records
from diagsim.scenario.units import YEAR


@dataclass(frozen=True)
class TreeResult:
    """A presumption tree: its description length, and the groups that it makes.

    Attributes
    ----------
    model_bits : float
        The bits that it takes to describe the tree, which the paper calls L1.
    data_bits : float
        The bits by which the tree misfits the faults, which the paper calls L2.
    optimal : bool
        Whether the search proved that no tree has a smaller sum of the two.
    groups : list of Group
        The tree's leaves. The components in one share a fault rate.

    Examples
    --------
    >>> import diagsim, pandas as pd
    >>> pumps = pd.DataFrame({"id": ["P1", "P2", "P3"], "make": ["X", "Y", "Y"]})
    >>> faults = pd.DataFrame({"component": ["P1", "P2", "P3"], "count": [17, 1, 2]})
    >>> tree = diagsim.learn(pumps, faults, learner="presumption-tree").tree
    >>> tree.optimal, len(tree.groups)
    (True, 2)
    """

    model_bits: float
    data_bits: float
    optimal: bool
    groups: list[Group]
    _outline: list[dict[str, object]]


@dataclass(frozen=True, repr=False, eq=False)
class Findings:
    """What a learner found. `diagsim.Learned` extends it, and describes each field."""

    learner: str
    faults: int
    probabilities: pd.Series[float]
    fails_within: pd.Series[float] | None
    within_hours: float | None
    faults_per_year: float | None
    faults_per_year_interval: Estimate | None
    faults_per_exposure_year: Estimate | None
    window: Observation | None
    tree: TreeResult | None
    influences: list[Influence]
    age_matters: float | None
    age_effects: list[AgeEffect]
    half_life_years: float | None
    columns: dict[str, str]
    notes: list[str]
    _ranking: pd.DataFrame

    @property
    def ranking(self) -> pd.DataFrame:
        """A table of every component, riskiest first."""
        return self._ranking


def findings_of(
    learner: Learner, name: str, records: Records, within: float | None = None
) -> Findings:
    """Fit the learner that the findings call `name`, and look `within` so many hours ahead."""
    forecast = Forecast.of(learner, records, within)
    blend = learner if isinstance(learner, Blend) else None
    tree = learner.tree if isinstance(learner, PresumptionTree) else None
    ageing = blend.ageing if blend else None
    ids, chances = pd.Index(records.inventory.ids, name="id"), forecast.fails_within
    return Findings(
        learner=name,
        faults=int(forecast.faults.sum()),
        probabilities=pd.Series(forecast.shares, ids, name="probability"),
        fails_within=None if chances is None else pd.Series(chances, ids, name="fails_within"),
        within_hours=within,
        faults_per_year=forecast.yearly.mean if forecast.yearly else None,
        faults_per_year_interval=forecast.yearly,
        faults_per_exposure_year=forecast.yearly_per_exposure,
        window=records.observation,
        tree=TreeResult(
            tree.model_bits, tree.data_bits, tree.optimal, tree.groups(), tree.outline()
        )
        if tree
        else None,
        influences=blend.influences() if blend else [],
        age_matters=ageing.probability if ageing else None,
        age_effects=age_effects(ageing) if ageing else [],
        half_life_years=blend.half_life / YEAR if blend and blend.half_life < np.inf else None,
        columns=records.columns,
        notes=[*records.notes, *forecast.notes],
        _ranking=forecast.ranking(),
    )
