"""From a table to the cells that are wrong, with no response chosen.

`model/` says what a right cell looks like and `faults/` how one goes wrong. `evidence.py` and
`row_faults.py` compare the two, `patterns/` and `rules.py` add what shows across rows,
`weighing.py` turns it all into probabilities, and `reasons.py` into words.
"""

from robust_core.checking.result import Check, check
from robust_core.checking.rules import Rule

__all__ = ["Check", "Rule", "check"]
