"""The state of a plant, as flat arrays of records. Times are in hours.

Every system of every site has its own positions and nodes, so an index needs no offset.
"""

from typing import NamedTuple

import numpy as np

from diagsim.common.arrays import Records
from diagsim.common.records import Index, record

CURVE_BINS = 50
UNLIMITED = 2**62

# What a position is doing. Every state but WORKING is a cause of downtime.
STATES = 6
WORKING, UNDIAGNOSED, AWAITING_SPARE, AWAITING_CREW, BEING_REPLACED, IN_MAINTENANCE = range(STATES)
CAUSES = {
    UNDIAGNOSED: "waiting for diagnosis",
    AWAITING_SPARE: "waiting for a spare",
    AWAITING_CREW: "waiting for a crew",
    BEING_REPLACED: "being replaced",
    IN_MAINTENANCE: "maintenance",
}

# Whose timer a slot of the agenda is. Of timers that ring together, earlier kinds ring first.
TIMER_KINDS = 3
POSITION_TIMER, CALENDAR_TIMER, SYSTEM_TIMER = range(TIMER_KINDS)

# How far a unit's planned replacement has come. It works on all the while.
NOT_DUE, AWAITS_SPARE, AWAITS_COVER, BOOKED = range(4)

# How a block decides whether it is up.
COUNTING, STANDBY, NETWORK = range(3)

# How a shelf is refilled once a unit has left it.
NEVER, BY_REPAIR, BY_ORDER = range(3)

# Why the entry point returned, and what it can be asked to do first.
REACHED, FINISHED, BUDGET_SPENT, BUFFER_FULL, ALARM, REPLACED = range(6)
CARRY_ON, REMOVE, BREAK, DELIVER = range(4)

LAW_KINDS = ("fixed", "exponential", "weibull", "lognormal", "gamma", "uniform")
FIXED, EXPONENTIAL, WEIBULL, LOGNORMAL, GAMMA, UNIFORM = range(len(LAW_KINDS))
LAW = record(location=float, scale=float, shape=float, kind=Index)

TIMER = record(time=np.int64, slot=np.int64)  # A time's bits, which sort as the time does.
DELIVERY = record(time=float, quantity=np.int64, pool=Index, frees_bench=bool)
TICKET = record(hours=float, who=Index, next=Index)
QUEUE = record(first=Index, last=Index, length=np.int32)

CLOCK = record(
    now=float,
    counted=float,  # Time since the warm-up ended.
    counts_from=float,  # Events count from this time, and until the next.
    counts_until=float,
    warm_up=float,
    horizon=float,
    seed_key=np.uint64,
    run=np.int64,
    first_run=np.int64,
    end_run=np.int64,
    events=np.int64,
    sample_every=float,  # 0 takes no samples.
    samples_taken=np.int64,
    sample_rows=np.int64,
    fault_rows=np.int64,
    leaves=Index,  # Of the agenda's main tree.
    system_leaves=Index,
    first_slots=(Index, TIMER_KINDS),  # Where the slots of each kind of timer start.
    deliveries=np.int64,
    tickets_issued=Index,
    free_ticket=Index,
    free_benches=np.int64,
    bench_queue=QUEUE,
    subject=Index,  # The position that an ALARM or REPLACED is about.
    started=bool,
    counting=bool,
    hides_faults=bool,
    ages_while_down=bool,
    curve=(float, CURVE_BINS),  # System-hours down in each slice of the horizon.
)

POSITION = record(
    stream=np.uint64,
    due=float,  # When the unit's next event comes on its ageing clock; while it rests, how soon.
    service_age=float,
    after_service=float,  # If positive, the next event is a service, with this much life beyond.
    unit=Index,  # How many units have stood here.
    life=Index,
    pool=Index,
    system=Index,
    component=Index,
    first_place=Index,
    active_places=np.int32,  # At 0 it is on standby everywhere, and rests.
    state=np.uint8,
    plan=np.uint8,  # Once it is booked, it holds a spare and is in the queue for a crew.
    needs_cover=bool,  # Its planned replacement waits until the system can do without it.
    ordered_ahead=bool,  # Its successor was ordered when it fell due, and not when it leaves.
    in_planned_queue=bool,
    pulled=bool,  # A technician is taking it out.
    watched=bool,
)

# A block, or a place where a position stands. The nodes under a block follow it, up to its `end`.
NODE = record(
    credit=float,  # Downtime passed on so far to each member that was down.
    mark=float,  # The parent's credit when this node last drew on it.
    stamp=float,  # The system's downtime when the credit was last brought up to date.
    parent=Index,
    down_members=np.int32,
    tolerance=np.int32,  # How many members may be down.
    next_place=Index,
    position=Index,
    end=Index,
    trail=Index,  # Scratch, for walking back down a path and for searching a network.
    kind=np.uint8,
    down=bool,
    on_duty=bool,
    on_path=bool,  # On the network's last known path from in to out.
)
# What only standby and network blocks need, kept apart so that nodes stay small.
DETAIL = record(
    start_failure=float,
    demands=np.int64,
    vacancies=np.int32,
    resting_blocks=np.int32,  # How many blocks around this place are off duty.
    first_link=Index,
    end_link=Index,
    came_from=Index,
    reserves=Index,  # How many members are in a standby block's heap of those it can call.
    heap_entry=Index,  # That heap is stored in its members, in the order of its links.
    in_heap=bool,
    touches_out=bool,
)

SYSTEM = record(
    downtime=float,  # Of outages that have ended.
    down_since=float,
    stopped_at=float,
    paused=float,  # How far its ageing clock lags the calendar.
    site=Index,
    first_position=Index,
    first_timer=Index,
    uncovered=QUEUE,  # Units that are due, and that it cannot do without just now.
    down=bool,
)

SITE = record(
    downtime=float,
    open_downtime=float,  # With `systems_down * counted`, the downtime until now.
    systems_down=np.int64,
    outages=np.int64,
    free_crews=np.int64,
    crew_queue=QUEUE,
)

# One shelf: a part at a site or at the depot.
POOL = record(
    shelf=np.int64,
    waiting=QUEUE,
    planned=QUEUE,  # Units that are due, and take a spare that no backorder wants.
    site=Index,
    source=Index,  # The depot's pool or, without sites, this one.
    replace_time=Index,
    refill=np.uint8,
    refill_time=Index,
    at_depot=bool,
    failures=np.int64,
    stockouts=np.int64,
    backorder_hours=float,
    empty_hours=float,
    downtime_while_empty=float,
    shipping=Index,
    local_share=float,
    local_turnaround=Index,
    stock_position=np.int64,  # Shelf, plus on order, minus backorders.
    reorder_at=np.int64,
    order_quantity=np.int64,
    ordered=np.int64,
    maintenance_time=Index,
    maintained=np.int64,
    maintenance_skipped=np.int64,
    good_removed=np.int64,
)

# Calendar maintenance of one part. Its positions are listed in `links`.
ROUND = record(period=float, done=np.int64, first_link=Index, end_link=Index)
FAULT = record(run=np.int64, time=float, position=np.int64)


class Plant(NamedTuple):
    clock: Records
    laws: Records
    positions: Records
    nodes: Records
    details: Records
    links: Records
    systems: Records
    sites: Records
    pools: Records
    rounds: Records
    agenda: Records
    deliveries: Records
    tickets: Records
    faults: Records
    blame: Records  # Hours by component and state, over all histories of the batch.


class Books(NamedTuple):
    """What a batch leaves behind. The first three have a row for each history."""

    sites: Records
    pools: Records
    curve: Records
    blame: Records  # The plant's own array.
    states: Records  # A row for each sample and system: up or not, and each component likewise.
    shelves: Records  # A row for each sample: the units in each pool.
