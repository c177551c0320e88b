"""What several test files share."""

import json
import tempfile
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

import diagsim
from diagsim.learning.evidence import Evidence, Inventory
from diagsim.tables.categories import Categories

SCENARIOS = Path(__file__).parent.parent / "scenarios"
EXPONENTIAL_TURNAROUNDS = {
    f"parts.{part}.turnaround": f"{{distribution: exponential, mean: {days} days}}"
    for part, days in (("power_supply", 30), ("transmitter", 20), ("modem", 20))
}


def bundled(name, changes=None):
    return diagsim.load(
        SCENARIOS / f"{name}.yaml", changes={"experiments": None, **(changes or {})}
    )


def scenario_of(**keys):
    """JSON is YAML, so plain values make a scenario."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "made.yaml")
        path.write_text(json.dumps(keys))
        return diagsim.load(path)


def exponential(mean):
    return {"distribution": "exponential", "mean": mean}


def fixed(value):
    return {"distribution": "fixed", "value": value}


def holds(estimate, truth):
    """Within twice the 95% interval's reach, so that a right answer all but never fails."""
    low, high = 2 * estimate.low - estimate.mean, 2 * estimate.high - estimate.mean
    return low - 1e-12 <= truth <= high + 1e-12


def agrees(estimate, truth, rel=0.02, floor=0.0):
    """The mean is within a tolerance that the test sets, and the interval is narrow and `holds`.

    The tolerance of a number near 1, such as an availability, is a share of its distance from 1.
    """
    tolerance = max(rel * (1 - truth if 0.5 < truth <= 1 else truth), floor)
    is_narrow = estimate.high - estimate.low <= 2 * tolerance
    return abs(estimate.mean - truth) <= tolerance and is_narrow and holds(estimate, truth)


def inventory_of(columns, exposure=None, sizes=None):
    """From an array of codes for each attribute."""
    sizes = sizes or [column.max() + 1 for column in columns]
    attributes = tuple(
        Categories(f"a{at}", tuple(map(str, range(size))), np.asarray(column))
        for at, (column, size) in enumerate(zip(columns, sizes, strict=True))
    )
    count = len(columns[0])
    weights = np.ones(count) if exposure is None else np.asarray(exposure, float)
    return Inventory([f"c{at}" for at in range(count)], attributes, weights)


def evidence_of(inventory, counts):
    return Evidence(inventory, np.arange(len(inventory)), np.asarray(counts, float))


def structures(ids, standby=False):
    """Random structures in which components may be shared, networks included."""
    ends = st.sampled_from(ids)

    def networks(first, last, others):
        edges = [["in", first], [first, last], [last, "out"], *map(list, others)]
        return {"network": {"edges": edges}}

    def blocks(members):
        kinds = st.sampled_from(["k_of_n", "standby"] if standby else ["k_of_n"])
        return st.builds(
            lambda of, k, kind: {kind: {"k": min(k, len(of)), "of": of}},
            st.lists(members, min_size=2, max_size=3),
            st.integers(1, 3),
            kinds,
        )

    edges = st.lists(st.tuples(ends, st.sampled_from([*ids, "in", "out"])), max_size=6)
    return blocks(st.recursive(ends | st.builds(networks, ends, ends, edges), blocks, max_leaves=4))


def is_up(structure, working):
    """The structure as written, evaluated directly."""
    if isinstance(structure, str):
        return structure in working
    ((kind, body),) = structure.items()
    if kind != "network":
        return sum(is_up(member, working) for member in body["of"]) >= body["k"]
    reached = {"in"}
    for _ in body["edges"]:
        reached |= {
            end
            for edge in body["edges"]
            for end in edge
            if reached & set(edge) and end in {*working, "out"}
        }
    return "out" in reached
