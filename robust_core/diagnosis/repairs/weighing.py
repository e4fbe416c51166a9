"""From likelihoods to probabilities, with the table's own faults as the guide to what is common."""

from typing import NamedTuple

import numpy as np

from robust_core.arrays import Array, Indices
from robust_core.diagnosis.repairs.explanations import Explanation, Fault

_PRIOR_ROWS = 5  # the shares that we assume for the faults count as much as this many rows
_ROUNDS = 10
_NEGLIGIBLE = 1e-6  # of the likelihood of a row's best explanation


class Weighed(NamedTuple):
    """One entry for each explanation of each suspect. `fault` indexes into `faults`."""

    faults: list[Fault]
    fault: Indices
    row: Indices
    value: Array
    probability: Array


def weigh(explanations: list[Explanation], suspects: int) -> Weighed:
    """The probability of each explanation.

    Faults repeat: where three weights are in pounds, a fourth probably is too, and where a
    hundred rows are off in no known way, one that a swap of digits would mend is chance. So the
    shares are learnt from the other suspects, by expectation-maximisation.
    """
    faults = list(dict.fromkeys(each.fault for each in explanations))
    number = {fault: place for place, fault in enumerate(faults)}
    best = np.full(suspects, -np.inf)
    for each in explanations:
        best[each.rows] = np.maximum(best[each.rows], each.log_likelihood)
    entries = []
    for kind, rows, log_likelihood, values in explanations:
        relative = np.exp(log_likelihood - best[rows])
        live = relative > _NEGLIGIBLE
        entries.append(
            (np.full(live.sum(), number[kind]), rows[live], values[live], relative[live])
        )
    fault, row, value, likelihood = map(np.concatenate, zip(*entries, strict=True))

    assumed = _PRIOR_ROWS * np.array([each.share for each in faults])[fault]
    probability = _normalised(row, assumed * likelihood)
    for _ in range(_ROUNDS):
        others = np.bincount(fault, probability)[fault] - probability
        # Discounting small counts stops two coincidences from vouching for each other.
        probability = _normalised(row, (assumed + others**2 / (others + 1)) * likelihood)
    return Weighed(faults, fault, row, value, probability)


def _normalised(row: Indices, weight: Array) -> Array:
    return weight / np.bincount(row, weight)[row]
