"""The Newton equations for few features, in time and memory linear in the rows."""

import numpy as np

from robust_core.arrays import Array
from robust_core.relaxation.newton.system import MAX_CELLS, Factored, Move, System
from robust_core.relaxation.saddle import Point, second_moment, symmetric

# What filling an entry costs, and the rest of a step for one row, in floating-point operations.
_PER_ENTRY, _PER_ROW = 200, 10_000


class LowRankSystem(System):
    """Gives each tie between the rows an unknown, then eliminates the rows (Woodbury's identity).

    The unknowns are, in order: the border, the change in m, that in the mean of A, and the lower
    triangle of that in S. `_in_eta` and `_in_nu` say how each enters the rows' equations.
    """

    @staticmethod
    def cost(rows: int, features: int, rank: int) -> float:
        size = features + rank + _triangle(rank)
        return (size * (size + _PER_ENTRY) + _PER_ROW) * rows + size**3

    @staticmethod
    def fits(rows: int, rank: int) -> bool:
        return max(rows, _triangle(rank)) * _triangle(rank) <= MAX_CELLS

    def __init__(self, point: Point) -> None:
        super().__init__(point)
        # In a basis where S is the identity and Z is diagonal, the HKM term is diagonal too.
        spectrum, rotation = np.linalg.eigh(self.S_root.T @ point.Z @ self.S_root)
        self._spectrum, self._basis = np.maximum(spectrum, 0), rotation.T @ self.whitening
        self._lower = np.tri(len(spectrum), dtype=bool)
        self._root_hkm = np.sqrt(self._spectrum + self._spectrum[:, None])
        self._root_hkm.flat[:: len(spectrum) + 1] /= np.sqrt(2)

        border_eta, border_nu, corner = self.border()
        self._in_eta = np.vstack([border_eta, point.nu * point.saddle.features.T])
        self._in_nu = self._ties_in_nu(border_nu)
        among = self._among_unknowns(corner)

        # Eliminate each row's η, and then its ν.
        weights, both = point.saddle.weights, slice(len(self._in_eta))
        self._in_nu[both] -= point.lean * self._in_eta
        among[both, both] -= second_moment(self._in_eta.T, weights / point.eta_curvature)
        self._factored = Factored(among + second_moment(self._in_nu.T, weights / point.pivot))

    def _ties_in_nu(self, border: Array) -> Array:
        point = self.point
        leading, centred = self._basis @ point.saddle.leading.T, self._basis @ point.centred.T
        through_S = (
            self._root_hkm[j, : j + 1, None]
            * (leading[j] * centred[: j + 1] + centred[j] * leading[: j + 1])
            for j in range(len(leading))
        )
        through_m = point.eta * point.saddle.features.T
        through_mean = np.sqrt(self._spectrum)[:, None] * leading
        return np.vstack([border, through_m, through_mean, *through_S])

    def _among_unknowns(self, corner: Array) -> Array:
        rank = len(self._basis)
        counts = len(corner), len(self.point.m), rank, _triangle(rank)
        among = np.diag(np.repeat([0, self.point.s / 2, -0.5, 1], counts))
        among[: len(corner), : len(corner)] = corner
        tau_in_S = (self._root_hkm * (self._basis @ self._basis.T))[self._lower]
        among[0, -len(tau_in_S) :] = among[-len(tau_in_S) :, 0] = -tau_in_S
        return among

    def solve(self, for_eta: Array, for_nu: Array, for_border: Array) -> Move:
        point, weights, both = self.point, self.point.saddle.weights, slice(len(self._in_eta))
        for_nu = for_nu - point.lean * for_eta
        right = self._in_nu @ (weights * for_nu / point.pivot)
        right[both] -= self._in_eta @ (weights * for_eta / point.eta_curvature)
        right[: len(for_border)] += for_border
        unknowns = self._factored.solve(right)
        d_nu = (unknowns @ self._in_nu - for_nu) / point.pivot
        d_eta = (for_eta - unknowns[both] @ self._in_eta) / point.eta_curvature - point.lean * d_nu

        # Reading dZ from the unknowns spares a product with S⁻¹, which would magnify rounding.
        lower = np.zeros_like(self._basis)
        lower[self._lower] = unknowns[-_triangle(len(lower)) :]
        d_Z = -symmetric(self._basis.T @ (self._root_hkm * lower) @ self._basis)
        return Move(d_eta, d_nu, point.change_in_S(d_nu, unknowns[0]), d_Z)


def _triangle(size: int) -> int:
    return size * (size + 1) // 2
