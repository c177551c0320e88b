"""Writing files so that a failure or an interrupt never leaves half of one."""

import errno
import os
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias, overload

from diagsim.common.errors import InputError, unknown

PathLike: TypeAlias = str | os.PathLike[str]

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")

ON_WINDOWS = os.name == "nt"

# Held while files take their places, so that a process that is told to stop can wait for that.
replacing = threading.RLock()
_drafts: set[Path] = set()

_IN_USE = "another program, such as Excel, has it open. Close it there, and try again."
_IN_USE_ON_WINDOWS = (32, 33)  # A sharing violation and a lock violation.
_REMEDIES = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT), "Free some space, or choose another place."),
    **dict.fromkeys((errno.EACCES, errno.EPERM), "Check its permissions, and its folder's."),
    **dict.fromkeys((errno.ENOENT, errno.ENOTDIR, errno.EEXIST), "Check its name and folder."),
    errno.EFBIG: "Write less, or choose a place that takes larger files.",
    errno.EROFS: "Choose a place that can be written to.",
    errno.EISDIR: "Name a file.",
    errno.ENAMETOOLONG: "Choose a shorter name.",
    errno.EINVAL: 'Check its name: some disks allow none of < > : " | ? * in one.',
}


def _cause_and_remedy(path: Path, error: OSError) -> str:
    """Why the system refused a file, with advice only where the cause calls for it."""
    if getattr(error, "winerror", None) in _IN_USE_ON_WINDOWS:
        return _IN_USE
    reason = os.strerror(error.errno) if error.errno else error
    # Windows gives this one error for a file that is forbidden and for one that is in use.
    if ON_WINDOWS and error.errno == errno.EACCES:
        with suppress(OSError):
            if path.is_file() and os.access(path, os.W_OK):
                return f"{reason}. Most likely {_IN_USE}"
    return f"{reason}. {_REMEDIES.get(error.errno or 0, '')}".rstrip()


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the ways in which reading a user's file can fail into errors with a remedy."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check its name and folder.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot read: {_cause_and_remedy(path, error)}") from None
    except UnicodeDecodeError:
        raise InputError(
            f'{path}: this is not UTF-8 text. Save it as UTF-8 (in Excel, as "CSV UTF-8" or .xlsx).'
        ) from None


@overload
def check_output(path: PathLike, *, suffixes: Iterable[str], inputs: Iterable[object]) -> Path: ...
@overload
def check_output(path: None, *, suffixes: Iterable[str], inputs: Iterable[object]) -> None: ...
def check_output(
    path: PathLike | None, *, suffixes: Iterable[str], inputs: Iterable[object]
) -> Path | None:
    """Refuse, before any work is done, an output that cannot or must not be written.

    Entries of `inputs` that are not paths, such as DataFrames, are passed over.
    """
    if path is None:
        return None
    target = Path(path)
    if target.suffix.lower() not in suffixes:
        raise InputError(f"{target}: {unknown('file ending', target.suffix, suffixes)}")
    with writing(target):
        if target.is_dir():
            raise InputError(f"{target}: this is a folder. Name a file.")
        if not target.parent.is_dir():
            raise InputError(
                f"{target}: the folder {target.parent} does not exist. Create it first."
            )
    for source in inputs:
        if isinstance(source, str | os.PathLike) and _same_file(target, Path(source)):
            raise InputError(f"{target}: this command already uses that file. Choose another name.")
    check_replaceable(target)
    with draft_beside(target.resolve()) as draft:
        draft.touch()
    return target


def check_replaceable(path: Path) -> None:
    """Refuse a file that Windows will not replace: one that is read-only, or open in Excel."""
    with writing(path):
        if path.is_file() and (ON_WINDOWS or os.access(path, os.W_OK)):
            path.open("r+b").close()


def _same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the ways in which writing a file can fail into errors with a remedy."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot write: {_cause_and_remedy(path, error)}") from error


@contextmanager
def draft_beside(target: Path) -> Iterator[Path]:
    """Yield an unused name beside `target`, and remove whatever is left under it."""
    draft = target.with_name(f".draft-{os.urandom(4).hex()}{target.suffix}")
    _drafts.add(draft)
    try:
        with writing(target):
            yield draft
    finally:
        if _remove(draft):
            _drafts.discard(draft)


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a draft file, which takes the place of `path` if the block succeeds."""
    target = Path(path).resolve()
    with draft_beside(target) as draft:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def move_all(files: Iterable[Path], folder: Path) -> None:
    """Move the files into a folder, in place of their namesakes. If one fails, none has moved."""
    # This is no draft: should putting the earlier files back fail too, it holds the only copies.
    earlier = folder / f".earlier-{os.urandom(4).hex()}"
    moves: list[tuple[Path, Path]] = []
    with replacing:
        earlier.mkdir()
        try:
            for file in files:
                target = folder / file.name
                with writing(target):
                    if os.path.lexists(target):
                        moves.append((target.replace(earlier / file.name), target))
                    moves.append((file.replace(target), file))
        except BaseException:
            try:
                for moved, origin in reversed(moves):
                    moved.replace(origin)
            except OSError as error:
                raise InputError(
                    f"{folder}: the new results could not be written, nor the earlier ones put "
                    f"back ({error.strerror}). Move them back from {earlier}."
                ) from error
            _remove(earlier)
            raise
        _remove(earlier)


def write_text(path: PathLike, text: str) -> None:
    """Write a whole file as UTF-8, or leave it as it was."""
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def discard_drafts() -> list[Path]:
    """Remove every unfinished file, and return those that remain: Windows keeps an open one."""
    return [draft for draft in list(_drafts) if not _remove(draft)]


def _remove(draft: Path) -> bool:
    """Say whether it is gone. A failure here must not hide the error that led here."""
    with suppress(OSError):
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        else:
            draft.unlink()
    return not os.path.lexists(draft)
