"""`robust-core app`: the dashboard."""

import argparse
import os
import sys
from typing import Any

from robust_core.locations import APP_ROOT


def register(subcommands: Any) -> None:
    """Add the subcommand to the parser."""
    parser = subcommands.add_parser(
        "app",
        help="open the dashboard in a browser",
        usage="%(prog)s [-h] [STREAMLIT FLAGS]",
        description="Open the dashboard in a browser. It listens on this computer only.",
        epilog="Other flags go to `streamlit run`, such as --server.port 8600 or "
        "--server.headless true.",
    )
    parser.set_defaults(run=run, passed_on=[])


def run(arguments: argparse.Namespace) -> None:
    """Become the server, so that signals and the exit status are its own."""
    # -P keeps a folder called `pages` in the working directory from hiding the app's.
    server = [sys.executable, "-P", "-m", "streamlit", "run", str(APP_ROOT / "app.py")]
    os.execv(sys.executable, [*server, *arguments.passed_on])
