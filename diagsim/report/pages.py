"""HTML pages. Each is one file that needs no network, and every user's text in it is escaped."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from diagsim.common.summary import Grid, Summary

if TYPE_CHECKING:
    import pandas as pd

    from diagsim.report.style import Figure

GENERATOR_MARK = '<meta name="generator" content="diagsim">'
_MOST_ROWS = 60

_templates = Environment(
    loader=PackageLoader("diagsim.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


@dataclass(frozen=True)
class Image:
    """A figure that a page holds within itself."""

    name: str
    source: str
    width: int  # In CSS pixels.

    @classmethod
    def of(cls, name: str, figure: Figure) -> Image:
        source = "data:image/svg+xml;base64," + b64encode(figure.rendered("svg")).decode()
        return cls(name, source, round(figure.get_figwidth() * 96))


@dataclass(frozen=True)
class Section:
    """The part of a report that shows one experiment."""

    name: str
    findings: list[str]
    images: list[Image]
    grids: list[Grid]


def render(template: str, **values: Any) -> str:
    """Fill in the template of this name."""
    return _templates.get_template(f"{template}.html").render(**values)


def summary_html(summary: Summary) -> str:
    """A result's summary as a notebook shows it."""
    return render("summary", summary=summary)


def section(
    name: str,
    findings: list[str],
    figures: Mapping[str, Figure],
    tables: Mapping[str, pd.DataFrame],
) -> Section:
    """Make an experiment's section, from figures and tables that go by their files' names."""
    images = [Image.of(file, figure) for file, figure in figures.items()]
    return Section(name, findings, images, [_grid(file, table) for file, table in tables.items()])


def _grid(name: str, table: pd.DataFrame) -> Grid:
    """The first rows of a table, as text for a page."""
    cut = f" (the first {_MOST_ROWS} of {len(table):,} rows)" if len(table) > _MOST_ROWS else ""
    rows = [
        [
            ("" if cell != cell else f"{cell:,.6g}") if isinstance(cell, float) else str(cell)
            for cell in row
        ]
        for row in table.head(_MOST_ROWS).itertuples(index=False)
    ]
    return Grid(f"{name}.csv{cut}", list(map(str, table.columns)), rows)
