"""How soon default runs know a rare unavailability, and how often forced histories hold the truth.

python benchmarks/rare_outages.py [MODELS]
"""

import sys
import time

import numpy as np
from intervals import holds, random_model
from timing import SCENARIOS, print_table

import diagsim
from diagsim.common.workers import Workers
from diagsim.evaluation.rare.sampling import RareOutages

AMPLE = {"power_supply": 3, "transmitter": 2, "modem": 2, "line": 13}


def exponential(mean):
    return {"distribution": "exponential", "mean": mean}


def plant(parts, counts, structure=None, **keys):
    components = [{"id": f"{name}{{1..{count}}}", "part": name} for name, count in counts.items()]
    return diagsim.load({"parts": parts, "components": components, "structure": structure, **keys})


def cases():
    def four(life, **keys):
        parts, structure = {"c": {"life": life, "replace_time": 5}}, {"parallel": "c{1..4}"}
        return plant(parts, {"c": 4}, structure, horizon="10 years", warm_up=5000, **keys)

    wearing = {"distribution": "weibull", "shape": 2, "mean": 1000}
    yield "Four in parallel, Weibull lives", four(wearing), (5 / 1005) ** 4
    yield "Four in parallel, one crew", four(exponential(1000), crews=1), 6.36799e-10
    parts = {
        "card": {"mttf": "1 week", "replace_time": exponential("0.5 s")},
        "feed": {"mttf": "50 years", "replace_time": exponential("6 months")},
    }
    structure = {"series": ["card{1..10}", {"parallel": "feed{1,2}"}]}
    system = plant(parts, {"card": 10, "feed": 2}, structure, horizon="1 year")
    yield "Ten cards and a dual feed", system, exact(system)
    quick = {"replace_time": exponential("10 min")}
    supply = {"mttf": "200 years", "stock": 1, "turnaround": exponential("6 months")}
    parts = {"card": quick | {"mttf": "5 years"}, "supply": quick | supply}
    system = plant(parts, {"card": 20, "supply": 1}, horizon="10 years")
    yield "Twenty cards and a rare stock-out", system, exact(system)


def exact(system):
    return 1 - diagsim.simulate(system, exact=True).availability.mean


def cpu_seconds(job, **options):
    start = time.process_time()
    found = job(**options, workers=1)
    return time.process_time() - start, found


def default_runs():
    link = diagsim.load(SCENARIOS / "radio_link.yaml", changes={"experiments": None})
    stocked = link.changed({f"parts.{name}.stock": units for name, units in AMPLE.items()})
    diagsim.simulate(stocked)  # Compiles.
    rows = []
    for name, system, truth in [*cases(), ("Radio link, stocks 3, 2, 2, 13", stocked, None)]:
        seconds, found = cpu_seconds(diagsim.simulate, scenario=system)
        runs = f"{found.runs:,}", f"{found.forced_runs:,}"
        shown = f"{found.availability.complement():.4g}", f"{truth:.4g}" if truth else ""
        rows.append((name, *runs, f"{seconds:.2f}", *shown))
    seconds, found = cpu_seconds(diagsim.simulate, scenario=stocked, runs=2_400_000)
    shown = f"{found.availability.complement():.4g}"
    rows.append(("The same, plain", f"{found.runs:,}", 0, f"{seconds:.2f}", shown, ""))
    print_table(("Model", "Plain", "Forced", "CPU seconds", "Unavailability", "Truth"), rows)
    diagsim.optimize(link, effort=0.01)
    seconds, advice = cpu_seconds(diagsim.optimize, scenario=link)
    losses = [design.availability.complement() for design in advice.frontier]
    widest = max((own.high - own.low) / 2 / own.mean for own in losses)
    row = len(losses), f"{seconds:.1f}", f"{losses[-1].mean:.2g}", f"{widest:.1%}"
    print_table(("Radio link's designs", "CPU seconds", "Least unavailability", "Widest"), [row])


def coverage(models):
    """Random models with extreme times, whose exact unavailability is from 1e-12 to 1e-4."""
    covered, errors, declined, seed = [], [], 0, 0
    while len(covered) + declined < models:
        system, seed = diagsim.load(random_model(seed)), seed + 1
        if not 1e-12 < (truth := exact(system)) < 1e-4:
            continue
        forced = RareOutages(system, seed, Workers()).sample({}, 0.02, 3e7, lambda events: True)
        declined += not forced
        if forced:
            covered.append(holds(forced.unavailability, truth))
            errors += [abs(forced.unavailability.mean / truth - 1)] * forced.is_precise
    row = models, declined, len(errors), f"{np.mean(covered):.1%}", f"{max(errors):.1%}"
    print_table(("Models", "Declined", "Known to 2%", "Coverage", "Largest error of those"), [row])


if __name__ == "__main__":
    default_runs()
    coverage(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
