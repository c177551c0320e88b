"""The sentences and figures of the `closed_loop` experiment."""

from diagsim.common.errors import listing
from diagsim.common.estimates import Estimate
from diagsim.common.summary import Grid
from diagsim.experiments.closed_loop import Settings
from diagsim.experiments.outcome import Outcome
from diagsim.report.account import LEARNER, SEARCHED, Account, Decision
from diagsim.report.alternatives import amount, histories
from diagsim.report.axes import (
    band,
    dots,
    in_time_unit,
    labels,
    learner_looks,
    percents,
    rows_height,
)
from diagsim.report.studies import Figures
from diagsim.report.style import GREY, stacked
from diagsim.scenario.model import Scenario
from diagsim.scenario.units import readable

_Savings = dict[tuple[str, str], Estimate]  # The hours that one learner saves against another.


def tell(scenario: Scenario, settings: Settings, outcome: Outcome) -> Account:
    totals = {row["learner"]: row for row in outcome.tables[""].to_dict("records")}
    (first, *others), horizon = totals, scenario.horizon or 0
    saved: _Savings = {}
    for row in outcome.tables["_pairs"].to_dict("records") if others else ():
        hours = Estimate(row["hours_saved"], row["low"], row["high"])
        saved[row["learner"], row["against"]] = hours
        saved[row["against"], row["learner"]] = hours.scaled(-1)
    downtime = {name: horizon * (1 - row["availability"]) for name, row in totals.items()}
    findings = [
        f"With {first}, a fault takes {totals[first]['tests_per_fault']:.2f} tests, "
        f"and a system is down for {amount(downtime[first])} hours in a history.",
        *(
            f"{name} saves {_hours(saved[name, first])} of those hours."
            if saved[name, first].mean >= 0
            else f"{name} adds {_hours(saved[first, name])} to those hours."
            for name in others
        ),
    ]
    rows = [
        (name, f"{row['tests_per_fault']:.2f}", amount(downtime[name]))
        for name, row in totals.items()
    ]
    return Account(
        "How much downtime does each learner save, when tests must locate every fault? Each meets "
        f"the same {histories(settings.runs)}, and learns as it goes.",
        findings,
        [Grid("The learners", ("Learner", "Tests per fault", "Hours down"), rows)],
        _decision(downtime, saved, horizon),
    )


def _hours(saved: Estimate) -> str:
    """To a tenth of an hour, or finer where that would hide the interval."""
    return format(saved, ",.1f" if saved.high - saved.low >= 1 else ",.3f")


def _decision(downtime: dict[str, float], saved: _Savings, horizon: float) -> Decision | None:
    """Name the learner with the least downtime, if it clearly beats the baseline or is that."""
    usable = [name for name in downtime if name != "known"]  # Nobody knows the true probabilities.
    if len(usable) < 2:
        return None
    best, *others = sorted(usable, key=downtime.__getitem__)
    rival = others[0] if best == usable[0] else usable[0]
    if saved[best, rival].low <= 0:
        return None
    gain = (
        f"Against {rival}, it saves {_hours(saved[best, rival])} of the {amount(downtime[rival])} "
        f"hours that a system is down in {readable(horizon)}."
    )
    if close := [name for name in others if saved[best, name].low <= 0]:
        gain += f" Its lead over {listing(close)} may be chance."
    elif rival != others[0]:
        gain += f" It is {_hours(saved[best, others[0]])} hours ahead of the next, {others[0]}."
    return Decision(
        LEARNER, f"Learn from the faults with {best}, the best learner here.", gain, SEARCHED
    )


def draw(outcome: Outcome) -> Figures:
    totals, periods = outcome.tables[""], outcome.tables["_over_time"]
    rows_need = 0.8 + rows_height(labels(totals["learner"]))
    figure, (above, below) = stacked([rows_need, 5.4])
    saved = above.subplots()
    axes = below.subplot_mosaic([["tests", "tests"], ["up", "gain"]])
    looks = learner_looks(totals["learner"])
    for name, look in looks.items():
        rows = periods[periods["learner"] == name]
        time, time_label = in_time_unit(rows["time"])
        band(
            axes["tests"],
            time,
            rows["tests_per_fault"],
            rows["tests_low"],
            rows["tests_high"],
            **look,
        )
        band(axes["up"], time, rows["availability"], rows["low"], rows["high"], **look)
        band(axes["gain"], time, rows["gain"], rows["gain_low"], rows["gain_high"], **look)
    axes["gain"].set(
        title="Paired gain over the first",
        xlabel=time_label,
        ylabel="Percentage points",
    )
    percents(axes["gain"].yaxis)
    axes["tests"].set(
        title="Tests, with 95% intervals", xlabel=time_label, ylabel="Tests per fault"
    )
    axes["up"].set(title="Availability", xlabel=time_label, ylabel="Availability (%)")
    percents(axes["up"].yaxis)
    below.legend(
        *axes["tests"].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=3,
    )
    colours = [look["color"] for look in looks.values()]
    dots(
        saved,
        totals["learner"],
        totals["hours_saved"],
        totals["saved_low"],
        totals["saved_high"],
        colours,
    )
    saved.axvline(0, color=GREY, linewidth=0.8)
    saved.set(
        title="Paired gain over the first learner",
        xlabel="Downtime saved in one history (hours)",
    )
    return {"": figure}
