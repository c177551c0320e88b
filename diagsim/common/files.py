"""Writing files so that a failure or an interrupt never leaves half of one."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias, overload

from diagsim.common.errors import InputError, unknown

PathLike: TypeAlias = str | os.PathLike[str]

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")

_drafts: set[Path] = set()


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the ways in which reading a user's file can fail into errors with a remedy."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check its name and folder.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror or error}.") from None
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
    if target.is_dir():
        raise InputError(f"{target}: this is a folder. Name a file.")
    if not target.parent.is_dir():
        raise InputError(f"{target}: the folder {target.parent} does not exist. Create it first.")
    for source in inputs:
        if isinstance(source, str | os.PathLike) and _same_file(target, Path(source)):
            raise InputError(f"{target}: this command already uses that file. Choose another name.")
    return target


def _same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(
            f"{path}: cannot write: {reason}. Free some space, or choose another place."
        ) from error


@contextmanager
def draft_beside(target: Path) -> Iterator[Path]:
    """Yield an unused name beside `target`, and remove whatever is left under it."""
    draft = target.with_name(f".draft-{os.urandom(4).hex()}{target.suffix}")
    _drafts.add(draft)
    try:
        with writing(target):
            yield draft
    finally:
        _remove(draft)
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


def write_text(path: PathLike, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def discard_drafts() -> None:
    """Remove every unfinished file, for a process that is about to stop at once."""
    for draft in list(_drafts):
        _remove(draft)


def _remove(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft, ignore_errors=True)
    elif draft.exists():
        draft.unlink(missing_ok=True)
