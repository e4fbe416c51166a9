"""The exports as a menu. One that cannot be made says why before anyone waits for it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from robust_core.audit.result import Audit
from robust_core.errors import InputError
from robust_core.exports.csv_files import annotated_csv, change_log_csv, cleaned_csv
from robust_core.exports.own_file import check_correctable, corrected_file
from robust_core.exports.report import html_report
from robust_core.exports.script import check_scriptable, python_script
from robust_core.exports.workbook import check_fits_sheet, cleaned_xlsx
from robust_core.file_names import stem_of, suffix_of


class Download(NamedTuple):
    """One entry of the menu."""

    label: str
    file_name: str
    make: Callable[[], bytes]
    refusal: str  # why it cannot be made, or nothing


def offer_downloads(audit: Audit) -> list[Download]:
    """Each file, with the user's own first if the table came from one."""
    table = audit.table
    stem = stem_of(table.name, table.options.sheet if len(table.sheets) > 1 else None)
    suffix = suffix_of(table.file_name) if table.file_name else ".txt"
    exports = [
        ("Your file, corrected", f"corrected{suffix}", corrected_file, check_correctable),
        ("Cleaned table (CSV)", "cleaned.csv", cleaned_csv, None),
        ("Cleaned table (Excel)", "cleaned.xlsx", cleaned_xlsx, check_fits_sheet),
        ("Annotated table", "annotated.csv", annotated_csv, None),
        ("Change log", "changes.csv", change_log_csv, None),
        ("Report", "report.html", html_report, None),
        ("Python script", "analysis.py", python_script, check_scriptable),
    ]
    return [
        Download(label, f"{stem}-{ending}", partial(make, audit), _refusal(check, audit))
        for label, ending, make, check in exports[table.origin is None :]
    ]


def _refusal(check: Callable[[Audit], None] | None, audit: Audit) -> str:
    try:
        if check:
            check(audit)
    except InputError as error:
        return str(error)
    return ""
