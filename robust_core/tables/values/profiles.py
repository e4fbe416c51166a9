"""Deciding from a sample whether a column holds numbers, dates or labels."""

import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from robust_core.tables.grid import WINDOW_ROWS, pick_cells, spread
from robust_core.tables.values.cells import Kind, is_missing
from robust_core.tables.values.dates import COMPACT_DAY, is_date
from robust_core.tables.values.numbers import NumberStyle, spelling_of

STRAY_SHARE = 0.05
# Measurements take many values and their remarks ("<LOD") few. Categories such as 1, 2 and "3+",
# or codes such as 17599 and "PC 17601", have about as many distinct words as numbers.
VALUES_PER_WORD = 4
VARIED_VALUES = 6
LONGEST_INTEGER = 19  # a timestamp in nanoseconds; anything longer is a code
LAST_MINUTE = 59
_PHONE = re.compile(r"\+\d{9,}")


@dataclass(frozen=True)
class Profile:
    """A column of text, and what a sample of it shows."""

    cells: pa.ChunkedArray
    sample: list[str]  # without spaces around the cells
    kind: Kind  # NUMBER, DATE, WORD, or BLANK for a column without any value
    style: NumberStyle
    codes: bool  # digits that are labels

    @classmethod
    def of(cls, cells: pa.ChunkedArray, numeric: bool = False) -> "Profile":
        """Profile the `cells`, which the user may have declared `numeric`."""
        sample = _sample(cells)
        if any(text != text.strip() for text in sample):
            cells, sample = pc.utf8_trim_whitespace(cells), [text.strip() for text in sample]
        spelt = [(text, spelling_of(text)) for text in sample]
        style = NumberStyle.of([(text, spelling) for text, spelling in spelt if spelling])
        units = ("", style.unit)
        numbers = [text for text, spelling in spelt if spelling and spelling.unit in units]
        filled = [text for text, spelling in spelt if spelling or not is_missing(text)]
        codes = not numeric and _are_codes(numbers)
        if numeric or (_prevail(numbers, filled) and not codes and not _are_days(numbers)):
            kind = Kind.NUMBER
        elif not filled:
            kind = Kind.BLANK
        else:
            dates = [text for text in filled if is_date(text)]
            kind = Kind.DATE if _prevail(dates, filled) else Kind.WORD
        return cls(cells, sample, kind, style, codes and _prevail(numbers, filled))


def _sample(cells: pa.ChunkedArray) -> list[str]:
    texts = _spread_texts(cells)
    if len(texts) < len(cells) and sum(not is_missing(text) for text in texts) < WINDOW_ROWS:
        texts = _spread_texts(pa.chunked_array([pc.unique(cells)]))  # a sparse column
    return texts


def _spread_texts(cells: pa.ChunkedArray) -> list[str]:
    return [text or "" for text in pick_cells(cells, spread(len(cells))).to_pylist()]


def _prevail(values: list[str], filled: list[str]) -> bool:
    """Whether the `values` make the column's type, so that its other cells are strays."""
    others = len(filled) - len(values)
    if others <= max(1, STRAY_SHARE * len(filled)):
        return len(values) > others
    distinct = set(values)
    # "<0.5", "<LOD" and ">100" are one remark: out of range.
    words = {"<" if text[0] in "<>≤≥" else text for text in set(filled) - distinct}
    return len(distinct) >= max(VARIED_VALUES, VALUES_PER_WORD * len(words))


def _are_codes(numbers: list[str]) -> bool:
    """Whether these are IDs, postcodes or phone numbers, whose every character matters."""
    if numbers and all(_PHONE.fullmatch(text) for text in numbers):
        return True
    if not numbers or not all(text.isdecimal() for text in numbers):
        return False
    widths = {len(text) for text in numbers}
    if max(widths) > LONGEST_INTEGER:
        return True
    if max(widths) == 2 and int(max(numbers)) <= LAST_MINUTE and len(set(numbers)) < len(numbers):
        return False  # months, days, hours or minutes
    padded = sum(re.match(r"0\d", text) is not None for text in numbers)
    return padded > (0 if len(widths) == 1 else STRAY_SHARE * len(numbers))


def _are_days(numbers: list[str]) -> bool:
    return all(COMPACT_DAY.fullmatch(text) and is_date(text) for text in numbers)
