"""Turning columns of text into numbers, dates and labels, and saying what that took."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from robust_core.arrays import Indices
from robust_core.tables.grid import in_parallel, pick_cells
from robust_core.tables.options import ReadOptions
from robust_core.tables.table import AMBIGUOUS
from robust_core.tables.values.categories import read_labels
from robust_core.tables.values.cells import Kind, is_missing
from robust_core.tables.values.conventions import choose_day_first, choose_decimal, two_way_day
from robust_core.tables.values.dates import parse_dates, parse_day
from robust_core.tables.values.numbers import NumberFormat, has_footnote, parse_numbers
from robust_core.tables.values.profiles import Profile
from robust_core.wording import MOST_LISTED, listed, quoted, some_of

_POINT_CURRENCIES = {"$", "US$", "£", "¥", "₹"}  # $1,250 is never a dollar and a quarter


@dataclass
class Column:
    """A column as it was read."""

    values: Any  # anything that a DataFrame takes as a column
    remarks: list[str] = field(default_factory=list)  # each completes "In <column>, …"
    stray: dict[int, str] = field(default_factory=dict)  # the unreadable texts by position
    format: NumberFormat | None = None  # only numbers have one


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
        day_first = choose_day_first(profiles.values(), decimal == "," or options.separator == ";")
    decided = replace(options, decimal=decimal, day_first=day_first)

    def read(name: str) -> Column:
        as_written = name in options.text_columns
        return (
            Column(texts[name].to_pandas().array) if as_written else _read(profiles[name], decided)
        )

    columns = in_parallel(read, list(texts), sum(map(len, texts.values())))
    return Columns(dict(zip(texts, columns, strict=True)), decided)


def describe(columns: Mapping[str, Column], file_rows: Indices) -> list[str]:
    """One note for each remark, naming all the columns that it applies to."""
    names = defaultdict(list)
    for name, column in columns.items():
        for remark in column.remarks + _stray_remarks(column.stray, file_rows):
            names[remark].append(name)
    return [f"In {some_of(applies)}, {remark}." for remark, applies in names.items()]


def _stray_remarks(stray: dict[int, str], file_rows: Indices) -> list[str]:
    first = islice(stray.items(), MOST_LISTED)
    cells = [f"{quoted(text)} in row {file_rows[position]}" for position, text in first]
    if len(stray) > MOST_LISTED:
        cells.append(f"{len(stray) - MOST_LISTED:,} more")
    verb = "counts" if len(stray) == 1 else "count"
    return [f"{listed(cells)} cannot be read and {verb} as missing"] if stray else []


def _read(profile: Profile, options: ReadOptions) -> Column:
    if profile.kind is Kind.BLANK:
        return Column(np.full(len(profile.cells), np.nan), ["there are no values"])
    if profile.kind is Kind.WORD:
        return _read_labels(profile)
    # With the usual spellings of "missing" out of the way, Arrow can convert the rest directly.
    marks = sorted({text for text in set(profile.sample) if text and is_missing(text)})
    cells = profile.cells
    if marks:
        cells = pc.if_else(pc.is_in(cells, pa.array(marks, cells.type)), None, cells)
    read = _read_numbers if profile.kind is Kind.NUMBER else _read_dates
    column = read(replace(profile, cells=cells), options)
    column.stray, rarer_marks = _unread(cells, column.values)
    if spellings := sorted({*marks, *rarer_marks} - {""}):
        column.remarks.append(
            f"missing values are written {some_of([quoted(m) for m in spellings])}"
        )
    return column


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


def _read_numbers(profile: Profile, options: ReadOptions) -> Column:
    style, cells = profile.style, profile.cells
    decimal = style.decimal or options.decimal or "."
    values = parse_numbers(cells, style, decimal)
    if all(re.fullmatch(r"-?\d+", text) for text in profile.sample) and not np.isnan(values).any():
        with suppress(pa.ArrowInvalid):  # from the text, since floats lose the 17th digit
            values = cells.cast(pa.int64()).to_numpy()
    remarks = _number_remarks(profile, decimal, options.separator)
    return Column(values, remarks, format=NumberFormat.like(profile.sample, style.unit, decimal))


def _number_remarks(profile: Profile, decimal: str, separator: str | None) -> list[str]:
    style, everything = profile.style, "\n".join(profile.sample)
    mark, other = ("comma", ".") if decimal == "," else ("point", ",")
    grouped = re.search(rf"\d[{other}]\d{{3}}\b", everything)
    remarks = []
    settled = style.decimal or (decimal == "." and style.unit in _POINT_CURRENCIES)
    if style.two_way and not settled and (grouped or decimal == "," or separator == ";"):
        reading = style.two_way.replace(other, "").replace(",", ".")
        remarks.append(
            f"{style.two_way} {AMBIGUOUS} and is read as {reading}, with a decimal {mark}; "
            f"set decimal to “{other}” for the other reading"
        )
    elif grouped:
        remarks.append(f"the decimal mark is a {mark} and “{other}” separates thousands")
    elif decimal == "," and "," in everything:
        remarks.append("the decimal mark is a comma")
    if style.unit:
        remarks.append(f"numbers are read as written, without the {quoted(style.unit)}")
    if any(map(has_footnote, profile.sample)):
        remarks.append("footnote marks such as * after a number are ignored")
    return remarks


def _read_dates(profile: Profile, options: ReadOptions) -> Column:
    moments, order = parse_dates(profile.cells, bool(options.day_first))
    remark = "the cells are dates"
    if order is not None:
        remark += f" with the {'day' if order else 'month'} first"
    elif example := two_way_day(profile):
        day = parse_day(example, bool(options.day_first))
        remark = (
            f"{example} {AMBIGUOUS} and is read as {day:%d %B %Y}; "
            "set day_first for the other reading"
        )
    return Column(moments, [remark])


def _read_labels(profile: Profile) -> Column:
    labels, merged = read_labels(profile.cells, profile.sample)
    remarks = []
    if profile.codes:
        remarks.append("the digits are codes and stay text; set number_columns to read numbers")
    if merged:
        pairs = [f"{quoted(rare)} as {quoted(common)}" for rare, common in merged.items()]
        remarks.append(f"labels that differ only in case or spacing are one: {some_of(pairs)}")
    return Column(labels.to_pandas().array, remarks)
