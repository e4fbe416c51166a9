"""What the two ways of solving the Newton equations have in common.

The Hessian in (η, ν) is a 2 × 2 block per row, plus terms that tie the rows together: rank 2
through s, rank p through m, rank p through the mean of A, and rank p(p + 1)/2 through S. The
last is that of the HKM direction of semidefinite programming, dZ = … − sym(Z dS S⁻¹).
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dgetrf, dgetrs, dtrtri

from robust_core.arrays import Array
from robust_core.relaxation.saddle import Point

MAX_CELLS = 20_000_000  # in a system's largest array: 160 MB


class Move(NamedTuple):
    eta: Array
    nu: Array
    S: Array
    Z: Array  # the response to dS alone, −sym(Z dS S⁻¹)


class System(ABC):
    """The equations at one point, factored once for several right-hand sides."""

    def __init__(self, point: Point) -> None:
        self.point = point
        self.S_root = np.linalg.cholesky(point.S)
        self.whitening = dtrtri(self.S_root, lower=True)[0]
        self.S_inverse = self.whitening.T @ self.whitening

    @abstractmethod
    def solve(self, for_eta: Array, for_nu: Array, for_border: Array) -> Move: ...

    @staticmethod
    @abstractmethod
    def cost(rows: int, features: int, rank: int) -> float:
        """Floating-point operations per step, if the constraint covers `rank` components."""

    @staticmethod
    @abstractmethod
    def fits(rows: int, rank: int) -> bool:
        """Whether memory allows it."""

    def border(self) -> tuple[Array, Array, Array]:
        """The η part, the ν part and the corner of a few dense equations.

        Their unknowns are dτ, two for the division by s, and a multiplier if trimming fixes s.
        """
        point = self.point
        shape = 3 + point.saddle.problem.loss.trimmed, len(point.nu)
        in_eta, in_nu, corner = np.ones(shape), np.zeros(shape), np.zeros((shape[0], shape[0]))
        in_eta[0], in_eta[2] = point.tau_slope, point.b
        in_nu[2] = -point.eta * point.fitted
        corner[1, 2] = corner[2, 1] = point.s
        return in_eta, in_nu, corner


class Factored:
    """An LU factorisation, of a matrix that it scales in place to tame its range."""

    def __init__(self, matrix: Array) -> None:
        self._scale = np.maximum(matrix.max(axis=1), -matrix.min(axis=1)) ** -0.5
        matrix *= self._scale
        matrix *= self._scale[:, None]
        self._lu, self._pivots, _ = dgetrf(matrix.T, overwrite_a=True)  # transposed, so no copy

    def solve(self, right: Array) -> Array:
        return self._scale * dgetrs(self._lu, self._pivots, self._scale * right, trans=1)[0]
