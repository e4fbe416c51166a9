"""The user's own file, with their decisions made in it and all else as it was."""

import gzip

from robust_core.audit.result import Audit
from robust_core.exports.own_file.parquet import corrected_parquet
from robust_core.exports.own_file.refusal import refusal
from robust_core.exports.own_file.text import corrected_text
from robust_core.tables.formats.files import GZIP_MAGIC, starts_with, unpacked
from robust_core.tables.table import Format


def corrected_file(audit: Audit) -> bytes:
    """The file in its own format, with the corrections made and the excluded rows taken out.

    Raises:
        InputError: That would lose or change something else; the message says what.
    """
    table, origin, edits = audit.table, audit.table.origin, audit.edits
    if origin is None:
        raise refusal("This table came from no file")
    if not edits.change_table:
        return origin.content.to_pybytes()
    write = corrected_parquet if origin.format is Format.PARQUET else corrected_text
    if origin.format is Format.WORKBOOK:
        from robust_core.exports.own_file.xlsx import corrected_xlsx as write  # slow to import

    written = write(unpacked(origin.content).to_pybytes(), table, origin, edits)
    return (
        gzip.compress(written, 6, mtime=0) if starts_with(origin.content, GZIP_MAGIC) else written
    )


def check_correctable(audit: Audit) -> None:
    """Raise what `corrected_file` would, without the wait for a workbook to be rewritten."""
    origin, edits = audit.table.origin, audit.edits
    if origin and not edits.change_table:
        return
    if origin and origin.format is Format.WORKBOOK:
        from robust_core.exports.own_file.xlsx import check_editable

        check_editable(unpacked(origin.content).to_pybytes(), edits)
    else:
        corrected_file(audit)
