"""Curve families beyond the yardstick's, and the oracle that they are scored against.

As in the yardstick, a family maps a seed to a `Case` and the noise has SD 1.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from benchmarks.yardstick.scenarios import Case, Family
from robust_core.arrays import Array, Mask

Draw = Callable[[Generator, int], Array]
Truth = Callable[[Array], Array]
Spoil = Callable[[Generator, Array, Array, Mask, Truth], None]  # rewrites the bad rows in place


def uniform(columns: int) -> Draw:
    return lambda rng, n: rng.uniform(-3, 3, (n, columns))


def gaussian(columns: int, correlation: float = 0) -> Draw:
    covariance = correlation + (1 - correlation) * np.eye(columns)
    return lambda rng, n: 1.5 * rng.multivariate_normal(np.zeros(columns), covariance, n)


def skewed(columns: int) -> Draw:
    return lambda rng, n: rng.lognormal(0, 0.9, (n, columns))


def grouped(rng: Generator, n: int) -> Array:
    return rng.choice([-2.0, 1.0, 14.0], (n, 1), p=[0.4, 0.4, 0.2]) + rng.normal(0, 0.5, (n, 1))


def doses(rng: Generator, n: int) -> Array:
    return rng.integers(-4, 5, (n, 1)) * 0.75


def replicated(times: int) -> Draw:
    return lambda rng, n: np.linspace(-3, 3, -(-n // times)).repeat(times)[:n, None]


def with_dummies(rng: Generator, n: int) -> Array:
    level = rng.choice(4, (n, 1), p=[0.4, 0.3, 0.2, 0.1])
    return np.column_stack([rng.uniform(-3, 3, n), level == [1, 2, 3]])


def wave(X: Array) -> Array:
    return 5 * np.sin(1.5 * X[:, 0])


def peak(X: Array) -> Array:
    return 15 * np.exp(-4 * X[:, 0] ** 2) + X[:, 0]


def saturating(X: Array) -> Array:
    return (20 * X / (1.5 + X)).sum(axis=1)


def parabola(X: Array) -> Array:
    return 2 * X[:, 0] + 0.5 * X[:, 0] ** 2


def bowl(X: Array) -> Array:
    return 2 * X[:, 0] ** 2


def logistic(X: Array) -> Array:
    return 20 / (1 + np.exp(-3 * X[:, 0]))


def logarithm(X: Array) -> Array:
    return 10 * np.log(X[:, 0])


def growth(X: Array) -> Array:
    return 5 * np.exp(0.8 * X[:, 0])


def hinge(X: Array) -> Array:
    return 12 * np.maximum(X[:, 0] - 1, 0)


def narrow_peak(X: Array) -> Array:
    return 60 * np.exp(-30 * (X[:, 0] - 0.5) ** 2)


def saddle(X: Array) -> Array:
    return X[:, 0] * X[:, 1] + 4 * np.sin(X[:, 1])


def wave_by_level(X: Array) -> Array:
    return wave(X) + X[:, 1:] @ [4, -6, 25]


def spikes(rng: Generator, X: Array, y: Array, bad: Mask, truth: Truth) -> None:
    y[bad] += rng.choice([-1, 1], bad.sum()) * rng.uniform(6, 30, bad.sum())


def shifted(rng: Generator, X: Array, y: Array, bad: Mask, truth: Truth) -> None:
    y[bad] += rng.choice([-6, 6])


def clumps(count: int, width: float = 0.05) -> Spoil:
    def spoil(rng: Generator, X: Array, y: Array, bad: Mask, truth: Truth) -> None:
        for rows in np.array_split(np.flatnonzero(bad), count):
            X[rows] = rng.uniform(-2.3, 2.3, X.shape[1]) + rng.normal(0, width, X[rows].shape)
            offset = rng.choice([-1, 1]) * rng.uniform(8, 20)
            y[rows] = truth(X[rows]) + offset + rng.normal(0, 4 * width, len(rows))

    return spoil


def outer_clump(rng: Generator, X: Array, y: Array, bad: Mask, truth: Truth) -> None:
    X[bad] = rng.normal(5, 0.1, X[bad].shape)
    y[bad] = truth(X[bad]) + rng.normal(20, 0.1, bad.sum())


def redrawn(rng: Generator, X: Array, y: Array, bad: Mask, truth: Truth) -> None:
    X[bad], y[bad] = rng.normal(0, 100, X[bad].shape), rng.normal(0, 10_000, bad.sum())


def missing_x(rng: Generator, X: Array, y: Array, bad: Mask, truth: Truth) -> None:
    X[bad, rng.integers(X.shape[1], size=bad.sum())] = -999


def missing_y(rng: Generator, X: Array, y: Array, bad: Mask, truth: Truth) -> None:
    y[bad] = -999


def unit_slip(rng: Generator, X: Array, y: Array, bad: Mask, truth: Truth) -> None:
    X[bad, 0] *= 1000


def family(truth: Truth, draw: Draw, n: int, rate: float = 0, spoil: Spoil = spikes) -> Family:
    def make(seed: int) -> Case:
        rng = np.random.default_rng([seed, 11])
        X, X_test = draw(rng, n), draw(rng, 1000)
        y, bad = truth(X) + rng.normal(size=n), rng.permutation(n) < round(rate * n)
        # The score is about the range that the good rows cover.
        inside = ((X_test >= X[~bad].min(axis=0)) & (X_test <= X[~bad].max(axis=0))).all(axis=1)
        spoil(rng, X, y, bad, truth)
        return Case(X, y, bad, X_test[inside], truth(X_test[inside]))

    return make


MORE_CURVES: dict[str, Family] = {
    "skewed_clean": family(saturating, skewed(1), 200),
    "skewed_wave_10": family(wave, skewed(1), 200, 0.1),
    "skewed_parabola_10": family(parabola, skewed(1), 150, 0.1),
    "skewed_surface_10": family(saturating, skewed(2), 250, 0.1),
    "grouped_10": family(wave, grouped, 200, 0.1),
    "grouped_parabola_10": family(parabola, grouped, 150, 0.1),
    "correlated_15": family(saddle, gaussian(3, 0.8), 250, 0.15),
    "doses_15": family(wave, doses, 120, 0.15),
    "dummies_10": family(wave_by_level, with_dummies, 250, 0.1),
    "irrelevant_10": family(wave, uniform(6), 250, 0.1),
    "irrelevant_shift_20": family(saddle, uniform(5), 300, 0.2, shifted),
    "peak_10": family(peak, uniform(1), 200, 0.1),
    "growth_20": family(growth, uniform(1), 100, 0.2),
    "gentle_10": family(parabola, uniform(1), 100, 0.1),
    "three_clumps_20": family(wave, uniform(1), 200, 0.2, clumps(3)),
    "loose_clump_10": family(wave, uniform(1), 200, 0.1, clumps(1, width=0.15)),
    "surface_clumps_20": family(saddle, uniform(2), 300, 0.2, clumps(3, width=0.1)),
    "missing_x_10": family(wave, uniform(1), 200, 0.1, missing_x),
    "surface_missing_x_15": family(saddle, uniform(2), 250, 0.15, missing_x),
    "missing_y_30": family(wave, uniform(1), 200, 0.3, missing_y),
    "unit_slip_10": family(parabola, uniform(1), 150, 0.1, unit_slip),
    "few_clean": family(wave, uniform(1), 30),
    "few_10": family(wave, uniform(1), 40, 0.1),
    "shift_15": family(wave, gaussian(1), 200, 0.15, shifted),
    "shift_30": family(wave, uniform(1), 200, 0.3, shifted),
    "surface_shift_25": family(saddle, uniform(2), 300, 0.25, shifted),
    "doses_shift_25": family(wave, doses, 90, 0.25, shifted),
    "grouped_shift_25": family(wave, grouped, 200, 0.25, shifted),
    "hinge_5": family(hinge, uniform(1), 200, 0.05),
    "narrow_peak_5": family(narrow_peak, uniform(1), 300, 0.05),
    "outer_clump_15": family(wave, uniform(1), 200, 0.15, outer_clump),
    "redrawn_30": family(wave, uniform(1), 200, 0.3, redrawn),
    "few_surface_10": family(saddle, uniform(2), 60, 0.1),
    "spikes_40": family(wave, uniform(1), 200, 0.4),
}


def oracle(case: Case) -> Array:
    """The yardstick's oracle at the test rows: an exact Gaussian process on the good rows.

    The RBF kernel's amplitude, length scales and noise maximise the marginal likelihood.
    """
    X, y = case.X[~case.bad], case.y[~case.bad]
    Z, Z_test = ((rows - X.mean(axis=0)) / X.std(axis=0) for rows in (X, case.X_test))
    target = (y - y.mean()) / y.std()

    def signal(A: Array, logs: Array) -> Array:
        lengths = np.exp(logs[2:])
        return np.exp(logs[0] - cdist(A / lengths, Z / lengths, "sqeuclidean") / 2)

    def cost(logs: Array) -> tuple[float, Array]:
        gram, noise = signal(Z, logs), np.exp(logs[1])
        factor = cho_factor(gram + noise * np.eye(len(Z)))
        inverse = cho_solve(factor, np.eye(len(Z)))
        alpha = inverse @ target
        slope = inverse - np.outer(alpha, alpha)
        tilted, scaled = slope * gram, Z / np.exp(logs[2:])
        by_length = 2 * (tilted.sum(axis=1) @ scaled**2 - (scaled * (tilted @ scaled)).sum(axis=0))
        value = target @ alpha + 2 * np.log(np.diag(factor[0])).sum()
        return value, np.r_[tilted.sum(), noise * np.trace(slope), by_length]

    starts = [np.r_[0, -2, np.full(Z.shape[1], np.log(length))] for length in (0.3, 1.5)]
    bounds = [(-7, 9), (-12, 2)] + [(-4, 7)] * Z.shape[1]
    runs = [minimize(cost, start, jac=True, bounds=bounds, tol=1e-6) for start in starts]
    logs = min(runs, key=lambda run: run.fun).x
    alpha = np.linalg.solve(signal(Z, logs) + np.exp(logs[1]) * np.eye(len(Z)), target)
    return y.mean() + y.std() * signal(Z_test, logs) @ alpha
