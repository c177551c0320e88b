"""Runs a command, and turns each way it can end into an exit status."""

import sys

from diagsim.cli.app import app
from diagsim.common.errors import InputError


def execute(arguments: list[str]) -> int:
    try:
        app(arguments, prog_name="diagsim")
    except InputError as error:
        sys.stderr.write(f"Error: {error}\n")
        return 2
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0


def main() -> None:
    sys.exit(execute(sys.argv[1:]))
