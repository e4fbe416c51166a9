"""Reading a DataFrame's columns, which have types already, though not always ones to compute in."""

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_float_dtype, is_object_dtype, is_string_dtype

from robust_core.tables.grid import as_arrow
from robust_core.tables.options import ReadOptions
from robust_core.tables.values.cells import text_of
from robust_core.tables.values.columns import Column, Columns, read_columns
from robust_core.tables.values.numbers import EXACT_IN_FLOATS


def read_frame(source: pd.DataFrame, options: ReadOptions) -> Columns:
    """Columns of text are read as a file's are. The others become plain numbers and dates."""
    plain = {name: _without_arrow(values) for name, values in source.items()}
    texts = {
        name: _as_texts(source[name] if name in options.text_columns else values)
        for name, values in plain.items()
        if is_string_dtype(values.dtype) or name in options.text_columns
    }
    read, options = read_columns(texts, options)
    return Columns({name: read.get(name) or _finite(plain[name]) for name in plain}, options)


def _without_arrow(values: pd.Series) -> pd.Series:
    if not isinstance(values.dtype, pd.ArrowDtype):
        return values
    cells = as_arrow(values)
    if pa.types.is_decimal(cells.type):
        cells = cells.cast(pa.string()).cast(pa.float64())  # the direct cast misses the last bit
    plain = cells.to_pandas(date_as_object=False)
    if pa.types.is_integer(cells.type) and plain.abs().max() >= EXACT_IN_FLOATS:
        return values
    return plain


def _as_texts(values: pd.Series) -> pa.ChunkedArray:
    texts = values.map(text_of, na_action="ignore") if is_object_dtype(values) else values
    return as_arrow(texts.astype("string"))


def _finite(values: pd.Series) -> Column:
    if not is_float_dtype(values):
        return Column(values.array.copy())
    numbers = values.to_numpy(float, na_value=np.nan)
    if values.dtype == np.float32:  # as it is written: 0.1, and not 0.10000000149
        numbers = pa.array(values.to_numpy()).cast(pa.string()).cast(pa.float64()).to_numpy()
    infinite = np.isinf(numbers)
    stray = {position: str(numbers[position]) for position in np.flatnonzero(infinite).tolist()}
    return Column(np.where(infinite, np.nan, numbers), stray=stray)
