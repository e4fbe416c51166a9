"""Why each row that is not in the fit was left out."""

import numpy as np

from robust_core.arrays import Indices
from robust_core.audit.blame import Blame
from robust_core.columns.encodings import as_floats
from robust_core.diagnosis.building import unusable_cells
from robust_core.diagnosis.design import Design
from robust_core.wording import listed, shown


def blame_gaps(design: Design, unread: dict[int, Blame]) -> dict[int, Blame]:
    """The reason for each row that is left out, by its position in the table.

    `unread` has those for the rows with words in a cell.
    """
    frame = design.edits.frame
    absent = np.delete(np.arange(len(frame)), design.positions)
    names = np.array(list(design.columns), dtype=object)
    gaps = np.array(
        [unusable_cells(frame[n].iloc[absent], n == design.choices.exposure) for n in names]
    ).T
    patterns, pattern = np.unique(gaps, axis=0, return_inverse=True)
    missing = [Blame(_missing(list(names[columns]))) for columns in patterns]
    blames = {at: missing[which] for at, which in zip(absent.tolist(), pattern, strict=True)}
    blames |= {at: blame for at, blame in unread.items() if at in blames}
    for name, unusable in zip(names, gaps.T, strict=True):
        blames |= _blame_values(design, name, absent[unusable])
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
