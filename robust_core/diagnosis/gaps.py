"""Why each row that is not in the fit was left out."""

import re

import numpy as np
import pandas as pd

from robust_core.arrays import Indices
from robust_core.audit.decisions import Decision, row_ids
from robust_core.columns.encodings import Number, as_floats
from robust_core.diagnosis.assessment import Assessment
from robust_core.diagnosis.building import unusable_cells
from robust_core.diagnosis.design import Design
from robust_core.diagnosis.repairs.blame import Blame, Repair
from robust_core.diagnosis.repairs.suspects import FITS_WITHIN
from robust_core.wording import listed, quoted, shown

_LOOK_ALIKES = str.maketrans("OoIl,", "0011.")
_MISTYPED_NUMBER = re.compile(r"(?=.*\d)(-?[\dOoIl.,]+)")
# A lone number with words or signs around it, as in "ca. 12 kg"; "<5" is a limit and not a value.
_NUMBER_IN_WORDS = re.compile(r"[^\d<>≤≥]*?(-?\d+(?:[.,]\d+)?)\D*")


def blame_gaps(assessment: Assessment) -> dict[int, Blame]:
    """The reason for each row that is left out, by its position in the table."""
    design = assessment.design
    frame = design.edits.frame
    absent = np.delete(np.arange(len(frame)), design.positions)
    names = np.array(list(design.columns), dtype=object)
    gaps = np.array(
        [unusable_cells(frame[n].iloc[absent], n == design.choices.exposure) for n in names]
    ).T
    patterns, pattern = np.unique(gaps, axis=0, return_inverse=True)
    missing = [Blame(_missing(list(names[columns]))) for columns in patterns]
    blames = {at: missing[which] for at, which in zip(absent.tolist(), pattern, strict=True)}
    for name, unusable in zip(names, gaps.T, strict=True):
        blames |= _blame_values(design, name, absent[unusable])
        blames |= _blame_stray_text(assessment, name, absent[unusable])
    excluded = np.flatnonzero(design.edits.excluded).tolist()
    return blames | dict.fromkeys(excluded, Blame("Excluded by you"))


def _missing(columns: list[str]) -> str:
    return f"{listed(columns)} {'is' if len(columns) == 1 else 'are'} missing"


def _blame_values(design: Design, name: str, positions: Indices) -> dict[int, Blame]:
    """Cells that hold a number, and still cannot be used."""
    cells = design.edits.frame[name].iloc[positions].set_axis(positions).dropna()
    trouble = np.where(
        np.isnan(as_floats(cells)), "is too large to use", "is no exposure to count in"
    )
    return {
        position: Blame(f"{name} is {shown(value)}, which {why}", name)
        for (position, value), why in zip(cells.items(), trouble, strict=True)
    }


def _blame_stray_text(assessment: Assessment, name: str, blank: Indices) -> dict[int, Blame]:
    design = assessment.design
    texts = _stray_text(design, name, blank)
    encoding = design.columns[name]
    if texts.empty or not isinstance(encoding, Number):
        return {
            at: Blame(f"{name} is {quoted(text)}, which cannot be read", name)
            for at, text in texts.items()
        }
    numbers = _fitting(assessment, encoding, texts.map(_number_meant))
    ids, blames = row_ids(design.table.frame), {}
    for position, text in texts.items():
        cause = f"{name} is {quoted(text)}, which is not a number"
        blames[position] = Blame(cause, name)
        if position in numbers:
            sentence = f"{cause}: {shown(numbers[position])} would fit"
            decision = Decision(ids[position], "correct", name, numbers[position])
            blames[position] = Blame(sentence, name, (Repair(sentence, 1.0, (decision,)),), cause)
    return blames


def _stray_text(design: Design, name: str, blank: Indices) -> pd.Series:
    """The text that the reader found in these blank cells, by position."""
    texts = {cell.row: cell.text for cell in design.table.stray if cell.column == name}
    blank = np.setdiff1d(blank, list(design.edits.values.get(name, ())))
    labels = zip(blank.tolist(), design.table.frame.index[blank], strict=True)
    found = {position: texts[label] for position, label in labels if label in texts}
    return pd.Series(found, dtype=object)


def _number_meant(text: str) -> str | None:
    found = _MISTYPED_NUMBER.fullmatch(text) or _NUMBER_IN_WORDS.fullmatch(text)
    return found and found[1].translate(_LOOK_ALIKES)


def _fitting(assessment: Assessment, column: Number, cells: pd.Series) -> dict[int, float]:
    """Those of the cells, by position, with which their rows are complete and fit."""
    design = assessment.design
    rows = design.edits.frame.iloc[cells.index].assign(**{column.column: cells.to_numpy()})
    numbers = {name: each.numbers(rows[name]) for name, each in design.columns.items()}
    numbers = pd.DataFrame(numbers, cells.index).dropna()
    if numbers.empty:
        return {}
    fitted = assessment.predict({name: numbers[name].to_numpy() for name in numbers})
    misfit = design.target.to_scale(numbers[design.response].to_numpy()) - fitted
    fits = np.abs(misfit) < FITS_WITHIN * assessment.noise_at(fitted)
    return numbers[column.column][fits].to_dict()
