"""From likelihoods to probabilities, with the table's own faults as the guide to what is common."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from robust_core.arrays import Array, Indices
from robust_core.diagnosis.repairs.explanations import Explanation, Fault, Kind

_PRIOR_ROWS = 8  # the shares that we assume for the faults count as much as this many rows
_ROUNDS = 8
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
    fault, row, value, likelihood = _entries(explanations, faults, suspects)
    shares = np.array([each.share for each in faults])
    # A row is a precedent for its own fault, for its cause in any column, and for named faults
    # (or unknown ones) at large.
    precedents = [
        _precedent(_codes(families), shares, fault, row)
        for families in (
            faults,
            [(each.kind, each.cause) for each in faults],
            [each.kind is Kind.UNKNOWN for each in faults],
        )
    ]
    assumed = _PRIOR_ROWS * shares[fault]
    probability = _normalised(row, assumed * likelihood)
    for _ in range(_ROUNDS):
        learnt = sum(precedent(probability) for precedent in precedents)
        probability = _normalised(row, (assumed + learnt) * likelihood)
    return Weighed(faults, fault, row, value, probability)


def _entries(
    explanations: list[Explanation], faults: list[Fault], suspects: int
) -> list[np.ndarray]:
    """The fault, row, value and relative likelihood of each explanation that stands a chance."""
    number = {fault: place for place, fault in enumerate(faults)}
    best = np.full(suspects, -np.inf)
    for each in explanations:
        best[each.rows] = np.maximum(best[each.rows], each.log_likelihood)
    entries = []
    for fault, rows, log_likelihood, values in explanations:
        relative = np.exp(log_likelihood - best[rows])
        live = relative > _NEGLIGIBLE
        entries.append(
            (np.full(live.sum(), number[fault]), rows[live], values[live], relative[live])
        )
    return [np.concatenate(column) for column in zip(*entries, strict=True)]


def _precedent(
    families: Indices, shares: Array, fault: Indices, row: Indices
) -> Callable[[Array], Array]:
    """Counts, for each entry, the other rows with a fault of its family, and takes its part."""
    family, part = families[fault], (shares / np.bincount(families, shares)[families])[fault]
    same_row, _ = pd.factorize(row * len(families) + family)

    def count(probability: Array) -> Array:
        others = np.bincount(family, probability)[family]
        others -= np.bincount(same_row, probability)[same_row]
        # Discounting small counts stops two coincidences from vouching for each other.
        return part * others**2 / (others + 1)

    return count


def _codes(items: Sequence[Hashable]) -> Indices:
    number: dict[Hashable, int] = {}
    return np.array([number.setdefault(item, len(number)) for item in items])


def _normalised(row: Indices, weight: Array) -> Array:
    return weight / np.bincount(row, weight)[row]
