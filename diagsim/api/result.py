"""What every result can do."""

from __future__ import annotations

import json
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from diagsim.common.files import PICTURE_SUFFIXES, TABLE_SUFFIXES, write_text
from diagsim.common.summary import Summary

if TYPE_CHECKING:
    import pandas as pd

    from diagsim.report.style import Figure


class Result(ABC):
    """A frozen dataclass with `repr=False`, whose public fields are the JSON's keys.

    A field that is left out of its class's `repr` is left out of the JSON too.
    """

    def to_dict(self) -> dict[str, Any]:
        """Return the attributes as plain numbers, text, lists and dictionaries."""
        return dict(_plain(self))

    def to_json(self) -> str:
        """Return `to_dict` as one JSON document."""
        return json.dumps(self.to_dict(), allow_nan=False) + "\n"

    @abstractmethod
    def summary(self) -> Summary:
        """Return what the terminal, `repr` and a notebook show."""

    @abstractmethod
    def plot(self) -> Figure:
        """Draw the result as a matplotlib figure."""

    def _save(self, path: Path, table: Callable[[], pd.DataFrame] | None = None) -> None:
        """Write the figure, the JSON or a table, as the file's ending says."""
        if path.suffix.lower() in PICTURE_SUFFIXES:
            from diagsim.report.style import save_figure

            save_figure(self.plot(), path)
        elif table and path.suffix.lower() in TABLE_SUFFIXES:
            from diagsim.tables.writer import write_table

            write_table(table(), path)
        else:
            write_text(path, self.to_json())

    def __repr__(self) -> str:
        from diagsim.report.text import as_text

        return as_text(self.summary())

    def _repr_html_(self) -> str:
        from diagsim.report.pages import summary_html

        return summary_html(self.summary())


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if is_dataclass(value):
        public = (f.name for f in fields(value) if f.repr and not f.name.startswith("_"))
        return {name: _plain(getattr(value, name)) for name in public}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    # What is left is pandas' or NumPy's, which are not imported here for the sake of start-up.
    if hasattr(value, "to_dict"):
        return _plain(value.to_dict("records") if value.ndim == 2 else value.to_dict())
    return _plain(value.tolist())
