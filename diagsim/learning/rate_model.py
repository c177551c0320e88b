"""A component's fault rate as a product of effects: of its attributes, of pairs, and its own.

Each effect is weighed in turn given the others (mean-field inference), until they settle.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from diagsim.common.arrays import Floats
from diagsim.learning.level_effects import LEVEL, hypotheses_for, weigh, weigh_trends
from diagsim.tables.categories import Categories

# Prior probabilities that an attribute, its order, and a component's own record tell anything.
_PRIOR_ON, _PRIOR_TREND, _PRIOR_OWN = 0.9, 0.3, 0.5
_FINE_BREADTH = 0.5  # Pairs and single components are expected to differ less than attributes.
MOST_PAIRS = 8
_MOST_ROUNDS = 40
_SETTLED = 0.01
# Attributes share what they show about how large effects are here. The prior counts for this many
# attributes divided by their number, since one or two others are little to go by.
_PRIOR_WEIGHT = 3.0


class Term:
    """One grouping of the components, with an effect for each of its levels."""

    def __init__(
        self, attributes: Sequence[Categories], count: int, prior_on: float, breadth: float = 1.0
    ) -> None:
        """With no attributes, each of the `count` components is a level."""
        self.attributes, self.prior_on = attributes, prior_on
        sizes = [len(attribute.states) for attribute in attributes] or [count]
        self.codes = np.ravel_multi_index(
            [a.codes for a in attributes] or [np.arange(count)], sizes
        )
        self.levels = np.zeros(math.prod(sizes), LEVEL)
        self.effect = np.ones(len(self.levels))
        self.hypotheses = hypotheses_for(
            len(self.levels), prior_on, breadth, outliers=bool(attributes)
        )
        self.first_prior = self.hypotheses["prior"].copy()
        self.matters = 0.0

    def weigh(self) -> None:
        """Update the levels' effects, and the probability that the term matters."""
        weigh(self.levels, self.hypotheses)
        self.matters = 1 - self.hypotheses["posterior"][0]

    def observe(self, faults: Floats, expected: Floats) -> None:
        """Weigh the term by faults and expectations that still include its present effect."""
        size = len(self.effect)
        seen = self.levels["faults"] = np.bincount(self.codes, faults, size)
        without = np.bincount(self.codes, expected, size) / self.effect
        self.levels["expected"] = without * (seen.sum() / without.sum())
        self.weigh()

    @property
    def odds(self) -> float:
        """The Bayes factor for its having an effect, whatever the prior."""
        prior = self.hypotheses["prior"]
        return float(self.matters / max(1 - self.matters, 1e-15) * prior[0] / prior[1:].sum())

    @property
    def spread(self) -> Floats:
        """For each component, the effect's second moment over its squared mean."""
        spread: Floats = (self.levels["square"] / self.levels["effect"] ** 2)[self.codes]
        return spread


class Trend(Term):
    """The smooth part of an attribute whose values are in order."""

    def weigh(self) -> None:
        self.matters = weigh_trends(self.levels, self.attributes[0].ordered, self.prior_on)


class RateModel:
    """The effects that explain these faults and past exposures, fitted as it is made.

    `own` says whether each component has an effect of its own too.
    """

    def __init__(
        self, attributes: Sequence[Categories], faults: Floats, past: Floats, *, own: bool
    ) -> None:
        self.faults, self.past = faults, past
        self.shared = np.ones(len(past))  # The product of all effects but the component's own.
        self.telling = faults, past
        count = len(past)
        self.own = Term((), count, _PRIOR_OWN, _FINE_BREADTH) if own else None
        # The more attributes, the less each is expected to do.
        breadth = (4 / min(max(len(attributes), 2), 8)) ** 2
        self.singles = [Term([attribute], count, _PRIOR_ON, breadth) for attribute in attributes]
        trends = [Trend([a], count, _PRIOR_TREND) for a in attributes if a.ordered > 2]
        self.terms = [*trends, *self.singles]
        self._settle()
        if pairs := self._likely_pairs(attributes):
            self.terms += pairs
            self._settle()

    @property
    def rates(self) -> Floats:
        """Each component's fault rate, relative to the others."""
        return self.shared * self.own.levels["effect"] if self.own else self.shared

    @property
    def spread(self) -> Floats:
        """Each rate's second moment over its squared mean."""
        spread = np.ones(len(self.past))
        for term in (*self.terms, *([self.own] if self.own else [])):
            spread *= term.spread
        return spread

    def effect_of(self, attribute: Categories) -> Floats:
        """Return each component's factor from all the terms that this attribute is part of."""
        terms = (term for term in self.terms if any(it is attribute for it in term.attributes))
        return np.asarray(np.prod([term.effect[term.codes] for term in terms], axis=0))

    def variance_of(self, weights: Floats) -> float:
        """The variance of a weighted sum of the rates, each taken relative to its estimate."""
        variance = 0.0
        for term in (*self.terms, *([self.own] if self.own else [])):
            by_level = np.bincount(term.codes, weights)[term.codes]
            variance += float(by_level * weights @ (term.spread - 1))
        return max(variance, 0.0)

    def _settle(self) -> None:
        """Weigh each term in turn, until the rates hardly change."""
        for _ in range(_MOST_ROUNDS):
            before = self.shared.copy()
            self._weigh_own()
            faults, exposure = self.telling
            for term in self.terms:
                term.observe(faults, exposure * self.shared)
                self.shared *= (term.levels["effect"] / term.effect)[term.codes]
                term.effect = term.levels["effect"].copy()
            self._share_priors()
            self.shared /= self.shared @ self.past / self.past.sum()
            if np.abs(self.shared - before) @ self.past < _SETTLED * self.past.sum():
                break
        self._weigh_own()

    def _weigh_own(self) -> None:
        """A component that keeps failing says less about its kind than so many faults would."""
        if self.own:
            self.own.observe(self.faults, self.past * self.shared)
            levels = self.own.levels
            self.telling = levels["telling_faults"].copy(), levels["telling_expected"] / self.shared

    def _share_priors(self) -> None:
        """Let each attribute expect effects of the sizes that the others have shown."""
        if len(self.singles) < 2:
            return
        posteriors = np.array([term.hypotheses["posterior"] for term in self.singles])
        base = _PRIOR_WEIGHT / len(self.singles) * self.singles[0].first_prior
        priors = base + posteriors.sum(axis=0) - posteriors
        for term, prior in zip(self.singles, priors, strict=True):
            term.hypotheses["prior"] = prior

    def _likely_pairs(self, attributes: Sequence[Categories]) -> list[Term]:
        """The pairs of attributes whose joint values explain what the model still misses."""
        pairs = list(combinations(attributes, 2))
        faults, expected = self.telling[0], self.telling[1] * self.shared
        likely: list[Term] = []
        for pair in pairs:
            if len(pair[0].states) * len(pair[1].states) <= max(100, len(faults)):
                term = Term(pair, len(faults), 0.5 / len(pairs), _FINE_BREADTH)
                term.observe(faults, expected)
                if term.matters > 0.5:
                    likely = sorted([*likely, term], key=lambda t: t.hypotheses["posterior"][0])[
                        :MOST_PAIRS
                    ]
        return likely
