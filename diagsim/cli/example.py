"""`diagsim example`."""

from typing import Annotated

from typer import Argument

import diagsim
from diagsim.cli import options as shared
from diagsim.cli.output import show


def command(
    name: Annotated[str | None, Argument(help="The scenario to copy.")] = None,
    json: shared.Json = False,
) -> None:
    """List the bundled scenarios, or copy one here."""
    show(diagsim.example(name), json)
