"""Random inputs of any size, for the benchmarks."""

import json

import numpy as np
import pandas as pd
from timing import write_scenario


def sequencing(folder, seed, components=60, tests=40):
    """Random coverage. The seed also sets how skewed the faults are, and whether costs differ."""
    draws = np.random.default_rng(seed)
    weights = draws.dirichlet(np.full(components, (50, 1, 0.3)[seed % 3]))
    covers = draws.random((components, tests)) < draws.uniform(0.1, 0.5, tests)
    covers[draws.integers(components, size=tests), np.arange(tests)] = True
    ids, names = [f"c{at}" for at in range(components)], [f"t{at}" for at in range(tests)]
    pd.DataFrame({"id": ids, "probability": weights}).to_csv(folder / "components.csv", index=False)
    pd.DataFrame(covers.astype(np.int8), pd.Index(ids, name="id"), names).to_csv(
        folder / "matrix.csv"
    )
    costs = draws.integers(1, 11, tests).tolist() if seed % 2 else [1] * tests
    listed = [{"id": name, "cost": cost} for name, cost in zip(names, costs, strict=True)]
    return write_scenario(
        folder / "plan.yaml", components="components.csv", matrix="matrix.csv", tests=listed
    )


def assets(components, sizes, faults, seed=0):
    """An inventory and a log. Five attributes matter, and each component's own luck."""
    draws = np.random.default_rng(seed)
    columns = [draws.integers(size, size=components) for size in sizes]
    effects = sum(
        draws.normal(0, 0.5, size)[column] for size, column in zip(sizes[:5], columns, strict=False)
    )
    rates = np.exp(effects) * draws.gamma(4, size=components)
    inventory = pd.DataFrame(
        {f"a{at}": np.char.add("v", column.astype(str)) for at, column in enumerate(columns)}
    )
    inventory.insert(0, "id", [f"c{at}" for at in range(components)])
    times = pd.Timestamp("2015") + pd.to_timedelta(
        np.sort(draws.integers(3 * 10**8, size=faults)), "s"
    )
    log = pd.DataFrame(
        {"time": times, "component": draws.choice(inventory["id"], faults, p=rates / rates.sum())}
    )
    return inventory, log


def as_files(folder, inventory, log):
    paths = folder / "inventory.csv", folder / "faults.csv"
    inventory.to_csv(paths[0], index=False)
    log.to_csv(paths[1], index=False)
    return paths


def fleet(folder, parts, sites, systems=5, **keys):
    """Every part is needed, but a fifth of them are fitted as redundant pairs."""
    draws = np.random.default_rng(parts)
    names = [f"p{at}" for at in range(parts)]
    lives = {
        name: {
            "mttf": draws.uniform(2e4, 3e5),
            "replace_time": 2,
            "turnaround": draws.uniform(300, 1500),
            "stock": 1,
            "cost": round(draws.lognormal(6, 1)),
        }
        for name in names
    }
    ids = [f"{name}_{{1,2}}" if at % 5 == 0 else f"{name}_1" for at, name in enumerate(names)]
    return write_scenario(
        folder / "fleet.yaml",
        horizon="10 years",
        parts=lives,
        components=[{"id": own, "part": name} for own, name in zip(ids, names, strict=True)],
        structure={"series": [{"parallel": own} for own in ids]},
        sites=[
            {"name": f"s{at}", "systems": systems, "shipping": 48 + 24 * at} for at in range(sites)
        ],
        **keys,
    )


def fleet_table(folder, parts, sites):
    """The same fleet, with its parts in a table."""
    keys = json.loads(fleet(folder, parts, sites).read_text())
    pd.DataFrame(keys["parts"]).T.rename_axis("part").to_csv(folder / "parts.csv")
    return write_scenario(folder / "fleet.yaml", **keys | {"parts": "parts.csv"})
