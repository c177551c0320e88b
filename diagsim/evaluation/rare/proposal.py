"""Drawing the failures to force on a history, and weighing the outage that they lead to.

A *target* is a way to be down at the time of the look: some components, each down for a *reason*.
A history picks a target and that time, and forces the failures that the target needs. Its weight is
the density of what happened under the plain rules, over that under all the targets together. So the
mean weight is the unavailability, however well or badly the targets were chosen.
"""

from typing import Any, NamedTuple

import numpy as np

from diagsim.common.arrays import Floats, Ints, Records
from diagsim.common.compiled import hot_entry_point, inlined, outlined
from diagsim.common.hashing import keyed
from diagsim.common.records import Index, record
from diagsim.plant.draws import draw, uniform
from diagsim.plant.layout import WORKING

SLICES = 10  # Of the horizon. A target is likelier in some than in others.
TARGET = record(
    guess=float,  # Of the unavailability that it stands for.
    forced=float,  # The same, were all that it leaves to chance certain.
    site=Index,
    first_member=Index,
    end_member=Index,
)
# Members with one reason stand together, as a group. `group_end` is where the member's ends.
MEMBER = record(component=Index, reason=Index, group_end=Index)
REASON = record(
    aimed=float,  # The share of its failures whose delay is made to last until the look.
    earlier=(np.int64, SLICES),  # How many other failures come first, to use up spares or crews.
    slack=float,  # What follows the delay covers so much of the lag.
    delay=Index,
    purpose=np.int64,
)
AIMED, LOOSE = range(2)


class Proposal(NamedTuple):
    """How forced histories are drawn. A table of odds is cumulative along its last axis."""

    targets: Records
    members: Records
    reasons: Records
    odds: Floats  # Of each target and slice, as one row.
    lags: Floats  # The edges of the bins of time from a failure to the look.
    lag_odds: Floats  # By reason, AIMED or LOOSE, and edge.
    pool_odds: Floats  # By reason: those of each site and component for an earlier failure.
    first_systems: Ints  # Of each site, and then the number of systems.
    site_of: Ints  # Each system's.
    components: int
    warm_up: float
    horizon: float
    reach: float  # The longest lag that any reason has.


@hot_entry_point
def draw_forcings(
    proposal: Proposal, key: Any, first_run: int, drawn: Ints, forcings: Records
) -> int:
    """Fill in each history's choice of target and slice, and its forcings. Return their number.

    The last of `forcings` is scratch.
    """
    end = 0
    for row in range(len(drawn)):
        stream, first = keyed(key, first_run + row), end
        drawn[row] = _pick(proposal.odds, uniform(keyed(stream, 0)) * proposal.odds[-1])
        target, part = proposal.targets[drawn[row] // SLICES], drawn[row] % SLICES
        look = proposal.warm_up + proposal.horizon * (part + uniform(keyed(stream, 1))) / SLICES
        system = _one_system(proposal, np.int64(target.site), keyed(stream, 2))
        member = target.first_member
        while member < target.end_member:
            group = proposal.members[member : proposal.members[member].group_end]
            count = proposal.reasons[group[0].reason].earlier[part] + len(group)
            _draw_group(
                proposal, group, system, look, keyed(stream, 3 + member), forcings[end:], count
            )
            member, end = group[0].group_end, end + count
        _sort(forcings[first:], end - first)
        last = forcings[end]
        last.time, last.position = look, system * proposal.components
        last.is_last, last.stays_down, last.delay, last.purpose = True, False, 0, 0
        end += 1
        forcings[first].logs_from = look - proposal.reach
    return end


@inlined
def _draw_group(
    proposal: Proposal,
    group: Records,
    system: int,
    look: float,
    stream: Any,
    forcings: Records,
    count: int,
) -> None:
    """Draw so many failures. The latest are the members' own, and the others fall in the pool."""
    reason, lags = proposal.reasons[group[0].reason], proposal.lags
    for at in range(count):
        bits, forcing = keyed(stream, at), forcings[at]
        is_aimed = uniform(keyed(bits, 0)) < reason.aimed
        odds = proposal.lag_odds[group[0].reason, AIMED if is_aimed else LOOSE]
        luck = uniform(keyed(bits, 1)) * _up_to(lags, odds, look)
        edge = _pick(odds, luck)
        within = (luck - odds[edge]) / (odds[edge + 1] - odds[edge])
        forcing.time = max(look - lags[edge] - within * (lags[edge + 1] - lags[edge]), 0.0)
        forcing.longer_than = lags[edge] - reason.slack if is_aimed else -1.0
        forcing.delay, forcing.purpose, forcing.is_last = reason.delay, reason.purpose, False
    _sort(forcings, count)
    pool, earlier = proposal.pool_odds[group[0].reason], count - len(group)
    for at in range(count):
        bits = keyed(stream, count + at)
        forcings[at].stays_down = at >= earlier
        if at < earlier:
            site, component = divmod(_pick(pool, uniform(bits) * pool[-1]), proposal.components)
            victim = _one_system(proposal, site, keyed(bits, 0))
            forcings[at].position = victim * proposal.components + component
        else:  # The members are shuffled as they are added.
            other = earlier + int(uniform(bits) * (at - earlier + 1))
            forcings[at].position = forcings[other].position
            forcings[other].position = system * proposal.components + group[at - earlier].component


@hot_entry_point
def weigh(
    proposal: Proposal,
    distributions: Records,
    looks: Records,
    forcings: Records,
    snapshots: Records,
    faults: Records,
    inverse_hazards: Floats,
    last_faults: Ints,
    sums: Floats,
) -> None:
    """Set the weight of each of the `looks` that met an outage. The last two are scratch."""
    for look in looks:
        own, states = slice(look.first_fault, look.end_fault), snapshots[look.row]
        history, last = faults[own], forcings[look.end_forcing - 1]
        for component in range(proposal.components):
            last_faults[component] = -1
        for at in range(len(history)):
            component = history[at].position - np.int64(last.position)
            if 0 <= component < proposal.components and states[component].state != WORKING:
                last_faults[component] = at
        is_as_meant = True
        for forcing in forcings[look.first_forcing : look.end_forcing]:
            if forcing.stays_down:
                at = last_faults[forcing.position - last.position]
                is_as_meant &= at >= 0 and history[at].time == forcing.time
        if not is_as_meant:
            continue
        site, density = proposal.site_of[last.position // proposal.components], 0.0
        for number in range(len(proposal.targets)):
            target, cell = proposal.targets[number], number * SLICES + look.part
            is_met = target.site == site
            for member in range(target.first_member, target.end_member):
                is_met = is_met and last_faults[proposal.members[member].component] >= 0
            ratio, member = (
                (proposal.odds[cell + 1] - proposal.odds[cell]) * is_met,
                target.first_member,
            )
            while ratio and member < target.end_member:
                group = proposal.members[member : proposal.members[member].group_end]
                ratio *= _group_ratio(
                    proposal,
                    distributions,
                    group,
                    history,
                    inverse_hazards[own],
                    last_faults,
                    look.part,
                    last.time,
                    sums,
                )
                member = group[0].group_end
            density += ratio
        systems = proposal.first_systems[site + 1] - proposal.first_systems[site]
        look.weight = systems / (density * SLICES * len(proposal.site_of))


@inlined
def _group_ratio(
    proposal: Proposal,
    distributions: Records,
    group: Records,
    history: Records,
    inverse_hazards: Floats,
    last_faults: Ints,
    part: int,
    look: float,
    sums: Floats,
) -> float:
    """How much likelier a history is with a group's failures forced than without.

    It sums over every choice of which of the pool's earlier failures were the forced ones.
    """
    number, ratio, first = group[0].reason, 1.0, len(history)
    earlier, pool = proposal.reasons[number].earlier[part], proposal.pool_odds[number]
    for rank in range(len(group)):
        at = last_faults[group[rank].component]
        ratio *= _density(proposal, distributions, number, history[at], look) * inverse_hazards[at]
        ratio *= (earlier + rank + 1) / (rank + 1)
        first = min(first, at)
    if not (earlier and ratio):
        return float(ratio)
    for count in range(earlier + 1):
        sums[count] = count == 0
    for at in range(first):
        system, component = divmod(history[at].position, proposal.components)
        site = proposal.site_of[system]
        cell = site * proposal.components + component
        share = (pool[cell + 1] - pool[cell]) / pool[-1]
        if share:
            share /= proposal.first_systems[site + 1] - proposal.first_systems[site]
            own = share * _density(proposal, distributions, number, history[at], look)
            for count in range(earlier, 0, -1):
                sums[count] += count * own * inverse_hazards[at] * sums[count - 1]
    return float(ratio * sums[earlier])


@outlined
def _density(
    proposal: Proposal, distributions: Records, number: Any, fault: Any, look: float
) -> float:
    """That of forcing a failure at this fault's time, and of its delay relative to a plain one."""
    reason, lags = proposal.reasons[number], proposal.lags
    aimed, loose = proposal.lag_odds[number, AIMED], proposal.lag_odds[number, LOOSE]
    edge = _pick(lags, look - fault.time)
    density = (loose[edge + 1] - loose[edge]) / (lags[edge + 1] - lags[edge])
    density *= (1 - reason.aimed) / _up_to(lags, loose, look)
    delay = draw(distributions[reason.delay], fault, reason.purpose)
    if aimed[edge + 1] > aimed[edge] and delay > lags[edge] - reason.slack:
        density += reason.aimed / _up_to(lags, aimed, look)
    return float(density)


@outlined
def _pick(odds: Floats, luck: float) -> int:
    """The last entry of a rising table that is no more than `luck`, short of the table's end."""
    low, high = 0, len(odds) - 1
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if odds[middle] <= luck else (low, middle)
    return low


@inlined
def _up_to(lags: Floats, odds: Floats, hours: float) -> float:
    """The odds of a lag of at most so many hours, since no failure comes before time 0."""
    edge = _pick(lags, hours)
    within = (hours - lags[edge]) / (lags[edge + 1] - lags[edge])
    return float(odds[edge] + within * (odds[edge + 1] - odds[edge]))


@inlined
def _one_system(proposal: Proposal, site: Any, bits: Any) -> int:
    first, end = proposal.first_systems[site], proposal.first_systems[site + 1]
    return int(first + int(uniform(bits) * (end - first)))


@outlined
def _sort(forcings: Records, count: int) -> None:
    """Put the first few in order of time, by insertion."""
    for at in range(1, count):
        forcings[-1] = forcings[at]
        hole = at
        while hole and forcings[hole - 1].time > forcings[-1].time:
            forcings[hole] = forcings[hole - 1]
            hole -= 1
        forcings[hole] = forcings[-1]
