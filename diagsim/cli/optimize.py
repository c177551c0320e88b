"""`diagsim optimize`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import diagsim
from diagsim.cli import options as shared
from diagsim.cli.output import progress_bars, show
from diagsim.common.estimates import DEFAULT_SEED


def _availability(text: str) -> float:
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def command(
    scenario: shared.ScenarioFile,
    budget: Annotated[
        float | None, Option(metavar="COST", help="The most that the whole stock may cost.")
    ] = None,
    target: Annotated[
        float | None,
        Option(metavar="SHARE", parser=_availability, help="The least to reach: 0.999 or 99.9%."),
    ] = None,
    aim: Annotated[
        Literal["availability", "production"],
        Option(help="What the stock is to raise. Production needs a demand."),
    ] = "availability",
    preventive: Annotated[
        str,
        Option(metavar="PARTS", help="Search these parts' replacement ages too: pump,seal."),
    ] = "",
    effort: Annotated[float, Option(help="Scales how much is simulated.")] = 1.0,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the frontier, as a table or a picture.")
    ] = None,
    shopping_list: Annotated[
        Path | None, Option(metavar="FILE", help="Write what to buy, as a table.")
    ] = None,
    changes: shared.Changes = None,
    seed: shared.Seed = DEFAULT_SEED,
    workers: shared.WorkerCount = None,
    cluster: shared.Cluster = None,
    json: shared.Json = False,
) -> None:
    """Find the stock that buys the most availability, or costs the least in all."""
    loaded = shared.load(scenario, changes)
    with progress_bars():
        result = diagsim.optimize(
            loaded,
            budget=budget,
            target=target,
            aim=aim,
            preventive=preventive,
            effort=effort,
            seed=seed,
            out=out,
            shopping_list=shopping_list,
            workers=workers,
            cluster=cluster,
        )
    show(result, json)
