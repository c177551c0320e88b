"""The sentences and figures of the `weak_points` experiment."""

from itertools import islice

from diagsim.experiments.weak_points import Found, Settings
from diagsim.report.account import HINTED, Account, Decision
from diagsim.report.studies import Figures
from diagsim.report.summaries import weak_points as words
from diagsim.report.weak_point_charts import weak_points
from diagsim.scenario.model import Scenario


def tell(scenario: Scenario, settings: Settings, outcome: Found) -> Account:
    found, is_rough = outcome.analysed.found, outcome.analysed.is_rough
    assumed = (
        *words.of_scenario(scenario, outcome.analysed),
        *words.left_out(found, settings.cut_sets),
    )
    findings = [
        *words.findings(found, "the downtime", is_rough=is_rough),
        "Assumed: " + " ".join(assumed),
    ]
    decision = None
    for name, own in islice(found.importance.items(), 1):
        if own.fussell_vesely > 0 and not is_rough:
            gain = f"If it never failed, about {own.fussell_vesely:.0%} of the downtime would go."
            decision = Decision(
                "weak point", f"Make {name} more reliable, or back it up.", gain, HINTED
            )
    question = "Which components can bring a system down, alone or together, and which matter most?"
    return Account(question, findings, list(words.grids(found, "Component")), decision)


def draw(outcome: Found) -> Figures:
    return {"": weak_points(outcome.analysed.found)}
