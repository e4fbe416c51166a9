"""The rows that deserve a look, as a person reads them."""

from collections.abc import Collection, Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from robust_core.diagnosis.result import Diagnosis

_DECIDED = {"keep": "Kept", "exclude": "Excluded", "correct": "Corrected"}


class Listing(NamedTuple):
    """Some rows, indexed by row id.

    Attributes:
        verdicts: Their `name`, `status`, `reason`, `fitted` value and weight `eta`.
        cells: Their response and features, with the corrections made.
        total: How many rows qualified, listed or not.
    """

    verdicts: pd.DataFrame
    cells: pd.DataFrame
    total: int


def list_rows(
    diagnosis: Diagnosis, most: int, everything: bool = False, first: Collection[Hashable] = ()
) -> Listing:
    """Flagged, doubtful, left out and decided rows, in that order; or `everything`, in file order.

    Where there are more than `most`, those whose id is in `first` are the last to be cut.
    """
    rows, names = diagnosis.rows, diagnosis.row_names
    wanted = names.index.isin(first)
    groups = [rows["outlier"], rows["doubtful"], rows["kind"] == "left out", rows["decision"] != ""]
    urgency = np.select([*groups, wanted], range(len(groups) + 1), -1)
    order = np.arange(len(rows)) if everything else np.argsort(urgency, kind="stable")
    qualified = order if everything else order[urgency[order] >= 0]
    chosen = qualified[np.sort(np.argsort(~wanted[qualified], kind="stable")[:most])]

    rows = rows.iloc[chosen].set_axis(names.index[chosen])
    verdicts = rows[["reason", "fitted", "eta"]].assign(
        name=names.iloc[chosen], status=_status(rows)
    )
    cells = diagnosis.design.edits.frame[[diagnosis.response, *diagnosis.features]].iloc[chosen]
    return Listing(verdicts, cells.set_axis(rows.index), len(qualified))


def _status(rows: pd.DataFrame) -> pd.Series:
    """A row that is still flagged after a correction is called flagged, not corrected."""
    status = rows["kind"].astype(str).str.capitalize().mask(rows["doubtful"], "Doubtful")
    status = status.mask(rows["group"].notna(), "In a group")
    return rows["decision"].map(_DECIDED).where(~rows["outlier"]).fillna(status)
