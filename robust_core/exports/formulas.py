"""The guard against formulas: CSV has no way to say that a cell is text, but an apostrophe."""

import re

import pandas as pd

from robust_core.tables.grid import as_arrow, mentions
from robust_core.tables.values.numbers import spelling_of

_FORMULA_START = r"(?s)\s*(?:[-+=].*[^\s=+/-]|@.*[(|!])"
_PLAIN_NUMBER = r"-[0-9.,]+"
_CALL_OR_LINK = re.compile(r"[^\W\d][\w.]*\s*\(|[|!\[]")
_NO_OPERATOR_BETWEEN = re.compile(r"\s*[-+][\d(][\d().,]* +[\w(]")  # +49 151 234, -5 to 10


def would_run(texts: pd.Series) -> pd.Series:
    """Whether a spreadsheet would take each cell for a formula."""
    signed = texts if mentions(as_arrow(texts), [b"=", b"+", b"-", b"@"]) else texts[:0]
    suspects = signed[signed.str.match(_FORMULA_START)]
    suspects = suspects[~suspects.str.fullmatch(_PLAIN_NUMBER)]
    return texts.isin([text for text in suspects.unique() if not _is_harmless(text)])


def inert(texts: pd.Series) -> pd.Series:
    """Put an apostrophe before whatever a spreadsheet would run."""
    formulas = would_run(texts)
    return texts.mask(formulas, "'" + texts) if formulas.any() else texts


def _is_harmless(text: str) -> bool:
    """Signed numbers, and what no spreadsheet can parse."""
    if spelling_of(text.strip()) is not None:
        return True
    return _NO_OPERATOR_BETWEEN.match(text) is not None and not _CALL_OR_LINK.search(text)
