"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from diagsim.common.errors import InputError, quote

ScenarioFile = Annotated[Path, Argument(metavar="SCENARIO", help="A scenario file (YAML).")]
Changes = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change the scenario for this run: horizon=5years."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Seed = Annotated[int, Option(help="The seed of every random draw.")]
WorkerCount = Annotated[
    int | None, Option("--workers", help="Threads to use. Default: one for each core.")
]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
]


def pairs(option: str, texts: list[str] | None) -> dict[str, str]:
    """Read a repeated NAME=VALUE option."""
    found: dict[str, str] = {}
    for text in texts or ():
        name, equals, value = (piece.strip() for piece in text.partition("="))
        if not (name and equals):
            raise InputError(f"{option} {quote(text)}: write it as NAME=VALUE.")
        if found.setdefault(name, value) != value:
            raise InputError(f"{option}: {quote(name)} is given two values. Keep one.")
    return found
