"""Turning columns of text into numbers, dates and labels, and saying what that took."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from robust_core.arrays import Array, Indices
from robust_core.tables.grid import in_parallel, mentions, pick_cells
from robust_core.tables.notes import Note
from robust_core.tables.options import ReadOptions
from robust_core.tables.values.categories import read_labels
from robust_core.tables.values.cells import Kind, is_missing
from robust_core.tables.values.conventions import choose_day_first, choose_decimal
from robust_core.tables.values.date_formats import DateFormat
from robust_core.tables.values.dates import both_readings, parse_dates
from robust_core.tables.values.numbers import (
    EXACT_IN_FLOATS,
    NumberFormat,
    has_footnote,
    parse_numbers,
)
from robust_core.tables.values.profiles import Profile
from robust_core.wording import MOST_LISTED, listed, quoted, some_of

_POINT_CURRENCIES = {"$", "US$", "£", "¥", "₹"}  # $1,250 is never a dollar and a quarter


@dataclass
class Column:
    """A column as it was read."""

    values: Any  # anything that a DataFrame takes as a column
    remarks: list[Note] = field(default_factory=list)  # each completes "In <column>, …"
    stray: dict[int, str] = field(default_factory=dict)  # the unreadable texts by position
    format: NumberFormat | None = None  # only numbers have one
    date_format: DateFormat | None = None


class Columns(NamedTuple):
    """A table's columns by name, and the options with which they were read."""

    columns: dict[str, Column]
    options: ReadOptions


def read_columns(texts: Mapping[str, pa.ChunkedArray], options: ReadOptions) -> Columns:
    """Read each column, and complete the `options` with the conventions that the file follows."""
    profiles = {
        name: Profile.of(cells, numeric=name in options.number_columns)
        for name, cells in texts.items()
        if name not in options.text_columns
    }
    decimal = options.decimal or choose_decimal(profiles.values(), options.separator)
    day_first = options.day_first
    if day_first is None:
        day_first = choose_day_first(profiles.values())
    decided = replace(options, decimal=decimal, day_first=day_first)

    def read(name: str) -> Column:
        if name in options.text_columns:
            return Column(texts[name].to_pandas().array)
        return _read(profiles[name], decided, ask_decimal=options.decimal is None)

    columns = in_parallel(read, list(texts), sum(map(len, texts.values())))
    return Columns(dict(zip(texts, columns, strict=True)), decided)


def describe(columns: Mapping[str, Column], file_rows: Indices) -> list[Note]:
    """One note for each remark, naming all the columns that it applies to."""
    names = defaultdict(list)
    for name, column in columns.items():
        for remark in column.remarks + _stray_remarks(column.stray, file_rows):
            names[remark].append(name)
    return [remark.after(f"In {some_of(applies)}, ") for remark, applies in names.items()]


def _stray_remarks(stray: dict[int, str], file_rows: Indices) -> list[Note]:
    first = islice(stray.items(), MOST_LISTED)
    cells = [f"{quoted(text)} in row {file_rows[position]}" for position, text in first]
    if len(stray) > MOST_LISTED:
        cells.append(f"{len(stray) - MOST_LISTED:,} more")
    verb = "counts" if len(stray) == 1 else "count"
    return [Note(f"{listed(cells)} cannot be read and {verb} as missing")] if stray else []


def _read(profile: Profile, options: ReadOptions, ask_decimal: bool) -> Column:
    if profile.kind is Kind.BLANK:
        return Column(np.full(len(profile.cells), np.nan), [Note("there are no values")])
    if profile.kind is Kind.WORD:
        return _read_labels(profile)
    # With the usual spellings of "missing" out of the way, Arrow can convert the rest directly.
    marks = sorted({text for text in set(profile.sample) if text and is_missing(text)})
    cells = profile.cells
    if marks:
        cells = pc.if_else(pc.is_in(cells, pa.array(marks, cells.type)), None, cells)
    if profile.kind is Kind.DATE:
        column = _read_dates(replace(profile, cells=cells), options)
    else:
        column = _read_numbers(replace(profile, cells=cells), options, ask_decimal)
    column.stray, rarer_marks = _unread(cells, column.values)
    if profile.kind is not Kind.DATE and _are_labels(column):
        return _read_labels(profile)
    if spellings := sorted({*marks, *rarer_marks} - {""}):
        column.remarks.append(
            Note(f"missing values are written {some_of([quoted(m) for m in spellings])}")
        )
    return column


def _are_labels(column: Column) -> bool:
    """Whether whole numbers name things, as they do if such as "207a" recur among them."""
    lettered = Counter(text for text in column.stray.values() if re.fullmatch(r"\d+[a-z]", text))
    recurring = sum(count > 1 for count in lettered.values())
    return recurring > 1 and not np.nansum(np.asarray(column.values, float) % 1)


def _unread(cells: pa.ChunkedArray, values: Any) -> tuple[dict[int, str], Collection[str]]:
    """Sort the cells that gave no value into strays and spellings of "missing"."""
    gaps = pd.isna(values)
    if np.count_nonzero(gaps) == cells.null_count:
        return {}, ()
    failed = np.flatnonzero(gaps & cells.is_valid().to_numpy())
    texts = pc.utf8_trim_whitespace(pick_cells(cells, failed)).to_pylist()
    marks = {text for text in set(texts) if is_missing(text)}
    pairs = zip(failed.tolist(), texts, strict=True)
    return {position: text for position, text in pairs if text not in marks}, marks


def _read_numbers(profile: Profile, options: ReadOptions, ask_decimal: bool) -> Column:
    style, cells = profile.style, profile.cells
    decimal = style.decimal or options.decimal or "."
    remarks = _number_remarks(profile, decimal, options.separator, ask_decimal)
    column = Column(None, remarks, format=NumberFormat.like(profile.sample, style.unit, decimal))
    whole = not any(re.search(r"\d[.,]\d", text) for text in profile.sample)
    if whole and style.bare and not cells.null_count:
        with suppress(pa.ArrowInvalid):
            if not mentions(cells, [b"0x", b"0X"]):  # which Arrow would take for hexadecimal
                return replace(column, values=cells.cast(pa.int64()).to_numpy())
    values = parse_numbers(cells, style, decimal)
    if whole and np.fmax.reduce(np.abs(values), initial=0) >= EXACT_IN_FLOATS:
        values = _long_integers(cells, values)
    return replace(column, values=values)


def _long_integers(cells: pa.ChunkedArray, values: Array) -> Any:
    """From the text, if the numbers are all whole: floats would lose the last digits of IDs."""
    for arrow, nullable in ((pa.int64(), pd.Int64Dtype()), (pa.uint64(), pd.UInt64Dtype())):
        with suppress(pa.ArrowInvalid):
            whole = pc.if_else(np.isnan(values), None, cells).cast(arrow)
            return whole.to_pandas(types_mapper={arrow: nullable}.get).array
    return values


def _number_remarks(profile: Profile, decimal: str, separator: str | None, ask: bool) -> list[Note]:
    style, everything = profile.style, "\n".join(profile.sample)
    mark, other = ("comma", ".") if decimal == "," else ("point", ",")
    grouped = re.search(rf"\d[{other}]\d{{3}}\b", everything)
    remarks = []
    settled = not ask or style.decimal or (decimal == "." and style.unit in _POINT_CURRENCIES)
    if style.two_way and not settled and (grouped or decimal == "," or separator == ";"):
        reading = style.two_way.replace(other, "").replace(",", ".")
        fact = f"{style.two_way} is ambiguous and is read as {reading}, with a decimal {mark}"
        remarks.append(Note(fact, "decimal", f"to “{other}” for the other reading", doubt=True))
    elif grouped:
        remarks.append(Note(f"the decimal mark is a {mark} and “{other}” separates thousands"))
    elif decimal == "," and "," in everything:
        remarks.append(Note("the decimal mark is a comma"))
    if style.unit:
        remarks.append(Note(f"numbers are read as written, without the {quoted(style.unit)}"))
    if any(map(has_footnote, profile.sample)):
        remarks.append(Note("footnote marks such as * after a number are ignored"))
    return remarks


def _read_dates(profile: Profile, options: ReadOptions) -> Column:
    examples = [text for text in profile.sample if text]
    slashed = options.separator != ";" and any("/" in text for text in examples)
    likelier = not slashed if options.day_first is None else options.day_first
    moments, order, two_way = parse_dates(profile.cells, likelier)
    remark = Note("the cells are dates")
    if order is None and two_way:
        order = options.day_first
    if order is not None:
        remark = Note(f"the cells are dates with the {'day' if order else 'month'} first")
    elif two_way:
        remark = _question(two_way)
    day_first = options.day_first if order is None else order
    return Column(moments, [remark], date_format=DateFormat(examples, day_first))


def _question(example: str) -> Note:
    by_day, by_month = (f"{day.day} {day:%B %Y}" for day in both_readings(example) or ())
    return Note(
        f"{example} is ambiguous: it may be {by_day} or {by_month}",
        "day_first",
        "to say which",
        doubt=True,
        readings={True: f"Day first: {by_day}", False: f"Month first: {by_month}"},
    )


def _read_labels(profile: Profile) -> Column:
    labels, merged = read_labels(profile.cells, profile.sample)
    remarks = []
    if profile.codes:
        fact = "the digits are codes and stay text"
        remarks.append(Note(fact, "number_columns", "to read numbers"))
    if merged:
        pairs = [f"{quoted(rare)} as {quoted(common)}" for rare, common in merged.items()]
        remarks.append(
            Note(f"labels that differ only in case or spacing are one: {some_of(pairs)}")
        )
    return Column(labels.to_pandas().array, remarks)
