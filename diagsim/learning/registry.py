"""Learners by name, and the checks on what one returns."""

import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from diagsim.common.errors import InputError, quote, unknown

if TYPE_CHECKING:
    from diagsim.common.arrays import Floats
    from diagsim.learning.evidence import Evidence, Learner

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

LearnerChoice: TypeAlias = str | type


def learner_name(choice: LearnerChoice) -> str:
    return choice if isinstance(choice, str) else choice.__name__


def new_learner(choice: LearnerChoice, truth: "Floats | None" = None) -> "Learner":
    """`truth` is a scenario's own probabilities. Only `known` is ever shown them."""
    if choice == KNOWN:
        from diagsim.learning.known import Known

        if truth is None:
            raise InputError(
                "the learner `known` needs a scenario's probabilities. Choose another."
            )
        return Known(truth)
    made_by: Any = _load(LEARNERS.get(choice, choice)) if isinstance(choice, str) else choice
    if not (isinstance(made_by, type) and callable(getattr(made_by, "fit", None))):
        raise InputError(f"learner {quote(choice)}: must be a class with a method fit(evidence).")
    learner: Learner = made_by()
    return learner


def _load(name: str) -> Any:
    module, colon, attribute = name.partition(":")
    if not colon:
        raise InputError(f"{unknown('learner', name, NAMES)} Your own is written module:Class.")
    # Python itself looks in the current folder, but an installed command does not.
    if name not in LEARNERS.values() and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return getattr(import_module(module.removesuffix(".py")), attribute)
    except (ImportError, AttributeError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(
            f"learner {quote(name)}: {error}. Name a class in an installed module, "
            "or in a file in the current folder."
        ) from None


def probabilities(learner: "Learner", evidence: "Evidence") -> "Floats":
    """Each component's share of the next fault."""
    import numpy as np

    weights = np.asarray(learner.fit(evidence), float)
    total = weights.sum()
    if weights.shape != (len(evidence.inventory),) or not 0 < total < np.inf or weights.min() < 0:
        raise InputError(
            f"learner {type(learner).__name__}: fit must return {len(evidence.inventory):,} finite "
            "weights, one for each component, none negative and not all 0."
        )
    return np.asarray(weights / total)
