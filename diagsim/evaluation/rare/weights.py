"""One batch of forced histories, from its draws to the sums of its weights."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from diagsim.common.arrays import Floats, Ints, Records, totals
from diagsim.common.intervals import Moments
from diagsim.common.records import record
from diagsim.evaluation.rare.proposal import SLICES, Proposal, draw_forcings, weigh
from diagsim.plant import layout
from diagsim.plant.batch import Batch, Recorder, seed_key
from diagsim.plant.model import Model
from diagsim.scenario.survival import Distributions, cumulative_hazard

# A look that met an outage, with the ends of its history's rows.
_LOOK = record(
    weight=float,
    **dict.fromkeys(
        ("row", "part", "first_fault", "end_fault", "first_forcing", "end_forcing"), np.int64
    ),
)
_STEP = 1e-6  # Of an age, for the slope of a cumulative hazard.


@dataclass(frozen=True)
class Weights:
    """What some forced histories add up to. The mean weight is the unavailability."""

    overall: Moments
    by_slice: Moments  # Of the horizon. Each counts as 0 the weights of the others.
    by_site: Moments
    blame: Floats  # The sum of the weights, by component and state.
    squares: Floats  # The sum of their squares, by the target that was drawn.
    outages: int

    def __add__(self, other: Weights) -> Weights:
        return Weights(*(own + getattr(other, name) for name, own in vars(self).items()))

    @classmethod
    def of(cls, model: Model, proposal: Proposal, seed: int, runs: range) -> Weights:
        """Play these histories, and weigh those that end in an outage."""
        drawn, forcings = _forcings(proposal, seed, runs)
        logged = [np.zeros(0, layout.FAULT)]
        recorder = Recorder(faults=lambda rows: logged.append(rows.view(np.uint8).copy()))
        snapshots = Batch(model.with_forcings(forcings), seed, runs, recorder).finish().snapshots
        faults = np.concatenate([own.view(np.uint8) for own in logged]).view(layout.FAULT)
        rows = np.flatnonzero(snapshots["state"].any(axis=1))
        looks, ends = np.zeros(len(rows), _LOOK), np.flatnonzero(forcings["is_last"]) + 1
        looks["row"], looks["part"] = rows, drawn[rows] % SLICES
        looks["first_forcing"], looks["end_forcing"] = np.append(0, ends)[rows], ends[rows]
        looks["first_fault"], looks["end_fault"] = np.searchsorted(
            faults["run"], runs.start + np.array([rows, rows + 1])
        )
        scratch = np.zeros(model.components, np.int64), np.zeros(_most_forcings(proposal))
        history = forcings, snapshots, faults, _inverse_hazards(model, faults)
        weigh(proposal, model.fresh.distributions, looks, *history, *scratch)

        weights, last, seen = looks["weight"], forcings[ends[rows] - 1], snapshots[rows]
        slices = (last["time"] - proposal.warm_up) * layout.CURVE_BINS // proposal.horizon
        slices = np.minimum(slices.astype(np.intp), layout.CURVE_BINS - 1)
        sites = proposal.site_of[last["position"] // model.components]
        cells = np.arange(model.components) * layout.STATES + seen["state"]
        shares = (weights[:, None] * seen["share"]).ravel()
        return cls(
            _moments(np.zeros_like(rows), weights, 1, len(runs))[0],
            _moments(slices, weights, layout.CURVE_BINS, len(runs)),
            _moments(sites, weights, len(model.sites), len(runs)),
            totals(cells.ravel(), shares, model.components * layout.STATES).reshape(
                -1, layout.STATES
            ),
            totals(drawn[rows] // SLICES, weights**2, len(proposal.targets)),
            int(np.count_nonzero(weights)),
        )


def _most_forcings(proposal: Proposal) -> int:
    """A bound on those of one history, its look included."""
    members = proposal.members
    is_last = members["group_end"] == np.arange(1, len(members) + 1)
    each = 1 + is_last * proposal.reasons["earlier"].max(axis=1)[members["reason"]]
    sums = np.append(0, np.cumsum(each))
    return (
        int((sums[proposal.targets["end_member"]] - sums[proposal.targets["first_member"]]).max())
        + 1
    )


def _forcings(proposal: Proposal, seed: int, runs: range) -> tuple[Ints, Records]:
    drawn = np.zeros(len(runs), np.int64)
    forcings = np.zeros(len(runs) * _most_forcings(proposal) + 1, layout.FORCING)
    key = np.uint64(seed_key(seed) ^ 1)  # Another than that of the plant's own draws.
    return drawn, forcings[: draw_forcings(proposal, key, runs.start, drawn, forcings)]


def _inverse_hazards(model: Model, faults: Records) -> Floats:
    """One over the hazard at each fault. It is 0 for a failed start, which is never forced."""
    lives = model.fresh.distributions
    numbers, ages = model.fresh.positions["life"][faults["position"]], faults["age"]
    inverse, kinds = lives["scale"][numbers], lives["kind"][numbers]
    for kind in set(lives["kind"][model.fresh.positions["life"]].tolist()) - {layout.EXPONENTIAL}:
        own = np.flatnonzero(kinds == kind)
        fields = (lives[name][numbers[own]] for name in ("location", "scale", "shape"))
        life, step = Distributions(layout.DISTRIBUTION_KINDS[kind], *fields), _STEP * ages[own]
        before, after = (cumulative_hazard(life, ages[own] + sign * step) for sign in (-1, 1))
        with np.errstate(all="ignore"):
            inverse[own] = np.where(
                after > before, np.minimum(2 * step / (after - before), 1e20), 1e20
            )
    return np.where(np.isnan(ages), 0.0, inverse)


def _moments(cells: Ints, weights: Floats, size: int, runs: int) -> Moments:
    """Those of each cell over so many histories, each of which has a weight in one cell at most."""
    mean, most = totals(cells, weights, size) / runs, np.zeros(size)
    np.maximum.at(most, cells, weights)
    squares = np.maximum(totals(cells, weights**2, size) - runs * mean**2, 0)
    return Moments(runs, mean, squares, np.zeros(size), most)
