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
    observed: Annotated[
        list[str] | None,
        Option(
            metavar="TEST=RESULT",
            help="A result so far, such as pass or fail, or skip. COMPONENT=replaced says that "
            "replacing it did not help. Give them in order.",
        ),
    ] = None,
    observations: Annotated[
        Path | None,
        Option(metavar="FILE", help="Results: a row for each occasion, a column for each test."),
    ] = None,
    smallest: Annotated[
        bool, Option("--smallest", help="Only count the diagnoses with the fewest faults.")
    ] = False,
    symptom: shared.Symptom = None,
    confidence: shared.Confidence = DEFAULT_CONFIDENCE,
    faults: shared.Faults = None,
    learner: shared.Learner = None,
    changes: shared.Changes = None,
    json: shared.Json = False,
    **options: Any,
) -> None:
    """Find what is faulty, one test at a time."""
    from diagsim.cli.dialogue import converse

    results = [shared.pair("--observed", text, last=True) for text in observed or ()]
    investigation = diagsim.Investigation(
        shared.load(scenario, changes),
        observations=observations,
        symptom=symptom,
        confidence=confidence,
        faults=faults,
        learner=learner,
        **options,
    )
    if smallest:
        show(investigation.smallest(results), json)
    elif json:
        show(investigation.diagnose(results), as_json=True)
    else:
        converse(investigation, results)
