"""A check as a whole: the verdict, and the notes on what was checked."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from robust_core.audit.blame import Blame
from robust_core.checking.checker import Checker
from robust_core.checking.sheet import FEWEST_VALUES, Sheet
from robust_core.wording import counted, listed, named

WIDE_NOTE = (
    "The table is wide, so it got a cheaper screen: a column is held against the others only "
    "where one of them follows it closely."
)
_MOSTLY = 0.95  # of a column's rows follow its fits


def verdict(sheet: Sheet, rows: pd.DataFrame, blames: dict[int, Blame]) -> str:
    excluded = int(sheet.edits.excluded.sum())
    total = counted(sheet.rows - excluded)
    flagged, doubtful = int(rows["outlier"].sum()), int(rows["doubtful"].sum())
    if flagged:
        first = f"{flagged:,} of {total} {'looks' if flagged == 1 else 'look'} wrong"
    elif doubtful:
        first = f"Nothing is clearly wrong in {total}"
    elif sheet.amounts or sheet.categories:
        first = f"Nothing looks wrong in {total}"
    else:
        first = f"There is too little in {total} to tell a wrong cell from a right one"
    rest = []
    if repairs := sum(bool(blame.accepted) for blame in blames.values()):
        rest.append(f"{repairs:,} {'has' if repairs == 1 else 'have'} a likely repair")
    if doubtful:
        rest.append(
            f"{doubtful:,}{' more' * bool(flagged)} {'is' if doubtful == 1 else 'are'} doubtful"
        )
    if excluded:
        rest.append(f"{excluded:,} more {'is' if excluded == 1 else 'are'} excluded")
    return f"{first}{'; ' if rest else ''}{listed(rest)}."


def column_notes(checker: Checker) -> list[str]:
    sheet, notes = checker.sheet, []

    def note(columns: Iterable[int], sentence: str, conjunction: str = "and") -> None:
        if names := [sheet.names[at] for at in sorted(columns)]:
            notes.append(sentence.format(named(names, conjunction)))

    models = checker.models.items()
    idle = set(range(sheet.checked)) - {*sheet.amounts, *sheet.categories}
    short = {at for at in idle if len(sheet.profiles[at].present) < FEWEST_VALUES}
    note(
        (at for at, model in models if model.fits and sum(model.shares) < _MOSTLY),
        "Many rows stray from what the others predict of {}: too many to call them errors. "
        "Diagnose can tell whether they form a group.",
    )
    note(
        (at for at, model in models if not model.fits),
        "Nothing else in the table predicts {}, so only extreme values can show there.",
        "or",
    )
    note(idle - short, "In {} no value is usual, so only repeats and your rules are checked.")
    note(short, f"There are under {FEWEST_VALUES} values in {{}}, too few to say what is usual.")
    notes += [
        f"“{name}” is not checked. {why.fact}." for name, why in sheet.table.unsettled.items()
    ]
    if checker.wide:
        notes.append(WIDE_NOTE)
    if len(sheet.sample) < np.count_nonzero(~sheet.edits.excluded):
        notes.append(
            f"What is usual was learnt from {len(sheet.sample):,} rows drawn at random, and every "
            "row was held against it."
        )
    return notes
