"""From a file to a table."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from robust_core.tables.table import Table


def read_table(path_or_file: Any, **overrides: Any) -> Table:
    """Read a comma-separated file."""
    frame = pd.read_csv(path_or_file)
    name = Path(getattr(path_or_file, "name", "table")).name
    return Table(frame, np.arange(len(frame)) + 2, frame.copy, name)


def read_pasted(text: str, **overrides: Any) -> Table:
    """Read cells copied from a spreadsheet."""
    return read_table(io.StringIO(text.replace("\t", ",")), **overrides)


def as_table(data: pd.DataFrame | Table) -> Table:
    """Wrap a DataFrame."""
    if isinstance(data, Table):
        return data
    return Table(data, np.arange(len(data)) + 1, data.copy)
