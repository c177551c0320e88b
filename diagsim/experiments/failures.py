"""What goes wrong in a run, held back until all the work that can be done has been."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from diagsim.common.errors import InputError, Problem
from diagsim.common.options import spelled
from diagsim.scenario.document import problem_at
from diagsim.scenario.model import Scenario
from diagsim.scenario.settings import ExperimentSettings


class Failures:
    """The errors of a run so far."""

    def __init__(self) -> None:
        self._errors: list[Exception] = []

    @contextmanager
    def noted(self) -> Iterator[None]:
        """Note an error in the block, and go on after it."""
        try:
            yield
        except Exception as error:
            self._errors.append(error)

    @contextmanager
    def of_experiment(
        self, scenario: Scenario, at: int, settings: ExperimentSettings
    ) -> Iterator[list[str]]:
        """Note an error as that of the experiment at this place. Yields a list for its causes."""
        source, causes = scenario.source, list[str]()
        place = ("experiments", at) if at < len(scenario.experiments) else ()
        with self.noted():
            try:
                with spelled(partial(_as_key, settings if place else None)):
                    yield causes
            except InputError as error:
                causes += (_cause(problem, source.label) for problem in error.problems)
                problems = (problem_at(source.label, source.document, place, own) for own in causes)
                raise InputError(*problems) from None
            except Exception as error:
                causes.append(f"{type(error).__name__}: {error}")
                raise

    def raise_any(self, closing: str) -> None:
        """Raise the first error that is not the input's fault, or else all the problems as one."""
        problems: list[Problem] = []
        for error in self._errors:
            if not isinstance(error, InputError):
                raise error
            problems += error.problems
        if problems:
            raise InputError(*problems, closing=closing)


def _cause(problem: Problem, scenario_file: str) -> str:
    """A problem without the scenario's file, which the experiment's own place will name."""
    if problem.source == scenario_file:
        problem = replace(problem, source=None, line=None)
    return str(problem)


def _as_key(settings: ExperimentSettings | None, name: str, value: object) -> str:
    """Spell an option as the key that the experiment has for it."""
    key = f"experiments.{settings.label}.{name}" if settings else name
    return f"`{key}`" if value is None else f"`{key}: {value}`"
