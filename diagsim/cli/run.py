"""`diagsim run`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import diagsim
from diagsim.cli import options as shared
from diagsim.cli.output import progress_bars, show
from diagsim.common.estimates import DEFAULT_SEED


def command(
    scenarios: Annotated[
        list[Path], Argument(metavar="SCENARIO...", help="Scenario files (YAML).")
    ],
    out: Annotated[Path, Option(metavar="FOLDER", help="Where the results go.")] = Path("results"),
    learners: shared.OwnLearners = None,
    changes: shared.Changes = None,
    seed: shared.Seed = DEFAULT_SEED,
    workers: shared.WorkerCount = None,
    cluster: shared.Cluster = None,
    json: shared.Json = False,
) -> None:
    """Run scenarios' experiments, and write a report for each."""
    loaded = [shared.load(path, changes) for path in scenarios]
    with progress_bars():
        result = diagsim.run(
            *loaded, out=out, seed=seed, learners=learners or (), workers=workers, cluster=cluster
        )
    show(result, json)
