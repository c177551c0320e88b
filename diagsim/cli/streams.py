"""The standard streams of a command, any of which may be closed, full or no longer read."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from diagsim.common import files


class OutputLost(Exception):
    """Standard output cannot be written. It is no `OSError`, which typer turns into status 1."""

    def __init__(self, error: OSError) -> None:
        super().__init__(error.strerror)
        # Windows reports a pipe that nobody reads as an invalid argument.
        self.reader_left = error.errno == errno.EPIPE or (
            files.ON_WINDOWS and error.errno == errno.EINVAL
        )


def prepare_streams() -> None:
    """Let a command fail only if its result is lost, and never for its messages or its input."""
    # In this order each stand-in takes the closed stream's number, which a result file must not.
    # Standard output's is opened for reading, so that writing fails as it would have.
    sys.stdin = sys.stdin or _stand_in(os.O_RDONLY, "r")
    sys.stdout = sys.stdout or _stand_in(os.O_RDONLY, "w")
    sys.stderr = sys.stderr or _stand_in(os.O_WRONLY, "w")
    for stream in sys.stdin, sys.stdout, sys.stderr:
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.stdout = _Guarded(sys.stdout, essential=True)
    sys.stderr = _Guarded(sys.stderr, essential=False)


def _stand_in(access: int, mode: str) -> Any:
    return os.fdopen(os.open(os.devnull, access), mode, encoding="utf-8")


class _Guarded:
    """A text stream that discards all that follows its first failure."""

    def __init__(self, stream: TextIO, *, essential: bool) -> None:
        self._stream, self._essential = stream, essential

    def __getattr__(self, name: str) -> Any:
        if name == "buffer":  # Typer would write to it, past the guard.
            raise AttributeError(name)
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        # Typer tries a stream with empty text, and would swallow its one failure.
        if text != "":
            with self._guard():
                self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._guard():
            self._stream.flush()

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # Python would flush the stream again at exit, and fail again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            if self._essential:
                raise OutputLost(error) from error
