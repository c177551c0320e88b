"""`diagsim.example`."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from diagsim.api.result import Result
from diagsim.common.errors import InputError, listing, unknown
from diagsim.common.files import PathLike, atomic
from diagsim.common.summary import Grid, Summary

if TYPE_CHECKING:
    from diagsim.report.style import Figure

SCHEMA_FILE = "scenario.schema.json"
_PACKAGE = Path(__file__).parent.parent
# A wheel holds the scenarios inside the package, and a checkout beside it.
BUNDLED = (
    _PACKAGE / "examples" if (_PACKAGE / "examples").is_dir() else _PACKAGE.parent / "scenarios"
)


@dataclass(frozen=True, repr=False)
class Examples(Result):
    """The bundled scenarios, or the one that was copied.

    Attributes
    ----------
    examples : dict of str to str
        The description of each, by its name.
    files : list of Path
        The files that were written, with the scenario first.
    """

    examples: dict[str, str]
    files: list[Path]

    def summary(self) -> Summary:
        if self.files:
            return [f"Wrote {listing(self.files)}.", f"Next: diagsim run {self.files[0]}"]
        table = Grid("Bundled scenarios", ("Name", "What it is"), list(self.examples.items()))
        return [table, "To copy one here: diagsim example NAME"]

    def plot(self) -> Figure:
        """Draw the block diagram of the first scenario."""
        from diagsim.api.check import check

        return check(BUNDLED / f"{next(iter(self.examples))}.yaml").plot()


def example(name: str | None = None, *, folder: PathLike = ".") -> Examples:
    """List the bundled scenarios, or copy one, with its tables, into a folder.

    Parameters
    ----------
    name : str, optional
        The scenario to copy. With none, all are listed and nothing is written.
    folder : str or path
        Where the copy goes. A file there that differs from the example is never replaced.

    Returns
    -------
    Examples
        The descriptions, and the files that were written.

    Examples
    --------
    >>> import diagsim
    >>> diagsim.example("radio_link").files[0].name
    'radio_link.yaml'
    """
    examples = {path.stem: _description(path) for path in sorted(BUNDLED.glob("*.yaml"))}
    if name is None:
        return Examples(examples, [])
    name = name.removesuffix(".yaml")
    if name not in examples:
        raise InputError(unknown("example", name, examples))
    sources = [BUNDLED / f"{name}.yaml", *sorted(BUNDLED.glob(f"{name}_*.csv"))]
    contents = {Path(folder, source.name): source.read_bytes() for source in sources}
    for target, content in contents.items():
        if target.exists() and not (target.is_file() and target.read_bytes() == content):
            raise InputError(
                f"{target}: exists and differs from the example. Rename it, or use another folder."
            )
    if not Path(folder, SCHEMA_FILE).exists():
        contents[Path(folder, SCHEMA_FILE)] = (BUNDLED / SCHEMA_FILE).read_bytes()
    for target, content in contents.items():
        with atomic(target) as draft:
            draft.write_bytes(content)
    return Examples({name: examples[name]}, list(contents))


def _description(path: Path) -> str:
    """A bundled scenario's description, found without loading it."""
    found = re.search("^description: (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
    return found[1] if found else ""
