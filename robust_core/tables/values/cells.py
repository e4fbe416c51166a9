"""What kind of thing a single cell holds."""

import re
from decimal import Decimal
from enum import Enum, auto

import numpy as np

from robust_core.tables.values.dates import is_date
from robust_core.tables.values.numbers import spelling_of

# Among labels only these mean "missing": None and Unknown are categories like any other.
MISSING_LABELS = {
    *("NA", "na", "N/A", "n/a", "#N/A", "n.a.", "N.A.", "NaN", "nan", "NULL", "null", "<NA>"),
    *("", "\\N", "?", ".", "-", "--", "---", "–", "—"),
}
_MISSING_VALUE = re.compile(
    r"[-–—−.…?*_/:\s]*|[$€£]\s*-|#[\w/ ]+[!?]|#n/?[av]|#{3,}|\\n|<na>|n[./ ]?[ad]\.?|k\. ?a\.|"
    r"-?nan|nat|null|none|nil|\(?(?:missing|blank|empty|unknown)\)?|"
    r"no data|not (?:available|applicable|recorded|measured)",
    re.IGNORECASE,
)
_PLAIN = re.compile(r"(-?[0-9]{1,30}(?:\.[0-9]{1,30})?)|\D+")  # most cells, known at a glance


class Kind(Enum):
    """The kinds of cell. A column has the kind of most of its cells."""

    BLANK = auto()
    MISSING = auto()
    NUMBER = auto()
    MEASURE = auto()  # a number with letters after it: 12 kg in the data, but 10m in a header
    DATE = auto()
    WORD = auto()


VALUES = (Kind.NUMBER, Kind.MEASURE, Kind.DATE)


def text_of(value: object) -> str:
    """A stored value as text that the reader takes for just that value."""
    if isinstance(value, float | Decimal):
        text = str(value).removesuffix(".0")
        # A stored 1.234 is certain; as 1.2340 it cannot be mistaken for thousands.
        return text + "0" if text[-4:-3] == "." and text[-3:].isdigit() else text
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value.tolist() if isinstance(value, np.ndarray) else value)  # NumPy would abridge


def is_missing(text: str) -> bool:
    """Whether `text`, in a column of numbers or dates, is a way to write "no value"."""
    return not text[-1:].isdigit() and _MISSING_VALUE.fullmatch(text.strip()) is not None


def kind_of(text: str) -> Kind:
    """The kind of a cell without spaces around it."""
    if not text:
        return Kind.BLANK
    if plain := _PLAIN.fullmatch(text):
        return Kind.NUMBER if plain[1] else Kind.MISSING if is_missing(text) else Kind.WORD
    if spelling := spelling_of(text):
        return Kind.MEASURE if spelling.unit[-1:].isalpha() else Kind.NUMBER
    if is_missing(text):
        return Kind.MISSING
    return Kind.DATE if is_date(text) else Kind.WORD
