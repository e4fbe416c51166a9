"""The rows that are searched, and what the search finds in them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.line.rivals import Account, likeliest_account
from robust_core.automatic.line.search import Search
from robust_core.automatic.line.starts import starting_subsets
from robust_core.automatic.line.ties import (
    PRECISION,
    level_spreads,
    placeholder_weights,
    resolution,
)
from robust_core.automatic.row_weights import crowding, outlyingness
from robust_core.automatic.scale import BISQUARE_REACH, rough_scale
from robust_core.automatic.trust import Rows

OUTLYING = 1.5  # rows beyond this outlyingness start outside, and have to earn their place
START_REACHES = np.array([BISQUARE_REACH, 4, 12, np.inf])  # in S-scales from the search's plane
MEDIAN_REACH = 2.5  # and from the least absolute plane


@dataclass(frozen=True, eq=False)
class Sample:
    """The search on some rows, with the starts that rival its minimum."""

    search: Search
    rows: Rows
    ordinary: Mask
    halves: Mask
    near_median_plane: Mask

    @classmethod
    def of(cls, Z: Array, design: Array, y: Array, weights: Array) -> Self:
        """`Z` and `y` are standardised, and `design` is the basis at `Z`."""
        Z = Z / level_spreads(Z)
        uncrowded = weights * crowding(Z) * placeholder_weights(y)
        distance = outlyingness(Z, uncrowded)
        search = Search(design, y, uncrowded / np.maximum(1, distance), PRECISION)
        residuals = search.residuals(search.median_plane())
        half = sum(design.shape) // 2
        return cls(
            search,
            Rows(design, y, weights, PRECISION),
            distance <= max(OUTLYING, np.partition(distance, half)[half]),
            search.best_halves(starting_subsets(search, Z, residuals, distance)),
            np.abs(residuals) <= MEDIAN_REACH * rough_scale(residuals**2, search.breakdown),
        )

    def solved(self) -> tuple[Self, Array, Account]:
        """The search's minimum and the account that follows, with the sample as it was searched."""
        theta, scale = self.search.minimum(self.halves)
        account = self.account(theta, scale)
        floor = resolution(self.rows.y, account.residuals)
        if self.rows.resolution > PRECISION or floor <= PRECISION:
            return self, theta, account
        search, rows = replace(self.search, resolution=floor), replace(self.rows, resolution=floor)
        return replace(self, search=search, rows=rows).solved()

    def account(self, theta: Array, scale: float) -> Account:
        """The rows to trust, given a minimum of the search and its S-scale."""
        near = np.abs(self.search.residuals(theta)) <= scale * START_REACHES[:, None]
        wary = np.vstack([near, self.halves, self.near_median_plane]) & self.ordinary
        # Without its remote rows a start may miss a whole category, so some starts keep them.
        starts = np.vstack([wary, near[[0, -1]], self.near_median_plane])
        return likeliest_account(self.rows, starts, self.search.weights)
