"""Corrections in a Parquet file. Its schema, index and compression stay."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from robust_core.audit.decisions import Edits
from robust_core.exports.own_file.refusal import refusal
from robust_core.tables import Table
from robust_core.tables.editing import corrected_cells
from robust_core.tables.formats.parquet import shown_columns, with_index
from robust_core.tables.grid import as_arrow
from robust_core.tables.table import Origin


def corrected_parquet(data: bytes, table: Table, origin: Origin, edits: Edits) -> bytes:
    """The file's bytes, with the `edits` made."""
    file = pq.ParquetFile(pa.BufferReader(data))
    stored, cells = with_index(file.read()), corrected_cells(table, edits.values)
    for name, at in zip(cells, shown_columns(stored.schema), strict=True):
        if name in edits.values:
            field, positions = stored.field(at), list(edits.values[name])
            order = np.arange(len(stored))
            order[positions] = len(stored) + np.arange(len(positions))
            try:
                new = as_arrow(cells[name].iloc[positions]).cast(field.type)
                column = pa.chunked_array(stored[at].chunks + new.chunks).take(order)
                stored = stored.set_column(at, field, column).cast(stored.schema)  # checks blanks
            except (pa.ArrowException, ValueError) as error:
                raise refusal(
                    f"The file stores “{name}” as {field.type}, which cannot hold your correction"
                ) from error
    codec = file.metadata.row_group(0).column(0).compression.replace("UNCOMPRESSED", "NONE")
    sink = pa.BufferOutputStream()
    pq.write_table(stored.filter(~edits.excluded), sink, compression=codec)
    return sink.getvalue().to_pybytes()
