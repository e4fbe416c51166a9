"""`read_table` beside `pandas.read_csv`, on files of about 100 MB.

Both read the same path, and each time is the median of a few runs. pandas gets its defaults for
the clean files, so it does not tidy labels. For the messy file it is told
the separator, the decimal mark, the encoding and the rows to skip, which `read_table` works out.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.timing import seconds
from robust_core import read_table
from robust_core.limits import MEGABYTE

TARGET = 2  # times pandas
NUMERIC_ROWS = 1_200_000
MIXED_ROWS = 1_500_000


def run() -> pd.DataFrame:
    """One row for each file."""
    rng = np.random.default_rng(0)
    numeric = _csv({f"x{i}": rng.normal(100, 30, NUMERIC_ROWS).round(4) for i in range(10)})
    labelled = _csv(_labelled(rng))
    continental = numeric.translate(bytes.maketrans(b",.", b";,"))
    told = {"sep": ";", "decimal": ",", "encoding": "cp1252", "skiprows": 2, "nrows": NUMERIC_ROWS}
    cases = [
        ("numbers", numeric, {}, TARGET),
        ("numbers, categories and gaps", _csv(_mixed(rng)), {}, TARGET),
        ("with names and dates, which pandas leaves as text", labelled, {}, TARGET),
        ("the same, pandas told to parse the dates", labelled, {"parse_dates": ["day"]}, TARGET),
        ("messy", "Größen\n\n".encode("cp1252") + continental + b"Quelle: wir\n", told, TARGET),
    ]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, content, settings, target in cases:
            path.write_bytes(content)
            ours, peer = (
                seconds(partial(read_table, path)),
                seconds(partial(pd.read_csv, path, **settings)),
            )
            rows.append((name, round(len(content) / MEGABYTE), ours, peer, ours / peer, target))
    columns = ["file", "MB", "read_table (s)", "read_csv (s)", "ratio", "target ratio"]
    return pd.DataFrame(rows, columns=columns)


def _mixed(rng: np.random.Generator, measures: int = 6) -> dict[str, object]:
    gaps = rng.random(MIXED_ROWS) < 0.02
    return {
        "depot": rng.choice(["North", "South", "East"], MIXED_ROWS),
        "crates": rng.integers(0, 9999, MIXED_ROWS),
        "kg": pa.array(rng.normal(100, 30, MIXED_ROWS).round(2), mask=gaps),
        **{f"x{i}": rng.normal(100, 30, MIXED_ROWS).round(4) for i in range(measures)},
    }


def _labelled(rng: np.random.Generator) -> dict[str, object]:
    names = np.char.add("parcel ", np.arange(MIXED_ROWS).astype(str))
    days = np.datetime64("2020-01-01") + rng.integers(0, 999, MIXED_ROWS)
    return {"name": names, "day": days, **_mixed(rng, measures=3)}


def _csv(columns: dict[str, object]) -> bytes:
    sink = pa.BufferOutputStream()
    pa.csv.write_csv(pa.table(columns), sink, pa.csv.WriteOptions(quoting_style="none"))
    return sink.getvalue().to_pybytes()
