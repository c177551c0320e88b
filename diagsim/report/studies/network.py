"""The sentences and figures of the `network` experiment."""

from collections.abc import Iterator

from diagsim.experiments.network import Found, NextSpare, Settings
from diagsim.networks.limits import Options
from diagsim.report.account import GRUBER, Account
from diagsim.report.alternatives import points, stock_decision, weight_of
from diagsim.report.diagrams import network_graph
from diagsim.report.drawing import draw_graphs
from diagsim.report.studies import Figures
from diagsim.report.summaries.network import sentences
from diagsim.scenario.model import Scenario


def tell(scenario: Scenario, settings: Settings, found: Found) -> Account:
    findings, decision = sentences(found.analysis), None
    if spare := found.next_spare:
        findings += _proposal(spare, at_sites=bool(scenario.sites))
        if spare.after.merit.low > 0:
            weight = weight_of(spare.after, spare.before)
            decision = stock_decision(scenario, spare.after, spare.before, weight, "")
    elif settings.propose:
        findings.append("No empty shelf goes with downtime beyond chance, so no spare is proposed.")
    cases = settings.table or f"the states of {settings.runs:,} simulated histories"
    limits = [
        f"`{name}: {str(value).lower().removesuffix('.0')}`"
        for name, value in settings.model_dump(exclude_defaults=True).items()
        if name in Options.model_fields
    ]
    return Account(
        f"What explains {settings.target} in {cases}?"
        + f" The learner has {', '.join(limits)}." * bool(limits),
        findings,
        decision=decision,
        method=f"Figures 1 to 4, 9, 10 and 12 of {GRUBER}",
    )


def _proposal(spare: NextSpare, *, at_sites: bool) -> Iterator[str]:
    if shelf := spare.empty_shelf:
        yield (
            f"{shelf.column} is {shelf.state} in {shelf.given_bad:.0%} of the cases where the "
            f"system is down, and in {shelf.given_good:.1%} of the others. That is association, "
            "not proof of cause."
        )
    else:
        yield f"No {spare.part} is stocked, and its failures go most with the system being down."
    gain = spare.after.merit
    yield (
        f"Proposal: one more {spare.part}{' at each site' * at_sites}. Simulation "
        f"{'confirms' if gain.low > 0 else 'does not confirm'} a gain: availability is then "
        f"{spare.after.quoted.percent}, and on the same histories that is {points(gain)} "
        "points."
    )
    if spare.verdicts:
        agree = spare.verdicts.count((True, spare.part))
        never = sum(not was_down for was_down, _ in spare.verdicts)
        yield (
            f"Of {len(spare.verdicts):,} single histories, {agree:,} point to {spare.part}, "
            f"and {never:,} have no sample in which the system is down."
        )


def draw(found: Found) -> Figures:
    tables = found.tables
    arcs, columns = tables[""].to_dict("records"), tables["_columns"]
    names, target = list(columns["column"]), columns["column"][columns["is_target"]].iloc[0]
    title = f"Gains in bits, {tables['']['gain_bits'].sum():.4g} in all"
    figures = {"": draw_graphs(network_graph(title, arcs, names, target))}
    if "_posteriors" in tables:
        graphs = []
        for given, rows in tables["_posteriors"].groupby("given", sort=False):
            probabilities = {
                str(n): dict(zip(r["state"], r["probability"], strict=True))
                for n, r in rows.groupby("column")
            }
            graphs.append(network_graph(f"Given {given}", arcs, names, target, probabilities))
        figures["_posteriors"] = draw_graphs(*graphs)
    return figures
