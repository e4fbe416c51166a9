"""The protocol of Table 2 of Yu, Aslan and Schuurmans (2012), on any tables."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from robust_core.arrays import Array, robust_spread
from robust_core.datasets.contamination import inflate
from robust_core.diagnosis import Design
from robust_core.errors import InputError
from robust_core.kernels import Kernel
from robust_core.models.basis import Recipe
from robust_core.studies.linear_methods import linear_methods
from robust_core.studies.study import Condition, Study, published_figures
from robust_core.studies.trial import FOLDS, Fit, Trial

TRAINING_ROWS = 108
TEST_ROWS = 1_000
RATE = 0.05
_ROWS_PER_COEFFICIENT = 2  # with fewer, no method can tell which rows are wrong
_EXACT = 1e-9  # an error below this share of the response's spread is no yardstick for others
PUBLISHED = published_figures(
    ["cal-housing", "abalone", "pumadyn", "bank-8fh"],
    {
        "L2": [(1185, 124.59), (7.93, 0.67), (1.24, 0.42), (18.21, 6.57)],
        "L1": [(1303, 244.85), (7.30, 0.40), (1.29, 0.42), (6.54, 3.09)],
        "Huber": [(1221, 119.18), (7.73, 0.49), (1.24, 0.42), (7.37, 3.18)],
        "LTS": [(533, 398.92), (755.1, 126), (0.32, 0.41), (10.96, 6.67)],
        "GemMc": [(28, 88.45), (2.30, 0.01), (0.12, 0.12), (0.93, 0.80)],
        "RelaxedClipping": [(967, 522.40), (8.39, 0.54), (0.81, 0.77), (3.91, 6.18)],
        "AltBndL2": [(967, 522.40), (8.39, 0.54), (0.81, 0.77), (7.74, 9.40)],
        "AltBndL1": [(1005, 603.00), (7.30, 0.40), (1.29, 0.42), (1.61, 2.51)],
        "CvxBndL2": [(9, 0.64), (7.60, 0.86), (0.07, 0.07), (0.20, 0.05)],
        "CvxBndL1": [(8, 0.28), (2.98, 0.08), (0.08, 0.07), (0.10, 0.07)],
        "Gap(Cvx2)": [(2e-12, 3e-12), (3e-9, 4e-9), (0.025, 0.052), (0.001, 0.003)],
        "Gap(Cvx1)": [(0.005, 0.01), (0.001, 0.001), (0.267, 0.269), (0.011, 0.028)],
    },
)


def table2_study(designs: Mapping[str, Design], repeats: int = 10, seed: int = 0) -> Study:
    """`designs` holds the chosen columns of each data set, by its name."""
    conditions, splits = {}, []
    for name, design in designs.items():
        X, y = design.X.to_numpy(), design.y.to_numpy()
        training, test = _split_sizes(name, *X.shape)
        labels: dict[str, str | float] = {"dataset": name, "outlier_rate": RATE}
        conditions[name] = Condition(labels, partial(_draw, X, y, training, test))
        splits.append(
            f"In {name}, {design.y.name} is fitted on {training} random rows and scored on "
            f"{test:,} others."
        )
    return Study(
        f"{' '.join(splits)} In {RATE:.0%} of the fitted rows, the features are multiplied by 100 "
        "and the response by 10,000.",
        "Test error (RMSE)",
        conditions,
        linear_methods(Recipe(Kernel("linear")), fine=False),
        repeats,
        seed,
    )


def _split_sizes(name: str, rows: int, features: int) -> tuple[int, int]:
    """The paper's sizes. A short table gives two thirds of its rows to training."""
    training = min(TRAINING_ROWS, 2 * rows // 3)
    if training < (needed := max(FOLDS, _ROWS_PER_COEFFICIENT * (features + 1))):
        raise InputError(
            f"Too few rows for this protocol: it would train on {training} rows of {name}, and "
            f"{features + 1} coefficients with {FOLDS}-fold cross-validation need {needed}."
        )
    return training, min(TEST_ROWS, rows - training)


def _draw(all_X: Array, all_y: Array, training: int, test: int, seed: int) -> Trial:
    rows = np.random.default_rng(seed).choice(len(all_y), training + test, replace=False)
    (X, test_X), (y, test_y) = np.split(all_X[rows], [training]), np.split(all_y[rows], [training])
    planted = np.arange(training) < max(1, round(RATE * training))
    X[planted], y[planted] = inflate(X[planted], y[planted])
    spread = float(robust_spread(y)) or 1.0
    oracle = make_pipeline(StandardScaler(), LinearRegression()).fit(X[~planted], y[~planted])
    reference = Fit(oracle.predict).rmse(test_X, test_y)
    exact = reference <= _EXACT * spread
    return Trial(X, y, planted, spread, (test_X, test_y), None, None if exact else reference)
