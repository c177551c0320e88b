import shlex
import sys
from dataclasses import replace
from typing import Annotated, Any

from typer import Option

import diagsim
from diagsim.cli import options as shared
from diagsim.cli.output import say, show
from diagsim.common.errors import InputError
from diagsim.diagnosis.strategies import DEFAULT_CONFIDENCE

_ANSWERS = {
    "pass": "pass",
    "p": "pass",
    "fail": "fail",
    "f": "fail",
    "skip": "skip",
    "s": "skip",
    "cannot": "skip",
    "c": "skip",
    "undo": "undo",
    "u": "undo",
    "quit": "quit",
    "q": "quit",
}
_PROMPT = "[p]ass, [f]ail, [s]kip if you cannot run it, [u]ndo or [q]uit? "


@shared.taking(shared.LogOptions)
def command(
    scenario: shared.ScenarioFile,
    observed: Annotated[
        list[str] | None,
        Option(metavar="TEST=RESULT", help="A result so far: pass, fail, or skip."),
    ] = None,
    symptom: shared.Symptom = None,
    confidence: shared.Confidence = DEFAULT_CONFIDENCE,
    faults: shared.Faults = None,
    learner: shared.Learner = None,
    changes: shared.Changes = None,
    json: shared.Json = False,
    **options: Any,
) -> None:
    """Find a fault, one test at a time."""
    results = [shared.pair("--observed", text, last=True) for text in observed or ()]
    loaded = shared.load(scenario, changes)
    investigation = diagsim.Investigation(
        loaded, symptom=symptom, confidence=confidence, faults=faults, learner=learner, **options
    )
    if json:
        show(investigation.diagnose(results), as_json=True)
    else:
        _converse(investigation, results)


def _converse(investigation: "diagsim.Investigation", results: list[tuple[str, str]]) -> None:
    """Ask for each test's result in turn, until the fault is found or the user stops."""
    diagnosis = investigation.diagnose(results)
    while True:
        say(diagnosis.summary())
        if diagnosis.next_test is None and not (results and sys.stdin.isatty()):
            return
        answer = _ask(results) if diagnosis.next_test else _ask_at_the_end()
        if answer == "quit":
            say([f"Stopped.{_how_to_resume(results)}"] if diagnosis.next_test else [])
            return
        if answer != "undo":
            results.append((diagnosis.next_test or "", answer))
        else:
            say(
                [
                    f"Took back {'='.join(results.pop())}."
                    if results
                    else "There is nothing to undo."
                ]
            )
        sys.stdout.write("\n")
        diagnosis = replace(investigation.diagnose(results), notes=[])


def _ask(results: list[tuple[str, str]]) -> str:
    while True:
        try:
            words = input(_PROMPT).lower().split()
        except EOFError:
            raise InputError(
                f"the input ended before the fault was found.{_how_to_resume(results)}"
            ) from None
        if words and words[0] in _ANSWERS:
            return _ANSWERS[words[0]]
        say(["Answer pass, fail, skip, undo or quit."])


def _ask_at_the_end() -> str:
    """Offer to undo the last result, which can be mistyped too."""
    try:
        return (
            "undo"
            if input("Press Enter to finish, or [u]ndo? ").strip().lower() in ("u", "undo")
            else "quit"
        )
    except EOFError:
        return "quit"


def _how_to_resume(results: list[tuple[str, str]]) -> str:
    words = [f"--observed={test}={result}" for test, result in results]
    return f" To go on from here, give: {shlex.join(words)}" if results else ""
