"""Values that stand for "missing"."""

import numpy as np
import pandas as pd

from robust_core.arrays import Array
from robust_core.checking.faults.slips import Fault
from robust_core.columns.encodings import Date, Encoding

PLACEHOLDER = Fault("is a placeholder for a missing value", 0.1, recurs=True)

_NINES = [10.0**digits - 1 for digits in range(5, 10)] + [99.9, 99.99, 999.9, 999.99, 9999.9]
_RARE = [*_NINES, *np.negative(_NINES), -9, 888, 8888, -888, -8888, 32767, -32767, -32768, 65535]
# Each with the chance that it is the one in use.
_NUMBERS = dict.fromkeys([*_RARE, 1e20, 1e30], 0.01) | {0: 0.2, -999: 0.15}
_NUMBERS |= dict.fromkeys([-1, 99, -99, 999, 9999, -9999], 0.1)
_EPOCHS = ["0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01"]
_DATES = np.array([*_EPOCHS, "2099-12-31", "2999-12-31", "9999-12-31"], "datetime64[D]")


def placeholder_chances(encoding: Encoding, values: Array) -> Array:
    """The chance that a placeholder in such a column is each of these values."""
    codes = _NUMBERS
    if isinstance(encoding, Date):
        if not isinstance(encoding.origin, pd.Timestamp):  # durations
            return np.zeros(len(values))
        origin = encoding.origin.tz_localize(None).to_datetime64().astype("datetime64[s]")
        days = (_DATES - origin) / np.timedelta64(1, "D")
        codes, values = dict.fromkeys(days.round(4).tolist(), 0.1), values.round(4)
    known = np.array(sorted(codes))
    nearest = np.searchsorted(known[:-1], values)
    return np.array([codes[code] for code in known.tolist()])[nearest] * (known[nearest] == values)
