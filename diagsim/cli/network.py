"""`diagsim network`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import diagsim
from diagsim.cli import options as shared
from diagsim.cli.output import show


def _limit(text: str) -> Any:
    return Option(metavar="N", help=text)


class LearnerOptions:
    """The options that choose the network's learner and its limits."""

    learner: Annotated[
        str | None,
        Option(metavar="NAME", help="targeted (default), adding-arrows, chow-liu or k2."),
    ]
    family: Annotated[str | None, Option(metavar="NAME", help="extended (default) or nuclear.")]
    max_parents: Annotated[int | None, _limit("Most parents of any column.")]
    target_parents: Annotated[int | None, _limit("Most parents of the target.")]
    rest_parents: Annotated[int | None, _limit("Most parents of each other column.")]
    target_children: Annotated[int | None, _limit("Most children of the target.")]
    rest_children: Annotated[int | None, _limit("Most children of each other column.")]
    target_complexity: Annotated[int | None, _limit("Most parameters in the target's table.")]
    rest_complexity: Annotated[int | None, _limit("Most parameters in each other table.")]
    target_beta: Annotated[
        float | None, _limit("A parent must explain more than N% of the target.")
    ]
    rest_beta: Annotated[float | None, _limit("The same for each other column.")]
    target_eta: Annotated[
        float | None, _limit("No more parents once N% of the target is explained.")
    ]
    rest_eta: Annotated[float | None, _limit("The same for each other column.")]
    beyond_chance: Annotated[
        bool | None, Option(help="Demand a gain beyond chance. Default: yes, unless a beta is 0.")
    ]


class TableOptions(shared.SpellingOptions):
    """The options that say where the cases come from, and what to ask of them."""

    controllable: Annotated[
        str | None,
        Option(metavar="A,B", help="Columns whose states to rank. Default: the target's parents."),
    ]
    bad: Annotated[
        str | None,
        Option(
            metavar="STATE",
            help="The target's bad state, or high or low. Default: high, down, or its rarest.",
        ),
    ]
    exclude: Annotated[str | None, Option(metavar="A,B", help="Columns to leave out.")]
    runs: Annotated[
        int | None, Option(help="With a scenario: histories to pool. Default: up to 200.")
    ]
    every: Annotated[
        str | None,
        Option(metavar="DURATION", help="With a scenario: between samples. Default: 1 day."),
    ]
    seed: Annotated[int | None, Option(help="With a scenario: the seed.")]


@shared.taking(LearnerOptions, TableOptions)
def command(
    table: Annotated[
        Path, Argument(metavar="TABLE", help="A table of cases, or a scenario to simulate.")
    ],
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="The column to explain. Default: System.")
    ] = None,
    given: Annotated[
        list[str] | None, Option(metavar="COLUMN=STATE", help="Evidence for a query.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write it: .bif, .dot, .json, a picture or a table."),
    ] = None,
    changes: shared.Changes = None,
    workers: shared.WorkerCount = None,
    json: shared.Json = False,
    **options: Any,
) -> None:
    """Learn a Bayesian network of what drives a column."""
    source = shared.load(table, changes) if changes else table
    evidence = shared.pairs("--given", given)
    show(
        diagsim.learn_network(
            source, target=target, given=evidence, out=out, workers=workers, **options
        ),
        json,
    )
