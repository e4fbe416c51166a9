"""From a Parquet file to a DataFrame that holds each value exactly."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from robust_core.tables.formats.files import check_unpacked, damaged
from robust_core.tables.grid import check_shape

PARQUET_MAGIC = b"PAR1"
_INTEGERS = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
_NATIVE = (
    *(pa.types.is_floating, pa.types.is_string, pa.types.is_large_string),
    *(pa.types.is_timestamp, pa.types.is_duration),
)


def read_parquet(data: pa.Buffer) -> pd.DataFrame:
    """The file's columns. A stored index is one of them, unless it merely numbers the rows."""
    with damaged("Parquet file", pa.ArrowException, OSError, ValueError, LookupError):
        pd.io.parquet.get_engine("pyarrow")  # teaches Arrow pandas' periods and intervals
        described = pq.ParquetFile(pa.BufferReader(data))
        _check_size(described.metadata)
        # Text is read as a dictionary: one long text repeated in every row is small until then.
        leaves = [described.schema.column(i).path for i in range(described.metadata.num_columns)]
        stored = pq.ParquetFile(pa.BufferReader(data), read_dictionary=leaves).read()
        stored.validate(full=True)
        check_unpacked(sum(_spelt_out_size(c) for column in stored.columns for c in column.chunks))
        stored = with_index(stored)
        kept = shown_columns(stored.schema)
        columns = {at: _exactly(stored[at]) for at in kept}
        return pd.DataFrame(columns).set_axis([stored.column_names[at] for at in kept], axis=1)


def with_index(stored: pa.Table) -> pa.Table:
    """Spell out a named index of even steps, such as years, which pandas stores as a range."""
    described = stored.schema.pandas_metadata or {}
    for at, index in enumerate(described.get("index_columns", [])):
        if isinstance(index, dict) and index["name"] is not None:
            name, steps = str(index["name"]), range(index["start"], index["stop"], index["step"])
            if len(steps) == len(stored) and name not in stored.column_names:
                described["index_columns"][at] = name
                described["columns"].append({"name": name, "field_name": name} | _INTEGERS)
                metadata = stored.schema.metadata | {b"pandas": json.dumps(described)}
                stored = stored.append_column(name, [steps]).replace_schema_metadata(metadata)
    return stored


def shown_columns(schema: pa.Schema) -> list[int]:
    """The positions of all the columns but pandas' row numbers."""
    return [
        at
        for at, field in enumerate(schema)
        if not (field.name.startswith("__index_level_") and pa.types.is_integer(field.type))
    ]


def _check_size(metadata: pq.FileMetaData) -> None:
    check_shape(metadata.num_rows, metadata.num_columns)
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    check_unpacked(sum(group.total_byte_size for group in groups))
    values = sum(group.column(i).num_values for group in groups for i in range(group.num_columns))
    check_unpacked(values * pa.float64().byte_width)  # lists hold many values in one cell


def _spelt_out_size(chunk: pa.Array) -> int:
    if not pa.types.is_dictionary(chunk.type):
        return chunk.nbytes
    lengths = pc.binary_length(chunk.dictionary).take(chunk.indices)
    return pc.sum(lengths).as_py() or 0


def _exactly(column: pa.ChunkedArray) -> pd.Series:
    """In pandas' usual type, or in Arrow's where that one would change a value."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if isinstance(column.type, pa.BaseExtensionType):  # periods, intervals, UUIDs
        ours = column.type.extension_name.startswith("pandas.")
        return column.to_pandas() if ours else pd.Series(column.to_pylist(), dtype=object)
    if pa.types.is_string_view(column.type):
        column = column.cast(pa.string())
    whole = pa.types.is_integer(column.type) or pa.types.is_boolean(column.type)
    usual = (whole and not column.null_count) or any(test(column.type) for test in _NATIVE)
    return column.to_pandas(types_mapper=None if usual else pd.ArrowDtype)
