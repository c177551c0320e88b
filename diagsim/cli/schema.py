"""`diagsim schema`."""

import json

from typer import echo

import diagsim


def command() -> None:
    """Print the JSON Schema of scenario files, for editors."""
    echo(json.dumps(diagsim.schema(), indent=1))
