"""From a Parquet file to a DataFrame."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from robust_core.tables.formats.files import check_unpacked, damaged
from robust_core.tables.grid import check_shape

PARQUET_MAGIC = b"PAR1"


def read_parquet(data: bytes) -> pd.DataFrame:
    """The file's columns. A stored index is one of them, unless it merely numbers the rows."""
    with damaged("Parquet file", pa.ArrowException, OSError, UnicodeError):
        described = pq.ParquetFile(pa.BufferReader(data))
        _check_size(described.metadata)
        # Text is read as a dictionary: one long text repeated in every row is small until then.
        leaves = [described.schema.column(i).path for i in range(described.metadata.num_columns)]
        stored = pq.ParquetFile(pa.BufferReader(data), read_dictionary=leaves).read()
        stored.validate(full=True)
        check_unpacked(sum(_spelt_out_size(c) for column in stored.columns for c in column.chunks))
        kept = [
            (name, column)
            for name, column in zip(stored.column_names, stored.columns, strict=True)
            if not (name.startswith("__index_level_") and pa.types.is_integer(column.type))
        ]
        columns = [_plain(column) for _, column in kept]
        return pa.table(columns, names=[name for name, _ in kept]).to_pandas(date_as_object=False)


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


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        return column.cast(column.type.value_type)
    return column.cast(pa.float64()) if pa.types.is_decimal(column.type) else column
