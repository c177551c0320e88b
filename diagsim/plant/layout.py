"""The state of a plant, as flat arrays of records. Times are in hours.

Every system of every site has its own positions and nodes, so an index needs no offset.
"""

from typing import NamedTuple

import numpy as np

from diagsim.common.arrays import Records
from diagsim.common.records import Index, record

CURVE_BINS = 50
UNLIMITED = 2**62
FAULT_ROWS = 1 << 16  # The buffer of faults is drained once it has so many.

# What a position is doing. They are typed, or Numba would compile a function anew for each.
# Every state but WORKING is a cause of downtime. Before UNDIAGNOSED, the unit is taken to be sound.
STATES = 9
WORKING, UNNOTICED, IN_INSPECTION, UNDIAGNOSED, AWAITING_SPARE, AWAITING_CREW = np.arange(
    6, dtype=np.uint8
)
BEING_REPLACED, IN_MAINTENANCE, BEING_MENDED = np.arange(6, STATES, dtype=np.uint8)
CAUSES = {
    UNDIAGNOSED: "waiting for diagnosis",
    AWAITING_SPARE: "waiting for a spare",
    AWAITING_CREW: "waiting for a crew",
    BEING_REPLACED: "being replaced",
    IN_MAINTENANCE: "maintenance",
    UNNOTICED: "waiting to be noticed",
    IN_INSPECTION: "being inspected",
    BEING_MENDED: "being repaired in place",
    WORKING: "resting on standby",  # Of lost production only.
}

# Whose timer a slot of the agenda is. Of timers that ring together, earlier kinds ring first.
TIMER_KINDS = 4
POSITION_TIMER, CALENDAR_TIMER, SHOCK_TIMER, SYSTEM_TIMER = np.arange(TIMER_KINDS, dtype=np.uint8)

# How far a unit's maintenance has come. It works on all the while.
NOT_DUE, AWAITS_SPARE, AWAITS_COVER, BOOKED = np.arange(4, dtype=np.uint8)

# How a block decides whether it is up.
COUNTING, STANDBY, NETWORK = range(3)

# What a flow passes: a component's capacity, or that of the two flows or the network below it.
PLACE, LEAST, SUM, GREATEST_FLOW = range(4)

# How a shelf is refilled once a unit has left it.
NEVER, BY_REPAIR, BY_ORDER = range(3)

# Why the entry point returned, and what it can be asked to do first.
REACHED, FINISHED, BUDGET_SPENT, BUFFER_FULL, ALARM, REPLACED = range(6)
CARRY_ON, REMOVE, BREAK, DELIVER = range(4)

DISTRIBUTION_KINDS = ("fixed", "exponential", "weibull", "lognormal", "normal", "gamma", "uniform")
FIXED, EXPONENTIAL, WEIBULL, LOGNORMAL, NORMAL, GAMMA, UNIFORM = range(len(DISTRIBUTION_KINDS))
# A time is `location + scale * X`, where X is the standard variable of that kind and shape.
DISTRIBUTION = record(location=float, scale=float, shape=float, kind=Index)

# How long a position's first unit has aged: `least` or, if that is in doubt, up to `most`. If the
# position is older than any unit in it, a random share of `scatter` is added to that.
AGE = record(least=float, most=float, scatter=float)
# A distribution that each history replaces by one of some alternatives, stretched in time.
FITTED_LIFE = record(
    stretch=float, distribution=Index, fit=Index, first_alternative=Index, alternatives=Index
)

TIMER = record(time=np.int64, slot=np.int64)  # A time's bits, which sort as the time does.
DELIVERY = record(time=float, quantity=np.int64, shelf=Index, frees_bench=bool)
TICKET = record(hours=float, who=Index, next=Index)  # An entry in a queue.
QUEUE = record(first=Index, last=Index, length=np.int32)

# The time, and all else of which a batch has only one.
CLOCK = record(
    now=float,  # Since the start of the warm-up.
    counted=float,  # Time since the warm-up ended.
    counts_from=float,  # Events count from this time, and until the next.
    counts_until=float,
    warm_up=float,
    horizon=float,
    seed_key=np.uint64,  # What the seed hashes to.
    run=np.int64,  # The number of the history under way.
    first_run=np.int64,  # The batch runs from this history, up to the next.
    end_run=np.int64,
    events=np.int64,  # How many the batch has had.
    sample_every=float,  # 0 takes no samples.
    samples_taken=np.int64,  # In this history.
    sample_rows=np.int64,  # In the outputs, until they are drained.
    fault_rows=np.int64,  # In the buffer of faults, likewise.
    forcings_done=np.int64,
    demand=np.int64,  # Of each system, in the unit of the flows.
    leaves=Index,  # Of the agenda's main tree.
    system_leaves=Index,  # Of each system's own tree, with `ageing: system_up`.
    first_slots=(Index, TIMER_KINDS),  # Where the slots of each kind of timer start.
    deliveries=np.int64,  # How many are in their heap.
    tickets_issued=Index,  # Queues are linked lists of tickets.
    free_ticket=Index,  # The first that can be used again.
    free_benches=np.int64,
    bench_queue=QUEUE,  # Shelves whose units wait for a workbench.
    due=QUEUE,  # Positions whose maintenance may go ahead once this event is over.
    refilled=Index,  # A shelf for which maintenance waits, and that this event has refilled.
    subject=Index,  # The position that an ALARM or REPLACED is about.
    started=bool,  # Whether this history has been set up.
    counting=bool,  # Whether an event now would be counted.
    raises_alarms=bool,  # Whether a fault raises an ALARM, and waits for troubleshooting.
    ages_while_down=bool,
    curve=(float, CURVE_BINS),  # System-hours down in each slice of the horizon.
)

# One component of one system, with the unit that is fitted there.
POSITION = record(
    stream=np.uint64,  # The key of its random draws.
    due=float,  # When the unit's next event comes on its ageing clock; while it rests, how soon.
    maintenance_age=float,  # The hours of ageing at which a unit falls due.
    life_past_maintenance=float,  # If positive, the unit falls due before it fails.
    unit=Index,  # How many lives have begun here: one for each unit, and each minimal repair.
    life=Index,  # Its distribution, stretched by the utilisation.
    shelf=Index,  # Where its spares come from.
    system=Index,
    component=Index,  # Its number among the scenario's components.
    account=Index,  # Where its downtime goes: to the component, or to the mode of its fault.
    first_place=Index,  # The first node where it stands.
    active_places=np.int32,  # At 0 it is on standby everywhere, and rests.
    state=np.uint8,
    maintenance=np.uint8,  # Once it is booked, it holds a spare and is in the queue for a crew.
    needs_cover=bool,  # Its maintenance waits until the system can do without it.
    ordered_ahead=bool,  # Its successor was ordered when it fell due, and not when it leaves.
    in_maintenance_queue=bool,
    pulled=bool,  # A technician is taking it out.
    watched=bool,  # The field is told when its replacement is done.
    has_wear=bool,  # It has modes, hidden faults, minimal repairs, inspections or common causes.
)
# What only a position with wear needs, kept apart so that positions stay small.
WEAR = record(
    running_age=float,
    installed_age=float,  # It also grows while the unit rests.
    stamp=float,  # The time on the ageing clock up to which those two have been brought.
    hidden_due=float,  # When a hidden fault arises on that clock; in an inspection, how soon.
    coverage=float,  # The probability that an inspection finds one.
    inspection_time=Index,
    inspections=Index,  # How many it has been due for.
    first_hazard=Index,  # It stands for a fault of no mode, and the modes follow it.
    end_hazard=Index,
    open_hazard=Index,  # The first to end of those that are not hidden,
    hidden_hazard=Index,  # and of those that are.
    fault=Index,  # The hazard by which it last failed.
    first_account=Index,  # That of its first mode.
    is_mended=bool,  # Its fault gets a minimal repair.
    is_kept=bool,  # Its fault has been counted as one for which no unit left.
    is_faulty=bool,  # In an inspection, whether there is a fault to find.
    awaits_inspection=bool,  # It is in the queue for a crew.
)
# A failure mode of some like positions.
HAZARD = record(
    least_luck=float,  # It applies to a life whose luck, from 0 to 1, is between these two.
    most_luck=float,
    failures=np.int64,  # In this history.
    life=Index,  # Stretched by the utilisation, and without its common causes.
    replace_time=Index,
    mode=np.int32,  # Its place among its part's modes, or -1.
    column=np.int32,  # Its place among the modes of all parts, or -1.
    hidden=bool,
    minimal_repair=bool,
)
# A common cause of one mode in one system. `links` has each member's component and hazard.
SHOCK = record(
    stream=np.uint64, mean=float, count=np.int64, system=Index, first_link=Index, end_link=Index
)
# Hours that are put down to a component, or to one of its modes, in all histories of a batch.
ACCOUNT = record(
    downtime=(float, STATES),  # Of its system.
    loss=(float, STATES),  # Of the whole demand.
    hours_down=float,  # Of the component itself.
)

# A block, or a place where a position stands. The nodes under a block follow it, up to its `end`.
NODE = record(
    credit=float,  # Downtime passed on so far to each member that was down.
    mark=float,  # The parent's credit when this node last drew on it.
    stamp=float,  # The system's downtime when the credit was last brought up to date.
    parent=Index,
    down_members=np.int32,
    tolerance=np.int32,  # How many members may be down.
    next_place=Index,  # The next node where the same position stands.
    position=Index,  # NONE for a block.
    end=Index,
    trail=Index,  # Scratch, for walking back down a path and for searching a network.
    kind=np.uint8,
    down=bool,
    on_duty=bool,  # Within a standby block.
    on_path=bool,  # On the network's last known path from in to out.
)
# What only standbys, networks and flows need, kept apart so that nodes stay small.
DETAIL = record(
    start_failure=float,  # The probability that a member fails when it is called.
    demands=np.int64,  # How often this place has been called.
    vacancies=np.int32,  # How many more members should be on duty.
    resting_blocks=np.int32,  # How many blocks around this place are off duty.
    first_link=Index,  # In `links`: a network node's neighbours, or a standby block's members.
    end_link=Index,
    came_from=Index,  # Scratch, for searching a network.
    reserves=Index,  # How many members are in a standby block's heap of those it can call.
    heap_entry=Index,  # That heap is stored in its members, in the order of its links.
    flow=Index,
    in_heap=bool,
    touches_out=bool,  # An edge joins it to `out`.
)

# What a node passes, or a joint between some members of a block.
FLOW = record(
    passes=np.int64,
    most=np.int64,
    ties=np.int64,  # In a series block, how many members below it pass just this much.
    loss=float,  # Hours of the whole demand, yet to be passed down.
    system=Index,
    node=Index,  # NONE for a joint.
    parent=Index,
    left=Index,
    right=Index,
    trail=Index,  # Scratch, for walking back down a path.
    first_component=Index,  # It is charged with the loss while this rests.
    link=Index,  # For a network, where `links` has the ends of its arcs and of its vertices.
    kind=np.uint8,
    can_rest=bool,  # It is a member of a standby block.
    rests=bool,  # It is up, and off duty.
)

SYSTEM = record(
    downtime=float,  # Of outages that have ended.
    down_since=float,  # In counted time.
    stopped_at=float,  # When its ageing clock last stopped.
    paused=float,  # How far its ageing clock lags the calendar.
    first_outage=float,  # When that began, in counted time, or else infinite.
    up_since=float,  # When its last outage ended, in counted time, or else negative.
    loss_counted_until=float,
    top_flow=Index,
    flows_with_loss=np.int32,  # How many have some that is yet to be passed down.
    site=Index,
    first_position=Index,
    first_timer=Index,  # Where its own tree starts in the agenda.
    uncovered=QUEUE,  # Units that are due, and that it cannot do without just now.
    down=bool,
)

SITE = record(
    downtime=float,  # Of all its systems, in outages that have ended.
    open_downtime=float,  # With `systems_down * counted`, the downtime until now.
    lost_production=float,  # In hours of one system's whole demand.
    systems_down=np.int64,
    outages=np.int64,
    free_crews=np.int64,
    crew_queue=QUEUE,  # Positions that wait for a crew, with the hours of any inspection.
)

# One shelf: a part at a site or at the depot.
SHELF = record(
    units=np.int64,  # On the shelf now.
    waiting=QUEUE,  # The backorders: positions or, at the depot, sites' shelves.
    maintenance_queue=QUEUE,  # Units that are due, and take a spare that no backorder wants.
    site=Index,
    source=Index,  # The depot's shelf or, without sites, this one.
    replace_time=Index,  # This and the other times are numbers of distributions.
    refill=np.uint8,
    refill_time=Index,  # The turnaround, or the lead time.
    at_depot=bool,
    failures=np.int64,
    stockouts=np.int64,  # Demands that found it empty.
    backorder_hours=float,  # These three are complete once the history is closed.
    empty_hours=float,
    downtime_while_empty=float,  # Of its site's systems.
    shipping=Index,
    local_share=float,  # Of failed units, which the site repairs itself.
    local_turnaround=Index,
    stock_position=np.int64,  # Shelf, plus on order, minus backorders.
    reorder_at=np.int64,
    order_quantity=np.int64,
    ordered=np.int64,  # Units, from the supplier.
    maintenance_time=Index,
    maintained=np.int64,
    maintenance_skipped=np.int64,
    good_removed=np.int64,  # Working units that a technician or a process took out.
    kept=np.int64,  # Failures for which no unit has left: mended in place, or not noticed.
    inspected=np.int64,
)

# The dates on which the positions listed in `links` are replaced, or inspected. The next is
# `offset + (done + 1) * period`.
CALENDAR = record(
    period=float, offset=float, done=np.int64, first_link=Index, end_link=Index, inspects=bool
)
FAULT = record(
    run=np.int64,
    time=float,
    position=np.int64,
    account=np.int64,
    age=float,  # Known only with wear. It is no number if the unit's life had not ended.
    stream=np.uint64,  # With the next, the key of the unit's draws.
    unit=Index,
)
# A failure that is forced on a position or, if it is a history's last, a look at its system.
FORCING = record(
    time=float,
    logs_from=float,  # When its history starts to log faults.
    longer_than=float,  # The unit's draw from `delay`, for this `purpose`, is made to exceed it.
    position=Index,
    delay=Index,
    purpose=np.int64,
    is_last=bool,
    stays_down=bool,  # The position is meant to be down from this failure until the look.
)
SNAPSHOT = record(share=float, state=np.uint8)  # Of a component, in an outage of its system.


class Plant(NamedTuple):
    """All that the rules read and change. Each array holds the records of its name."""

    clock: Records
    distributions: Records
    positions: Records
    nodes: Records
    details: Records
    links: Records  # Lists of nodes and of positions, to which other records point.
    systems: Records
    sites: Records
    shelves: Records
    calendars: Records
    agenda: Records  # Tournament trees of timers.
    deliveries: Records
    tickets: Records
    faults: Records
    accounts: Records  # One for each component, and then one for each of each one's modes.
    wear: Records  # For each position, or for none.
    hazards: Records
    shocks: Records
    flows: Records  # Only with a demand.
    arcs: Records  # Of the networks that limit a flow.
    vertices: Records


class Outset(NamedTuple):
    """What every history starts from: some arrays of a fresh plant, and what is in doubt."""

    clock: Records
    positions: Records
    nodes: Records
    details: Records
    systems: Records
    sites: Records
    shelves: Records
    calendars: Records
    agenda: Records
    wear: Records
    shocks: Records
    ages: Records  # For each position, or for none if every unit is new.
    fitted_lives: Records
    alternatives: Records  # Distributions.
    forcings: Records  # In order, for every history of a batch or for none.


class Outputs(NamedTuple):
    """What a batch leaves behind. The first five have a row for each history."""

    sites: Records
    shelves: Records
    curve: Records
    first_outages: Records  # Of each system.
    mode_failures: Records  # For each mode of each part.
    accounts: Records  # The plant's own array.
    states: Records  # A row for each sample and system: up or not, and each component likewise.
    stocks: Records  # A row for each sample: the units on each shelf.
    snapshots: Records  # A row for each history with forcings, which fills nothing else.
