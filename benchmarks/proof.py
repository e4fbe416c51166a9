"""The time that `certify` takes to close the gap to 0.1%. No peer proves its fit optimal.

- `clipped_l2` with λ = 0.01, scale 1 and no intercept, on noise of SD 0.5 with 20% outliers:
  standard Gaussian inputs with vertical outliers, and the first paper's Table 1 process. Each
  size is run on ten data sets, and the median and the slowest are reported.
- The automatic linear fits of four textbook tables.

Fitting is not timed.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from robust_core import RobustRegressor, VariationalRegressor, generate, load_example
from robust_core.arrays import Array
from robust_core.diagnosis import build_design
from robust_core.proof import Certificate

TARGETS = {(100, 3): 0.3, (100, 5): 0.3, (100, 6): 2, (100, 8): 60, (1_000, 4): 0.5}  # seconds
TEXTBOOK = ("starsCYG", "telef", "hills", "stackloss")
TEXTBOOK_TARGET = 2
SEEDS = range(10)
TIME_LIMIT = 60


def run() -> pd.DataFrame:
    rows = [
        _row(
            f"{style}, {size[0]:,} × {size[1]}",
            (_clipped(*draw(*size, seed)) for seed in SEEDS),
            target,
        )
        for style, draw in (("vertical outliers", _vertical), ("Table 1", _table_1))
        for size, target in TARGETS.items()
    ]
    rows += [_row(f"automatic, {name}", [_automatic(name)], TEXTBOOK_TARGET) for name in TEXTBOOK]
    return pd.DataFrame(rows)


def _row(work: str, certificates: Iterable[Certificate], target: float) -> dict[str, object]:
    seconds, regions, proved = np.array([(c.seconds, c.regions, c.proved) for c in certificates]).T
    return {
        "work": work,
        "median s": np.median(seconds),
        "slowest s": seconds.max(),
        "target s": target,
        "median regions": int(np.median(regions)),
        "all proved": proved.all(),
    }


def _vertical(rows: int, coefficients: int, seed: int) -> tuple[Array, Array]:
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, coefficients))
    y = X @ random.normal(size=coefficients) + 0.5 * random.normal(size=rows)
    y[: rows // 5] += random.choice([-1, 1], rows // 5) * random.uniform(5, 20, rows // 5)
    return X, y


def _table_1(rows: int, coefficients: int, seed: int) -> tuple[Array, Array]:
    sample = generate(
        "table1", rows, noise=0.5, contamination="redrawn", features=coefficients, seed=seed
    )
    return sample.X, sample.y


def _clipped(X: Array, y: Array) -> Certificate:
    model = VariationalRegressor("clipped_l2", lam=0.01, scale=1.0, fit_intercept=False)
    return model.fit(X, y).certify(X, y, TIME_LIMIT)


def _automatic(name: str) -> Certificate:
    data = load_example(name)
    design = build_design(data.table, data.response, data.features, data.log)
    return RobustRegressor().fit(design.X, design.y).certify(design.X, design.y, TIME_LIMIT)
