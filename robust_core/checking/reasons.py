"""What we say of each suspect cell. A confident wrong suggestion is worse than none."""

from collections import defaultdict
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from robust_core.arrays import Array, Indices
from robust_core.audit.blame import Repair
from robust_core.audit.decisions import Decision, row_ids
from robust_core.checking.evidence import Lead
from robust_core.checking.faults.placeholders import PLACEHOLDER
from robust_core.checking.model.column import ColumnModel
from robust_core.checking.patterns.pattern import Pattern
from robust_core.checking.row_faults import MISSPELT, SWAP, TRADE
from robust_core.checking.shifts import shifted_alike
from robust_core.checking.weighing import Weighing
from robust_core.wording import about, listed

CONFIDENT = 0.8  # the probability at which we suggest a value, or name a column without a doubt
LISTED = 0.1  # a cell that is less likely to be wrong is not mentioned
_WORTH_A_MENTION = 0.25  # the probability below which even the likeliest repair is mere chance
# A repair at least this share as likely as the best is a contender. One in another column stops a
# suggestion: to change the wrong cell spoils a right one, and hides the fault for good.
_CONTENDER = 0.15
_MOST_CONTENDERS, _FAINTEST = 3, 0.005
_RARE_FAULT = 0.005  # a share of faults, such as that of a unit which the name does not hint at
_RARE_CONFIDENT = 0.95
_MOST_PREDICTORS, _MINOR = 2, 0.05


class Finding(NamedTuple):
    """One suspect cell, or with `column` −1 a row as a whole.

    Attributes:
        expected: The low end of the 95% range, the median and the high end; NaN if there is none.
        against: The columns that say most of that, its own standing for the neighbouring rows.
    """

    position: int
    column: int
    probability: float
    expected: Array
    against: list[int]
    pattern: Pattern | None


class Contenders(NamedTuple):
    """A row's repairs, the likeliest first, and the `cause` if that one clearly wins."""

    repairs: tuple[Repair, ...] = ()
    columns: tuple[int, ...] = ()  # the cell at fault in each
    cause: str | None = None


class Reasons:
    """Puts a weighing into words, for the rows at some `positions` among its suspects."""

    def __init__(self, weighing: Weighing, positions: Indices) -> None:
        self.weighing, self.sheet = weighing, weighing.checker.sheet
        self._at = np.searchsorted(weighing.positions, positions)
        self._ids = row_ids(self.sheet.table.frame)

    @cached_property
    def findings(self) -> dict[int, list[Finding]]:
        """Each row's likeliest cell, and any others that are worth a mention, by position."""
        weighing = self.weighing
        probability = weighing.probability[:, self._at]
        likeliest = weighing.odds[:, self._at].argmax(axis=0)
        found = defaultdict(list)
        for column, chances in enumerate(probability):
            listed_here = (chances >= LISTED) | (likeliest == column)
            if not len(at := self._at[listed_here]):
                continue
            for place, chance, expected, against in zip(
                at.tolist(), chances[listed_here].tolist(), *self._expected(column, at), strict=True
            ):
                number, position = weighing.pattern[column, place], int(weighing.positions[place])
                pattern = weighing.patterns[number] if number >= 0 else None
                own = column if column < len(self.sheet.names) else -1
                finding = Finding(position, own, chance, expected, against, pattern)
                found[position].append((weighing.odds[column, place], finding))
        return {
            position: [finding for _, finding in sorted(found[position], key=lambda each: -each[0])]
            for position in sorted(found)
        }

    def _expected(self, column: int, at: Indices) -> tuple[Array, list[list[int]]]:
        checker = self.weighing.checker
        if (model := checker.models.get(column)) is None:
            return np.full((len(at), 3), np.nan), [[]] * len(at)
        positions, alone = self.weighing.positions[at], self.weighing.wrong_alone[:, at]
        # Where the row has other wrong cells, the expectation comes from those that are left.
        wrong = alone > 0.5
        wrong[column] = True
        if wrong[[o for o in model.importance if o != column]].any():
            rows = checker.predictors.rows_without(positions, wrong)
        else:
            rows = checker.predictors.rows(positions)
        forecast = model.forecast(rows, np.zeros(alone.shape))
        strong, gone = self._strongest(model), np.isnan(self.sheet.values[:, positions]) | wrong
        gone[column] = False  # it stands for the neighbouring rows
        against = [
            list(compress(strong, usable))[:_MOST_PREDICTORS]
            for usable in (~gone[strong] & forecast.informed).T.tolist()
        ]
        return forecast.expected().T, against

    def _strongest(self, model: ColumnModel) -> list[int]:
        """The predictors that matter, by what each says on its own."""
        most, predictors = (
            max(model.importance.values(), default=0),
            self.weighing.checker.predictors,
        )
        sizes = {
            at: size / most if at == model.at else predictors.explained(model.at, at)
            for at, size in model.importance.items()
            if size > _MINOR * most
        }
        return sorted(sizes, key=sizes.__getitem__, reverse=True)

    def held_against(self, finding: Finding) -> str:
        """Such as "y is 58.9; with x 8.09 and carat 2, expect 8.02 to 8.21"."""
        sheet, (position, column, _, expected, against, pattern) = self.sheet, finding
        if pattern:
            return pattern.reason(position)
        said = f"{sheet.names[column]} is {sheet.written(column, position)}"
        if np.isnan(expected[1]):
            return said + self._unsuited(position, column)
        given = [
            "the rows around it"
            if at == column
            else f"{sheet.names[at]} {sheet.written(at, position)}"
            for at in sorted(against, key=column.__eq__)
        ]
        ends = dict.fromkeys(self.roughly(finding, end) for end in expected[[0, 2]].tolist())
        context = f"with {listed(given)}" if given else "in this column"
        return f"{said}; {context}, expect {' to '.join(ends)}"

    def _unsuited(self, position: int, column: int) -> str:
        """The amount that speaks against a category, if any does."""
        sheet, weighing = self.sheet, self.weighing
        users = [at for at, each in weighing.checker.models.items() if column in each.importance]
        odds = weighing.odds[:, np.searchsorted(weighing.positions, position)]
        worst = max(users, key=odds.__getitem__, default=None)
        if worst is None or odds[worst] < LISTED / 10:
            return ""
        return f", which does not suit {sheet.names[worst]} {sheet.written(worst, position)}"

    def narrowed(self, finding: Finding) -> bool:
        """Whether the rest of the row says much more of the cell than its column does."""
        model = self.weighing.checker.models.get(finding.column)
        return bool(model and np.ptp(finding.expected) < 2 * model.marginal.axes[0].spread)

    def roughly(self, finding: Finding, number: float) -> str:
        """A value of the cell, with no more digits than its expected range warrants."""
        grid = self.weighing.checker.models[finding.column].marginal.digits.grid
        if self.sheet.is_date(finding.column):
            step = 1 if grid >= 1 else 1 / 86_400 if grid < 1 / 1_441 else 1 / 1_440
            return self.sheet.said(finding.column, round(number / step) * step)
        width = finding.expected[2] - finding.expected[0]
        return about(number, max(min(10 * width, 10 * abs(number) or np.inf), 100 * grid) or None)

    def contenders(self, finding: Finding) -> Contenders:
        """For this cell, and those that compete with it."""
        pattern = finding.pattern
        if pattern and pattern.fault:
            return self._from_pattern(finding, pattern)
        ranked = [] if finding.position in self._shifted else self._ranked(finding)
        if not ranked or ranked[0].weight < _WORTH_A_MENTION:
            return self._from_pattern(finding, pattern) if pattern else Contenders()
        best = ranked[0]
        ranked = [lead for lead in ranked if lead.weight >= _CONTENDER * best.weight]
        alone = all(lead.column in (best.column, best.other_column) for lead in ranked)
        # Some odd unit mends almost any row, so a rare fault must be all but sure.
        ranked = [e for e in ranked if e.fault.share >= _RARE_FAULT or e.weight >= _RARE_CONFIDENT]
        ranked = ranked[:_MOST_CONTENDERS]
        repairs = (
            Repair(self._cause(e) + self._outcome(e), e.weight, self._decisions(e)) for e in ranked
        )
        cause = self._cause(best) if alone and best in ranked and best.weight >= CONFIDENT else None
        return Contenders(tuple(repairs), tuple(lead.column for lead in ranked), cause)

    def _ranked(self, finding: Finding) -> list[Lead]:
        """Faults that lead to the same repair count as one, under the likeliest's name."""
        related = self.weighing.checker.related[finding.column]
        merged: dict[object, Lead] = {}
        for lead in self._leads.get(finding.position, ()):
            if related[lead.column] or lead.other_column == finding.column:
                changes = (
                    frozenset([(lead.row, lead.column), (lead.other_row, lead.other_column)]),
                    lead.other_row < 0 and f"{lead.value:.12g}",
                )
                first = merged.get(changes, lead._replace(weight=0.0))
                merged[changes] = first._replace(weight=min(first.weight + lead.weight, 1.0))
        return sorted(merged.values(), key=lambda lead: -lead.weight)

    def _from_pattern(self, finding: Finding, pattern: Pattern) -> Contenders:
        sheet, (position, column, probability, *_) = self.sheet, finding
        said, row = pattern.reason(position), self._ids[position]
        cause = said if pattern.fault and probability >= CONFIDENT else None
        if column < 0:
            return Contenders(
                (Repair(said, probability, (Decision(row, "exclude"),)),), (-1,), cause
            )
        if pattern.right is None or column != pattern.columns[0]:
            return Contenders()
        right, name = pattern.right[np.searchsorted(pattern.rows, position)], sheet.names[column]
        if not pattern.fault:
            said = f"{name} should be {sheet.said(column, right)}"
        elif not np.isnan(right):
            said += f": {sheet.said(column, right)} would fit"
        decision = Decision(row, "correct", name, sheet.cell(column, right))
        return Contenders((Repair(said, probability, (decision,)),), (column,), cause)

    @cached_property
    def _shifted(self) -> set[int]:
        by_column = defaultdict(list)
        for first, *_ in self.findings.values():
            if first.against:
                by_column[first.column].append(first)
        shifted: set[int] = set()
        for column, found in by_column.items():
            rows = np.array([each.position for each in found])
            leads = [self._leads.get(row, [None])[0] for row in rows.tolist()]
            expected = np.array([each.expected for each in found]).T
            shifted.update(rows[shifted_alike(self.sheet.values[column, rows], expected, leads)])
        return shifted

    @cached_property
    def _leads(self) -> dict[int, list[Lead]]:
        """Those that could be made, the likeliest first, by position."""
        leads = self.weighing.leads
        wanted = np.isin(leads.row, self.weighing.positions[self._at])
        leads = leads.take(wanted & (leads.weight > _FAINTEST))
        by_row = defaultdict(list)
        for lead in leads.take(np.argsort(-leads.weight)).each():
            if lead.fault.mendable:
                by_row[lead.row].append(lead)
        return by_row

    def _decisions(self, lead: Lead) -> tuple[Decision, ...]:
        sheet = self.sheet
        changes = [(lead.row, lead.column, lead.value)]
        if lead.other_row >= 0:
            changes.append((lead.other_row, lead.other_column, sheet.values[lead.column, lead.row]))
        return tuple(
            Decision(self._ids[row], "correct", sheet.names[column], sheet.cell(column, value))
            for row, column, value in changes
        )

    def _cause(self, lead: Lead) -> str:
        sheet, fault = self.sheet, lead.fault
        name, written = sheet.names[lead.column], sheet.written(lead.column, lead.row)
        if fault is SWAP:
            first, second = sorted([lead.column, lead.other_column], key=sheet.place)
            return f"{sheet.names[first]} and {sheet.names[second]} {fault.cause}"
        if fault is TRADE:
            return f"{name} {fault.cause} row {sheet.table.file_rows[lead.other_row]}'s"
        if fault is PLACEHOLDER:
            return f"{name} is {written}, a placeholder for a missing value"
        return f"{name} {written} {fault.cause}" if fault is MISSPELT else f"{name} {fault.cause}"

    def _outcome(self, lead: Lead) -> str:
        sheet = self.sheet
        if np.isnan(lead.value):
            return ""
        right = sheet.said(lead.column, lead.value)
        if lead.fault is SWAP:
            other = f"{sheet.names[lead.other_column]} {sheet.written(lead.column, lead.row)}"
            right = f"{sheet.names[lead.column]} {right} and {other}"
        return f": {right} would fit"
