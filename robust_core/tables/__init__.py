"""Reading tables as people really save them. docs/reading-files.md describes the steps."""

from robust_core.tables.notes import Note
from robust_core.tables.options import ReadOptions
from robust_core.tables.reading import as_table, read_pasted, read_table
from robust_core.tables.table import StrayCell, Table

__all__ = ["Note", "ReadOptions", "StrayCell", "Table", "as_table", "read_pasted", "read_table"]
