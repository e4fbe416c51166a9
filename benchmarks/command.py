"""How long the command takes, from starting its process to its end.

Each time is the median of several runs, after one that warms the disk's cache. Beside it is the
floor: a process that only starts Python or, for `diagnose`, only imports the libraries.
"""

import subprocess
import sys
from functools import partial

import pandas as pd

from benchmarks.timing import seconds
from robust_core.locations import ASSETS

COMMAND = [sys.executable, "-m", "robust_core.cli"]
SMALL_FILE = str(ASSETS / "examples" / "stackloss.csv")
CASES = {
    "robust-core --help": (["--help"], "pass", 0.3),
    "robust-core diagnose, 21 rows": (
        ["diagnose", SMALL_FILE, "--response", "stack.loss"],
        "import pandas, sklearn.base",
        2.0,
    ),
}


def run() -> pd.DataFrame:
    """One row for each command line."""
    rows = [
        (name, _time([*COMMAND, *arguments]), _time([sys.executable, "-c", floor]), target)
        for name, (arguments, floor, target) in CASES.items()
    ]
    return pd.DataFrame(rows, columns=["command", "seconds", "floor (s)", "target (s)"])


def _time(words: list[str]) -> float:
    start = partial(subprocess.run, words, check=True, stdout=subprocess.DEVNULL)
    start()
    return seconds(start, budget=6.0, most=9)
