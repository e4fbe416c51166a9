"""`robust-core check`: its arguments. checking.py does the work."""

import argparse
import os
from pathlib import Path
from typing import Any

from robust_core.cli.arguments import COLUMNS, FORMATS, add_shared_arguments, loading_libraries
from robust_core.cli.outputs import plan_outputs
from robust_core.errors import InputError

OPEN_END = "any"

_DESCRIPTION = """\
Check every column of each table, and list the cells that look wrong, why, and
their likely values. The files are never changed. Rows are numbered as an
editor or a spreadsheet shows them."""
_EXAMPLES = f"""\
examples:
  robust-core check shipments.csv
  robust-core check shipments.csv --accept-suggestions --corrected corrected.csv
  robust-core check shipments.csv --range crates 1 {OPEN_END} --unique order_no
  robust-core check *.csv --fail-on-flags --out results

The exit status is 2 if any file is bad input; or else 1 if --fail-on-flags is
given and a row is flagged; or else 0."""


def register(subcommands: Any) -> None:
    """Add the subcommand to the parser."""
    parser = subcommands.add_parser(
        "check",
        help="find the wrong cells of tables, with no response to choose",
        usage="%(prog)s FILE [FILE ...] [options]",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("files", metavar="FILE", type=Path, nargs="+", help=FORMATS)
    add("--columns", **COLUMNS, help="the columns to check (default: all)")
    add("--fail-on-flags", action="store_true", help="exit with 1 if a flagged row is left")
    cores = os.cpu_count() or 1
    add("--jobs", metavar="N", type=int, default=cores, help="files at once (default: all cores)")
    _rule_arguments(parser.add_argument_group("rules (each may be repeated)").add_argument)
    add_shared_arguments(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    """Check the paths while that is still quick, and only then load the libraries."""
    if arguments.jobs < 1:
        raise InputError(f"--jobs must be at least 1, not {arguments.jobs}.")
    if len(arguments.files) > 1 and (arguments.keep or arguments.exclude or arguments.correct):
        raise InputError("--keep, --exclude and --correct name rows, so they take a single file.")
    outputs = plan_outputs(arguments, arguments.files)
    with loading_libraries():
        from robust_core.cli.checking import check_files
    return check_files(arguments, outputs)


def _rule_arguments(add: Any) -> None:
    each = {"action": "append", "default": []}
    bounds = f"the least and the greatest number or date; '{OPEN_END}' leaves an end open"
    add("--range", **each, nargs=3, metavar=("COLUMN", "LOW", "HIGH"), help=bounds)
    add("--allowed", **each, nargs="+", metavar=("COLUMN", "VALUE"), help="its only values")
    add("--unique", **each, metavar="COLUMN", help="no value repeats")
    add(
        "--at-most", **each, nargs=2, metavar=("COLUMN", "OTHER"), help="it never exceeds the other"
    )
