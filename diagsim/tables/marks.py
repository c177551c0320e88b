"""What spreadsheets, databases and people write in a cell that has no value."""

import re

NO_VALUE = "(formula with no value)"
ERROR_STARTS = "#E("  # A quick way to pass over most texts.

_NOT_AVAILABLE = ("#N/A", "#NV", "#N/D", "#N/B")
# The errors of Excel in its several languages, of LibreOffice, and a column too narrow to show.
_ERROR = re.compile(r"#[¡¿]?[^\W\d][\w/ ]*[!?]|Err:5\d\d|#{3,}|#GETTING_DATA")
_NOT_KNOWN = {
    *("", "na", "n/a", "n.a", "n/d", "n.d", "nan", "nat", "null", "nil", "none", "\\n", "blank"),
    *("empty", "missing", "unknown", "unk", "not known", "not set", "not available", "undefined"),
    *("not applicable", "no date", "tbd", "tba", "tbc"),
}
_NEVER = {"never", "infinity", "inf", "open", "ongoing", "present", "current", "active"}


def error_cause(text: str) -> str | None:
    """What to tell the user, if this is what a spreadsheet shows in place of a value."""
    if text == NO_VALUE:
        return "the formula has no value yet. Open the workbook in a spreadsheet, and save it."
    if text in _NOT_AVAILABLE or _ERROR.fullmatch(text):
        return f"the cell holds the spreadsheet error {text}. Correct it, or write a value."
    return None


def is_broken(text: str) -> bool:
    """Whether a formula went wrong. A look-up that found nothing is only not known."""
    return text not in _NOT_AVAILABLE and error_cause(text) is not None


def is_not_known(text: str) -> bool:
    """Whether this is a word or a sign for "not known", such as NULL, <NA> or a dash."""
    return _bare(text) in _NOT_KNOWN


def is_no_date(text: str) -> bool:
    """Whether this is a word for "not known" or for "never"."""
    return _bare(text) in _NOT_KNOWN or _bare(text) in _NEVER


def _bare(text: str) -> str:
    return text.strip("()[]<>?+-\u2013\u2014./:* ").casefold()
