"""What `check` and `diagnose` both return: a verdict on each row, and the means to act on it."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from robust_core.audit.blame import Blame, Repair
from robust_core.audit.decisions import Decision, Edits, change_log, positions_of, row_ids
from robust_core.tables import Table
from robust_core.tables.editing import corrected_frame


class Audit(ABC):
    """A table with its rows judged. The exports take any.

    Attributes:
        blames: Why rows are flagged, doubtful or left out, by their position in the table.
        decisions: The user's, as they were given.
    """

    blames: dict[int, Blame]
    decisions: tuple[Decision, ...]

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.verdict}>"

    @property
    @abstractmethod
    def table(self) -> Table:
        """The table as it was given, with no correction made."""

    @property
    @abstractmethod
    def edits(self) -> Edits:
        """The net effect of the decisions."""

    @property
    @abstractmethod
    def verdict(self) -> str:
        """The result in one sentence."""

    @property
    @abstractmethod
    def findings(self) -> list[str]:
        """Sentences on what the flagged rows have in common."""

    @property
    @abstractmethod
    def notes(self) -> list[str]:
        """Sentences on the method. Those on the file are `table.notes`."""

    @property
    @abstractmethod
    def rows(self) -> pd.DataFrame:
        """One line for each row of the table, under the table's index."""

    @property
    @abstractmethod
    def row_names(self) -> pd.Series:
        """Each row's label and number in the file, in the order of `rows` and indexed by row id."""

    @property
    def quantities(self) -> dict[str, bool]:
        """The columns that the user has treated as amounts, and whether each surely is one."""
        return {}

    def repairs(self, row: Hashable) -> tuple[Repair, ...]:
        """The repairs that could mend this row, the likeliest first, even if none is sure."""
        blame = self.blames.get(positions_of(self.table.frame, [row])[0])
        return blame.repairs if blame else ()

    def suggested(self, rows: Iterable[Hashable] | None = None) -> tuple[Decision, ...]:
        """The decisions that accept the suggestions for these rows, or for all."""
        chosen = sorted(self.blames) if rows is None else positions_of(self.table.frame, rows)
        blames = (self.blames[position] for position in chosen if position in self.blames)
        return tuple(dict.fromkeys(decision for blame in blames for decision in blame.accepted))

    def exclude_flagged(self) -> tuple[Decision, ...]:
        """The decisions that exclude every flagged row."""
        flagged = row_ids(self.table.frame)[self.rows["outlier"].to_numpy()]
        return tuple(Decision(row, "exclude") for row in flagged.tolist())

    def changes(self) -> pd.DataFrame:
        """The log: a line for each cell corrected, and for each row kept or excluded."""
        return change_log(self.table, self.edits, self.row_names)

    def cleaned(self) -> pd.DataFrame:
        """The table with the corrections made, and without the excluded rows."""
        return corrected_frame(self.table, self.edits.values)[~self.edits.excluded]


def name_rows(table: Table, label: str | None) -> pd.Series:
    """Every row's cell in the `label` column and its number in the file, indexed by row id."""
    names = "row " + pd.Series(table.file_rows).astype("string")
    if label is not None:
        labels = table.frame[label].reset_index(drop=True).convert_dtypes().astype("string")
        names = (labels + " (" + names + ")").fillna(names)
    return names.set_axis(row_ids(table.frame))


def blame_columns(blames: dict[int, Blame], reason: np.ndarray) -> dict[str, pd.Series]:
    """Each row's `suspect_column`, `suggestion` and `reason`; the one given if it has no blame."""
    column, suggestion = np.full((2, len(reason)), None)
    for position, blame in blames.items():
        column[position], reason[position] = blame.column, blame.reason
        if blame.accepted:
            suggestion[position] = blame.accepted[0].value
    return {
        "suspect_column": pd.Series(column, dtype=object),
        "suggestion": pd.Series(suggestion, dtype=object),
        "reason": pd.Series(reason),
    }
