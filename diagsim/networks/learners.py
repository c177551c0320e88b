"""Network learners by name."""

from diagsim.common.errors import InputError
from diagsim.common.options import option
from diagsim.networks import adding_arrows, chow_liu, k2, targeted
from diagsim.networks.limits import Options
from diagsim.networks.network import Network
from diagsim.networks.scores import Scores

LEARNERS = {
    "targeted": targeted.grow,
    "adding-arrows": adding_arrows.grow,
    "chow-liu": chow_liu.grow,
    "k2": k2.grow,
}


def learn(scores: Scores, options: Options, target: int | None) -> Network:
    """Grow a network of the cases with the learner, and under the limits, of the options."""
    of_target, of_rest = options.limits_given("target"), options.limits_given("rest")
    tells_target_apart = of_target != of_rest and of_target not in ({"beta": 0}, {})
    if target is None and (options.learner == "targeted" or tells_target_apart):
        raise InputError(
            f"{scores.cases.source}: name the column to explain with {option('target')}."
        )
    if options.learner == "chow-liu" and any(map(_would_bind_a_tree, (of_target, of_rest))):
        raise InputError("chow-liu gives each column one parent, and takes no limits. Remove them.")
    network = Network(scores, options, target)
    LEARNERS[options.learner](network)
    return network


def _would_bind_a_tree(limits: dict[str, float]) -> bool:
    others = limits.keys() - {"parents", "beta"}
    return bool(others or limits.get("parents") == 0 or limits.get("beta"))
