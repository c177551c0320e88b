"""A column of a large text file, put together from the batches that Arrow parses."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from diagsim.tables.cells import categorical, recode, tidy, translate

# Plain characters, with no space at either end and no apostrophe first, need no tidying.
_ALREADY_TIDY = r"\A[!-&(-~]([ -~]*[!-~])?\z"


class TextColumn:
    """Arrow does the work for each distinct text, since a log has as many ids as rows."""

    def __init__(self) -> None:
        self._codes: list[Any] = []
        self._texts: list[Any] = [pa.array([], pa.string())]

    def append(self, cells: Any) -> None:
        """Add a batch, which has a dictionary of its own."""
        self._codes.append(cells.indices.to_numpy().astype(_code_type(len(cells.dictionary))))
        self._texts.append(cells.dictionary)

    def finish(self) -> tuple[pd.Categorical, list[str]]:
        """Return the tidy column, and its texts that are not plain, as they were written."""
        merged = pa.chunked_array(self._texts, pa.string()).cast(pa.large_string())
        ends, self._texts = np.cumsum([len(own) for own in self._texts]), []
        merged = merged.combine_chunks().dictionary_encode()
        texts = merged.dictionary.to_pylist()
        is_tidy = pc.match_substring_regex(merged.dictionary, _ALREADY_TIDY)
        places = np.flatnonzero(~is_tidy.to_numpy(zero_copy_only=False)).tolist()
        unusual = [texts[at] for at in places]
        for at in places:
            texts[at] = tidy(texts[at])
        lookup = merged.indices.to_numpy().astype(_code_type(len(texts)))
        codes = np.concatenate([lookup[:0], *self._renumbered(lookup, ends)])
        if unusual:
            return recode(codes, texts), unusual
        return categorical(codes, pd.Index(texts, dtype=object)), []

    def _renumbered(self, lookup: Any, ends: Any) -> Iterator[Any]:
        for codes, start, end in zip(self._codes, ends, ends[1:], strict=False):
            yield translate(codes, np.append(lookup[start:end], lookup.dtype.type(-1)))


def _code_type(count: int) -> Any:
    return np.min_scalar_type(-count - 1)
