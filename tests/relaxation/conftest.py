import numpy as np
import pytest

from robust_core.objective.problem import Problem


@pytest.fixture
def contaminated():
    """Makes problems on a plane whose first fifth of rows is shifted."""

    def make(loss="clipped_l2", rows=40, columns=3, lam=0.05, **settings):
        rng = np.random.default_rng(0)
        X = rng.normal(size=(rows, columns))
        y = X @ rng.normal(size=columns) / columns**0.5 + 0.3 * rng.normal(size=rows)
        y[: rows // 5] += 6
        return Problem(X, y, loss, lam, **settings)

    return make
