"""The Newton equations for kernels of high rank, in time cubic in the rows."""

import numpy as np

from robust_core.arrays import Array
from robust_core.relaxation.newton.system import MAX_CELLS, Factored, Move, System
from robust_core.relaxation.saddle import Point, row_dot, symmetric

_PER_PAIR = 3_000  # what filling the matrix costs per pair of rows, in floating-point operations


class DenseSystem(System):
    """One matrix for all the unknowns: each row's η, then each row's ν, then the border."""

    @staticmethod
    def cost(rows: int, features: int, rank: int) -> float:
        factoring, filling = 6 * rows**3, (_PER_PAIR + 4 * rank) * rows**2
        return factoring + filling + (12 * rows + 30 * rank) * rank**2  # the last is for S and Z

    @staticmethod
    def fits(rows: int, rank: int) -> bool:
        return (2 * rows) ** 2 <= MAX_CELLS

    def __init__(self, point: Point) -> None:
        super().__init__(point)
        saddle, n = point.saddle, len(point.nu)
        border_eta, border_nu, corner = self.border()
        matrix = np.empty((2 * n + len(corner),) * 2)
        eta, nu, rows, border = slice(n), slice(n, 2 * n), slice(2 * n), slice(2 * n, None)

        through_m = -2 / point.s * saddle.gram
        matrix[eta, eta] = point.nu[:, None] * through_m * point.nu
        matrix[eta, nu] = point.nu[:, None] * through_m * point.eta
        matrix[nu, eta] = matrix[eta, nu].T
        matrix[nu, nu] = point.eta[:, None] * through_m * point.eta

        leading_S = saddle.leading @ self.S_inverse
        plain_Z, mixed_Z, centred_Z = self._inner_products(point.leading_Z)
        plain_S, mixed_S, centred_S = self._inner_products(leading_S)
        crossed = mixed_Z * mixed_S.T
        matrix[nu, nu] += plain_Z * (2 - centred_S) - centred_Z * plain_S - crossed - crossed.T
        border_nu[0] = row_dot(point.leading_Z, self._centred(leading_S))
        border_nu[0] += row_dot(leading_S, self._centred(point.leading_Z))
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
        self._factored = Factored(matrix)

    def _centred(self, rows: Array) -> Array:
        """The rows times ν, less their mean: what takes φ to Ã = A − E A, after any linear map."""
        return self.point.nu[:, None] * rows - (self.point.saddle.weights * self.point.nu) @ rows

    def _inner_products(self, mapped: Array) -> tuple[Array, Array, Array]:
        """φᵢXφⱼ, φᵢXÃⱼ and ÃᵢXÃⱼ for all pairs of rows, given `mapped` = ΦX."""
        plain = mapped @ self.point.saddle.leading.T
        mixed = plain * self.point.nu - (mapped @ self.point.mean)[:, None]
        return plain, mixed, self._centred(mixed)

    def solve(self, for_eta: Array, for_nu: Array, for_border: Array) -> Move:
        unknowns = self._factored.solve(np.concatenate([for_eta, for_nu, for_border]))
        d_eta, d_nu, border = np.split(unknowns, [len(for_eta), 2 * len(for_eta)])
        d_S = self.point.change_in_S(d_nu, border[0])
        return Move(d_eta, d_nu, d_S, -symmetric(self.point.Z @ d_S @ self.S_inverse))
