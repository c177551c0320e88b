"""The table of commands. Each is the function `command` in the module of its name."""

from importlib import import_module
from typing import Annotated

import typer

from diagsim import __version__

COMMANDS = (
    "example",
    "check",
    "run",
    "simulate",
    "analyze",
    "optimize",
    "learn",
    "compare",
    "fit",
    "plan",
    "diagnose",
    "network",
    "schema",
)

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    no_args_is_help=True,
)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"diagsim {__version__}")
        raise typer.Exit


@app.callback()
def diagsim(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """What will fail next, what to test first, what to stock, and what each is worth."""


for name in COMMANDS:
    app.command(name)(import_module(f"diagsim.cli.{name}").command)
