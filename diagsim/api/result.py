"""What every result can do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from diagsim.common.summary import Summary

if TYPE_CHECKING:
    from diagsim.report.style import Figure


class Result(ABC):
    """Subclasses are frozen dataclasses with `repr=False`, whose attributes are the JSON's keys."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: plain numbers, text, lists and dictionaries."""

    @abstractmethod
    def summary(self) -> Summary:
        """What the terminal, `repr` and a notebook show."""

    @abstractmethod
    def plot(self) -> Figure:
        """The result as a matplotlib figure."""

    def __repr__(self) -> str:
        from diagsim.report.text import as_text

        return as_text(self.summary())

    def _repr_html_(self) -> str:
        from diagsim.report.pages import summary_html

        return summary_html(self.summary())
