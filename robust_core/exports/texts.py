"""Cells as the text that holds them exactly."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from robust_core.tables.grid import as_arrow
from robust_core.tables.values.cells import text_of
from robust_core.wording import shown


def as_texts(cells: pd.Series, decimal: str = ".") -> pd.Series:
    """A column as text, with nothing for a missing cell."""
    if isinstance(cells.dtype, pd.SparseDtype):
        cells = cells.sparse.to_dense()
    if cells.dtype.kind in "iuf" and cells.dtype != np.float16:
        texts = pc.replace_substring(as_arrow(cells).cast(pa.string()), ".", decimal).to_pandas()
        return texts.set_axis(cells.index).fillna("")
    if isinstance(cells.dtype, pd.StringDtype) or cells.dtype.kind in "bM":
        return cells.astype("str").fillna("")
    return pd.Series([as_text(value, decimal) for value in cells], cells.index, "str")


def as_text(value: Any, decimal: str = ".") -> str:
    """The same for one cell."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0").replace(".", decimal)
    return text_of(value) if isinstance(value, bytes | np.ndarray) else shown(value)
