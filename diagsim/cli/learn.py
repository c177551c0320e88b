from pathlib import Path
from typing import Annotated, Any

from typer import Option

import diagsim
from diagsim.cli import options as shared
from diagsim.cli.output import show
from diagsim.learning.registry import DEFAULT_LEARNER


@shared.taking(shared.InventoryOptions, shared.LogOptions, shared.RenewalOptions)
def command(
    inventory: shared.InventoryFile,
    faults: shared.FaultsFile = None,
    learner: Annotated[str, Option(metavar="NAME", help=shared.LEARNER_HELP)] = DEFAULT_LEARNER,
    within: Annotated[
        str | None,
        Option(metavar="DURATION", help="Give each one's probability of a fault in this time."),
    ] = None,
    consequence: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Weight the ranking by this column of either table."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the ranked list, or a picture.")
    ] = None,
    json: shared.Json = False,
    **options: Any,
) -> None:
    """Rank components by how likely each is to fail next."""
    show(
        diagsim.learn(
            inventory,
            faults,
            learner=learner,
            within=within,
            consequence=consequence,
            out=out,
            **options,
        ),
        json,
    )
