"""The penalised solver and the kernel's likelihood, against dense linear algebra."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

from robust_core.automatic.candidate import slope
from robust_core.automatic.kernel import deviance
from robust_core.automatic.linear import Line
from robust_core.automatic.penalised import Basis, solve
from robust_core.automatic.terms import Levels, Season, Smooth, Step

ROWS, LEVELS, NOISE = 60, 12, 0.25


@pytest.fixture
def problem():
    """A line, a smooth and a group, and the same design with the group written out."""
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.uniform(0, 6, ROWS), np.arange(ROWS) % LEVELS])
    z = np.sin(X[:, 0]) + rng.normal(size=LEVELS)[X[:, 1].astype(int)] + rng.normal(0, 0.5, ROWS)
    line = Line.fit([slope(X, 0, logged=False)], X)[0]
    group = Levels((1,), np.arange(float(LEVELS)))
    design = Basis(line, (Smooth.fit(X, 0, 6),), group).at(X)
    return X, z, rng.uniform(0.5, 1, ROWS), design, np.hstack([design.matrix, group(X)])


def named(design, smooth, group):
    return {design.basis.terms[0]: smooth, design.basis.group: group}


def log_evidence(dense, z, weights, penalty):
    """Of z with every coefficient integrated out; the line's have a vague prior."""
    covariance = (dense / np.maximum(penalty, 1e-6)) @ dense.T + np.diag(1 / weights)
    return multivariate_normal(cov=NOISE * covariance, allow_singular=False).logpdf(z)


def test_eliminating_the_group_equals_writing_it_out(problem):
    _, z, weights, design, dense = problem
    solution = solve(design, z, weights, named(design, 0.1, 2.0), noise=0)
    penalty = np.diag(np.repeat([0, 0.1, 2.0], [2, 6, LEVELS]))
    for row in range(ROWS):
        others = dense.T * weights * (np.arange(ROWS) != row)
        inverse = np.linalg.inv(others @ dense + penalty)
        assert solution.held_out[row] == pytest.approx(dense[row] @ inverse @ others @ z)
        assert solution.held_out_variance[row] == pytest.approx(dense[row] @ inverse @ dense[row])


def test_the_penalties_converge_on_the_likeliest(problem):
    _, z, weights, design, dense = problem

    def cost(logs):
        return -log_evidence(dense, z, weights, np.repeat([0, *np.exp(logs)], [2, 6, LEVELS]))

    penalties = named(design, 30.0, 30.0)
    for _ in range(4):
        penalties = solve(design, z, weights, penalties, NOISE).coefficients.penalties
    best = minimize(cost, [0, 0], method="Nelder-Mead")
    assert cost(np.log(list(penalties.values()))) < best.fun + 0.05
    assert cost(np.log([30, 30])) > best.fun + 10


def test_a_terms_gain_is_the_change_in_the_marginal_likelihood(problem):
    X, z, weights, design, dense = problem
    block = Season((0,), 2.0)(X)
    z = z + block[:, 0]
    gain, chosen = solve(design, z, weights, named(design, 0.1, 2.0), noise=0).gain(block, NOISE)
    penalty = np.repeat([0, 0.1, 2.0, chosen], [2, 6, LEVELS, block.shape[1]])
    after = log_evidence(np.hstack([dense, block]), z, weights, penalty)
    before = log_evidence(dense, z, weights, penalty[: dense.shape[1]])
    assert gain == pytest.approx(after - before, abs=1e-3)


def test_a_step_is_where_least_squares_would_put_it():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 10, (80, 1))
    z = 3 * X[:, 0] + 2 * (X[:, 0] > 7) + rng.normal(0, 0.5, 80)

    def misfit(threshold):
        design = np.column_stack([np.ones(80), X, threshold < X])
        return np.linalg.lstsq(design, z)[1][0]

    step = Step.fit(X, slope(X, 0, logged=False), z, np.ones(80))
    assert misfit(step.threshold) == pytest.approx(min(map(misfit, np.sort(X[:, 0])[:-1])))


def test_the_kernels_deviance_and_its_slope_are_a_gaussian_processs():
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(30, 2))
    y = np.sin(2 * Z[:, 0]) + rng.normal(0, 0.2, 30)

    def exact(logs):
        points, ones = Z / np.exp(logs[:2]), np.ones(30)
        covariance = np.exp(-cdist(points, points, "sqeuclidean") / 2 - logs[2]) + np.eye(30)
        precision = np.linalg.inv(covariance)
        errors = y - ones @ precision @ y / precision.sum()
        volume = np.linalg.slogdet(covariance)[1] + np.log(precision.sum())
        return 29 * np.log(errors @ precision @ errors / 29) + 29 + volume

    logs = np.log([0.4, 0.6, 0.05])
    value, gradient = deviance(logs, Z, y, np.ones(30), 1e-9, 30)
    assert value == pytest.approx(exact(logs), abs=0.05)
    np.testing.assert_allclose(gradient, approx_fprime(logs, exact), atol=0.1)
