"""The sentences and figures of the `lives` experiment."""

import math

from diagsim.common.errors import counted, listing
from diagsim.experiments.lives import Settings
from diagsim.experiments.outcome import Outcome
from diagsim.report.account import HINTED, Account, Decision
from diagsim.report.axes import band, in_time_unit, labels, percents
from diagsim.report.studies import Figures
from diagsim.report.style import BLUE, PAGE_WIDTH, Figure
from diagsim.report.summaries.description import fitted_lives
from diagsim.scenario.model import Scenario

_MOST_DRAWN, _ACROSS = 9, 3


def tell(scenario: Scenario, settings: Settings, outcome: Outcome) -> Account:
    lives = outcome.tables[""].to_dict("records")
    wearing = [row["part"] for row in lives if row.get("shape_low", 0) > 1]
    young = [row["part"] for row in lives if row.get("shape_high", 1) < 1]
    unfailed = [row["part"] for row in lives if not row["failures"]]
    kinds = {
        "These wear out, and fail faster with age": wearing,
        "Young units of these fail fastest": young,
        "These have no failure on record, so their lives have only a lower bound": unfailed,
    }
    failures = counted(sum(row["failures"] for row in lives), "failure")
    findings = [
        f"The lives of {counted(len(lives), 'part')} are fitted to {failures}. Each history draws "
        "its lives from all that the records allow.",
        *(f"{what}: {listing(names)}." for what, names in kinds.items() if names),
    ]
    decision = None
    if neglected := [name for name in wearing if not scenario.parts[name].is_maintained]:
        decision = Decision(
            "planned replacement",
            f"Weigh replacing these before they fail: {listing(neglected)}.",
            "They wear out, and now run to failure. `diagsim optimize` can search for the ages "
            "that pay, if any do.",
            HINTED,
        )
    question = "How long do units last, going by the records?"
    return Account(question, findings, fitted_lives(scenario), decision)


def draw(outcome: Outcome) -> Figures:
    lives, curves = outcome.tables[""], outcome.tables["_failed"]
    parts = lives.nlargest(_MOST_DRAWN, "failures")["part"]
    titles, across = labels(parts, 24), min(len(parts), _ACROSS)
    down, lines = math.ceil(len(parts) / across), max(text.count("\n") for text in titles)
    figure = Figure(figsize=(PAGE_WIDTH, 0.5 + down * (1.9 + 0.17 * lines)))
    for at, (part, title) in enumerate(zip(parts, titles, strict=True)):
        axes, rows = figure.add_subplot(down, across, at + 1), curves[curves["part"] == part]
        ages, name = in_time_unit(rows["age_hours"], "Operating age")
        band(axes, ages, rows["failed"], rows["low"], rows["high"], color=BLUE)
        axes.set(title=title, xlabel=name, ylim=(0, 1))
        axes.locator_params(axis="x", nbins=4)
        percents(axes.yaxis)
    some = f": the {len(parts)} parts with the most failures" * (len(parts) < len(lives))
    figure.suptitle(f"Units failed (%), with 95% intervals{some}", size=10)
    return {"": figure}
