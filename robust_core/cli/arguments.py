"""The arguments that `check` and `diagnose` share. Nothing heavy is imported here."""

import argparse
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from robust_core.cli.outputs import STANDARD_OUTPUT

COLUMNS = {"metavar": "COLUMN", "nargs": "+", "action": "extend"}
FORMATS = "CSV, TSV or text (also .gz), xlsx, xls, ods, Parquet"


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    _decision_arguments(parser.add_argument_group("decisions").add_argument)
    _output_arguments(parser.add_argument_group("outputs").add_argument)
    _reading_arguments(parser.add_argument_group("reading (automatic unless given)").add_argument)


@contextmanager
def loading_libraries() -> Iterator[None]:
    """Searching the libraries' own objects for garbage would take a third of a small job's time."""
    gc.disable()
    yield
    gc.freeze()
    gc.enable()


def _decision_arguments(add: Any) -> None:
    rows = {"metavar": "ROW", "type": int, "nargs": "+", "action": "extend", "default": []}
    add(
        "--accept-suggestions",
        action="store_true",
        help="make every suggested repair, and look again",
    )
    add(
        "--exclude-flagged",
        action="store_true",
        help="leave out the rows that are then still flagged",
    )
    add("--keep", **rows, help="trust these rows, even if they are flagged")
    add("--exclude", **rows, help="leave these rows out")
    add(
        "--correct",
        nargs=3,
        metavar=("ROW", "COLUMN", "VALUE"),
        action="append",
        default=[],
        help="change one cell; may be repeated",
    )


def _output_arguments(add: Any) -> None:
    path = {"metavar": "PATH", "type": Path}
    add("--corrected", **path, help="your own file, with the decisions made and all else as it was")
    add("--cleaned", **path, help="the table alone, with the decisions made (.csv or .xlsx)")
    add("--annotated", **path, help="every row, with its verdict and reason (CSV)")
    add("--changes", **path, help="the log of each cell corrected and each row left out (CSV)")
    add("--report", **path, help="a report with charts that works offline (HTML)")
    add("--script", **path, help="a Python script that repeats the analysis")
    add(
        "--json",
        **path,
        nargs="?",
        const=STANDARD_OUTPUT,
        help="the results as JSON; without PATH, printed in place of the summary",
    )
    add("--out", metavar="FOLDER", type=Path, help="write all of the above into this folder")


def _reading_arguments(add: Any) -> None:
    row = {"metavar": "ROW", "type": int}
    add(
        "--sheet", metavar="NAME", help="the workbook's sheet, or a stacked table such as 'table 2'"
    )
    add("--encoding", metavar="NAME", help="such as utf-8, cp1251 or shift_jis")
    add("--separator", metavar="MARK", help="a character, or comma, semicolon, tab, bar or space")
    add("--decimal", metavar="MARK", help="'.' or ',': settles numbers such as 1,234")
    truth = {"metavar": "true|false", "type": _truth, "nargs": "?", "const": True}
    add("--day-first", **truth, help="settles dates such as 01/02/2024")
    add("--row-names", **truth, help="a header that is one name short skips the first column")
    add("--header-row", **row, help="the row of column names, or 0 for none")
    add("--first-row", **row, help="the first row of data")
    add("--last-row", **row, help="the last row of data")
    add("--keep-totals", action="store_true", help="read rows of totals as data")
    add("--text-columns", **COLUMNS, help="columns to keep exactly as written")
    add("--number-columns", **COLUMNS, help="columns to read as numbers")


def _truth(word: str) -> bool:
    if word.lower() not in ("true", "false"):
        raise argparse.ArgumentTypeError(f"expected true or false, not {word!r}")
    return word.lower() == "true"
