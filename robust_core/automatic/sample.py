"""A sample of a table's rows that needs no seed."""

import numpy as np

from robust_core.arrays import Array, Indices, Standardiser

GOLDEN = (5**0.5 - 1) / 2  # its multiples, modulo 1, are spread as evenly as any can be


def sample_rows(X: Array, y: Array, size: int) -> Indices:
    """At most `size` rows: the same ones in any order of rows or columns, and in any units."""
    if len(y) <= size:
        return np.arange(len(y))
    Z = Standardiser.fit(X).transform(X)
    return sample_standardised(Z, Standardiser.fit(y[:, None]).transform(y), size)


def sample_standardised(Z: Array, response: Array, size: int) -> Indices:
    """`sample_rows` for columns that are already standardised."""
    if len(response) <= size:
        return np.arange(len(response))
    level = np.arctan(response)
    key = level.copy()
    for column in Z.T:
        squashed = np.arctan(column)
        # Weighting by the covariance with the response cancels the column's sign.
        key += squashed * (squashed @ level / len(level))
    return evenly_along(key, size)


def evenly_along(key: Array, size: int) -> Indices:
    """At most `size` rows at even ranks of `key`; its negative gives the same rows."""
    if len(key) <= size:
        return np.arange(len(key))
    return np.sort(np.argsort(key)[even_ranks(len(key), size)])


def even_ranks(rows: int, size: int) -> Indices:
    """At most `size` rising ranks among these rows, the same from either end."""
    if rows <= size:
        return np.arange(rows)
    lower = ((np.arange(size // 2) + 0.5) * rows / size).astype(np.intp)
    return np.concatenate([lower, rows - 1 - lower[::-1]])
