"""A column of tidy cells: a categorical, in which an empty cell is missing.

A number, a date or a duration that came with its type keeps it, and all else is text. Work is done
once for each distinct value, so its cost hardly grows with the rows.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Any, TypeAlias
from uuid import UUID

import numpy as np
import pandas as pd

from diagsim.common.arrays import Bools

Cell: TypeAlias = str | int | float | datetime | time | timedelta

# A spreadsheet runs a cell that starts like this, so `writer` puts an apostrophe before it.
FORMULA = re.compile(r"'*[=+\-@\t\r]")
_INVISIBLE = "\0\u200b\ufeff"
_LARGEST_WHOLE = 1e18


def tidy(value: Any) -> Cell:
    """The cell that a value of any library stands for. An empty one is ""."""
    if isinstance(value, str):
        text = value.strip().strip(_INVISIBLE)
        if not text.isascii():
            text = unicodedata.normalize("NFC", text)
        return text[1:] if text.startswith("'") and FORMULA.match(text) else text
    if isinstance(value, bool | np.bool_):
        return str(value)
    if value is None or (pd.api.types.is_scalar(value) and pd.isna(value)):
        return ""
    if isinstance(value, np.datetime64 | np.timedelta64):
        return tidy(pd.Index([value])[0])
    if isinstance(value, int | float | Decimal | np.integer | np.floating):
        return _number(value)
    if isinstance(value, pd.Period):
        return value.start_time
    if isinstance(value, datetime):
        return _without_zone(value) if value.tzinfo else value
    if isinstance(value, date):
        return datetime.combine(value, time())
    if isinstance(value, time | timedelta):
        return value
    if isinstance(value, list | tuple | np.ndarray):
        return ", ".join(map(as_text, value))
    return _from_bytes(value) if isinstance(value, bytes) else str(value)


def _without_zone(moment: datetime) -> datetime:
    with suppress(OverflowError):  # At the calendar's ends it is a placeholder in any zone.
        moment = moment.astimezone(timezone.utc)
    return moment.replace(tzinfo=None)


def _number(value: Any) -> Cell:
    if abs(value) < _LARGEST_WHOLE:
        # A float32's shortest spelling is what was meant: 0.1, and not 0.10000000149.
        meant = float(str(value)) if isinstance(value, np.float32) else float(value)
        return int(value) if meant.is_integer() else meant
    return float(value) if isinstance(value, float | np.floating) else f"{Decimal(str(value)):f}"


def _from_bytes(value: bytes) -> Cell:
    """Some programs store text as bytes. Other bytes, such as a UUID's, are spelled in digits."""
    try:
        return tidy(value.decode())
    except UnicodeDecodeError:
        return str(UUID(bytes=value)) if len(value) == 16 else value.hex()


def as_text(value: object) -> str:
    """How a value of any library is spelled as a name or in a message."""
    return spelled(tidy(value))


def spelled(cell: Cell) -> str:
    """The text of a cell that is already tidy."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return str(int(cell) if cell.is_integer() and abs(cell) < _LARGEST_WHOLE else cell)
    if isinstance(cell, datetime):
        return cell.isoformat().removesuffix("T00:00:00")
    return _as_duration(cell) if isinstance(cell, timedelta) else str(cell)


def _as_duration(length: timedelta) -> str:
    """Such as 07:45, 50:30:10 or 00:00:00.25."""
    minutes, rest = divmod(abs(length), timedelta(minutes=1))
    seconds = f":{rest.total_seconds():09.6f}".rstrip("0").rstrip(".") if rest else ""
    return f"{'-' * (length < timedelta())}{minutes // 60:02}:{minutes % 60:02}{seconds}"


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


def recode(codes: Any, cells: Sequence[Cell]) -> pd.Categorical:
    """The column in which code i stands for `cells[i]`, and "" is missing.

    Cells that are spelled alike merge, and the one with a type stands for them.
    """
    is_text = set(map(type, cells)) <= {str}
    texts: Sequence[Any] = cells if is_text else list(map(spelled, cells))
    distinct: dict[str, Any] = dict.fromkeys(filter(None, texts))
    if len(distinct) < len(texts):
        position = {text: code for code, text in enumerate(distinct)}
        codes = _renumbered(codes, [position.get(text, -1) for text in texts])
    typed = {} if is_text else {t: c for t, c in zip(texts, cells, strict=True) if t is not c}
    values = [typed.get(text, text) for text in distinct] if typed else list(distinct)
    return categorical(codes, pd.Index(values, dtype=object))


def _renumbered(codes: Any, new_codes: Any) -> Any:
    return translate(
        codes, np.append(new_codes, -1).astype(np.min_scalar_type(-len(new_codes) - 1))
    )


def categorical(codes: Any, values: Any) -> pd.Categorical:
    """The column in which code i stands for `values[i]`, which are tidy, filled and distinct."""
    kind: Any = pd.CategoricalDtype(values)
    return pd.Categorical.from_codes(codes, dtype=kind, validate=False)


def coded_column(codes: Any, values: Any) -> pd.Categorical:
    """The column in which code i stands for `values[i]`, from a list, an array or an Index."""
    if isinstance(values, list):
        return recode(codes, list(map(tidy, values)))
    if isinstance(values, pd.PeriodIndex):
        values = values.to_timestamp()
    if isinstance(values, pd.DatetimeIndex) and values.tz:
        values = values.tz_convert(None)
    array = np.asarray(values)
    if array.dtype.kind not in "iufMm":
        return coded_column(codes, array.tolist())
    if array.dtype.kind == "f" and array.itemsize < 8:
        array = array.astype(str).astype(float)  # As in `_number`.
    index = pd.Index(array)
    if index.hasnans or not index.is_unique:
        new_codes, index = index.factorize()
        codes = _renumbered(codes, new_codes)
    return categorical(codes, index)


def text_column(texts: Sequence[str] | Any) -> pd.Categorical:
    """Tidy cells that are all text."""
    return coded_column(*pd.factorize(np.array(texts, dtype=object)))


def tidy_column(cells: Any) -> pd.Categorical:
    """Tidy a Series, an array or a sequence of any values."""
    if not hasattr(cells, "dtype"):
        cells = np.fromiter(cells, object, len(cells))
    if isinstance(cells.dtype, pd.CategoricalDtype):
        coded = getattr(cells, "array", cells)
        return without_unused(coded_column(coded.codes, coded.categories))
    # Among mixed objects True would pass for 1, and a list cannot be hashed at all.
    is_mixed = cells.dtype == object and pd.api.types.infer_dtype(cells).startswith("mixed")
    if not is_mixed:
        with suppress(NotImplementedError):  # Arrow does not code its lists and records.
            return coded_column(*pd.factorize(cells))
    plain = (cell if type(cell) in (str, float) else tidy(cell) for cell in cells)
    return coded_column(*pd.factorize(np.fromiter(plain, object, len(cells))))


def stacked(columns: Sequence[pd.Categorical]) -> pd.Categorical:
    """One column with the rows of each of these in turn."""
    filled = [column.categories for column in columns if len(column.categories)]
    is_one_type = len({values.dtype for values in filled}) == 1 and filled[0].dtype != object
    whole = GrowingColumn()
    for column in columns:
        values = column.categories
        whole.extend(column.codes, values.to_numpy() if is_one_type else values.tolist())
    return coded_column(whole.codes(), whole.values())


def occurring(codes: Any, count: int) -> Bools:
    """Which of the codes from 0 to `count` are in use."""
    if codes.itemsize > 1:
        used = np.zeros(count + 1, bool)
        used[codes] = True
        return used[:count]
    as_bytes = codes.tobytes()  # A search of bytes stops at the first hit.
    return np.array([code in as_bytes for code in range(count)], bool)


def without_unused(column: pd.Categorical) -> pd.Categorical:
    """Drop the categories that no row has."""
    used = occurring(column.codes, len(column.categories))
    if used.all():
        return column
    return categorical(_renumbered(column.codes, np.cumsum(used) - 1), column.categories[used])


class GrowingColumn:
    """Built from pieces that each have their own codes, in no more memory than the result needs."""

    def __init__(self) -> None:
        self._known: dict[Any, int] = {}
        self._code_type: Any = np.dtype(np.int8)
        self._value_type: Any = None  # Set where the values come in NumPy arrays.
        self._codes = bytearray()

    def extend(self, codes: Any, values: Any) -> None:
        """Add rows in which code i stands for `values[i]`."""
        if isinstance(values, np.ndarray) and len(values):
            self._value_type = values.dtype
            values = values.view(f"i{values.itemsize}").tolist()
        known = self._known
        lookup = [*(known.setdefault(value, len(known)) for value in values), -1]
        if (wider := np.min_scalar_type(-len(known) - 1)) != self._code_type:
            self._codes, self._code_type = bytearray(self.codes().astype(wider).data), wider
        self._codes += translate(codes, np.array(lookup, self._code_type)).data

    def codes(self) -> Any:
        return np.frombuffer(self._codes, self._code_type)

    def values(self) -> Any:
        if self._value_type is None:
            return list(self._known)
        bits = np.fromiter(self._known, f"i{self._value_type.itemsize}", len(self._known))
        return bits.view(self._value_type)


def merge_spellings(column: pd.Categorical) -> pd.Categorical:
    """Merge values that `fold` makes equal, under their commonest spelling."""
    if column.categories.dtype != object:
        return column
    cells = column.categories.tolist()
    keys = [fold(spelled(cell)) for cell in cells]
    if len(set(keys)) == len(keys):
        return column
    uses = np.bincount(column.codes[column.codes >= 0], minlength=len(cells))
    commonest = {keys[code]: cells[code] for code in np.argsort(uses, kind="stable")}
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
