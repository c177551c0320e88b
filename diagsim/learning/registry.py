"""Learners by name, and the checks on what one returns."""

import inspect
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from importlib import import_module
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from diagsim.common.errors import InputError, quote, unknown

if TYPE_CHECKING:
    from diagsim.common.arrays import Floats
    from diagsim.learning.evidence import Ages, Evidence, Learner

LEARNERS = {
    "uniform": "diagsim.learning.uniform:Uniform",
    "frequency": "diagsim.learning.frequency:Frequency",
    "laplace": "diagsim.learning.laplace:Laplace",
    "presumption-tree": "diagsim.learning.presumption_tree:PresumptionTree",
    "log-linear": "diagsim.learning.log_linear:LogLinear",
    "blend": "diagsim.learning.blend:Blend",
}
DEFAULT_LEARNER = "blend"
KNOWN = "known"
NAMES = (*LEARNERS, KNOWN)

# A built-in learner's name, `module:Class`, a class, or a configured instance.
LearnerChoice: TypeAlias = Union[str, type, "Learner"]

_LONGEST_SETTING = 40
_CHANGING_PATH = threading.RLock()


def learner_name(choice: LearnerChoice) -> str:
    """What to call a learner. An instance shows its settings, as in `LogLinear(spreads=(0.5,))`."""
    if isinstance(choice, str):
        return choice
    if isinstance(choice, type):
        return choice.__name__
    return f"{type(choice).__name__}({', '.join(_settings(choice))})"


def by_name(choices: Iterable[LearnerChoice]) -> dict[str, LearnerChoice]:
    """The learners in order, each once. Those that would share a name are numbered."""
    named: dict[str, LearnerChoice] = {}
    for choice in choices:
        name = learner_name(choice)
        if isinstance(choice, str):
            named.setdefault(name, choice)
        elif not any(choice is other for other in named.values()):
            names = chain([name], (f"{name} #{number}" for number in count(2)))
            named[next(free for free in names if free not in named)] = choice
    return named


def _settings(learner: object) -> Iterator[str]:
    """Its constructor's arguments that it keeps under their own names, unless they are defaults."""
    for name, parameter in inspect.signature(type(learner).__init__).parameters.items():
        value = getattr(learner, name, parameter.default)
        text = getattr(value, "__name__", None) or repr(value)
        if value is not parameter.default and text != repr(parameter.default):
            # A default repr holds an address, which would differ from one run to the next.
            is_plain = len(text) <= _LONGEST_SETTING and "<" not in text and "\n" not in text
            yield f"{name}={text if is_plain else '...'}"


def new_learner(choice: LearnerChoice, truth: "Floats | None" = None) -> "Learner":
    """A learner that is the caller's own to fit: a class is called, and an instance is copied.

    `truth` is a scenario's own probabilities. Only `known` is ever shown them.
    """
    if is_known(choice):
        from diagsim.learning.known import Known

        if truth is None:
            raise InputError(
                "the learner `known` needs a scenario's probabilities. Choose another."
            )
        return Known(truth)
    given: Any = _load(LEARNERS.get(choice, choice)) if isinstance(choice, str) else choice

    def refusal(problem: str) -> InputError:
        return InputError(f"learner {quote(learner_name(choice))}: {problem}")

    if not callable(getattr(given, "fit", None)):
        raise refusal("must be a class with a method fit(evidence), or an instance of one.")
    try:
        learner: Learner = given() if isinstance(given, type) else deepcopy(given)
    except TypeError as error:
        raise refusal(
            f"{error}. Give its arguments defaults, or pass an instance."
            if isinstance(given, type)
            else f"it cannot be copied for each fit ({error}). Make that part inside `fit`."
        ) from error
    return learner


def is_known(choice: LearnerChoice | None) -> bool:
    """Whether this is the learner that is shown a scenario's own probabilities."""
    return isinstance(choice, str) and choice == KNOWN


def _load(name: str) -> Any:
    """What `module:Class` names."""
    module, colon, attribute = name.partition(":")
    if not colon:
        raise InputError(f"{unknown('learner', name, NAMES)} Your own is written module:Class.")
    try:
        with nullcontext() if name in LEARNERS.values() else _current_folder_on_path():
            return getattr(import_module(module.removesuffix(".py")), attribute)
    except (ImportError, AttributeError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(
            f"learner {quote(name)}: {error}. Name a class in an installed module, "
            "or in a file in the current folder."
        ) from None


@contextmanager
def _current_folder_on_path() -> Iterator[None]:
    """Let imports find the current folder, as Python does and an installed command does not."""
    folder = str(Path.cwd())
    with _CHANGING_PATH:
        is_missing = folder not in sys.path
        if is_missing:
            sys.path.append(folder)
        try:
            yield
        finally:
            if is_missing and folder in sys.path:
                sys.path.remove(folder)


def probabilities(learner: "Learner", evidence: "Evidence") -> "Floats":
    """Fit the learner, and return each component's share of the next fault."""
    return _as_shares(learner, "fit", learner.fit(evidence), len(evidence.inventory))


def follows_ages(learner: "Learner") -> bool:
    """Whether a fitted learner's weights change with the ages of the units."""
    return hasattr(learner, "weights_at") and getattr(learner, "uses_ages", True)


def probabilities_at(learner: Any, ages: "Ages", hours: float) -> "Floats":
    """Return the shares of the faults in some hours, by a learner that `follows_ages`."""
    return _as_shares(learner, "weights_at", learner.weights_at(ages, hours), len(ages.age))


def _as_shares(learner: object, method: str, returned: object, components: int) -> "Floats":
    import numpy as np

    weights = np.asarray(returned, float)
    total = weights.sum()
    if weights.shape != (components,) or not 0 < total < np.inf or weights.min() < 0:
        raise InputError(
            f"learner {type(learner).__name__}: {method} must return {components:,} finite "
            "weights, one for each component, none negative and not all 0."
        )
    return np.asarray(weights / total)
