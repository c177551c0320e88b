"""Reading the structure: which components the system needs in order to be up."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from diagsim.scenario import limits
from diagsim.scenario.document import Place
from diagsim.scenario.keys import BlockKeys, StandbyKeys
from diagsim.scenario.model import IN, OUT, Block, NetworkBlock, Structure
from diagsim.scenario.problems import Problems

_UNREADABLE = Block("series", 0, ())


def read_structure(problems: Problems, given: Any, index: Mapping[str, int]) -> Structure:
    """Read the blocks, given each id's position. With none, all components are in series."""
    if given is None:
        return Block("series", len(index), tuple(index.values()))
    if isinstance(given, list):
        problems.add(("structure",), "a list needs a kind of block. Write `series:` before it.")
        return _UNREADABLE
    members = _members(problems, given, ("structure",), index)
    structure = members[0] if len(members) == 1 else Block("series", len(members), tuple(members))
    if sum(1 for _ in places(structure)) > limits.PLACES:
        problems.add(("structure",), f"has more than {limits.PLACES:,} places. Simplify it.")
    return structure


def places(structure: Structure) -> Iterator[int]:
    """The component in each place of the structure, from first to last."""
    if isinstance(structure, Block):
        for member in structure.members:
            yield from places(member)
    elif isinstance(structure, NetworkBlock):
        yield from dict.fromkeys(end for edge in structure.edges for end in edge if end >= 0)
    else:
        yield structure


def duty_shares(structure: Structure, components: int) -> list[float]:
    """Roughly the share of time that each component is on duty: k/n in a standby block of n."""
    shares = [0.0] * components

    def visit(member: Structure, share: float) -> None:
        if not isinstance(member, Block):
            for at in places(member):
                shares[at] = max(shares[at], share)
            return
        share *= member.k / len(member.members) if member.kind == "standby" else 1
        for inner in member.members:
            visit(inner, share)

    visit(structure, 1.0)
    return [share or 1.0 for share in shares]  # One that stands nowhere never rests.


def _members(
    problems: Problems, given: Any, place: Place, index: Mapping[str, int]
) -> list[Structure]:
    """Read a block, an id, a range or a list of those as the members of a block."""
    if isinstance(given, dict):
        return [_block(problems, given, place, index)]
    if not isinstance(given, list):
        return list(problems.positions(given, place, index))
    members: list[Structure] = []
    for at, entry in problems.entries(given, place):
        if isinstance(entry, list):
            problems.add(at, "a list inside a list needs a kind of block, such as `series:`.")
        members += _members(problems, entry, at, index)
    return members


def _block(problems: Problems, given: Any, place: Place, index: Mapping[str, int]) -> Structure:
    """Read one block, of whichever kind its one key names."""
    known_problems = len(problems.found)
    keys = problems.validate(BlockKeys, given, place) or BlockKeys()
    kinds: list[Any] = sorted(keys.model_fields_set)
    if len(kinds) != 1:
        if len(problems.found) == known_problems:
            problems.add(place, f"needs exactly one of: {', '.join(BlockKeys.model_fields)}.")
        return _UNREADABLE
    kind, place = kinds[0], (*place, kinds[0])
    if keys.network:
        return _network(problems, keys.network.edges, (*place, "edges"), index)
    counted = keys.k_of_n or keys.standby
    listed, at = (counted.of, (*place, "of")) if counted else (getattr(keys, kind), place)
    members = _members(problems, listed, at, index)
    k = counted.k if counted else len(members) if kind == "series" else 1
    if listed == []:
        problems.add(at, "is empty. List its members.")
    elif k > len(members) > 0:
        problems.add((*place, "k"), f"k is {k}, but there are {len(members)} members. Lower k.")
    start_failure = counted.start_failure if isinstance(counted, StandbyKeys) else 0.0
    return Block(kind, k, tuple(members), start_failure)


def _network(
    problems: Problems, given: Any, place: Place, index: Mapping[str, int]
) -> NetworkBlock:
    """Read a network's edges, and check that they can join `in` to `out`."""
    known_problems = len(problems.found)
    ends = {"in": IN, "out": OUT}
    if clash := ends.keys() & index.keys():
        problems.add(place, f"a component is called {min(clash)!r}, like an end. Rename it.")
    edges: list[tuple[int, int]] = []
    for at, edge in problems.entries(given, place):
        if not isinstance(edge, list) or len(edge) != 2:
            problems.add(at, "an edge is a pair, such as [in, pump1].")
            continue
        first, second = (
            [ends[end]] if end in ("in", "out") else problems.positions(end, at, index)
            for end in edge
        )
        if len(edges) + len(first) * len(second) > limits.PLACES:
            problems.add(at, f"more than {limits.PLACES:,} edges. Simplify the network.")
            break
        edges += product(first, second)
    if (IN, OUT) in edges or (OUT, IN) in edges:
        problems.add(place, "an edge joins `in` straight to `out`, so nothing matters. Delete it.")
    if len(problems.found) == known_problems and index and OUT not in steps_from_in(edges):
        problems.add(place, "no path joins `in` to `out`. Add the missing edges.")
    return NetworkBlock(tuple(edges))


def neighbours_of(edges: Any) -> defaultdict[int, list[int]]:
    """The ends that one edge joins to each end, whichever way the edge was written."""
    neighbours = defaultdict(list)
    for first, second in edges:
        neighbours[first].append(second)
        neighbours[second].append(first)
    return neighbours


def steps_from_in(edges: Any) -> dict[int, int]:
    """How many edges lie between `IN` and each end that can be reached, nearest first."""
    neighbours = neighbours_of(edges)
    steps, queue = {IN: 0}, [IN]
    for end in queue:
        for neighbour in neighbours[end]:
            if neighbour not in steps:
                steps[neighbour] = steps[end] + 1
                queue.append(neighbour)
    return steps
