"""Undoing what some libraries do to the user's process as they are imported."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def process_unchanged() -> Iterator[None]:
    """Put back the state of `random` and the hook for exceptions after the imports in the block."""
    random_state, exception_hook = random.getstate(), sys.excepthook
    try:
        yield
    finally:
        random.setstate(random_state)
        sys.excepthook = exception_hook
