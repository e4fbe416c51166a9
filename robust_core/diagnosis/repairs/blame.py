"""What we dare say about each flagged row. A confident wrong suggestion is worse than none."""

from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from robust_core.arrays import Indices
from robust_core.audit.decisions import Decision, row_ids
from robust_core.diagnosis.assessment import Assessment
from robust_core.diagnosis.repairs.explanations import Fault, Kind, explain, trading_partners
from robust_core.diagnosis.repairs.suspects import Suspects
from robust_core.diagnosis.repairs.weighing import Weighed, weigh
from robust_core.wording import about, off_by, shown

CONFIDENT = 0.8  # the probability at which we name a column, or suggest a value
_WORTH_A_MENTION = 0.25  # the probability below which even the likeliest repair is mere chance
# A repair at least this share as likely as the best is a contender. One in another column stops a
# suggestion: to change the wrong cell spoils a right one, and hides the fault for good.
_CONTENDER = 0.025
_MOST_CONTENDERS = 3
_RARE_SLIP = 0.005  # of a column's faults, as is a unit that its name does not hint at
_TELLING_EFFECT = 0.5  # the SD that a feature gives the fit, over the noise's


class Repair(NamedTuple):
    """One way to mend a row. To accept it, add its `decisions`."""

    sentence: str
    probability: float
    decisions: tuple[Decision, ...]


class Blame(NamedTuple):
    """Why a row is wrong. `repairs` are the contenders, with the likeliest first."""

    reason: str
    column: str | None = None
    repairs: tuple[Repair, ...] = ()
    cause: str | None = None  # the fault, if the first repair clearly wins

    @property
    def accepted(self) -> tuple[Decision, ...]:
        """The decisions that we suggest; there are none unless one repair clearly wins."""
        return self.repairs[0].decisions if self.cause else ()


def blame_cells(assessment: Assessment, places: Indices) -> dict[int, Blame]:
    """Explain the design's rows at `places`, in rising order. The keys are table positions."""
    if not len(places):
        return {}
    suspects = Suspects(assessment, places)
    partners = trading_partners(suspects)
    weighed = weigh(explain(suspects, partners), len(places))
    writer = _Writer(suspects, partners)
    contenders: list[list[tuple[Fault, Repair]]] = [[] for _ in places]
    for entry in _contenders(weighed, len(places)):
        fault, row = weighed.faults[weighed.fault[entry]], weighed.row[entry]
        repair = writer.repair(fault, row, weighed.value[entry], weighed.probability[entry])
        contenders[row].append((fault, repair))
    columns, fitting = _columns_at_fault(weighed, list(suspects.design.numbers), len(places))
    return {
        position: writer.blame(row, contenders[row], columns[row], fitting[row])
        for row, position in enumerate(writer.positions)
    }


def _contenders(weighed: Weighed, rows: int) -> Indices:
    """The entries that name a fault and have a fair chance, the likeliest first."""
    named = np.array([fault.kind is not Kind.UNKNOWN for fault in weighed.faults])[weighed.fault]
    chance, best = weighed.probability * named, np.zeros(rows)
    np.maximum.at(best, weighed.row, chance)
    best = best[weighed.row]
    entries = np.flatnonzero((best >= _WORTH_A_MENTION) & (chance >= _CONTENDER * best))
    return entries[np.argsort(-chance[entries])]


def _columns_at_fault(
    weighed: Weighed, names: list[str], rows: int
) -> tuple[np.ndarray, list[float]]:
    """Each row's column, or None where it is not clear, and roughly the value that would fit."""
    first = [names.index(f.columns[0]) if f.columns else len(names) for f in weighed.faults]
    cells = weighed.row * (len(names) + 1) + np.array(first)[weighed.fault]
    size = rows * (len(names) + 1)
    chance = np.bincount(cells, weighed.probability, size).reshape(rows, -1)
    values = np.bincount(cells, weighed.probability * weighed.value, size).reshape(rows, -1)
    best, most = chance.argmax(axis=1), chance.max(axis=1)
    columns = np.array([*names, None], dtype=object)[np.where(most >= CONFIDENT, best, -1)]
    return columns, (values[np.arange(rows), best] / most).tolist()


class _Writer:
    """Puts the suspects' faults into sentences and decisions."""

    def __init__(self, suspects: Suspects, partners: Indices) -> None:
        self.suspects, self.partners, self.design = suspects, partners, suspects.design
        positions = self.design.positions[suspects.places]
        self.positions = positions.tolist()
        self.ids = row_ids(self.design.table.frame)[positions].tolist()
        self.file_rows = self.design.table.file_rows[positions]
        response = suspects.written[self.design.response]
        self.residuals = (response - self.design.target.from_scale(suspects.fitted)).tolist()

    def repair(self, fault: Fault, row: int, number: float, probability: float) -> Repair:
        column, *others = fault.columns
        written = self._cell(column, self.suspects.written[column][row])
        right = self._cell(column, number)
        changes, fitting = [(row, column, right)], f": {shown(right)} would fit"
        if fault.kind is Kind.PLACEHOLDER:
            changes, fitting = [(row, column, None)], self._roughly(column, number)
        elif fault.kind is Kind.SWAP:
            changes.append((row, others[0], written))
            fitting = f": {column} {shown(right)} and {others[0]} {shown(written)} would fit"
        elif fault.kind is Kind.TRADE:
            changes.append((self.partners[row], column, written))
        decisions = tuple(Decision(self.ids[at], "correct", *cell) for at, *cell in changes)
        return Repair(self._cause(fault, row) + fitting, float(probability), decisions)

    def blame(
        self, row: int, contenders: list[tuple[Fault, Repair]], column: str | None, fitting: float
    ) -> Blame:
        repairs = tuple(repair for _, repair in contenders[:_MOST_CONTENDERS])
        if len({fault.columns for fault, _ in contenders}) > 1:
            column = None
        elif repairs and repairs[0].probability >= CONFIDENT:
            fault = contenders[0][0]
            return Blame(repairs[0].sentence, fault.columns[0], repairs, self._cause(fault, row))
        repairs = tuple(repair for fault, repair in contenders if self._credible(fault, repair))
        repairs = repairs[:_MOST_CONTENDERS]
        if len(repairs) > 1:
            options = "; or ".join(repair.sentence for repair in repairs)
            return Blame(f"Several repairs fit. Either {options}", column, repairs)
        off = off_by(self.design.response, self.residuals[row])
        if repairs:
            guess = f"Perhaps {repairs[0].sentence}"
            return Blame(f"{off}, and no repair is certain. {guess}", column, repairs)
        if column is None or column not in self.suspects.profiles:
            return Blame(f"{off}, and no repair of one cell explains it")
        wrong = off if column == self.design.response else f"{column} looks wrong"
        would_fit = self._roughly(column, fitting)
        return Blame(f"{wrong}, but no usual slip explains it{would_fit}", column)

    def _credible(self, fault: Fault, repair: Repair) -> bool:
        """Some odd unit mends almost any row, so a rare slip is mentioned only if it is likely."""
        rare = fault.kind is Kind.SLIP and fault.share * len(self.design.columns) < _RARE_SLIP
        return not rare or repair.probability >= CONFIDENT

    def _cause(self, fault: Fault, row: int) -> str:
        column = fault.columns[0]
        match fault.kind:
            case Kind.SWAP:
                return f"{column} and {fault.columns[1]} have been swapped"
            case Kind.TRADE:
                return f"{column} has been swapped with row {self.file_rows[self.partners[row]]}'s"
            case Kind.PLACEHOLDER:
                written = shown(self.suspects.written[column][row])
                return f"{column} is {written}, a placeholder for a missing value"
        return f"{column} {fault.cause}"

    def _cell(self, column: str, number: float) -> Any:
        if column in self.suspects.numeric:
            return float(number) + 0.0  # which turns −0.0 into 0.0
        return self.design.encodings[column].cells(np.array([number]))[0]

    def _roughly(self, column: str, number: float) -> str:
        if column in self._weak_features:
            return ""
        if column not in self.suspects.numeric:
            return f": about {shown(self._cell(column, round(number)))} would fit"
        profile = self.suspects.profiles[column]
        unit = None if profile.encoding.log else profile.spread
        return f": about {about(number, unit)} would fit"

    @cached_property
    def _weak_features(self) -> set[str]:
        """Features that move the fit so little that any of their values would fit as well."""
        assessment, features = self.suspects.assessment, self.design.features
        if not assessment.automatic:
            return set()
        weak = np.sqrt(assessment.model.importance_) < _TELLING_EFFECT * assessment.scale
        return set(compress(features, weak))
