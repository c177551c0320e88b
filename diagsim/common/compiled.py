"""The decorators for compiled code, and its cache on disk."""

import hashlib
import logging
import shutil
import sys
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from filelock import FileLock
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

from diagsim.common.imports import imported_files, source_of

Function = TypeVar("Function", bound=Callable[..., Any])

CACHES_KEPT = 3
_SHARED = {"error_model": "numpy", "nogil": True}
_INTERNAL = {**_SHARED, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def inlined(function: Function) -> Function:
    """Compile a step of a hot loop into its caller.

    Reference counting on arguments would cost more than the step, so it is off: the step may not
    allocate, nor return an array.
    """
    return cast(Function, numba.njit(**_INTERNAL, forceinline=True, _nrt=False)(function))


def merged(function: Function) -> Function:
    """Like `inlined`, for a large step with one caller: it is then optimised only once."""
    return cast(Function, numba.njit(**_INTERNAL, inline="always")(function))


def outlined(function: Function) -> Function:
    """Like `inlined`, but compiled once and called: for large or rarely taken steps."""
    return cast(Function, numba.njit(**_INTERNAL, _nrt=False)(function))


def allocating(function: Function) -> Function:
    """Compile a function that only compiled code calls, and that may allocate."""
    return cast(Function, numba.njit(**_INTERNAL)(function))


def formula(function: Function) -> Function:
    """Leave a function as it is for Python, and let compiled code call it too."""
    register_jitable(error_model="numpy")(function)
    return function


def entry_point(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return _cached(function, nrt=True)


def hot_entry_point(function: Function) -> Function:
    """An `entry_point` with the limits, and the speed, of `inlined`."""
    return _cached(function, nrt=False)


def _cached(function: Function, *, nrt: bool) -> Function:
    dispatcher = numba.njit(**_SHARED, no_cfunc_wrapper=True, _nrt=nrt)(function)
    if numba.config.DISABLE_JIT:
        return cast(Function, dispatcher)
    package = function.__globals__["__package__"] or ""
    folder = _cache_folder(Path(function.__code__.co_filename), package)
    if folder is not None:
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            dispatcher.enable_caching()
        finally:
            numba.config.CACHE_DIR = users_folder
    compile_unguarded = dispatcher.compile

    def compile_alone(signature: Any) -> Any:
        with (
            global_compiler_lock,
            # Numba writes its index and its code as two files, which processes could interleave.
            FileLock(folder / "lock", is_singleton=True) if folder else nullcontext(),
            # Listening only under Numba's lock keeps us out of the user's own compilations.
            event.install_listener("numba:compile", _NOTICE),
        ):
            return compile_unguarded(signature)

    dispatcher.compile = compile_alone
    return cast(Function, dispatcher)


@cache
def _cache_folder(module: Path, package: str) -> Path | None:
    """Name a module's cache after all that it imports, since Numba watches only the one file."""
    digest = hashlib.sha256(f"{module} {sys.version} {numba.__version__}".encode())
    for path in (Path(__file__), *sorted(imported_files(module, package))):
        digest.update(source_of(path))
    caches = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir()) / "diagsim"
    root = caches / f"{module.parent.name}.{module.stem}"
    folder = root / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "lock").touch()
    except OSError:
        return None  # With nowhere to write, every run compiles.
    with suppress(OSError):  # Another first run may be clearing the same old caches.
        by_last_use = sorted(root.glob("*/lock"), key=lambda lock: -lock.stat().st_mtime)
        for lock in by_last_use[CACHES_KEPT:]:
            shutil.rmtree(lock.parent)
    return folder


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait, once, when something has to be compiled."""

    given = False

    def on_start(self, started: Any) -> None:
        if not self.given:
            self.given = True
            logging.getLogger("diagsim").info("Compiling for this machine. Later runs reuse it.")

    def on_end(self, ended: Any) -> None:
        """Nothing to add: the result follows."""


_NOTICE = _CompileNotice()
