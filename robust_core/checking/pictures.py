"""What convicts a cell: its column against the best predictor, with the expected band."""

from typing import Any, NamedTuple

import numpy as np

from robust_core.arrays import Array, Indices
from robust_core.automatic.sample import even_ranks
from robust_core.checking.model.column import ColumnModel
from robust_core.checking.reasons import Finding
from robust_core.checking.result import Check
from robust_core.checking.sheet import Sheet

_MOST_ROWS, _WINDOW, _GRID, _MOST_LEVELS = 1_000, 40, 60, 15
_BAND = "The blue band holds 95% of right values."
_ROW = "Row in the file"


class Points(NamedTuple):
    """Numbers, dates or levels."""

    x: Any
    y: Any


class Picture(NamedTuple):
    """The suspect `cell` among the `others`.

    Attributes:
        band: Where to draw, and the low end, the median and the high end there; if it has one.
        style: "cloud"; "series", whose points are joined; "levels" along x; or "counts" of them.
    """

    x_title: str
    y_title: str
    cell: Points
    others: Points
    band: tuple[Any, ...] | None
    style: str
    caption: str


def picture_of(check: Check, finding: Finding) -> Picture | None:
    """None where there is nothing to draw, as for a repeated row or a word among numbers."""
    sheet, (position, column, *_, against, pattern) = check.sheet, finding
    if column < 0 or np.isnan(sheet.values[column, position]):
        return None
    if (model := check.weighing.checker.models.get(column)) is None:
        return _counts(sheet, finding) if column in sheet.categories else None
    if pattern and pattern.fault and len(pattern.rows) > 1:
        return _along_rows(check, model, finding, pattern.rows)
    if not against or against[0] == column:
        return _along_rows(check, model, finding, np.array([position]) if against else None)
    return _against(check, model, finding, against[0])


def _against(check: Check, model: ColumnModel, finding: Finding, other: int) -> Picture:
    """The other rows are moved to what they would hold with this row's remaining cells."""
    sheet, position = check.sheet, finding.position
    rows = _sound_rows(check, sheet.sample, model.at, other)
    levels = sheet.is_text(other)
    x = sheet.values[other, rows]
    if levels:  # whose codes run from the commonest
        shown = (x < _MOST_LEVELS) | (x == sheet.values[other, position])
        rows, x = rows[shown], x[shown]
    span = np.append(x, sheet.values[other, position])
    grid = np.unique(span if levels else np.quantile(span, np.linspace(0, 1, _GRID)))
    here = _expected(check, model, np.full(len(grid) + len(x), position), other, np.r_[grid, x])
    own, moved_to = _expected(check, model, rows), here[:, len(grid) :]
    stretch = (np.ptp(moved_to, axis=0) + 1e-12) / (np.ptp(own, axis=0) + 1e-12)
    y = moved_to[1] + (sheet.values[model.at, rows] - own[1]) * stretch.clip(0.05, 20)
    name, predictor = sheet.names[model.at], sheet.names[other]
    moved = " Grey rows are adjusted to this row's other cells." * (len(model.importance) > 1)
    return Picture(
        predictor,
        name,
        _points(sheet, other, model.at, *sheet.values[[other, model.at]][:, [position]]),
        _points(sheet, other, model.at, x, y),
        (_cells(sheet, other, grid), *(_cells(sheet, model.at, e) for e in here[:, : len(grid)])),
        "levels" if levels else "cloud",
        f"{name} against {predictor}, which predicts it best. {_BAND}{moved}",
    )


def _along_rows(
    check: Check, model: ColumnModel, finding: Finding, near: Indices | None
) -> Picture:
    """Around the rows `near`, or with none, through the whole table."""
    sheet, position, name = check.sheet, finding.position, check.columns[model.at]
    rows = np.arange(sheet.rows)
    if near is not None:
        margin = max(_WINDOW, len(near) // 2)
        rows = rows[max(near[0] - margin, 0) : near[-1] + margin + 1]
    rows = rows[~np.isnan(sheet.values[model.at, rows])]
    rows = np.union1d(rows[even_ranks(len(rows), _MOST_ROWS)], [position])
    band = None
    if near is None:
        band = model.alone(len(rows)).expected()
    elif len(near) == 1:
        band = _expected(check, model, rows)
    x, values = sheet.table.file_rows, sheet.values[model.at]
    caption = f"{name} in the rows around this one." if near is not None else f"{name} in all rows."
    return Picture(
        _ROW,
        name,
        Points(x[[position]], _cells(sheet, model.at, values[[position]])),
        Points(x[rows], _cells(sheet, model.at, values[rows])),
        None if band is None else (x[rows], *(_cells(sheet, model.at, each) for each in band)),
        "cloud" if near is None or len(rows) > 4 * _WINDOW else "series",
        caption + f" {_BAND}" * (band is not None),
    )


def _counts(sheet: Sheet, finding: Finding) -> Picture:
    """Among the rows with the same key, if it is a key that rules the level out."""
    position, column, *_, pattern = finding
    values, where = sheet.values[column], ""
    for key in set(pattern.columns if pattern else ()) - {column}:
        values = np.where(sheet.values[key] == sheet.values[key, position], values, np.nan)
        where = f" where {sheet.names[key]} is {sheet.written(key, position)}"
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    own = levels == sheet.values[column, position]
    common = np.flatnonzero(~own)[np.argsort(-counts[~own])[:_MOST_LEVELS]]
    name, texts = sheet.names[column], np.array([str(sheet.cell(column, each)) for each in levels])
    cell, others = (Points(texts[at], counts[at]) for at in (own, common))
    return Picture(
        name, "Rows", cell, others, None, "counts", f"How often each {name} occurs{where}."
    )


def _expected(
    check: Check,
    model: ColumnModel,
    positions: Indices,
    other: int = -1,
    values: Array | None = None,
) -> Array:
    """For these rows, with the `other` column's cells changed to these `values`."""
    rows = check.weighing.checker.predictors.rows(positions)
    if values is not None:
        rows.X[:, other] = values
    forecast = model.forecast(rows, np.zeros((len(check.columns), len(positions))))
    return forecast._replace(sound=np.ones(len(positions))).expected()


def _sound_rows(check: Check, rows: Indices, *columns: int) -> Indices:
    whole = ~np.isnan(check.sheet.values[:, rows][list(columns)]).any(axis=0)
    rows = rows[whole & (check.weighing.row_odds[rows] <= 1)]
    return rows[even_ranks(len(rows), _MOST_ROWS)]


def _points(sheet: Sheet, across: int, up: int, x: Array, y: Array) -> Points:
    return Points(_cells(sheet, across, x), _cells(sheet, up, y))


def _cells(sheet: Sheet, column: int, numbers: Array) -> Any:
    """Durations stay in days, since a chart has no axis for them."""
    durations = sheet.profiles[column].cells.dtype.kind == "m"
    return numbers if durations else sheet.encodings[column].cells(numbers)
