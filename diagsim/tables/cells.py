"""A column of cells as tidy text: a categorical, in which an empty cell is missing.

Work is done once for each distinct value, so its cost hardly grows with the rows.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd

# A spreadsheet runs a cell that starts like this, so `writer` puts an apostrophe before it.
FORMULA = re.compile(r"'*[=+\-@\t\r]")


def as_text(value: object) -> str:
    if isinstance(value, str):
        text = value.strip().strip("\0")
        if not text.isascii():
            text = unicodedata.normalize("NFC", text)
        return text[1:] if text.startswith("'") and FORMULA.match(text) else text
    if value is None:
        return ""
    if isinstance(value, float | np.floating):
        return (
            str(int(value))
            if float(value).is_integer() and abs(float(value)) < 1e18
            else str(value)
        )
    if isinstance(value, datetime | date):
        return value.isoformat().removesuffix("T00:00:00")
    return str(value)


def translate(codes: Any, lookup: Any) -> Any:
    """`lookup[codes]`, without NumPy's widening of small codes to eight bytes each."""
    if codes.itemsize > 1 or lookup.itemsize > 1:
        return lookup[codes]
    unchanged = lookup == np.arange(len(lookup))
    if codes.min(initial=0) >= 0 and unchanged[: int(codes.max(initial=0)) + 1].all():
        return codes.view(lookup.dtype)
    if len(lookup) <= 8:  # A few passes of comparisons are quicker than a table.
        values = lookup.view(np.uint8)
        translated = np.full(len(codes), values[-1])
        for code, step in enumerate(values[:-1] - values[-1]):
            translated += (codes == code).view(np.uint8) * step
        return translated.view(lookup.dtype)
    by_byte = np.full(256, lookup[-1])
    by_byte[: len(lookup)] = lookup[:256]
    return np.frombuffer(bytearray(codes.data).translate(by_byte.tobytes()), lookup.dtype)


def recode(codes: Any, texts: Sequence[str]) -> pd.Categorical:
    """The column in which code i stands for `texts[i]`. Equal texts merge, and "" is missing."""
    merged = {text: code for code, text in enumerate(dict.fromkeys(filter(None, texts)))}
    if len(merged) < len(texts):
        smallest = np.min_scalar_type(-len(texts) - 1)
        lookup = np.array([*(merged.get(text, -1) for text in texts), -1], smallest)
        codes = translate(codes, lookup)
    kind = pd.CategoricalDtype(pd.Index(list(merged), dtype=object))
    return pd.Categorical.from_codes(codes, dtype=kind, validate=False)


def text_column(cells: Any) -> pd.Categorical:
    """Tidy a Series or an array of any type."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        categorical: Any = cells.array if isinstance(cells, pd.Series) else cells
        codes, values = categorical.codes, categorical.categories
    else:
        codes, values = pd.factorize(cells)
    return recode(codes, [as_text(value) for value in values.tolist()])


class GrowingColumn:
    """Built from pieces that each have their own codes, in no more memory than the result needs."""

    def __init__(self) -> None:
        self.known: dict[str, int] = {}
        self.kind: Any = np.dtype(np.int8)
        self.codes = bytearray()

    def extend(self, codes: Any, texts: Sequence[str]) -> None:
        lookup = [*(self.known.setdefault(text, len(self.known)) for text in texts), -1]
        if (wider := np.min_scalar_type(-len(self.known) - 1)) != self.kind:
            self.codes, self.kind = (
                bytearray(np.frombuffer(self.codes, self.kind).astype(wider).data),
                wider,
            )
        self.codes += translate(codes, np.array(lookup, self.kind)).data

    def finished(self) -> pd.Categorical:
        return recode(np.frombuffer(self.codes, self.kind), list(self.known))


def merge_spellings(column: pd.Categorical) -> pd.Categorical:
    """Merge values that `fold` makes equal, under their commonest spelling."""
    texts = list(column.categories)
    keys = [fold(text) for text in texts]
    if len(set(keys)) == len(keys):
        return column
    uses = np.bincount(column.codes[column.codes >= 0], minlength=len(texts))
    commonest = {keys[code]: texts[code] for code in np.argsort(uses, kind="stable")}
    return recode(column.codes, [commonest[key] for key in keys])


def fold(text: str) -> str:
    """What remains of a name when differences that people do not mean are dropped."""
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    if folded.endswith(".0") and folded[:-2].isdigit():
        return folded[:-2]
    return folded.removesuffix(".") or folded


def natural_order(texts: Iterable[str]) -> list[str]:
    """Sort so that m2 comes before m10."""

    def key(text: str) -> tuple[list[str], str]:
        pieces = re.split(r"([0-9]+)", text.casefold())
        return [piece.zfill(20) if at % 2 else piece for at, piece in enumerate(pieces)], text

    return sorted(texts, key=key)
