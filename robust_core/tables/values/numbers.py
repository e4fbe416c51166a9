"""Numbers as people write them: 1,234.5 or 1.234,5, $12, 45%, (3.2), 12 kg, 8.1*.

The grammar is written once, for a decimal point. Numbers with a decimal comma go through it with
their commas and points exchanged.
"""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from robust_core.arrays import Array
from robust_core.tables.grid import characters, where

SPACES = " \t\u00a0\u2009\u202f"
GROUP_MARKS = ", \u00a0\u2009\u202f'’"
MINUS_SIGNS = "-−–"
CURRENCY_SIGNS = "$€£¥₹₩₽₺₪₫฿¢"
FIRM_SHARE = 0.1  # fewer cells with another decimal mark are slips, not the column's convention

_THOUSANDS = "|".join(f"[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{3}})+" for mark in GROUP_MARKS)
_LAKHS = "[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
_DIGITS = rf"(?:(?:[0-9]+|{_THOUSANDS}|{_LAKHS})(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_GAP = f"[{SPACES}]*"
# Both Python and Arrow use this pattern. Accountants write -3 as (3) or 3-.
NUMBER = (
    rf"^{_GAP}(?:(?:[{MINUS_SIGNS}+]{_GAP})?{_DIGITS}|\({_GAP}{_DIGITS}{_GAP}\)|{_DIGITS}{_GAP}-)"
    f"{_GAP}$"
)
_is_number = re.compile(NUMBER).match
_is_bare = re.compile(
    r"-?[0-9]+(\.(?![0-9]{3}$)[0-9]+)?"
).fullmatch  # most cells, known at a glance
_is_word = re.compile(r"\D*$|[^\W\d]{4}|[0-9]+-[0-9]").match  # or a date
_is_unadorned = re.compile(r"[-+]?\d*[.,]?\d*([eE][-+]?\d+)?").fullmatch
# Letters before a number make a code such as A12, unless they are a currency.
_PREFIX = re.compile(
    f"[{MINUS_SIGNS}+(]?([A-Z]{{0,2}}[{CURRENCY_SIGNS}]|%|"
    r"(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL|Rs\.?|kr\.?)(?= ))"
)
_LETTER = rf"(?:[^\W\d_]|[{CURRENCY_SIGNS}%‰°℃℉㎡])"
_SUFFIX = re.compile(rf"(?<=\d){_GAP}({_LETTER}(?:{_LETTER}|/){{0,11}}\.?)[)*]*$")
_FOOTNOTE = re.compile(r"(?<=[\d%)])(?: ?(?:[*#†‡]|\[[\w ]{1,16}\]|\([a-z]\))| [bepru])+$")
_FORTRAN_EXPONENT = re.compile(r"(?<=\d)[dD](?=[-+]\d)")
SWAP_MARKS = str.maketrans(",.", ".,")
_SWAP_BYTES = bytes.maketrans(b",.", b".,")
_HALF_WIDTH = str.maketrans("０１２３４５６７８９．，－＋％", "0123456789.,-+%")
LONGEST_NUMBER = 100
EXACT_IN_FLOATS = 2**53  # whole numbers from here up lose digits as floats


class Spelling(NamedTuple):
    """How one number is written."""

    unit: str
    decimals: str  # the decimal marks with which it makes sense: ".", "," or both


_WHOLE, _POINTED = Spelling("", ".,"), Spelling("", ".")


def has_footnote(text: str) -> bool:
    """Whether a number carries a mark such as *, [3] or p for provisional."""
    return _FOOTNOTE.search(text) is not None


def _without_oddities(text: str) -> str:
    """Undo footnotes, full-width digits, a spreadsheet's apostrophe and Fortran's 1D+03."""
    text = _FOOTNOTE.sub("", text.strip().lstrip("'").translate(_HALF_WIDTH))
    return _FORTRAN_EXPONENT.sub("e", text)


def spelling_of(text: str) -> Spelling | None:
    """How `text` is written, or None if it is not a number."""
    if bare := _is_bare(text):
        return _POINTED if bare[1] else _WHOLE
    if len(text) > LONGEST_NUMBER or _is_word(text):
        return None
    text = _without_oddities(text)
    unit = ""
    if affix := _PREFIX.match(text) or _SUFFIX.search(text):
        unit = affix[1]
        text = text.replace(unit, " ")
    decimals = "." * bool(_is_number(text)) + "," * bool(_is_number(text.translate(SWAP_MARKS)))
    return Spelling(unit, decimals) if decimals else None


@dataclass(frozen=True)
class NumberStyle:
    """What a sample of a column's numbers shows about all of them."""

    unit: str
    decimal: str | None  # None when no cell settles it
    two_way: str | None  # a cell such as 1,234, whose value depends on the decimal mark
    bare: bool  # nothing but digits, signs and one mark, so a plain conversion is worth a try

    @classmethod
    def of(cls, numbers: Sequence[tuple[str, Spelling]]) -> "NumberStyle":
        """The style of the cells that `spelling_of` recognised."""
        units = Counter(spelling.unit for _, spelling in numbers)
        plain = units.pop("", 0)
        unit, uses = units.most_common(1)[0] if units else ("", 0)
        # A lone "12 kg" among bare numbers may be in another unit than they are; "$12" is not.
        if uses < plain and any(letter.isalpha() for letter in unit):
            unit = ""
        undecided = (text for text, spelling in numbers if len(spelling.decimals) == 2)
        two_way = next(
            (text for text in undecided if not text.isdigit() and re.search(r"\d[.,]\d", text)),
            None,
        )
        marks = Counter(spelling.decimals for _, spelling in numbers)
        mark = "," if marks[","] > marks["."] else "."
        firm = marks[mark] >= (1 if mark in (two_way or "") else FIRM_SHARE * len(numbers))
        bare = all(_is_unadorned(text) for text, _ in numbers)
        return cls(unit, mark if firm else None, two_way, bare)


class TypedNumber(float):
    """A number that remembers its digits, since the user may mean a code: 02134, or 2.10."""

    digits: str

    def __new__(cls, digits: str) -> Self:
        number = super().__new__(cls, digits)
        number.digits = digits
        return number

    def __getnewargs__(self) -> tuple[Any, ...]:
        return (self.digits,)


class NumberFormat(NamedTuple):
    """How a column writes its numbers, so that a corrected cell can match the others."""

    decimal: str = "."
    prefix: str = ""
    suffix: str = ""

    @classmethod
    def like(cls, sample: Sequence[str], unit: str, decimal: str) -> "NumberFormat":
        """The format of a column with this `unit`, which the `sample` has before or after."""
        example = next((text for text in sample if unit and unit in text), "")
        after = re.search(rf"\d({_GAP}{re.escape(unit)})", example)
        gap = " " * (f"{unit} " in example)
        return cls(decimal, suffix=after[1]) if after else cls(decimal, prefix=unit + gap)

    def write(self, value: float) -> str:
        """The shortest text that reads back as exactly `value`."""
        plain = str(abs(value)).removesuffix(".0")
        digits = getattr(value, "digits", plain).lstrip("-").replace(".", self.decimal)
        return f"{'-' * int(value < 0)}{self.prefix}{digits}{self.suffix}"


def parse_numbers(cells: pa.ChunkedArray, style: NumberStyle, decimal: str) -> Array:
    """The cells' values, NaN where there is no finite number. `decimal` is the file's mark."""
    chunks = [_parse_chunk(chunk, style, style.decimal or decimal) for chunk in cells.chunks]
    values = np.require(pa.chunked_array(chunks, pa.float64()).to_numpy(), requirements="W")
    values[np.isinf(values)] = np.nan
    return values


def _parse_chunk(cells: pa.Array, style: NumberStyle, decimal: str) -> pa.Array:
    """Chunk by chunk, so that one odd cell sends only its neighbours down the slower road."""
    if style.bare:
        with suppress(pa.ArrowInvalid):
            return _with_point(cells, decimal).cast(pa.float64())
    values = _parse_spelt(cells, style.unit, decimal)
    failed = np.flatnonzero(np.isnan(values) & cells.is_valid().to_numpy(zero_copy_only=False))
    if len(failed):
        # Rarer spellings go through Python, and a slip may have the other decimal mark.
        slips = cells.take(failed).dictionary_encode()
        texts = pa.array([_without_oddities(text) for text in slips.dictionary.tolist()])
        own, other = (
            _parse_spelt(texts, style.unit, m) for m in (decimal, decimal.translate(SWAP_MARKS))
        )
        values[failed] = np.where(np.isnan(own), other, own)[slips.indices.to_numpy()]
    return pa.array(values)


def _parse_spelt(cells: pa.Array, unit: str, decimal: str) -> Array:
    if unit:
        cells = pc.replace_substring(cells, unit, " ")
    cells = _with_point(cells, decimal)
    valid = pc.match_substring_regex(cells, NUMBER)
    signed = pc.utf8_trim(cells.filter(valid), SPACES + "+")
    digits = pc.utf8_trim(signed, SPACES + MINUS_SIGNS + "()")
    signs = np.where(pc.equal(signed, digits).to_numpy(zero_copy_only=False), 1.0, -1.0)
    written = characters(digits)
    for mark in GROUP_MARKS:
        if mark.encode() in written:
            digits = pc.replace_substring(digits, mark, "")
    values = np.full(len(cells), np.nan)
    values[where(valid)] = signs * digits.cast(pa.float64()).to_numpy()
    return values


def _with_point(cells: pa.Array, decimal: str) -> pa.Array:
    """Exchange commas and points in one pass over the bytes, if the decimal mark is a comma."""
    if decimal == ".":
        return cells
    cells = pa.concat_arrays([cells])  # a slice would drag its whole parent's bytes along
    validity, offsets, _ = cells.buffers()
    swapped = pa.py_buffer(characters(cells).translate(_SWAP_BYTES))
    return pa.Array.from_buffers(cells.type, len(cells), [validity, offsets, swapped])
