"""Starting points that far or crowded rows have not captured, for a loss with local minima."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from robust_core.arrays import Array, Standardiser
from robust_core.automatic.row_weights import FAR, crowding, outlyingness
from robust_core.automatic.sample import sample_rows
from robust_core.kernels import Kernel
from robust_core.objective.losses import LOSSES
from robust_core.objective.problem import Problem

START_ROWS = 1_000


def sheltered_starts(problem: Problem, X: Array, kernel: Kernel) -> Iterator[Array]:
    """Least-absolute fits, which resist wild responses, to rows chosen by their inputs alone."""
    used = np.flatnonzero(problem.weights)
    rows = used[sample_rows(X[used], problem.y[used], START_ROWS)]
    Z = Standardiser.fit(X[rows]).transform(X[rows]).clip(-FAR, FAR)
    absolute = replace(problem.on_rows(rows), loss=LOSSES["l1"])
    uncrowded = crowding(Z)
    yield absolute.refit(uncrowded)
    # Under a local kernel, a fit to the central half says nothing about the rest.
    if not kernel.local:
        distance = outlyingness(Z, uncrowded)
        yield absolute.refit(uncrowded * (distance <= np.median(distance)))
