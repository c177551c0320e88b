"""The source files that a module depends on, found by following its import statements."""

import re
from functools import cache
from pathlib import Path

# Parsing each file would add to every start-up. A match in a docstring can only add a file.
_IMPORT = re.compile(r"^ *(?:from (\.*)([\w.]*) )?import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def source_of(module: Path) -> bytes:
    """The file as it was when first asked for, which is about when Python imported it."""
    return module.read_bytes()


def imported_files(module: Path, package: str) -> set[Path]:
    """The module's file, and each that it imports, directly or not, from its top-level package."""
    root = module.parents[package.count(".") + 1 if package else 0]
    found, waiting = {module}, [module]
    while waiting:
        new = _direct_imports(waiting.pop(), root, package.partition(".")[0]) - found
        found |= new
        waiting += new
    return found


@cache
def _direct_imports(module: Path, root: Path, top_package: str) -> set[Path]:
    candidates: list[Path] = []
    for dots, origin, listed in _IMPORT.findall(source_of(module).decode()):
        # A name that is imported from a package may be a module itself.
        names = [f"{origin}.{name}".lstrip(".") for name in re.findall(r"\w[\w.]*", listed)]
        for name in origin, *names:
            if dots or name.partition(".")[0] == top_package:
                path = (module.parents[len(dots) - 1] if dots else root).joinpath(*name.split("."))
                candidates += path.with_suffix(".py"), path / "__init__.py"
    return {path for path in candidates if path.is_file()}
