"""Cells that are all off by the same amount. Among so many, a slip mends a few by chance."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from robust_core.arrays import Array, Mask, median
from robust_core.checking.evidence import Lead

_FEWEST, _SHARE = 4, 0.5  # of a column's suspect cells
_MARGIN = 1.25  # a fault may leave misses this much larger than the shift does


def shifted_alike(written: Array, expected: Array, leads: Sequence[Lead | None]) -> Mask:
    """Those of a column's suspect cells that one shift describes better than any one fault.

    Args:
        expected: The low end of each one's range, its median and the high end.
        leads: The likeliest repair of each.
    """
    low, middle, high = expected
    misses = written - middle
    ordered, reach = np.sort(misses), np.minimum(0.75 * (high - low), np.abs(misses) / 4)
    alike = np.searchsorted(ordered, misses + reach) - np.searchsorted(ordered, misses - reach)
    crowd = alike >= max(_FEWEST, _SHARE * len(misses))
    members = {at: lead for at in np.flatnonzero(crowd).tolist() if (lead := leads[at])}
    for fault, count in Counter(lead.fault for lead in members.values()).most_common(1):
        if fault.recurs and count > crowd.sum() / 2:
            at = [each for each, lead in members.items() if lead.fault == fault]
            mended = np.array([members[each].value for each in at])
            # Both in the units as written. A placeholder, which mends to NaN, always stands.
            stretch = np.std(written[at]) / (np.std(mended) or 1)
            by_fault = stretch * median(np.abs(mended - middle[at]))
            by_shift = median(np.abs(misses[crowd] - median(misses[crowd])))
            return crowd & bool(by_fault > _MARGIN * by_shift)
    return crowd
