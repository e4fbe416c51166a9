"""`check`, and the `Check` that it returns."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from robust_core.arrays import Mask
from robust_core.audit.blame import Blame, shared_faults
from robust_core.audit.decisions import Decision, Edits, row_ids
from robust_core.audit.result import Audit, blame_columns, name_rows
from robust_core.checking.blaming import Suspect, blame_cell, blame_row
from robust_core.checking.checker import Checker, Progress
from robust_core.checking.patterns import patterns_in_models, patterns_in_sheet
from robust_core.checking.patterns.pattern import known_cells
from robust_core.checking.reasons import Reasons
from robust_core.checking.rules import Rule, broken_rules
from robust_core.checking.sheet import Sheet
from robust_core.checking.summary import column_notes, verdict
from robust_core.checking.weighing import Weighing
from robust_core.columns import guess_label
from robust_core.columns.names import find_columns
from robust_core.errors import InputError
from robust_core.limits import MAX_CELLS, MAX_FEATURES, MAX_ROWS, check_limit
from robust_core.objective.threads import one_thread
from robust_core.tables import Table, as_table

DOUBTFUL = 0.25  # the odds from which a row is; at even odds it is flagged
_LEAST_ODDS = 1e-6
_CELL_COLUMNS = ["row", "column", "value", "expected", "low", "high", "probability"]
_CELL_COLUMNS += ["suggestion", "reason"]


@one_thread()
def check(
    table: Table | pd.DataFrame,
    *,
    columns: Iterable[Hashable] | None = None,
    rules: Iterable[Rule | Mapping[str, Any]] = (),
    decisions: Iterable[Decision] = (),
    progress: Progress | None = None,
) -> "Check":
    """Find the cells of a table that are wrong, why, and what they should be.

    Args:
        table: The result of `read_table`, or a DataFrame. It is never changed.
        columns: Those to check, against each other; by default all. A rule adds its own.
        rules: What you know must hold, each a `Rule` or a dict of its fields.
        decisions: Rows to keep, exclude or correct.
        progress: Is called now and then with the share that is done. An exception from it cancels.

    Raises:
        InputError: The table cannot be checked. The message names the cause and the column.
    """
    table, decisions, report = as_table(table), tuple(decisions), progress or float
    if table.frame.empty:
        raise InputError("The table has no rows of data.")
    check_limit(len(table.frame), MAX_ROWS, "rows")
    given = [rules] if isinstance(rules, Rule | Mapping | str) else rules
    settled = tuple(Rule.of(rule).settled(table) for rule in given)
    chosen = None if columns is None else find_columns(table.frame, columns)
    sheet = _sheet(table, Edits.of(table, decisions), chosen, settled)
    patterns = [*broken_rules(sheet, settled), *patterns_in_sheet(sheet)]
    # The models learn from a sample, so the longer the table the less of the work they are.
    fitting = 1 / (1 + sheet.rows / 50_000)
    checker = Checker.fit(
        sheet, known_cells(sheet, patterns), lambda done: report(fitting * done)
    ).settled()
    patterns += patterns_in_models(checker)
    rows = np.flatnonzero(~sheet.edits.excluded)
    weighing = Weighing.of(
        checker, patterns, rows, lambda done: report(fitting + (1 - fitting) * done)
    )
    report(1.0)
    return Check(weighing, chosen, settled, decisions)


def _sheet(
    table: Table, edits: Edits, chosen: tuple[str, ...] | None, rules: tuple[Rule, ...]
) -> Sheet:
    table.check_settled(*chosen or ())
    wanted = {*(table.settled_frame if chosen is None else chosen)}
    wanted |= {name for rule in rules for name in (rule.column, rule.at_most)}
    if not (names := [name for name in table.frame if name in wanted]):
        table.check_settled(*table.frame if chosen is None else ())
        raise InputError("At least one column is needed to check.")
    check_limit(len(names), 2 * MAX_FEATURES, "columns to check")
    check_limit(len(names) * len(table.frame), MAX_CELLS, "cells")
    if edits.excluded.all():
        raise InputError("Every row is excluded, so there is nothing to check.")
    return Sheet.of(table, edits, names)


@dataclass(frozen=True, eq=False, repr=False)
class Check(Audit):
    """What `check` found. docs/checking.md explains each part.

    Attributes:
        chosen, rules, decisions: What was asked for. `chosen` is None where all columns were.
    """

    weighing: Weighing
    chosen: tuple[str, ...] | None
    rules: tuple[Rule, ...]
    decisions: tuple[Decision, ...]

    @property
    def sheet(self) -> Sheet:
        return self.weighing.checker.sheet

    @property
    def table(self) -> Table:
        return self.sheet.table

    @property
    def edits(self) -> Edits:
        return self.sheet.edits

    @property
    def columns(self) -> list[str]:
        """Those that were checked."""
        return self.sheet.names

    @cached_property
    def row_names(self) -> pd.Series:
        return name_rows(self.table, guess_label(self.table.settled_frame))

    @cached_property
    def rows(self) -> pd.DataFrame:
        odds = self.weighing.row_odds
        reason = np.where(self.edits.excluded, "Excluded by you", "").astype(object)
        columns = {
            "suspicion": np.where(self.edits.excluded, np.nan, np.log(odds.clip(_LEAST_ODDS))),
            "outlier": self._flagged,
            "doubtful": (odds >= DOUBTFUL) & ~self._flagged,
            **blame_columns(self.blames, reason),
            "decision": self.edits.actions,
        }
        return pd.DataFrame(columns, copy=False).set_axis(self.table.frame.index)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """One line for each suspect cell of the flagged and doubtful rows, the worst first."""
        sheet, ids = self.sheet, row_ids(self.table.frame)
        lines = [
            (
                ids[position],
                blame.column,
                sheet.cell(column, sheet.values[column, position]),
                *(sheet.cell(column, expected[at]) for at in (1, 0, 2)),
                probability,
                blame.accepted[0].value if blame.accepted else None,
                blame.reason,
            )
            for (position, column, probability, expected, *_), blame in self.suspects
            if column >= 0
        ]
        cells = pd.DataFrame(lines, columns=_CELL_COLUMNS, dtype=object)
        return (
            cells.infer_objects()
            .assign(suggestion=cells["suggestion"])
            .astype({"probability": float})
        )

    @cached_property
    def suspects(self) -> list[Suspect]:
        """Each suspect cell or whole row with its reason and repairs, the worst first."""
        suspects = [each for found in self._by_row.values() for each in found]
        suspicion = np.log(self.weighing.row_odds.clip(_LEAST_ODDS)).round()
        return sorted(
            suspects,
            key=lambda s: (-round(s.finding.probability, 2), -suspicion[s.finding.position]),
        )

    @cached_property
    def to_review(self) -> list[Suspect]:
        """Those of the `suspects` that are not merely a likelier cell's rivals."""
        return [
            each
            for each in self.suspects
            if each.finding.probability > 0.5 or each is self._by_row[each.finding.position][0]
        ]

    @cached_property
    def blames(self) -> dict[int, Blame]:  # type: ignore[override]
        return {position: blame_row(found) for position, found in self._by_row.items()}

    @cached_property
    def verdict(self) -> str:
        return verdict(self.sheet, self.rows, self.blames)

    @cached_property
    def findings(self) -> list[str]:
        """Sentences on the rules that hold, and on what the flagged rows have in common."""
        sentences = [
            each.finding for each in self.weighing.patterns if each.finding and each.odds >= 1
        ]
        firsts = (found[0] for found in self._by_row.values())
        return sentences + shared_faults(
            blame.cause for each, blame in firsts if not (each.pattern and each.pattern.fault)
        )

    @cached_property
    def notes(self) -> list[str]:
        """Sentences on what was checked, and how. Those on the file are `table.notes`."""
        return column_notes(self.weighing.checker)

    @property
    def _flagged(self) -> Mask:
        return self.weighing.row_odds > 1

    @cached_property
    def _by_row(self) -> dict[int, list[Suspect]]:
        positions = self.weighing.positions
        reasons = Reasons(self.weighing, positions[self.weighing.row_odds[positions] >= DOUBTFUL])
        return {
            position: [blame_cell(reasons, each, found[0]) for each in found]
            for position, found in reasons.findings.items()
        }
