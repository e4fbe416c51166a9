"""The shares of a mixture whose components are known."""

import numpy as np

from robust_core.arrays import Array

_EM_ROUNDS = 24
_STRIDE = 1.8  # each round goes this many times as far as plain EM, which is slow to converge


def mixture_shares(likelihoods: Array, weights: Array, prior: Array | float) -> Array:
    """By expectation-maximisation, from each component's likelihood of each weighted row.

    The `prior` counts as that many rows of each component.
    """
    relative = likelihoods / (likelihoods.max(axis=0) + 1e-300) + 1e-100
    shares = np.full(len(relative), 1 / len(relative))
    for left in range(_EM_ROUNDS, 0, -1):
        counts = shares * (relative @ (weights / (shares @ relative))) + prior
        shares *= (counts / shares) ** (_STRIDE if 2 < left < _EM_ROUNDS - 1 else 1)
        shares /= shares.sum()
    return shares
