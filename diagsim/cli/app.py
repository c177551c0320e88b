"""The table of commands. Each is the function `command` in the module of its name."""

from importlib import import_module
from importlib.util import find_spec

import typer

COMMANDS = (
    "example",
    "check",
    "run",
    "simulate",
    "optimize",
    "learn",
    "compare",
    "plan",
    "diagnose",
    "network",
)

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def diagsim() -> None:
    """What will fail next, what to test first, what to stock, and what each is worth."""


for name in COMMANDS:
    if find_spec(f"diagsim.cli.{name}"):
        app.command(name)(import_module(f"diagsim.cli.{name}").command)
