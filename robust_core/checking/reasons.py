"""What we say of each suspect cell. A confident wrong suggestion is worse than none."""

from collections import Counter, defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from robust_core.arrays import Array, Indices
from robust_core.audit.blame import Repair
from robust_core.audit.decisions import Decision, row_ids
from robust_core.checking.evidence import Leads
from robust_core.checking.faults.placeholders import PLACEHOLDER
from robust_core.checking.patterns.pattern import Pattern
from robust_core.checking.row_faults import MISSPELT, SWAP, TRADE
from robust_core.checking.weighing import Weighing
from robust_core.wording import about, listed

CONFIDENT = 0.8  # the probability at which we suggest a value, or name a column without a doubt
LISTED = 0.1  # a cell that is less likely to be wrong is not mentioned
_WORTH_A_MENTION = 0.25  # the probability below which even the likeliest repair is mere chance
# A repair at least this share as likely as the best is a contender. One in another column stops a
# suggestion: to change the wrong cell spoils a right one, and hides the fault for good.
_CONTENDER = 0.05
_MOST_CONTENDERS = 3
_RARE_FAULT = 0.005  # a share of faults, such as that of a unit which the name does not hint at
_FEWEST_SHIFTED, _SHIFTED_SHARE = 6, 0.5  # of the suspects in a column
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
            for place, chance, expected, against in zip(at.tolist(), chances[listed_here].tolist(), *self._expected(column, at), strict=True):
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
        rows = checker.predictors.rows(self.weighing.positions[at])
        forecast = model.forecast(rows, self.weighing.wrong_alone[:, at])
        most = max(model.importance.values(), default=0)
        strong = [other for other, size in model.importance.items() if size >= _MINOR * most]
        blank = np.isnan(self.sheet.values[np.ix_(strong, rows.positions)]).T.tolist()
        against = [
            [o for o, gone in zip(strong, blanks, strict=True) if o == column or not gone][:_MOST_PREDICTORS] * informed
            for blanks, informed in zip(blank, forecast.informed.tolist(), strict=True)
        ]
        return forecast.expected().T, against

    def held_against(self, finding: Finding) -> str:
        """Such as "y is 58.9; with x 8.09 and carat 2, expect 8.02 to 8.21"."""
        sheet, (position, column, _, expected, against, pattern) = self.sheet, finding
        if pattern:
            return pattern.reason(position)
        said = f"{sheet.names[column]} is {sheet.written(column, position)}"
        if np.isnan(expected[1]):
            users = [at for at, model in self.weighing.checker.models.items() if column in model.importance]
            odds = self.weighing.odds[:, np.searchsorted(self.weighing.positions, position)]
            worst = max(users, key=odds.__getitem__, default=None)
            if worst is None or odds[worst] < LISTED / 10:
                return said
            return f"{said}, which does not suit {sheet.names[worst]} {sheet.written(worst, position)}"
        given = [
            "the rows around it" if at == column else f"{sheet.names[at]} {sheet.written(at, position)}"
            for at in sorted(against, key=column.__eq__)
        ]
        ends = dict.fromkeys(self.roughly(finding, end) for end in expected[[0, 2]].tolist())
        context = f"with {listed(given)}" if given else "in this column"
        return f"{said}; {context}, expect {' to '.join(ends)}"

    def roughly(self, finding: Finding, number: float) -> str:
        """A value of the cell, with no more digits than its expected range warrants."""
        grid = self.weighing.checker.models[finding.column].marginal.digits.grid
        if self.sheet.is_date(finding.column):
            step = 1 if grid >= 1 else 1 / 86_400 if grid < 1 / 1_441 else 1 / 1_440
            return self.sheet.said(finding.column, round(number / step) * step)
        width = finding.expected[2] - finding.expected[0]
        return about(number, max(min(10 * width, 10 * abs(number) or np.inf), 100 * grid) or None)

    def contenders(self, findings: list[Finding]) -> Contenders:
        """For the first of a row's findings, and the cells that compete with it."""
        position, column, probability, *_, pattern = findings[0]
        if pattern and pattern.fault:
            return self._known_repair(position, column, probability, pattern)
        if position in self._shifted:
            return Contenders()
        related = self.weighing.checker.related[column]
        options: dict[frozenset, list] = {}
        for lead in self._leads.get(position, ()):
            if related[lead.column] or lead.other_column == column:
                decisions = self._decisions(lead)
                options.setdefault(frozenset(decisions), [0, lead, decisions])[0] += lead.weight
        ranked = sorted(options.values(), key=lambda option: -option[0])
        if not ranked or ranked[0][0] < _WORTH_A_MENTION:
            return Contenders()
        best, first, _ = ranked[0]
        ranked = [option for option in ranked if option[0] >= _CONTENDER * best]
        cells = {first.column, first.other_column}
        sure = best >= CONFIDENT and all(lead.column in cells for _, lead, _ in ranked)
        # Some odd unit mends almost any row, so a rare fault is mentioned only if it is likely.
        ranked = [o for o in ranked if o[1].fault.share >= _RARE_FAULT or o[0] >= CONFIDENT][:_MOST_CONTENDERS]
        return Contenders(
            tuple(Repair(self._cause(lead) + self._outcome(lead), min(float(p), 1), made) for p, lead, made in ranked),
            tuple(lead.column for _, lead, _ in ranked),
            self._cause(first) if sure else None,
        )

    def _known_repair(self, position: int, column: int, probability: float, pattern: Pattern) -> Contenders:
        said, row = pattern.reason(position), self._ids[position]
        if column < 0:
            repair = Repair(said, probability, (Decision(row, "exclude"),))
        elif pattern.right is not None:
            right = pattern.right[np.searchsorted(pattern.rows, position)]
            fitting = "" if np.isnan(right) else f": {self.sheet.said(column, right)} would fit"
            decision = Decision(row, "correct", self.sheet.names[column], self.sheet.cell(column, right))
            repair = Repair(said + fitting, probability, (decision,))
        else:
            return Contenders()
        return Contenders((repair,), (column,), said if probability >= CONFIDENT else None)

    @cached_property
    def _shifted(self) -> set[int]:
        """Rows that are off by the same amount as many others. A slip that mends one is chance,
        unless it is a fault that recurs, and mends most of them."""
        shifted: set[int] = set()
        by_column = defaultdict(list)
        for first, *_ in self.findings.values():
            if first.against:
                by_column[first.column].append(first)
        for column, found in by_column.items():
            if len(found) < _FEWEST_SHIFTED or column not in self.weighing.checker.models:
                continue
            rows = np.array([each.position for each in found])
            low, middle, high = np.array([each.expected for each in found]).T
            misses = self.sheet.values[column, rows] - middle
            ordered = np.sort(misses)
            reach = np.minimum((high - low) * 0.75, np.abs(misses) / 4)
            crowds = np.searchsorted(ordered, misses + reach) - np.searchsorted(ordered, misses - reach)
            crowd = rows[crowds >= max(_FEWEST_SHIFTED, _SHIFTED_SHARE * len(rows))].tolist()
            faults = Counter(self._leads[row][0].fault for row in crowd if row in self._leads)
            if not any(fault.recurs and n > len(crowd) / 2 for fault, n in faults.items()):
                shifted |= set(crowd)
        return shifted

    @cached_property
    def _leads(self) -> dict[int, list[Leads]]:
        """Those that could be made, one at a time and the likeliest first, by position."""
        leads = self.weighing.leads
        wanted = np.isin(leads.row, self.weighing.positions[self._at])
        leads = leads.take(wanted & (leads.weight > _CONTENDER * _WORTH_A_MENTION / 2))
        by_row = defaultdict(list)
        for fields in zip(*(each.tolist() for each in leads.take(np.argsort(-leads.weight))), strict=True):
            if fields[0].mendable:
                by_row[fields[1]].append(Leads(*fields))
        return by_row

    def _decisions(self, lead: Leads) -> tuple[Decision, ...]:
        sheet = self.sheet
        changes = [(lead.row, lead.column, lead.value)]
        if lead.other_row >= 0:
            changes.append((lead.other_row, lead.other_column, sheet.values[lead.column, lead.row]))
        return tuple(
            Decision(self._ids[row], "correct", sheet.names[column], sheet.cell(column, value))
            for row, column, value in changes
        )

    def _cause(self, lead: Leads) -> str:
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

    def _outcome(self, lead: Leads) -> str:
        sheet = self.sheet
        if np.isnan(lead.value):
            return ""
        right = sheet.said(lead.column, lead.value)
        if lead.fault is SWAP:
            other = f"{sheet.names[lead.other_column]} {sheet.written(lead.column, lead.row)}"
            right = f"{sheet.names[lead.column]} {right} and {other}"
        return f": {right} would fit"
