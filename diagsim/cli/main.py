"""Runs a command, and turns each way that it can end into an exit status."""

import gc
import logging
import os
import signal
import sys
import threading
from contextlib import suppress
from types import FrameType

from diagsim.cli.app import app
from diagsim.common.errors import InputError
from diagsim.common.files import discard_drafts
from diagsim.common.summary import printable

BAD_INPUT, CLOSED_PIPE = 2, 141


def execute(arguments: list[str]) -> int:
    try:
        try:
            app(arguments, prog_name="diagsim")
        finally:
            sys.stdout.flush()
    except InputError as error:
        sys.stderr.write(f"Error: {printable(str(error))}\n")
        return BAD_INPUT
    except SystemExit as stop:
        return int(stop.code or 0)
    except OSError as error:
        # Python would flush standard output again at exit, and fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return CLOSED_PIPE
        sys.stderr.write(
            f"Error: {error.filename or 'cannot write the output'}: {error.strerror}.\n"
        )
        return BAD_INPUT
    return 0


def main(arguments: list[str] | None = None) -> None:
    """The command runs in a thread, since Python handles a signal only between compiled calls."""
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Importing the libraries makes many objects and little garbage, and is most of a short run.
    gc.set_threshold(200_000)
    notices = logging.getLogger("diagsim")
    notices.setLevel(logging.INFO)
    notices.addHandler(_Notice())
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, _stop_at_once)
    statuses: list[int] = []
    words = sys.argv[1:] if arguments is None else arguments
    threading.stack_size(64 << 20)
    command = threading.Thread(target=lambda: statuses.append(execute(words)))
    command.start()
    threading.stack_size(0)
    while command.is_alive():
        command.join(0.1)
    gc.freeze()  # Spares a last collection of what the exit frees anyway.
    sys.exit(statuses[0] if statuses else 1)


class _Notice(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since progress bars put their own stream in its place.
        sys.stderr.write(record.getMessage() + "\n")


def _stop_at_once(number: int, frame: FrameType | None) -> None:
    discard_drafts()
    with suppress(OSError):
        show_cursor = b"\x1b[?25h" if os.isatty(2) else b""
        os.write(2, show_cursor + b"\nInterrupted. No file was left half-written.\n")
    os._exit(128 + number)
