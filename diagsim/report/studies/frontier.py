"""The figures of the `frontier` experiment."""

from diagsim.report import charts
from diagsim.report.studies import Figures, Tables


def draw(tables: Tables) -> Figures:
    return {"": charts.frontier(tables[""])}
