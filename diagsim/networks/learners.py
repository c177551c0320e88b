"""Network learners by name."""

from diagsim.common.errors import InputError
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
    if target is None and (
        options.learner == "targeted"
        or options.limits_given("target") != options.limits_given("rest")
    ):
        raise InputError(f"{scores.cases.source}: name the column to explain with --target.")
    limits = {**options.limits_given("target"), **options.limits_given("rest")}
    if options.learner == "chow-liu" and (limits.pop("parents", 1) == 0 or limits):
        raise InputError("chow-liu gives each column one parent, and takes no limits. Remove them.")
    network = Network(scores, options, target)
    LEARNERS[options.learner](network)
    return network
