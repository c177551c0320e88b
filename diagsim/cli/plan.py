from pathlib import Path
from typing import Annotated, Any

from typer import Option

import diagsim
from diagsim.cli import options as shared
from diagsim.cli.output import show
from diagsim.diagnosis.strategies import DEFAULT_CONFIDENCE


@shared.taking(shared.LogOptions, shared.RenewalOptions)
def command(
    scenario: shared.ScenarioFile,
    strategy: Annotated[
        str, Option(metavar="NAME", help="entropy, lookahead, optimal or auto.")
    ] = "auto",
    symptom: shared.Symptom = None,
    confidence: shared.Confidence = DEFAULT_CONFIDENCE,
    faults: shared.Faults = None,
    learner: shared.Learner = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Write it: .html for a technician, .png, .svg, .pdf, .dot or .json.",
        ),
    ] = None,
    changes: shared.Changes = None,
    json: shared.Json = False,
    **options: Any,
) -> None:
    """Make the decision tree of tests that finds a fault."""
    loaded = shared.load(scenario, changes)
    show(
        diagsim.plan(
            loaded,
            strategy=strategy,
            symptom=symptom,
            confidence=confidence,
            faults=faults,
            learner=learner,
            out=out,
            **options,
        ),
        json,
    )
