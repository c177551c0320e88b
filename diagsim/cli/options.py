"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import diagsim
from diagsim.common.errors import InputError, quote

if TYPE_CHECKING:
    from diagsim.scenario.model import Scenario

ScenarioFile = Annotated[Path, Argument(metavar="SCENARIO", help="A scenario file (YAML).")]
Changes = Annotated[
    list[str] | None,
    Option(
        "--set", metavar="KEY=VALUE", help="Change the scenario for this run: parts.line.stock=8."
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Seed = Annotated[int, Option(help="The seed of every random draw.")]
WorkerCount = Annotated[
    int | None, Option("--workers", help="Threads to use. Default: one for each core.")
]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
]
Symptom = Annotated[
    str | None, Option(metavar="NAME", help="Suspect only what can cause this symptom.")
]
Faults = Annotated[
    Path | None, Option(metavar="FILE", help="A fault log, to correct the probabilities.")
]
Confidence = Annotated[float, Option(help="With unreliable tests, stop at this probability.")]
LEARNER_HELP = "uniform, frequency, laplace, presumption-tree, log-linear, blend, or module:Class."
Learner = Annotated[str | None, Option(metavar="NAME", help=LEARNER_HELP)]
OwnLearners = Annotated[
    list[str] | None, Option("--learner", metavar="MODULE:CLASS", help="Add a learner of your own.")
]
InventoryFile = Annotated[
    Path,
    Argument(
        metavar="INVENTORY", help="A row for each component. One table alone is the fault log."
    ),
]
FaultsFile = Annotated[
    Path | None, Argument(metavar="FAULTS", help="A table with a row for each fault.")
]


def column(text: str) -> Any:
    """An option that names a column."""
    return Option(metavar="COLUMN", help=text)


class SpellingOptions:
    dates: Annotated[
        str | None,
        Option(
            metavar="FORM",
            help="day-first, month-first, year-first, serial or hours, where unclear.",
        ),
    ]
    decimal: Annotated[
        str | None, Option(metavar="MARK", help="point or comma, where a file is unclear.")
    ]
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Of text files, such as cp1252. Default: UTF-8.")
    ]


class UnitOptions:
    id: Annotated[
        str | None, column("The inventory's ids, or A,B for a key of two columns. Default: id.")
    ]
    in_service: Annotated[str | None, column("When each entered service. Default: in_service.")]
    retired: Annotated[str | None, column("When each left service. Default: retired.")]


class InventoryOptions(UnitOptions):
    exposure: Annotated[str | None, column("Length, hours or units. Default: exposure.")]
    attributes: Annotated[
        str | None, Option(metavar="A,B", help="The columns to learn from. Default: all of use.")
    ]
    exclude: Annotated[str | None, Option(metavar="A,B", help="Columns not to learn from.")]


class LogOptions(SpellingOptions):
    component: Annotated[
        str | None, column("The log's ids, or A,B for a key of two columns. Default: component.")
    ]
    time: Annotated[str | None, column("The log's times. Default: time, date, or its only dates.")]
    count: Annotated[str | None, column("Faults in each row. Default: count.")]
    where: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN=A,B",
            help="Keep only these rows. Also !=, <, <=, >, >=, ~ (contains) and !~.",
        ),
    ]
    since: Annotated[
        str | None,
        Option(metavar="DATE", help="The start of observation. Leaves out earlier rows."),
    ]
    until: Annotated[
        str | None,
        Option(metavar="DATE", help="The end of observation, and now. Leaves out later rows."),
    ]
    skip_unknown: Annotated[
        bool | None, Option("--skip-unknown", help="Leave out faults on unknown ids.")
    ]


class RenewalOptions:
    replacements: Annotated[
        Path | None, Option(metavar="FILE", help="A log of renewals, with the fault log's columns.")
    ]
    replacements_where: Annotated[
        list[str] | None, Option(metavar="COLUMN=A,B", help="Keep only these rows of that log.")
    ]


def taking(*groups: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the options of these groups.

    Those that the user sets arrive as `**options`.
    """
    hints = {
        name: hint
        for group in groups
        for base in group.__mro__
        for name, hint in inspect.get_annotations(base).items()
    }

    def extend(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def extended(**given: Any) -> None:
            command(
                **{
                    name: value
                    for name, value in given.items()
                    if name not in hints or value is not None
                }
            )

        *own, _ = inspect.signature(command).parameters.values()
        added = (
            inspect.Parameter(n, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=h)
            for n, h in hints.items()
        )
        extended.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        extended.__annotations__ = command.__annotations__ | hints
        return extended

    return extend


def pair(option: str, text: str, *, last: bool = False) -> tuple[str, str]:
    """Read NAME=VALUE, at the first equals sign or the `last`."""
    name, equals, value = (
        piece.strip() for piece in (text.rpartition("=") if last else text.partition("="))
    )
    if not (name and equals):
        raise InputError(f"{option} {quote(text)}: write it as NAME=VALUE.")
    return name, value


def pairs(option: str, texts: list[str] | None, *, last: bool = False) -> dict[str, str]:
    found: dict[str, str] = {}
    for name, value in (pair(option, text, last=last) for text in texts or ()):
        if found.setdefault(name, value) != value:
            raise InputError(f"{option}: {quote(name)} is given two values. Keep one.")
    return found


def load(path: Path, changes: list[str] | None) -> "Scenario":
    return diagsim.load(path, changes=pairs("--set", changes))
