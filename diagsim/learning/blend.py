"""The default learner: a Bayesian average over many models of the fault rate."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.learning.bursts import worth_of_a_fault
from diagsim.learning.evidence import Evidence
from diagsim.learning.rate_model import RateModel, Term
from diagsim.tables.categories import Categories

_HALF_LIVES = (1 / 2, 1 / 6, 1 / 18, 1 / 54)  # As shares of the window of observation.
_CUTS = (0.6, 0.8, 1.0)  # The log is cut here to try half-lives on what follows.
_FEWEST_ROWS_FOR_DRIFT = 60
_EXPOSURE_RANGES = 6


@dataclass(frozen=True)
class Influence:
    """What an attribute, a pair of them or a component's own record does to the fault rate.

    Attributes
    ----------
    name : str
        The attribute, two of them joined by "with", or "own record".
    probability : float
        The probability that it matters at all, from even odds beforehand.
    highest, lowest : tuple of str and float
        Its riskiest and its safest value, each with its rate over the average.

    Examples
    --------
    >>> import diagsim, pandas as pd
    >>> pumps = pd.DataFrame({"id": ["P1", "P2", "P3"], "make": ["X", "Y", "Y"]})
    >>> faults = pd.DataFrame({"component": ["P1", "P2", "P3"], "count": [17, 1, 2]})
    >>> influence = diagsim.learn(pumps, faults).influences[0]
    >>> influence.name, influence.highest[0]
    ('make', 'X')
    """

    name: str
    probability: float  # That it matters at all, from even odds beforehand.
    highest: tuple[str, float]  # A value, and its rate over the average.
    lowest: tuple[str, float]


class Blend:
    """The learner `blend`, the default, takes a component's fault rate as a product of effects.

    There is one for each attribute, for some pairs of them, and for the component's own record.
    Each is as strong as the faults show it to be, so the learner has no settings.

    Attributes
    ----------
    half_life : float
        After `fit`, the hours in which a fault's weight halves. It is infinite if nothing drifts.
    model : RateModel or None
        After `fit`, the effects. It is None if there were no faults.

    Examples
    --------
    >>> import diagsim, pandas as pd
    >>> from diagsim.learning.blend import Blend
    >>> pumps = pd.DataFrame({"id": ["P1", "P2", "P3"], "make": ["X", "Y", "Y"]})
    >>> faults = pd.DataFrame({"component": ["P1", "P2", "P3"], "count": [17, 1, 2]})
    >>> diagsim.learn(pumps, faults, learner=Blend()).probabilities.idxmax()
    'P1'
    """

    half_life = np.inf
    model: RateModel | None = None

    def fit(self, evidence: Evidence) -> Floats:
        """Return each component's weight as the next to fail."""
        self.evidence, self.model, self.half_life = evidence, None, np.inf
        if not evidence.faults.any():
            return evidence.exposure
        inventory = evidence.inventory
        # The order of the columns must not change the answer.
        self.attributes = sorted(
            inventory.attributes, key=lambda attribute: attribute.name.casefold()
        )
        # Where one or two attributes single out every component, they are its own record.
        self.own = len(self.attributes) > 2 or inventory.cells[0].shape[1] < len(inventory)
        self.attributes += _exposure_ranges(inventory.exposure)
        self.worth = worth_of_a_fault(evidence)
        self.half_life = self._best_half_life()
        self.model = self._model(evidence, self.half_life)
        weights: Floats = self.model.rates * evidence.exposure
        return weights

    def _model(self, evidence: Evidence, half_life: float) -> RateModel:
        faults, past = evidence.discounted(half_life)
        return RateModel(self.attributes, faults * self.worth, past, own=self.own)

    def _best_half_life(self) -> float:
        """Forget faster for as long as that clearly predicts the log's own later faults better."""
        best = np.inf
        if not self.evidence.span or len(self.evidence.count) < _FEWEST_ROWS_FOR_DRIFT:
            return best
        score = self._forecast_score(best)
        for share in _HALF_LIVES:
            trial = self._forecast_score(share * self.evidence.span)
            if trial < score + 1:
                break
            best, score = share * self.evidence.span, trial
        return best

    def _forecast_score(self, half_life: float) -> float:
        """Return the log likelihood of the log's later faults, each predicted from earlier ones."""
        evidence, score = self.evidence, 0.0
        rows = [round(cut * len(evidence.count)) for cut in _CUTS]
        for start, end in pairwise(evidence.cuts(rows) if evidence.period > 24 else rows):
            earlier = evidence.first(start)
            if earlier.faults.any():
                rates = self._model(earlier, half_life).rates
                shares = rates[evidence.component[start:end]] / (rates @ earlier.exposure)
                score += float(evidence.count[start:end] @ np.log(shares))
        return score

    def uncertainty(self) -> Floats:
        """Return the variance of each component's share, over the square of that share."""
        if self.model is None:
            return np.ones(len(self.evidence.inventory))
        spread, own = self.model.spread, self.model.own
        if own:
            # Few faults leave it open whether components differ. The interval must hold if they do.
            spread = spread / own.spread * (1 + (own.spread - 1) / max(own.matters, 0.3))
        return np.maximum(spread - 1, 1e-12)

    def influences(self) -> list[Influence]:
        """Say what each attribute does to the rate, with the most certain first."""
        if self.model is None:
            return []
        by_name: dict[str, list[Term]] = {}
        for term in (*self.model.terms, *([self.model.own] if self.model.own else [])):
            name = " with ".join(attribute.name for attribute in term.attributes) or "own record"
            by_name.setdefault(name, []).append(term)
        found = [self._influence(name, terms) for name, terms in by_name.items()]
        return sorted(found, key=lambda i: (-round(i.probability, 2), -i.highest[1] / i.lowest[1]))

    def _influence(self, name: str, terms: list[Term]) -> Influence:
        """Combine the terms that share a name, such as an attribute and its trend."""
        effect = np.prod([term.levels["effect"] for term in terms], axis=0)
        exposure = np.bincount(terms[0].codes, self.evidence.inventory.exposure, len(effect))
        effect = np.where(exposure > 0, effect * exposure.sum() / (effect @ exposure), np.nan)
        attributes = terms[0].attributes

        def describe(level: int) -> tuple[str, float]:
            if not attributes:
                return self.evidence.inventory.ids[level], float(effect[level])
            codes = np.unravel_index(level, [len(attribute.states) for attribute in attributes])
            states = (a.states[code] for a, code in zip(attributes, codes, strict=True))
            return " and ".join(states), float(effect[level])

        odds = max(term.odds for term in terms)
        ends = describe(int(np.nanargmax(effect))), describe(int(np.nanargmin(effect)))
        return Influence(name, odds / (1 + odds), *ends)


def _exposure_ranges(exposure: Floats) -> list[Categories]:
    """Faults need not grow in proportion to exposure, so its size is an attribute too."""
    if exposure.min() == exposure.max():
        return []
    edges = np.quantile(exposure, np.linspace(0, 1, _EXPOSURE_RANGES + 1)[1:], method="lower")
    tops, codes = np.unique(edges[np.searchsorted(edges, exposure)], return_inverse=True)
    states = tuple(f"up to {top:.4g}" for top in tops)
    return [Categories("size of exposure", states, codes, len(states))] if len(tops) > 1 else []
