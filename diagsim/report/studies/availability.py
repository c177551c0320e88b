"""The figures of the `availability` experiment."""

from diagsim.report import charts
from diagsim.report.studies import Figures, Tables


def draw(tables: Tables) -> Figures:
    return {"": charts.availability(tables[""], tables["_causes"])}
