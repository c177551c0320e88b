"""`diagsim check`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import diagsim
from diagsim.cli import options as shared
from diagsim.cli.output import show


def command(
    scenario: shared.ScenarioFile,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Draw it: .png, .svg, .pdf or .dot.")
    ] = None,
    changes: shared.Changes = None,
    json: shared.Json = False,
) -> None:
    """Say what a scenario describes, or all that is wrong with it."""
    show(diagsim.check(shared.load(scenario, changes), out=out), json)
