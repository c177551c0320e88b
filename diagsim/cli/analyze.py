"""`diagsim analyze`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import diagsim
from diagsim.cli import options as shared
from diagsim.cli.output import progress_bars, show
from diagsim.common.errors import InputError
from diagsim.common.estimates import DEFAULT_SEED


def command(
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...", help="A scenario, or the .xml files of an Open-PSA fault tree."
        ),
    ],
    top: Annotated[
        str | None, Option(metavar="GATE", help="The gate to analyse. Default: the only top gate.")
    ] = None,
    mission_time: Annotated[
        str | None,
        Option(metavar="DURATION", help="Default: a scenario's horizon, or 1 year for a tree."),
    ] = None,
    cut_sets: Annotated[
        int, Option(metavar="N", help="How many cut sets to list. 0 skips them altogether.")
    ] = 10,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Draw the result, write the importance's table, or export a scenario as .xml.",
        ),
    ] = None,
    changes: shared.Changes = None,
    seed: shared.Seed = DEFAULT_SEED,
    workers: shared.WorkerCount = None,
    json: shared.Json = False,
) -> None:
    """Find single points of failure, cut sets and importance."""
    if changes and (len(files) > 1 or files[0].suffix.lower() == ".xml"):
        raise InputError("--set changes one scenario. For a fault tree, edit its file.")
    with progress_bars():
        result = diagsim.analyze(
            shared.load(files[0], changes) if changes else files,
            top=top,
            mission_time=mission_time,
            cut_sets=cut_sets,
            out=out,
            seed=seed,
            workers=workers,
        )
    show(result, json)
