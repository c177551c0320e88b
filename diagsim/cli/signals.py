"""Stopping a command at once when it is told to, with no file left half-written."""

import os
import signal
import threading
from contextlib import suppress
from typing import NoReturn

from diagsim.common import files
from diagsim.common.errors import listing

SECONDS_TO_CLOSE_FILES = 5


def listen() -> list[int]:
    """Return a list that gains the number of each signal to stop."""
    received: list[int] = []
    numbers = [signal.SIGINT, signal.SIGTERM]
    for name in "SIGHUP", "SIGQUIT", "SIGBREAK":
        # Each system has only some of these, and `nohup` asks that a hang-up be ignored.
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            numbers.append(getattr(signal, name))
    for number in numbers:
        signal.signal(number, lambda number, _: received.append(number))
    return received


def stop(command: threading.Thread, number: int) -> NoReturn:
    """Remove the command's drafts, and end the process with the status of that signal."""
    with files.replacing:
        if not files.discard_drafts():
            _exit(number)
        # Windows deletes no open file, so the command has to close its own on its way out.
        _interrupt(command)
    command.join(SECONDS_TO_CLOSE_FILES)
    with files.replacing:
        _exit(number)


def _interrupt(thread: threading.Thread) -> None:
    import ctypes

    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread.ident or 0), ctypes.py_object(KeyboardInterrupt)
    )


def _exit(number: int) -> NoReturn:
    left = files.discard_drafts()
    outcome = (
        f"Delete the unfinished {listing(left)}." if left else "No file was left half-written."
    )
    with suppress(OSError):
        show_cursor = "\x1b[?25h" if os.isatty(2) else ""
        os.write(2, f"{show_cursor}\nInterrupted. {outcome}\n".encode(errors="replace"))
    files.discard_drafts()  # The command ran on while that was written.
    os._exit(128 + number)
