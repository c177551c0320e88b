"""Guided diagnosis at a keyboard."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Literal, TypeAlias

from diagsim.cli.output import say
from diagsim.common.errors import InputError
from diagsim.common.summary import printable
from diagsim.diagnosis.history import NEW_OCCASION, REPLACED, SKIP, Step
from diagsim.report.summaries.diagnosis import to_replace_at_once

if TYPE_CHECKING:
    from diagsim import Diagnosis, Investigation

# The steps that one answer stands for, or a command.
Answer: TypeAlias = list[Step] | Literal["undo", "quit"]

_COMMANDS: dict[str, Answer] = {"undo": "undo", "u": "undo", "quit": "quit", "q": "quit"}
_SKIPS = (SKIP, "s", "cannot", "c")


def converse(investigation: Investigation, given: list[Step]) -> None:
    """Ask for each result in turn, until the fault is cleared or the user stops."""
    answers, said = [[step] for step in given], set[str]()
    is_listening = sys.stdin.isatty()  # A pipe that has given no answer may never give one.
    has_answered = False
    while True:
        steps = list(chain.from_iterable(answers))
        try:
            diagnosis = investigation.diagnose(steps)
        except InputError as error:
            if not has_answered:
                raise
            # An answer that the model cannot explain must not lose the ones before it.
            say([f"Took back {'='.join(answers.pop()[-1])}: {error}"])
            has_answered = False
            continue
        say(replace(diagnosis, notes=[n for n in diagnosis.notes if n not in said]).summary())
        said.update(diagnosis.notes)
        if diagnosis.next_test is not None:
            answer, is_listening = _ask_for_result(investigation, diagnosis, steps), True
        else:
            answer = _ask_at_the_end(diagnosis) if is_listening else "quit"
        if answer == "quit":
            if diagnosis.next_test is not None:
                say([f"Stopped.{_how_to_resume(steps)}"])
            elif diagnosis.replace and not is_listening:
                next_step = _as_options(
                    [(name, REPLACED) for name in to_replace_at_once(diagnosis)]
                )
                say([f"If the fault stays, add: {next_step}"])
            return
        has_answered = answer != "undo"
        if answer != "undo":
            answers.append(answer)
        elif answers:
            say([f"Took back {'='.join(answers.pop()[-1])}."])
        else:
            say(["There is nothing to undo."])
        sys.stdout.write("\n")


def _ask_for_result(
    investigation: Investigation, diagnosis: Diagnosis, steps: list[Step]
) -> Answer:
    """Ask for the next test's result. An outcome's first letter will do, where that is clear."""
    test, outcomes = diagnosis.next_test or "", diagnosis.outcomes
    setting = [NEW_OCCASION, *diagnosis.next_inputs.items()] if diagnosis.next_inputs else []
    letters = [name[0].lower() for name in (*outcomes, *_SKIPS, *_COMMANDS)]
    short = {name[0].lower(): name for name in outcomes if letters.count(name[0].lower()) == 1}
    shown = [
        f"[{name[0]}]{name[1:]}" if name in short.values() and name.isalpha() else name
        for name in outcomes
    ]

    def understood(text: str) -> Answer | None:
        word = text.split()[0].lower()
        for spelling in text, short.get(word, word):
            try:
                if word != REPLACED:
                    return [*setting, (test, investigation.outcome(test, spelling))]
            except InputError:
                continue
        return [(test, SKIP)] if word in _SKIPS else _COMMANDS.get(word)

    try:
        return _ask(
            f"{', '.join(shown) or 'Its value'}, [s]kip if you cannot run it, [u]ndo or [q]uit? ",
            lambda text: understood(text) if text else None,
            f"Answer {', '.join(outcomes) or 'with its value'}, skip, undo or quit.",
        )
    except EOFError:
        raise InputError(
            f"the input ended before the fault was found.{_how_to_resume(steps)}"
        ) from None


def _ask_at_the_end(diagnosis: Diagnosis) -> Answer:
    """Ask whether the first replacement helped. The last result can be mistyped too."""
    answers: dict[str, Answer] = {"": "quit", "y": "quit", "yes": "quit", **_COMMANDS}
    prompt, hint = "Press Enter to finish, or [u]ndo? ", "Press Enter, or answer undo."
    if names := to_replace_at_once(diagnosis):
        answers["n"] = answers["no"] = [(name, REPLACED) for name in names]
        replaced = names[0] if len(names) == 1 else "those"
        prompt = f"With {replaced} replaced, is the fault gone? [y]es, [n]o, [u]ndo or [q]uit? "
        hint = "Answer yes, no, undo or quit."
    try:
        return _ask(prompt, lambda text: answers.get(text.lower()), hint)
    except EOFError:
        sys.stdout.write("\n")
        return "quit"


def _ask(prompt: str, understood: Callable[[str], Answer | None], hint: str) -> Answer:
    while (answer := understood(input(printable(prompt)).strip())) is None:
        say([hint])
    return answer


def _how_to_resume(steps: list[Step]) -> str:
    return f" To go on from here, give: {_as_options(steps)}" if steps else ""


def _as_options(steps: list[Step]) -> str:
    return shlex.join(f"--observed={name}={result}" for name, result in steps)
