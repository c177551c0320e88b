"""Figures 1 to 4, 9, 10 and 12 of Gruber and Ben-Gal: a network of a table or of states."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pydantic import Field

from diagsim.common import progress
from diagsim.experiments.outcome import Context, Outcome
from diagsim.experiments.settings import OnCases
from diagsim.networks.limits import Options
from diagsim.scenario.model import Scenario
from diagsim.scenario.settings import Name

if TYPE_CHECKING:
    import pandas as pd

    from diagsim.networks.network import Network

_SMALL_TABLE = 100


class Settings(OnCases, Options):
    """A network of a table, or of the scenario's simulated states."""

    given: list[dict[str, Name]] = Field([], description="Evidence to show the posteriors for.")
    propose: bool = Field(False, description="Propose the next spare, and test it by simulation.")
    single_histories: int = Field(
        0, ge=0, le=10_000, description="With propose: how many to try one at a time."
    )

    def problems(self, scenario: Scenario) -> Iterator[tuple[str, str]]:
        yield from super().problems(scenario)
        if self.table and self.propose:
            yield "propose", "needs the scenario's own states. Delete `table`."


def run(scenario: Scenario, settings: Settings, context: Context) -> Outcome:
    """Learn the network, and add its posteriors and a proposal if they are asked for."""
    import pandas as pd

    from diagsim.networks.analysis import analyse
    from diagsim.networks.summary import arc_table, gain_table, sentences

    scores = settings.scores(scenario, context)
    cases = scores.cases
    analysis = analyse(scores, settings, settings.target)
    network = analysis.network
    columns = pd.DataFrame({"column": cases.names, "states": cases.sizes})
    columns["is_target"] = columns.index == network.target
    outcome = Outcome(sentences(analysis), {"": arc_table(network), "_columns": columns})
    if len(cases) <= _SMALL_TABLE and settings.learner == "targeted":
        texts = (
            [states[code] for code in codes]
            for states, codes in zip(cases.states, cases.codes, strict=True)
        )
        outcome.tables["_cases"] = pd.DataFrame(dict(zip(cases.names, texts, strict=True)))
        outcome.tables["_gains"] = gain_table(network)
    if settings.given:
        outcome.tables["_posteriors"] = _posteriors(network, settings.given)
    if settings.propose:
        _propose(scenario, settings, context, network, outcome)
    return outcome


def _posteriors(network: Network, assignments: list[dict[str, str]]) -> pd.DataFrame:
    """A row for each evidence, column and state."""
    import pandas as pd

    from diagsim.networks.inference import posteriors

    return pd.DataFrame(
        {
            "given": ", ".join(f"{k} = {v}" for k, v in given.items()),
            "column": name,
            "state": state,
            "probability": p,
        }
        for given in assignments
        for name, probabilities in posteriors(network, given)[0].items()
        for state, p in probabilities.items()
    )


def _propose(
    scenario: Scenario, settings: Settings, context: Context, network: Network, outcome: Outcome
) -> None:
    """Add the next spare to the outcome, and how often single histories point to it."""
    import pandas as pd

    from diagsim.evaluation.logs import StateTables
    from diagsim.evaluation.state_columns import DOWN, SYSTEM_COLUMN
    from diagsim.networks.summary import lever_sentence, lever_table
    from diagsim.spares.drivers import levers_of, shortest_part, state_scores, stock_columns
    from diagsim.spares.next_spare import propose

    levers = levers_of(network.scores, stock_columns(scenario, network.cases))
    outcome.tables["_levers"] = lever_table(levers)
    proposal = propose(scenario, network.scores, context.seed, context.workers)
    if proposal is None:
        outcome.findings.append(
            "No empty shelf goes with downtime beyond chance, so no spare is proposed."
        )
        return
    outcome.findings.extend([lever_sentence(levers, SYSTEM_COLUMN, DOWN), proposal.sentence])
    tables, verdicts = StateTables(scenario, settings.every), []
    with progress.task("Single histories", settings.single_histories) as advance:
        for run in range(settings.single_histories):
            alone = state_scores(tables, context.seed, 1, context.workers.here(), first_run=run)
            was_down = DOWN in alone.cases.states[alone.cases.variable(SYSTEM_COLUMN)]
            # The paper reads one history by eye, with no test against chance.
            part = shortest_part(scenario, alone, beyond_chance=False)
            verdicts.append((part or "no shelf") if was_down else "never down")
            advance(1)
    if verdicts:
        counts = pd.Series(verdicts).value_counts().rename_axis("points_to").rename("histories")
        outcome.tables["_single_histories"] = counts.reset_index()
        outcome.findings.append(
            f"Of {len(verdicts)} single histories, "
            f"{verdicts.count(proposal.part)} point to {proposal.part}, "
            f"and {verdicts.count('never down')} have no sample in which the system is down."
        )
