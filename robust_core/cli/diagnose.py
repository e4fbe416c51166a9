"""`robust-core diagnose`: its arguments. diagnosing.py does the work."""

import argparse
import gc
from pathlib import Path
from typing import Any

from robust_core.cli.outputs import STANDARD_OUTPUT, plan_outputs

_COLUMNS = {"metavar": "COLUMN", "nargs": "+", "action": "extend"}
_COLUMNS_OR_NONE = _COLUMNS | {"nargs": "*"}
# Spelt out, since importing the families would slow --help.
FAMILIES = ("auto", "continuous", "bounded", "proportion", "count", "binary")
_DESCRIPTION = """\
Find the rows of a table that are wrong, the cell at fault and its likely value.
The file itself is never changed. Rows are numbered as an editor or a
spreadsheet shows them."""
_EXAMPLES = """\
examples:
  robust-core diagnose deliveries.csv --response cost
  robust-core diagnose deliveries.csv --response cost --report report.html
  robust-core diagnose ships.csv --response incidents --exposure service
  robust-core diagnose book.xlsx --sheet March --response cost --features kg km
  robust-core diagnose deliveries.csv --response cost --accept-suggestions \\
      --exclude-flagged --corrected corrected.csv --changes changes.csv

The exit status is 0 whether or not rows are flagged, and 2 for bad input."""


def register(subcommands: Any) -> None:
    """Add the subcommand to the parser."""
    parser = subcommands.add_parser(
        "diagnose",
        help="find the wrong rows of a table, and export the results",
        usage="%(prog)s FILE [--response COLUMN] [options]",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument(
        "file",
        metavar="FILE",
        type=Path,
        help="CSV, TSV or text (also .gz), xlsx, xls, ods, Parquet",
    )
    _model_arguments(
        parser.add_argument_group("model (chosen from the data unless given)").add_argument
    )
    _decision_arguments(parser.add_argument_group("decisions").add_argument)
    _output_arguments(parser.add_argument_group("outputs").add_argument)
    _reading_arguments(parser.add_argument_group("reading (automatic unless given)").add_argument)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    """Check the paths while that is still quick, and only then load the libraries."""
    outputs = plan_outputs(arguments)

    # Searching the libraries' own objects for garbage would take a third of a small job's time.
    gc.disable()
    from robust_core.cli.diagnosing import diagnose_file

    gc.freeze()
    gc.enable()
    diagnose_file(arguments, outputs)


def _model_arguments(add: Any) -> None:
    add("--response", metavar="COLUMN", help="the numbers, or the Yes and No, to explain")
    add("--features", **_COLUMNS, help="what explains it (default: all but IDs and free text)")
    add("--log", **_COLUMNS_OR_NONE, help="columns to put on a log scale; alone, none")
    add("--family", metavar="NAME", choices=FAMILIES, help=f"one of {', '.join(FAMILIES)}")
    add("--groups", **_COLUMNS_OR_NONE, help="units such as subjects or shops; alone, none")
    add("--exposure", metavar="COLUMN", help="what a count is proportional to (default: nothing)")
    add(
        "--interactions",
        **_COLUMNS_OR_NONE | {"metavar": "A:B"},
        help="pairs of columns that change each other's effect; alone, none",
    )
    add("--no-seasons", action="store_true", help="look for no pattern that repeats in time")
    add("--even-spread", action="store_true", help="take the noise to be as wide on every row")
    add(
        "--kernel",
        choices=("auto", "linear", "rbf"),
        default="auto",
        help="a line, a free curve (rbf), or whichever terms clearly help (default: auto)",
    )
    add(
        "--false-alarm",
        metavar="P",
        type=float,
        default=0.05,
        help="the chance that a clean table has any row flagged (default: %(default)s)",
    )


def _decision_arguments(add: Any) -> None:
    rows = {"metavar": "ROW", "type": int, "nargs": "+", "action": "extend", "default": []}
    add("--accept-suggestions", action="store_true", help="make every suggested repair, and refit")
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
    add("--annotated", **path, help="every row, with its fitted value, kind and reason (CSV)")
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
    add("--text-columns", **_COLUMNS, help="columns to keep exactly as written")
    add("--number-columns", **_COLUMNS, help="columns to read as numbers")


def _truth(word: str) -> bool:
    if word.lower() not in ("true", "false"):
        raise argparse.ArgumentTypeError(f"expected true or false, not {word!r}")
    return word.lower() == "true"
