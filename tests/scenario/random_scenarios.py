"""Random scenarios that use every key, and what a scenario means, for comparing two."""

from dataclasses import fields

from hypothesis import strategies as st

from diagsim.scenario.ranges import escaped

ODD_NAMES = ["007", "7", "NO", "null", "~", "1e3", "1.10", "true", "0x1f", "1_000", "12:30", "<<"]
ODD_NAMES += ["{a}", "x}{", "m{1..3}", "3.3V", "a: b", "a, b", "#2", "- x", "*y", "é\xa0泵", "id"]
NAMES = st.sampled_from(ODD_NAMES)
TEXTS = NAMES | st.text(max_size=150)
HOURS = st.integers(1, 999) | st.floats(1e-6, 1e6) | st.sampled_from(["2 days", "1e3", "1.50"])
SHARES = st.floats(0.01, 0.4) | st.sampled_from(["25%", "0.10"])
AMOUNTS = st.integers(0, 999) | st.floats(0, 1e9) | st.just("1e3")
COUNTS = st.integers(1, 3) | st.just("02")
TRUTHS = st.booleans() | st.sampled_from(["yes", "No", "1"])


def keys(required=None, **optional):
    return st.fixed_dictionaries(required or {}, optional=optional)


def merged(*strategies):
    return st.tuples(*strategies).map(lambda all_: {k: v for one in all_ for k, v in one.items()})


def distribution(kind, **parameters):
    return keys({"distribution": st.just(kind), **parameters})


DISTRIBUTIONS = st.one_of(
    distribution("exponential", mean=HOURS),
    distribution("weibull", shape=st.floats(0.5, 5), scale=HOURS),
    distribution("weibull", shape=COUNTS, mean=HOURS),
    distribution("lognormal", mean=st.integers(5, 99), sd=st.integers(0, 9)),
    distribution("weibull", beta=COUNTS, eta=HOURS, location=HOURS),
    distribution("lognormal", mu=st.floats(-2, 9), sigma=st.floats(0, 2)),
    distribution("normal", mean=HOURS, sd=st.integers(0, 9)),
    distribution("gamma", shape=COUNTS, mean=HOURS),
    distribution("gamma", shape=COUNTS, scale=HOURS),
    distribution("uniform", low=st.integers(0, 5), high=st.integers(5, 99)),
    distribution("fixed", value=HOURS),
)
DELAYS = HOURS | DISTRIBUTIONS
LIVES = st.one_of(
    keys({"mttf": HOURS}),
    keys({"failure_rate": st.just("25 FPMH")}),
    keys({"life": DISTRIBUTIONS}),
)
REORDERS = keys({"at": st.integers(-1, 2), "quantity": COUNTS})
SUPPLIES = st.one_of(
    keys({"turnaround": DELAYS}),
    keys({"discard": st.sampled_from([True, "yes"])}),
    keys({"discard": st.just(True), "lead_time": DELAYS}, reorder=REORDERS),
)
PREVENTIVE = merged(
    keys({"age": HOURS | st.just("Never")}) | keys({"every": HOURS | st.just("never")}),
    keys(duration=DELAYS, cost=AMOUNTS, shutdown=TRUTHS),
)
REPAIRS = st.sampled_from(["replace", "minimal"])
STEADY_MODE = keys({"mttf": HOURS}, replace_time=DELAYS, hidden=TRUTHS, repair=REPAIRS)
INSPECTIONS = keys(
    {"every": HOURS | st.just("never")},
    duration=DELAYS,
    coverage=SHARES,
    offset=HOURS,
    cost=AMOUNTS,
    stagger=TRUTHS,
)
MODES = st.one_of(
    keys({"modes": keys({"worn": LIVES}, cost=LIVES)}),
    keys({"modes": keys({"worn": STEADY_MODE}, cost=STEADY_MODE)}),
    keys({"modes": keys(dict.fromkeys(("worn", "cost"), keys({"mttf": HOURS})))}),
    merged(LIVES, keys({"modes": st.just(["worn", "007"])})),
)
PARTS = merged(
    LIVES | MODES | keys({"mttf": HOURS, "repair": REPAIRS}),
    keys(hidden=TRUTHS, inspection=INSPECTIONS, capacity=st.integers(5, 99)),
    SUPPLIES,
    keys({"stock": st.integers(0, 3) | st.just("unlimited")}),
    keys(replace_time=DELAYS, cost=AMOUNTS, failure_cost=AMOUNTS, preventive=PREVENTIVE),
)
TOP_LEVEL = keys(
    {"horizon": HOURS},
    name=TEXTS,
    description=TEXTS,
    warm_up=HOURS,
    utilisation=SHARES,
    ageing=st.sampled_from(["always", "system_up"]),
    crews=COUNTS,
    workbenches=COUNTS,
    workbench_cost=AMOUNTS,
    downtime_cost=AMOUNTS,
    technicians=COUNTS,
    demand=COUNTS,
)


def structures(patterns):
    def blocks(members):
        some = st.lists(members, min_size=3, max_size=3)
        return st.one_of(
            keys({"series": some}),
            keys({"parallel": some}),
            keys({"k_of_n": keys({"k": COUNTS, "of": some})}),
            keys({"standby": keys({"of": some}, k=COUNTS, start_failure=SHARES)}),
        )

    networks = st.tuples(patterns, patterns).map(
        lambda ends: {"network": {"edges": [["in", ends[0]], list(ends), [ends[1], "out"]]}}
    )
    return st.recursive(patterns | networks, blocks, max_leaves=9)


@st.composite
def scenarios(draw):
    """A valid scenario as a mapping, with names that YAML would take for other things."""

    def distinct(most):
        return draw(st.lists(NAMES, min_size=1, max_size=most, unique=True))

    parts = {name: draw(PARTS) for name in distinct(3)}
    part_names = st.sampled_from(list(parts))
    patterns = [*map(escaped, distinct(4)), "r{1..3}"]
    one = st.sampled_from([*patterns[:-1], "r2"])
    several = st.lists(st.sampled_from(patterns), min_size=1, max_size=3)
    modal = [name for name, part in parts.items() if "modes" in part][:1]
    fault = one | st.sampled_from(["r1", *["with.modes.worn"] * len(modal)])
    faults, chances = (
        st.lists(fault, min_size=1, max_size=3),
        st.dictionaries(fault, SHARES, min_size=1, max_size=1),
    )
    weight = {"probability": st.floats(0.1, 9)} if draw(st.booleans()) else {}
    component = merged(
        keys({"part": part_names}, mttf=HOURS) | LIVES,
        keys(attributes=st.dictionaries(NAMES, TEXTS.filter(str.strip), max_size=2)),
        keys(utilisation=SHARES, age=st.just(1e-6), capacity=st.floats(3, 9)),
        keys(weight),
    )
    test = merged(
        st.one_of(
            keys(
                {
                    "covers": several
                    | faults
                    | st.dictionaries(fault, SHARES, min_size=1, max_size=1)
                }
            ),
            keys({"probe": one}, outcomes=st.just(["ok", "007"])),
            keys({"outcomes": keys({"cost": chances, "1e3": chances}, true=st.just([]))}),
        ),
        keys(instruction=TEXTS, miss=SHARES, false_alarm=SHARES),
        keys({"cost": AMOUNTS} if draw(st.booleans()) else {}),
        keys({"duration": DELAYS} if draw(st.booleans()) else {}),
    )
    repairable = [name for name, part in parts.items() if "turnaround" in part]
    repair = keys({"share": SHARES, "turnaround": DELAYS})
    site = keys(
        systems=COUNTS,
        stock=st.dictionaries(part_names, st.integers(0, 3)),
        shipping=DELAYS,
        local_repair=repair | keys(dict.fromkeys(repairable[:1], repair)),
        utilisation=SHARES,
    )
    experiments = [
        {"kind": "availability", "name": "007", "runs": 5, "changes": {"crews": None}},
        {"kind": "sweep", "key": "horizon", "values": ["1.50", 1e-6, 7, "1e3", "2 days"]},
        {"kind": "stock_comparison", "stocks": [{draw(part_names): 2}, {}]},
    ]
    optional = keys(
        structure=structures(one),
        signal_paths=st.lists(several, max_size=2),
        symptoms=st.dictionaries(NAMES, several | faults, max_size=2),
        experiments=st.just(experiments),
        common_causes=st.lists(keys({"of": st.just("twin{1,2}"), "beta": SHARES}), max_size=2),
    )
    tests = [{"id": escaped(name), **draw(test)} for name in distinct(2)]
    tests.append({"id": "t{k}", "each": {"k": "1..2"}, **draw(test)})
    sites = [{"name": name, **draw(site)} for name in [*map(escaped, distinct(2)), "s{1..2}"]]
    return {
        **draw(TOP_LEVEL),
        "parts": parts,
        "components": [{"id": pattern, **draw(component)} for pattern in patterns]
        + [{"id": "twin{1,2}", "mttf": 7, **draw(keys(weight))}]
        + [{"id": "with.modes", "part": part, "mttf": 5, **draw(keys(weight))} for part in modal],
        "tests": tests,
        **draw(keys({"sites": st.just(sites)}) | keys(systems=COUNTS)),
        **draw(optional),
    }


def meaning(scenario):
    """Everything that a command can see of a scenario."""
    seen = {f.name: getattr(scenario, f.name) for f in fields(scenario) if f.name != "source"}
    # A site that does not list a part has none of it.
    seen["sites"] = [
        vars(site) | {"stock": {part: n for part, n in site.stock.items() if n}}
        for site in scenario.sites
    ]
    seen["experiments"] = [settings.model_dump() for settings in scenario.experiments]
    return seen
