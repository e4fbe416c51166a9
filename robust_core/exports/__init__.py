"""The files that an analyst takes away: from a Check or a Diagnosis, to bytes."""

from robust_core.exports.csv_files import annotated_csv, change_log_csv, cleaned_csv
from robust_core.exports.own_file import corrected_file
from robust_core.exports.report import html_report
from robust_core.exports.script import python_script
from robust_core.exports.summary import summary_json
from robust_core.exports.workbook import cleaned_xlsx

__all__ = [
    "annotated_csv",
    "change_log_csv",
    "cleaned_csv",
    "cleaned_xlsx",
    "corrected_file",
    "html_report",
    "python_script",
    "summary_json",
]
