"""The Newton equations at an interior point, solved in whichever of two ways is cheaper.

The Hessian in (η, ν) is a 2 × 2 block per row, plus terms that tie the rows together: rank 2
through s, rank p through m, rank p through the mean of A, and rank p(p + 1)/2 through S. That
last one is the HKM direction of semidefinite programming, dZ = … − sym(Z dS S⁻¹).
"""

from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg.lapack import dgetrf, dgetrs, dtrtri

from robust_core.arrays import Array
from robust_core.relaxation.saddle import Point, row_dot, second_moment

_MAX_CELLS = 20_000_000  # in the largest array of either system: 160 MB


class Move(NamedTuple):
    eta: Array
    nu: Array
    tau: float


class System(Protocol):
    """The factored equations. `border` is the right side for the unknowns of `_border`."""

    S_inverse: Array

    def __init__(self, point: Point) -> None: ...

    def solve(self, for_eta: Array, for_nu: Array, border: Array) -> Move: ...

    @staticmethod
    def cost(rows: int, features: int, rank: int) -> float:
        """Floating-point operations per step, infinite if memory forbids."""


def _border(point: Point) -> tuple[Array, Array, Array]:
    """The η part, ν part and corner of the few dense columns that both systems carry.

    Their unknowns are dτ, two for the division by s, and a multiplier if trimming fixes s.
    """
    size = 3 + point.saddle.problem.loss.trimmed
    in_eta, in_nu = np.ones((size, len(point.nu))), np.zeros((size, len(point.nu)))
    in_eta[0], in_eta[2] = point.tau_slope, point.b
    in_nu[2] = -point.eta * point.fitted
    corner = np.zeros((size, size))
    corner[1, 2] = corner[2, 1] = point.s
    return in_eta, in_nu, corner


def _whitening(S: Array) -> tuple[Array, Array]:
    """The Cholesky factor of S, and its inverse."""
    root = np.linalg.cholesky(S)
    return root, dtrtri(root, lower=True)[0]


class _Factored:
    """An LU factorisation, of a matrix that it scales in place to tame its range."""

    def __init__(self, matrix: Array) -> None:
        self._scale = np.maximum(matrix.max(axis=1), -matrix.min(axis=1)) ** -0.5
        matrix *= self._scale
        matrix *= self._scale[:, None]
        self._lu, self._pivots, _ = dgetrf(matrix.T, overwrite_a=True)

    def solve(self, right: Array) -> Array:
        return self._scale * dgetrs(self._lu, self._pivots, self._scale * right, trans=1)[0]


class LowRankSystem:
    """Eliminates the rows one by one (Woodbury's identity): linear in the rows, for few features."""

    @staticmethod
    def cost(rows: int, features: int, rank: int) -> float:
        ties = rank * (rank + 1) // 2
        size = features + rank + ties
        return (
            size**2 * (rows + size) if max(rows, ties) * ties <= _MAX_CELLS or rank == 1 else np.inf
        )

    def __init__(self, point: Point) -> None:
        saddle, self._point = point.saddle, point
        # A basis in which S is the identity and Z is diagonal makes the HKM term diagonal.
        root, inverse_root = _whitening(point.S)
        spectrum, rotation = np.linalg.eigh(root.T @ point.Z @ root)
        spectrum, basis = np.maximum(spectrum, 0), rotation.T @ inverse_root
        self.S_inverse = basis.T @ basis
        leading, centred = basis @ saddle.leading.T, basis @ point.centred.T

        border_eta, border_nu, corner = _border(point)
        self._in_eta = np.vstack([border_eta, point.nu * saddle.features.T])
        first_tie = len(self._in_eta) + len(basis)
        size = first_tie + len(basis) * (len(basis) + 1) // 2
        self._in_nu = in_nu = np.empty((size, len(point.nu)))
        in_nu[: len(corner)] = border_nu
        in_nu[len(corner) : len(self._in_eta)] = point.eta * saddle.features.T
        in_nu[len(self._in_eta) : first_tie] = np.sqrt(spectrum)[:, None] * leading

        small = np.eye(size)
        small[len(corner) : len(self._in_eta)] *= point.s / 2
        small[len(self._in_eta) : first_tie] *= -0.5
        small[: len(corner), : len(corner)] = corner
        identity, start = basis @ basis.T, first_tie
        for j in range(len(basis)):  # the entries (j, 0..j) of dS
            entries = slice(start, start := start + j + 1)
            weight = np.sqrt(spectrum[: j + 1] + spectrum[j])
            weight[j] /= np.sqrt(2)
            pairs = leading[j] * centred[: j + 1] + centred[j] * leading[: j + 1]
            in_nu[entries] = weight[:, None] * pairs
            small[0, entries] = small[entries, 0] = -weight * identity[j, : j + 1]

        in_nu[: len(self._in_eta)] -= self._lean * self._in_eta
        shared = slice(len(self._in_eta))
        small[shared, shared] -= second_moment(self._in_eta.T, saddle.weights / point.eta_curvature)
        small += second_moment(in_nu.T, saddle.weights / self._pivot)
        self._factored = _Factored(small)

    @cached_property
    def _lean(self) -> Array:
        """How far η gives way when a row's ν moves."""
        return self._point.residual / self._point.eta_curvature

    @cached_property
    def _pivot(self) -> Array:
        return self._point.nu_curvature + self._lean * self._point.residual

    def solve(self, for_eta: Array, for_nu: Array, border: Array) -> Move:
        weights, curvature = self._point.saddle.weights, self._point.eta_curvature
        for_nu = for_nu - self._lean * for_eta
        right = self._in_nu @ (weights * for_nu / self._pivot)
        right[: len(self._in_eta)] -= self._in_eta @ (weights * for_eta / curvature)
        right[: len(border)] += border
        shared = self._factored.solve(right)
        d_nu = (shared @ self._in_nu - for_nu) / self._pivot
        d_eta = (for_eta - shared[: len(self._in_eta)] @ self._in_eta) / curvature
        return Move(d_eta - self._lean * d_nu, d_nu, shared[0])


class DenseSystem:
    """Forms all 2n equations: cubic in the rows, for kernels of high rank."""

    @staticmethod
    def cost(rows: int, features: int, rank: int) -> float:
        if (2 * rows) ** 2 > _MAX_CELLS:
            return np.inf
        # The counts are those of the LU, the products with Z and S⁻¹, and the work on S itself.
        return (6 * rows + 4 * rank + 3_000) * rows**2 + (12 * rows + 30 * rank) * rank**2

    def __init__(self, point: Point) -> None:
        saddle, n = point.saddle, len(point.nu)
        inverse_root = _whitening(point.S)[1]
        self.S_inverse = inverse_root.T @ inverse_root
        border_eta, border_nu, corner = _border(point)
        matrix = np.empty((2 * n + len(corner),) * 2)
        eta, nu, rows, border = slice(n), slice(n, 2 * n), slice(2 * n), slice(2 * n, None)

        through_m = (-2 / point.s * point.nu)[:, None] * saddle.gram
        matrix[eta, eta] = through_m * point.nu
        matrix[eta, nu] = through_m * point.eta
        matrix[nu, eta] = matrix[eta, nu].T
        matrix[nu, nu] = (-2 / point.s * point.eta)[:, None] * saddle.gram * point.eta

        leading_S = saddle.leading @ self.S_inverse
        plain_Z, mixed_Z, centred_Z = _inner_products(point, point.leading_Z)
        plain_S, mixed_S, centred_S = _inner_products(point, leading_S)
        crossed = mixed_Z * mixed_S.T
        matrix[nu, nu] += plain_Z * (2 - centred_S) - centred_Z * plain_S - crossed - crossed.T
        border_nu[0] = row_dot(point.leading_Z, _centred(point, leading_S))
        border_nu[0] += row_dot(leading_S, _centred(point, point.leading_Z))
        corner[0, 0] = -np.vdot(point.Z, self.S_inverse)

        matrix[border, rows] = np.hstack([border_eta, border_nu])
        matrix[rows, border] = matrix[border, rows].T
        matrix[border, border] = corner
        matrix[:, rows] *= np.tile(saddle.weights, 2)
        each = np.arange(n)
        matrix[each, each] += point.eta_curvature
        matrix[each, n + each] += point.residual
        matrix[n + each, each] += point.residual
        matrix[n + each, n + each] -= point.nu_curvature
        self._factored = _Factored(matrix)

    def solve(self, for_eta: Array, for_nu: Array, border: Array) -> Move:
        n = len(for_eta)
        move = self._factored.solve(np.concatenate([for_eta, for_nu, border]))
        return Move(move[:n], move[n : 2 * n], move[2 * n])


def _centred(point: Point, rows: Array) -> Array:
    """The rows times ν, less their mean: what takes φ to A − E A, after any linear map."""
    return point.nu[:, None] * rows - (point.saddle.weights * point.nu) @ rows


def _inner_products(point: Point, mapped: Array) -> tuple[Array, Array, Array]:
    """φᵢXφⱼ, φᵢXÃⱼ and ÃᵢXÃⱼ for all pairs of rows, given `mapped` = ΦX, where Ã = A − E A."""
    plain = mapped @ point.saddle.leading.T
    mixed = plain * point.nu - (mapped @ point.mean)[:, None]
    return plain, mixed, _centred(point, mixed)


def choose_system(rows: int, features: int, budget: float) -> tuple[type[System], int]:
    """The cheaper system, and how many components its constraint can cover within `budget`."""
    systems: list[type[System]] = [LowRankSystem, DenseSystem]
    for rank in range(min(rows, features), 0, -1):
        system = min(systems, key=lambda system: system.cost(rows, features, rank))
        cost = system.cost(rows, features, rank)
        # Where even one component is over budget, a few more add little to the cost.
        if cost <= max(budget, 1.5 * LowRankSystem.cost(rows, features, 1)):
            break
    return system, rank
