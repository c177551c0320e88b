"""Runs a command, and turns each way that it can end into an exit status."""

import gc
import glob
import logging
import shlex
import sys
import threading

from diagsim.cli import signals
from diagsim.cli.app import app
from diagsim.cli.streams import OutputLost, prepare_streams
from diagsim.common import files
from diagsim.common.errors import InputError
from diagsim.common.options import spelled
from diagsim.common.summary import printable

BAD_INPUT, CLOSED_PIPE = 2, 141
_FLAGS = {"changes": "set", "learners": "learner"}  # Those not named after their keyword.


def execute(arguments: list[str]) -> int:
    """Run a command in this thread, and return its exit status."""
    try:
        try:
            with spelled(_as_flag):
                app(_with_wildcards_expanded(arguments), prog_name="diagsim")
        finally:
            sys.stdout.flush()
    except SystemExit as stop:
        return int(stop.code or 0)
    except InputError as error:
        return _fail(str(error))
    except OutputLost as error:
        return CLOSED_PIPE if error.reader_left else _fail(f"cannot write the output: {error}.")
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    return 0


def _as_flag(keyword: str, value: object) -> str:
    name = _FLAGS.get(keyword, keyword.replace("_", "-"))
    if value is None or isinstance(value, bool):
        return f"--no-{name}" if value is False else f"--{name}"
    return f"--{name} {shlex.quote(str(value))}"


def _fail(message: str) -> int:
    sys.stderr.write(f"Error: {printable(message)}\n")
    return BAD_INPUT


def _with_wildcards_expanded(words: list[str]) -> list[str]:
    """Windows' shells leave `*.yaml` to the program, and typer expands only `sys.argv` itself."""
    if not files.ON_WINDOWS:
        return words
    expanded = []
    for word in words:
        # Brackets are no wildcard there. Path.glob takes no absolute pattern.
        pattern = word.replace("[", "[[]")
        matches = glob.glob(pattern) if "*" in word or "?" in word else []  # noqa: PTH207
        expanded += sorted(matches) or [word]
    return expanded


def main(arguments: list[str] | None = None) -> None:
    """The command runs in a thread, since Python handles a signal only between compiled calls."""
    prepare_streams()
    # Importing the libraries makes many objects and little garbage, and is most of a short run.
    gc.set_threshold(1_000_000)
    notices = logging.getLogger("diagsim")
    notices.setLevel(logging.INFO)
    notices.addHandler(_Notice())
    stops = signals.listen()
    statuses: list[int] = []
    words = sys.argv[1:] if arguments is None else arguments
    threading.stack_size(64 << 20)
    command = threading.Thread(target=lambda: statuses.append(execute(words)))
    command.start()
    threading.stack_size(0)
    while command.is_alive() and not stops:
        command.join(0.05)
    if stops:
        signals.stop(command, stops[0])
    gc.freeze()  # Spares a last collection of what the exit frees anyway.
    sys.exit(statuses[0] if statuses else 1)


class _Notice(logging.Handler):
    """Prints what the library logs, such as the reason for a wait."""

    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since progress bars put their own stream in its place.
        sys.stderr.write(record.getMessage() + "\n")
