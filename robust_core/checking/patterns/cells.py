"""Cells that are no measurements at all: codes for "missing", and what could not be read."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from robust_core.arrays import Array
from robust_core.checking.checker import Checker
from robust_core.checking.faults.placeholders import PLACEHOLDER, placeholder_chances
from robust_core.checking.faults.slips import Fault
from robust_core.checking.patterns.pattern import CERTAIN, Pattern
from robust_core.checking.sheet import FEWEST_VALUES, Sheet
from robust_core.columns.encodings import as_floats
from robust_core.wording import counted, quoted, shown

UNREADABLE = Fault("cannot be read", 0)

_CODE_ODDS = 1_000.0
_FLOOR_SHARE = 0.04  # of the rows: more zeros than this are likelier to be meant
_LOOK_ALIKES = str.maketrans("OoIl,", "0011.")
_MISTYPED_NUMBER = re.compile(r"(?=.*\d)(-?[\dOoIl.,]+)")
# A lone number with words or signs around it, as in "ca. 12 kg"; "<5" is a limit and not a value.
_NUMBER_IN_WORDS = re.compile(r"[^\d<>≤≥]*?(-?\d+(?:[.,]\d+)?)\D*")
_FITS = 0.02  # the least chance of a value that fits, beside its chance in the column alone


def placeholders(sheet: Sheet) -> Iterator[Pattern]:
    """A code that recurs far from the other values. However often, that does not vouch for it."""
    for column in sheet.amounts:
        values = sheet.values[column]
        coded = placeholder_chances(sheet.encodings[column], values) > 0
        codes, counts = np.unique(values[coded], return_counts=True)
        sample = values[sheet.sample]
        for code, count in zip(codes[counts > 1], counts[counts > 1], strict=True):
            others = sample[~np.isnan(sample) & ~np.isin(sample, codes[np.abs(codes) >= abs(code)])]
            odds = _CODE_ODDS
            if sheet.is_date(column):
                others = sample[~np.isnan(sample) & ~np.isin(sample, codes)]
            elif code in (0, -1):
                odds = _FLOOR_SHARE * len(values) / count * (len(np.unique(others)) > FEWEST_VALUES)
            if (
                odds
                and len(others) >= FEWEST_VALUES
                and _stands_apart(code, others, count * len(sample) / len(values))
            ):
                said = f"{sheet.names[column]} is {sheet.said(column, code)}"
                yield Pattern(
                    np.flatnonzero(values == code),
                    (column,),
                    odds,
                    f"In {counted(count)} {said}, a placeholder for a missing value.",
                    partial(_constant, f"{said}, a placeholder for a missing value"),
                    PLACEHOLDER,
                    np.full(count, np.nan),
                )


def _stands_apart(code: float, others: Array, count: float) -> bool:
    low, middle, high = np.quantile(others, [0.02, 0.5, 0.98], method="nearest")
    gap, reach = (low - code, middle - low) if code < middle else (code - high, high - middle)
    crowded = np.count_nonzero(np.abs(others - code) < gap / 2) > count / 2
    return bool((gap > max(reach, (high - low) / 4) and not crowded) or code < -1 < 0 <= low)


def _constant(sentence: str, row: int) -> str:
    return sentence


def unreadable_cells(checker: Checker) -> Iterator[Pattern]:
    """Words among numbers or dates, and infinities. A number in the words is offered if it fits."""
    sheet = checker.sheet
    for column, name in enumerate(sheet.names[: sheet.checked]):
        if (
            sheet.is_text(column)
            or sheet.labels(column)
            or (texts := _unread_texts(sheet, column)).empty
        ):
            continue
        meant = as_floats(texts.map(_number_meant))
        fits = ~np.isnan(meant) & (column in checker.models) & (not sheet.is_date(column))
        if fits.any():
            model, rows = checker.models[column], texts.index.to_numpy()[fits]
            cells = model.cells(meant[fits])
            forecast = model.forecast(
                checker.predictors.rows(rows), checker.known[:, rows].astype(float)
            )
            usual = model.marginal.span
            fits[fits] = (
                forecast.mass(meant[fits], cells.chances) > _FITS * cells.chances.mass
            ) & (np.abs(meant[fits] - usual.mean()) < np.ptp(usual))
        kind = "date" if sheet.is_date(column) else "number"
        reason = partial(_unreadable, name, texts.to_dict(), kind)
        for rows, right in ((fits, meant[fits]), (~fits, None)):
            yield Pattern(
                texts.index.to_numpy()[rows], (column,), CERTAIN, "", reason, UNREADABLE, right
            )


def _unreadable(name: str, texts: dict[int, str], kind: str, row: int) -> str:
    return f"{name} is {quoted(texts[row])}, which is not a {kind}"


def _unread_texts(sheet: Sheet, column: int) -> pd.Series:
    """What stands in the cells that are not blank and yet have no value, by position."""
    name, table = sheet.names[column], sheet.table
    lost = np.isnan(sheet.values[column]) & ~sheet.edits.excluded
    cells = sheet.edits.frame[name]
    found = {at: shown(cells.iloc[at]) for at in np.flatnonzero(lost & cells.notna()).tolist()}
    if stray := {cell.row: cell.text for cell in table.stray if cell.column == name}:
        lost[list(sheet.edits.values.get(name, ()))] = False
        rows = np.flatnonzero(lost & table.frame.index.isin(list(stray)))
        found |= dict(
            zip(rows.tolist(), map(stray.__getitem__, table.frame.index[rows]), strict=True)
        )
    return pd.Series(found, dtype=object).sort_index()


def _number_meant(text: str) -> str | None:
    found = _MISTYPED_NUMBER.fullmatch(text) or _NUMBER_IN_WORDS.fullmatch(text)
    return found and found[1].translate(_LOOK_ALIKES)
