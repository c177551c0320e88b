"""`diagsim simulate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import diagsim
from diagsim.cli import options as shared
from diagsim.cli.output import progress_bars, show
from diagsim.common.estimates import DEFAULT_SEED
from diagsim.diagnosis.strategies import DEFAULT_CONFIDENCE


def command(
    scenario: shared.ScenarioFile,
    runs: Annotated[
        int | None, Option(help="Histories. Default: until the unavailability is known to 2%.")
    ] = None,
    stock: Annotated[
        list[str] | None, Option(metavar="PART=N", help="Change a stock. A site's is PART@SITE.")
    ] = None,
    exact: Annotated[
        bool, Option("--exact", help="Solve the exact model, where the scenario allows it.")
    ] = False,
    learner: Annotated[
        str | None,
        Option(
            metavar="NAME", help=f"Locate faults by tests, guided by known, {shared.LEARNER_HELP}"
        ),
    ] = None,
    strategy: Annotated[
        str | None, Option(metavar="NAME", help="entropy (default), lookahead, optimal or auto.")
    ] = None,
    confidence: shared.Confidence = DEFAULT_CONFIDENCE,
    faults_out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the fault log, as any kind of table.")
    ] = None,
    states_out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the state table, likewise.")
    ] = None,
    every: Annotated[
        str | None,
        Option(metavar="DURATION", help="Between rows of the state table. Default: 1 day."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the result, or write the downtime's table.")
    ] = None,
    changes: shared.Changes = None,
    seed: shared.Seed = DEFAULT_SEED,
    workers: shared.WorkerCount = None,
    cluster: shared.Cluster = None,
    json: shared.Json = False,
) -> None:
    """Estimate availability, and say why the system is down."""
    with progress_bars():
        result = diagsim.simulate(
            shared.load(scenario, changes),
            runs=runs,
            seed=seed,
            stock=shared.pairs("--stock", stock, last=True),
            learner=learner,
            strategy=strategy,
            confidence=confidence,
            exact=exact,
            faults_out=faults_out,
            states_out=states_out,
            every=every,
            out=out,
            workers=workers,
            cluster=cluster,
        )
    show(result, json)
