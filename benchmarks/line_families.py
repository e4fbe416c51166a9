"""More linear families for the accuracy benchmark, in the yardstick's form.

They vary what the yardstick holds fixed. `CROSSED` pairs every shape of features with every kind of
error, in tables of several sizes; `MORE_LINEAR` has the extremes. Every outlier but a placeholder
among the features is at least 6 noise SDs off the plane, before its own noise.
"""

from itertools import product

import numpy as np

from benchmarks.yardstick.scenarios import Case, Family

# Features: (generator, rows, columns) -> X


def gaussian(rng, rows, columns):
    return rng.normal(size=(rows, columns))


def skewed(rng, rows, columns):
    return rng.lognormal(size=(rows, columns))


def heavy(rng, rows, columns):
    return rng.standard_t(2.5, size=(rows, columns))


def correlated(rng, rows, columns):
    return 0.95 * rng.normal(size=(rows, 1)) + 0.3 * rng.normal(size=(rows, columns))


def grouped(rng, rows, columns):
    """Three well-separated groups of very different sizes."""
    centres = 6 * np.cos(np.outer([1, 2, 4], np.arange(1, columns + 1)))
    return centres[rng.choice(3, rows, p=[0.6, 0.3, 0.1])] + rng.normal(size=(rows, columns))


def counts(rng, rows, columns):
    return rng.poisson(1.5, size=(rows, columns)).astype(float)


def mostly_zero(rng, rows, columns):
    return rng.exponential(2, (rows, columns)) * (rng.random((rows, columns)) < 0.35)


def doses(rng, rows, columns):
    return rng.choice([0.0, 1, 3, 10, 30], (rows, columns))


def along_a_line(rng, rows, columns):
    """Three tight groups, which differ in the same way in every feature."""
    level = rng.choice([0, 5, 12], (rows, 1), p=[0.7, 0.2, 0.1])
    return level + 0.3 * rng.normal(size=(rows, columns))


def binary(rng, rows, columns):
    return (rng.random((rows, columns)) < 0.35).astype(float)


def categories(rng, rows, columns):
    """One measurement, and one category with a level for each of the other columns."""
    level = rng.permutation(rows)[:, None] % columns
    return np.column_stack([rng.normal(size=rows), level == np.arange(1, columns)])


# Errors: (generator, X, y, truth) of the chosen rows -> their new X and y


def spikes(rng, X, y, truth):
    return X, y + rng.choice([-1, 1], len(y)) * rng.uniform(6, 30, len(y))


def shifted(rng, X, y, truth):
    return X, y + 6


def shifted_both_ways(rng, X, y, truth):
    return X, y + rng.choice([-6, 6], len(y))


def shifted_and_wild(rng, X, y, truth):
    return X, y + np.where(np.arange(len(y)) % 4, 6, rng.normal(0, 1e4, len(y)))


def placeholder_response(value):
    def spoil(rng, X, y, truth):
        return X, np.where(np.abs(truth(X) - value) > 6, value, -999.0)

    return spoil


def placeholder_feature(rng, X, y, truth):
    X[np.arange(len(y)), rng.integers(X.shape[1], size=len(y))] = -999
    return X, y


def clumps(count, distance, offset, spread):
    def spoil(rng, X, y, truth):
        centres = rng.normal(size=(count, X.shape[1]))
        centres *= distance / np.linalg.norm(centres, axis=1, keepdims=True)
        which = np.arange(len(y)) % count
        X = centres[which] + spread * rng.normal(size=X.shape)
        offsets = offset * rng.choice([-1, 1], count)
        return X, truth(X) + offsets[which] + spread * rng.normal(size=len(y))

    return spoil


def inner_clump(rng, X, y, truth):
    """At an ordinary row's features."""
    X = X[0] + 0.05 * rng.normal(size=X.shape)
    return X, truth(X) + 9 + 0.2 * rng.normal(size=len(y))


def against_the_grain(rng, X, y, truth):
    """A group that is ordinary in each correlated feature, and remote only in their contrast."""
    X = 0.3 * X + 1.5 * (-1) ** np.arange(X.shape[1])
    return X, truth(X) + 12 + rng.normal(size=len(y))


def family(rows, columns, share=0.0, spoil=None, draw=gaussian, noise=None) -> Family:
    """`noise` maps a generator and the noise-free response to noise of mean 0."""

    def make(seed: int) -> Case:
        rng = np.random.default_rng([seed, rows, columns])
        slopes = rng.normal(0, 2, columns)

        def truth(X):
            return 5 + X @ slopes

        X, X_test = draw(rng, rows, columns), draw(rng, 1000, columns)
        y = truth(X) + (noise(rng, truth(X)) if noise else rng.normal(size=rows))
        bad = rng.permutation(rows) < round(share * rows)
        if spoil:
            X[bad], y[bad] = spoil(rng, X[bad], y[bad], truth)
        return Case(X, y, bad, X_test, truth(X_test))

    return make


# Noise other than the even Gaussian: (generator, noise-free response) -> noise of SD about 1


def student(rng, level):
    return rng.standard_t(3, len(level)) / np.sqrt(3)


def exponential(rng, level):
    return rng.exponential(size=len(level)) - 1


def lognormal(rng, level):
    return (rng.lognormal(size=len(level)) - np.exp(0.5)) / 2.16


def growing(rng, level):
    """The SD rises tenfold from the lowest level to the highest."""
    return np.interp(level, [level.min(), level.max()], [0.2, 2]) * rng.normal(size=len(level))


FEATURES = [gaussian, skewed, heavy, correlated, grouped, along_a_line, counts, mostly_zero, doses]
ERRORS = {
    "clean": (0.0, None),
    "spikes": (0.25, spikes),
    "shift6": (0.2, shifted),
    "shift6_both": (0.15, shifted_both_ways),
    "placeholder_y": (0.3, placeholder_response(-999)),
    "placeholder_x": (0.15, placeholder_feature),
    "three_clumps": (0.3, clumps(3, 8, 25, 0.2)),
    "inner_clump": (0.25, inner_clump),
}
SIZES = [(30, 2), (60, 3), (100, 2), (150, 4)]  # in rotation, so each feature and error meets all


def _crossed() -> dict[str, Family]:
    families = {}
    for (i, draw), (j, error) in product(enumerate(FEATURES), enumerate(ERRORS)):
        rows, columns = SIZES[(i + j) % len(SIZES)]
        families[f"{draw.__name__}_{error}_{rows}"] = family(rows, columns, *ERRORS[error], draw)
    return families


CROSSED = _crossed()
MORE_LINEAR: dict[str, Family] = {
    "correlated_hidden_20": family(100, 4, 0.2, against_the_grain, correlated),
    "binary_shift6_20": family(120, 4, 0.2, shifted, binary),
    "categories_clean": family(100, 20, draw=categories),
    "categories_spikes_10": family(150, 15, 0.1, spikes, categories),
    "binary_clump_30": family(100, 4, 0.3, clumps(1, 10, 30, 0.1), binary),
    "two_clumps_40": family(100, 3, 0.4, clumps(2, 6, 15, 0.1)),
    "loose_clump_30": family(100, 5, 0.3, clumps(1, 10, 30, 1)),
    "near_clump_20": family(100, 3, 0.2, clumps(1, 3, 8, 0.3)),
    "near_loose_clump_20": family(100, 2, 0.2, clumps(1, 5, 10, 1)),
    "one_feature_clump_35": family(100, 1, 0.35, clumps(1, 4, 10, 0.2)),
    "placeholder_near_45": family(100, 3, 0.45, placeholder_response(-5)),
    "shift6_30": family(100, 5, 0.3, shifted),
    "shift6_40": family(200, 3, 0.4, shifted),
    "shift6_and_wild_30": family(100, 3, 0.3, shifted_and_wild),
    "few_clean": family(15, 2),
    "few_spikes_15": family(20, 2, 0.15, spikes),
    "fewer_shift6_20": family(20, 1, 0.2, shifted),
    "few_clump_20": family(25, 3, 0.2, clumps(1, 8, 25, 0.2)),
    "wide_clean": family(60, 20),
    "wide_spikes_10": family(100, 20, 0.1, spikes),
    "wide_shift6_20": family(400, 30, 0.2, shifted),
    "wide_clumps_20": family(500, 50, 0.2, clumps(2, 15, 45, 0.5)),
    "large_shift6_30": family(3000, 5, 0.3, shifted),
    "large_placeholder_x_10": family(3000, 5, 0.1, placeholder_feature),
    "large_clumps_40": family(3000, 8, 0.4, clumps(2, 10, 30, 1)),
    "large_near_clump_35": family(3000, 5, 0.35, clumps(1, 5, 10, 0.5)),
    "student_noise": family(200, 3, noise=student),
    "lognormal_noise": family(200, 3, noise=lognormal),
    "growing_spread_spikes_10": family(200, 3, 0.1, spikes, noise=growing),
}
