"""Figures 1 to 4, 9, 10 and 12 of Gruber and Ben-Gal: a network of a table or of states."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import Field

from diagsim.common import progress
from diagsim.experiments.ledger import Alternative
from diagsim.experiments.outcome import Context, Outcome
from diagsim.experiments.settings import OnCases
from diagsim.networks.limits import Options
from diagsim.scenario.model import Scenario
from diagsim.scenario.settings import Name
from diagsim.scenario.shelves import comparable_costs
from diagsim.scenario.stock import with_stock

if TYPE_CHECKING:
    import pandas as pd

    from diagsim.networks.analysis import Analysis
    from diagsim.networks.levers import Lever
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


@dataclass(frozen=True)
class NextSpare:
    """The spare that the states point to, and the stock without and with it."""

    part: str
    empty_shelf: Lever | None  # How often its shelf is empty, if it is ever stocked.
    before: Alternative
    after: Alternative
    verdicts: list[tuple[bool, str | None]]  # Of single histories: ever down, and for which part.


@dataclass(frozen=True)
class Found(Outcome):
    """The network, and the next spare if one was asked for and the states point to one."""

    analysis: Analysis
    next_spare: NextSpare | None


def run(scenario: Scenario, settings: Settings, context: Context) -> Found:
    """Learn the network, and add its posteriors and a proposal if they are asked for."""
    import pandas as pd

    from diagsim.networks.analysis import analyse
    from diagsim.networks.summary import arc_table, gain_table

    scores = settings.scores(scenario, context)
    cases = scores.cases
    analysis = analyse(scores, settings, settings.target)
    network = analysis.network
    columns = pd.DataFrame({"column": cases.names, "states": cases.sizes})
    columns["is_target"] = columns.index == network.target
    tables = {"": arc_table(network), "_columns": columns}
    if len(cases) <= _SMALL_TABLE and settings.learner == "targeted":
        texts = (
            [states[code] for code in codes]
            for states, codes in zip(cases.states, cases.codes, strict=True)
        )
        tables["_cases"] = pd.DataFrame(dict(zip(cases.names, texts, strict=True)))
        tables["_gains"] = gain_table(network)
    if settings.given:
        tables["_posteriors"] = _posteriors(network, settings.given)
    spare = _propose(scenario, settings, context, network, tables) if settings.propose else None
    return Found(tables, analysis, spare)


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
    scenario: Scenario,
    settings: Settings,
    context: Context,
    network: Network,
    tables: dict[str, pd.DataFrame],
) -> NextSpare | None:
    """Find the next spare, and add the tables of the evidence for it."""
    import pandas as pd

    from diagsim.common.estimates import Estimate
    from diagsim.evaluation.state_columns import STOCK_PREFIX
    from diagsim.networks.summary import lever_table
    from diagsim.spares.drivers import levers_of, stock_columns
    from diagsim.spares.next_spare import propose

    levers = levers_of(network.scores, stock_columns(scenario, network.cases))
    tables["_levers"] = lever_table(levers)
    proposal = propose(scenario, network.scores, context.seed, context.workers)
    if proposal is None:
        return None
    if verdicts := list(_single_histories(scenario, settings, context)):
        names = [(part or "no shelf") if was_down else "never down" for was_down, part in verdicts]
        counts = pd.Series(names).value_counts().rename_axis("points_to").rename("histories")
        tables["_single_histories"] = counts.reset_index()
    designs = [scenario, with_stock(scenario, proposal.stock)]
    before, after = (
        Alternative(name, design, cost, context.ledger.enter(design, level), gain)
        for name, design, cost, level, gain in zip(
            ("today", "proposed"),
            designs,
            comparable_costs(designs),
            (proposal.availability_before, proposal.availability_after),
            (Estimate.exact(0), proposal.gain),
            strict=True,
        )
    )
    column = STOCK_PREFIX + proposal.part
    empty = (
        own
        for own in levers
        if own.column == column and own.excess > 0 and not network.cases.bounds[column][own.code][0]
    )
    return NextSpare(proposal.part, next(empty, None), before, after, verdicts)


def _single_histories(
    scenario: Scenario, settings: Settings, context: Context
) -> Iterator[tuple[bool, str | None]]:
    """For each history alone, whether the system is ever down, and the part that it points to."""
    from diagsim.evaluation.logs import StateTables
    from diagsim.evaluation.state_columns import DOWN, SYSTEM_COLUMN
    from diagsim.spares.drivers import shortest_part, state_scores

    states = StateTables(scenario, settings.every)
    with progress.task("Single histories", settings.single_histories) as advance:
        for run in range(settings.single_histories):
            alone = state_scores(states, context.seed, 1, context.workers.here(), first_run=run)
            was_down = DOWN in alone.cases.states[alone.cases.variable(SYSTEM_COLUMN)]
            # The paper reads one history by eye, with no test against chance.
            yield was_down, shortest_part(scenario, alone, beyond_chance=False)
            advance(1)
