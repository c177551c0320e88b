"""HTML pages. Each is one file that needs no network, and every user's text in it is escaped."""

from __future__ import annotations

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from diagsim.common.summary import Summary
from diagsim.report.names import SHORT, span

GENERATOR_MARK = '<meta name="generator" content="diagsim">'

_templates = Environment(
    loader=PackageLoader("diagsim.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


def _with_code(text: str) -> Markup:
    """Escape a sentence, and set what stands in backticks as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


_templates.filters["with_code"] = _with_code
_templates.tests["long"] = lambda cell: span(cell) > SHORT


def render(template: str, **values: Any) -> str:
    """Fill in the template of this name."""
    return _templates.get_template(f"{template}.html").render(**values)


def summary_html(summary: Summary) -> str:
    """A result's summary as a notebook shows it."""
    return render("summary", summary=summary)
