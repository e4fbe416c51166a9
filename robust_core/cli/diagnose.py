"""`robust-core diagnose`: its arguments. diagnosing.py does the work."""

import argparse
from pathlib import Path
from typing import Any

from robust_core.cli.arguments import COLUMNS, FORMATS, add_shared_arguments, loading_libraries
from robust_core.cli.outputs import plan_outputs

_COLUMNS_OR_NONE = COLUMNS | {"nargs": "*"}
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
    parser.add_argument("file", metavar="FILE", type=Path, help=FORMATS)
    _model_arguments(
        parser.add_argument_group("model (chosen from the data unless given)").add_argument
    )
    add_shared_arguments(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    """Check the paths while that is still quick, and only then load the libraries."""
    outputs = plan_outputs(arguments, [arguments.file])[0]
    with loading_libraries():
        from robust_core.cli.diagnosing import diagnose_file
    diagnose_file(arguments, outputs)


def _model_arguments(add: Any) -> None:
    add("--response", metavar="COLUMN", help="the numbers, or the Yes and No, to explain")
    add("--features", **COLUMNS, help="what explains it (default: all but IDs and free text)")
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
