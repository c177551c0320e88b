"""What was done with every row of a log."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from diagsim.common.arrays import Bools
from diagsim.common.errors import counted, listing
from diagsim.tables.table import Table

ROWS_NAMED = 8
OF_THE_OTHER_LOG = "of the other log"  # Why a log passes over some rows of a file that it shares.


@dataclass(frozen=True)
class RowUse:
    """Some rows of a table, with which one thing was done.

    Attributes
    ----------
    what : str
        What they were used as, or why they were left out.
    used : bool
        Whether they count in the result.
    rows : int
        How many they are.
    first : list of int
        The first few, numbered as a spreadsheet shows them.
    """

    what: str
    used: bool
    rows: int
    first: list[int]


@dataclass(frozen=True)
class RowAccount:
    """What was done with every row of one table.

    Attributes
    ----------
    source : str
        The file, or what stands for a table that has none.
    rows : int
        How many rows it has below its header, not counting empty ones.
    uses : list of RowUse
        What became of them. Each row is in exactly one of these.

    Examples
    --------
    >>> import diagsim, pandas as pd
    >>> log = pd.DataFrame({"component": ["P1", "P2", "P1"], "cost": [900, 20, 350]})
    >>> print(diagsim.learn(log, where="cost>100").rows[0])
    the fault log has 3 rows: 2 counted as faults, 1 left out.
    """

    source: str
    rows: int
    uses: list[RowUse]

    @classmethod
    def of(cls, table: Table, uses: Mapping[str, Bools]) -> RowAccount:
        """From the rows that a table has lost, and a use for each of those that it still has."""
        groups = [(what, True, table.rows[rows]) for what, rows in uses.items()]
        groups += [(why, False, rows) for why, rows in table.left_out]
        return cls(
            table.source,
            len(table) + sum(len(rows) for _, rows in table.left_out),
            [
                RowUse(what, used, len(rows), rows[:ROWS_NAMED].tolist())
                for what, used, rows in groups
                if len(rows)
            ],
        )

    def with_other_log(self, own: Table, other: Table, uses: Mapping[str, Bools]) -> RowAccount:
        """The account of a file that is two logs, given the other's uses of its rows."""
        passed = dict(own.left_out).get(OF_THE_OTHER_LOG, own.rows[:0])
        kept = other.rows.isin(passed)
        left_out = tuple((why, rows[rows.isin(passed)]) for why, rows in other.left_out)
        share = replace(other.keep(kept), left_out=left_out)
        theirs = RowAccount.of(share, {what: rows[kept] for what, rows in uses.items()}).uses
        ours = [use for use in self.uses if use.what != OF_THE_OTHER_LOG]
        return replace(self, uses=[*ours, *theirs])

    def __str__(self) -> str:
        pieces = [f"{use.rows:,} {use.what}" for use in self.uses if use.used]
        if left_out := sum(use.rows for use in self.uses if not use.used):
            pieces.append(f"{left_out:,} left out")
        detail = f": {', '.join(pieces)}" if pieces else ""
        return f"{self.source} has {counted(self.rows, 'row')}{detail}."


def rows_named(rows: Sequence[object]) -> str:
    """Such as "row 4" and "rows 4, 9"."""
    return f"{'row' if len(rows) == 1 else 'rows'} {listing(rows, most=ROWS_NAMED)}"
