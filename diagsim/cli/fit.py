from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import diagsim
from diagsim.cli import options as shared
from diagsim.cli.output import say, show


class FitOptions:
    distribution: Annotated[
        str | None,
        Option(metavar="NAME", help="weibull, lognormal, exponential or gamma. Default: auto."),
    ]
    by: Annotated[str | None, Option(metavar="A,B", help="Fit each group of these columns.")]
    covariates: Annotated[
        str | None, Option(metavar="A,B", help="Fit the effects of these columns on life.")
    ]
    mode: Annotated[str | None, shared.column("Fit each failure mode that this column names.")]
    planned_cost: Annotated[
        float | None, Option(metavar="COST", help="Of a planned replacement, to find the best age.")
    ]
    failure_cost: Annotated[float | None, Option(metavar="COST", help="Of a failure, in all.")]
    repair: Annotated[
        str | None,
        Option(metavar="KIND", help="replace, or minimal for units that are mended and stay old."),
    ]
    within: Annotated[
        str | None,
        Option(metavar="DURATION", help="How far to forecast mended units. Default: 1 year."),
    ]


class LifeTableOptions:
    time: Annotated[str | None, shared.column("A life table's ages, or a log's times.")]
    failed: Annotated[
        str | None, shared.column("Which units failed, or COLUMN=A,B for those that did.")
    ]
    after: Annotated[str | None, shared.column("The age after which a failure came.")]
    entry: Annotated[str | None, shared.column("The age at which observation began.")]
    count: Annotated[str | None, shared.column("Units or faults in each row. Default: count.")]


@shared.taking(
    FitOptions, shared.UnitOptions, shared.LogOptions, LifeTableOptions, shared.RenewalOptions
)
def command(
    data: Annotated[
        Path, Argument(metavar="TABLE", help="A life table, an inventory, or a fault log alone.")
    ],
    faults: shared.FaultsFile = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the table, a picture, or a starting scenario (.yaml)."),
    ] = None,
    json: shared.Json = False,
    **options: Any,
) -> None:
    """Fit how long units last, and when to replace them."""
    show(diagsim.fit(data, faults, out=out, **options), json)
    if out and out.suffix.lower() in (".yaml", ".yml") and not json:
        say([f"\nWrote {out}. Supply what it marks with TODO, and then simulate or optimize it."])
