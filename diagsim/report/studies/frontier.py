"""The sentences and figures of the `frontier` experiment."""

import math
from dataclasses import replace

import pandas as pd

from diagsim.common.errors import counted
from diagsim.experiments.frontier import Found, Settings
from diagsim.experiments.ledger import Alternative
from diagsim.report import charts
from diagsim.report.account import COMPARED, GRUBER, SEARCHED, Account, Decision
from diagsim.report.alternatives import choose, stock_decision, stock_grid, stock_named
from diagsim.report.studies import Figures
from diagsim.scenario.model import Scenario


def tell(scenario: Scenario, settings: Settings, found: Found) -> Account:
    points = found.tables[""]
    ours = points[points["series"] == "frontier"]
    findings = [
        f"The frontier has {counted(len(ours), 'stock')}, at costs from {ours['cost'].min():,.0f} "
        f"to {ours['cost'].max():,.0f}. None of them is matched by a cheaper one.",
        *(_against_frontier(mark, match) for mark, match in found.marks),
    ]
    if unseen := int((ours["unavailability"] == 0).sum()):
        findings.append(
            f"No history showed any downtime with {unseen:,} of them, so 0 is only the low end of "
            "what to expect there."
        )
    if found.lacks_genetic:
        findings.append('The genetic algorithm was left out. It needs: pip install ".[genetic]"')
    return Account(
        "Which stock gives the most availability for each sum of money?",
        findings,
        [stock_grid(_quoted(found))],
        _decision(scenario, found),
        f"Figure 8 of {GRUBER}",
    )


def _against_frontier(mark: Alternative, match: Alternative | None) -> str:
    name = "Today's stock" if mark.name == "today" else f'The stock called "{mark.name}"'
    name, gives = f"{name} ({stock_named(mark.design)})", mark.quoted.percent
    if mark.outlay == math.inf:
        words = f"{name} gives {gives}, but part of it is unlimited, so it has no finite cost."
        offer = "Its nearest match on the frontier"
    else:
        words = f"{name} costs {mark.outlay:,.0f} and gives {gives}."
        offer = "The best for that money"
    if match is None:
        return words
    if match.measurement is mark.measurement:
        return f"{words} It is on the frontier."
    return (
        f"{words} {offer} ({stock_named(match.design)}) costs {match.outlay:,.0f} and gives "
        f"{match.quoted.percent}."
    )


def _quoted(found: Found) -> dict[str, Alternative]:
    """Each stock that the sentences name, once."""
    stocks = [("today", found.today), ("best", found.best), ("half the downtime", found.halving)]
    for mark, match in found.marks:
        stocks += (mark.name, mark), (f"match for {mark.name}", match)
    first = {own.measurement: (name, own) for name, own in reversed(stocks) if own}
    return {name: own for name, own in stocks if own and first[own.measurement][0] == name}


def _decision(scenario: Scenario, found: Found) -> Decision | None:
    if found.best is None:
        return None
    today, best = (_as_quoted(scenario, own) for own in (found.today, found.best))
    is_unlimited = today.outlay == math.inf
    choice = best if is_unlimited else choose([today, best], today) or today
    if scenario.outage_cost:
        why_not = "The search found no stock with a clearly lower total cost."
        return stock_decision(scenario, choice, today, SEARCHED, why_not)
    why_not = f"The search found no stock that is clearly better for its {today.outlay:,.0f}."
    if step := found.halving:
        why_not += (
            f" The cheapest that halves the downtime ({stock_named(step.design)}) costs "
            f"{step.outlay:,.0f} and gives {step.quoted.percent}."
        )
    # The best stock for today's money is no reason against a purchase that is shown to help.
    weight = COMPARED if choice is today else SEARCHED
    return stock_decision(scenario, choice, today, weight, why_not)


def _as_quoted(scenario: Scenario, stock: Alternative) -> Alternative:
    """The stock with its most precise availability as its merit, and the price of its downtime."""
    downtime = stock.quoted.complement().scaled(scenario.outage_cost)
    return replace(stock, merit=stock.quoted, running_cost=downtime)


def draw(found: Found) -> Figures:
    points, best = found.tables[""], found.best
    if best and best.measurement is not found.today.measurement:
        mark = best.merit.complement().columns("unavailability")
        points = pd.concat(
            [points, pd.DataFrame([{"series": "best", "cost": best.outlay, **mark}])]
        )
    return {"": charts.frontier(points)}
