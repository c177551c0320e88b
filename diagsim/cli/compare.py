from pathlib import Path
from typing import Annotated, Any

from typer import Option

import diagsim
from diagsim.cli import options as shared
from diagsim.cli.output import progress_bars, say, show


@shared.taking(shared.InventoryOptions, shared.LogOptions, shared.RenewalOptions)
def command(
    inventory: shared.InventoryFile,
    faults: shared.FaultsFile = None,
    learners: shared.OwnLearners = None,
    within: Annotated[
        str | None,
        Option(metavar="DURATION", help="Also score the probabilities of a fault in this time."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the figure, or the table.")
    ] = None,
    workers: shared.WorkerCount = None,
    json: shared.Json = False,
    **options: Any,
) -> None:
    """Score every learner on your own log's later faults."""
    with progress_bars():
        result = diagsim.compare(
            inventory,
            faults,
            learners=learners or (),
            within=within,
            out=out,
            workers=workers,
            **options,
        )
    show(result, json)
    if not (json or out):
        say(["For the figure, add: --out comparison.png"])
