"""New values among a table's cells, each in the type or the spelling of its column."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype

from robust_core.tables.table import Table
from robust_core.tables.values.numbers import EXACT_IN_FLOATS

Corrections = Mapping[str, Mapping[int, Any]]  # by column, then by position; None blanks a cell


def corrected_cells(table: Table, corrections: Corrections) -> pd.DataFrame:
    """The cells as they came, but for the corrections."""
    cells = table.original()
    for column, values in corrections.items():
        old = cells[column]
        if isinstance(old.dtype, pd.StringDtype):
            values = {at: spelt(table, column, new, old.iloc[at]) for at, new in values.items()}
        cells[column] = with_values(old, values)
    return cells


def corrected_frame(table: Table, corrections: Corrections) -> pd.DataFrame:
    """The same for computing with: a file's numbers and dates are read, and no label is tidied."""
    if table.layout is None:
        return corrected_cells(table, corrections)
    frame = table.frame.copy()
    for column, written in table.layout.texts().items():
        if isinstance(frame[column].dtype, pd.StringDtype) or column in table.unsettled:
            frame[column] = written.to_pandas().where(frame[column].notna())
    for column, values in corrections.items():
        frame[column] = with_values(frame[column], values)
    return frame


def spelt(table: Table, column: str, value: Any, old: Any = None) -> str | None:
    """A new value as the column's text has its others."""
    if value is None or isinstance(value, str):
        return value
    if column in table.date_formats:
        return table.date_formats[column].write(value, old if isinstance(old, str) else None)
    return table.format_of(column).write(value)


def with_values(cells: pd.Series, values: Mapping[int, Any]) -> pd.Series:
    """A copy with new values, in the narrowest type that changes neither them nor the others."""
    truths = cells.dtype.kind == "b" or (cells.dtype == object and infer_dtype(cells) == "boolean")
    if truths or isinstance(cells.dtype, pd.CategoricalDtype):
        levels = {str(level): level for level in cells.dropna().unique()}
        values = {at: levels.get(new, new) for at, new in values.items()}
    for dtype in _widenings(cells, list(values.values())):
        with suppress(TypeError, ValueError, OverflowError, NotImplementedError, pa.ArrowException):
            wider, stored = cells.astype(dtype), [_stored(new, dtype) for new in values.values()]
            wider.iloc[list(values)] = pd.array(stored, dtype)
            held = wider.iloc[list(values)].tolist()
            if all(
                new is None or new in (was, str(was)) for new, was in zip(stored, held, strict=True)
            ):
                return wider
    objects = np.fromiter(cells, object)
    objects[list(values)] = list(values.values())
    return pd.Series(objects, cells.index, object, cells.name)


def _widenings(cells: pd.Series, new: list[Any]) -> Iterator[Any]:
    """The types to try, which each hold all the `cells` as they are."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        yield cells.cat.add_categories(list(set(new) - {None, *cells.cat.categories})).dtype
    if None in new and cells.dtype.kind in "iub":
        yield cells.convert_dtypes().dtype  # NumPy's integers have no blank
    yield cells.dtype
    if cells.dtype.kind in "iu" and not cells.abs().ge(EXACT_IN_FLOATS).any():
        yield np.dtype(float)
    if cells.dtype.kind == "M" and not isinstance(cells.dtype, pd.ArrowDtype):
        yield cells.dt.as_unit("ns" if cells.dt.unit == "ns" else "us").dtype


def _stored(value: Any, dtype: Any) -> Any:
    arrow = getattr(dtype, "pyarrow_dtype", pa.null())
    if isinstance(value, float | int) and pa.types.is_decimal(arrow):
        return Decimal(getattr(value, "digits", repr(value)))
    if isinstance(value, float | int) and dtype.kind == "f":
        return getattr(dtype, "numpy_dtype", dtype).type(value)
    if isinstance(value, pd.Timestamp) and pa.types.is_date(arrow) and value == value.normalize():
        return value.date()
    return value
