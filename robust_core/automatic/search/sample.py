"""The rows that are searched, and what the search finds in them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.row_weights import crowding, extreme_features, outlyingness
from robust_core.automatic.scale import BISQUARE_REACH, rough_scale
from robust_core.automatic.search.evidence import Evidence
from robust_core.automatic.search.partition import Partition, Table
from robust_core.automatic.search.rivals import likeliest_account
from robust_core.automatic.search.s_estimate import Search
from robust_core.automatic.search.starts import starting_subsets
from robust_core.automatic.search.ties import (
    PRECISION,
    level_spreads,
    placeholder_weights,
    resolution,
)

OUTLYING = 1.5  # rows beyond this outlyingness start outside, and have to earn their place
START_REACHES = np.array([BISQUARE_REACH, 4, 12])  # in S-scales from the search's plane
MEDIAN_REACH = 2.5  # and from the least absolute plane
# The search can be misled if its weights take much away, or if the rows are few. It then gets more
# rivals: all the rows, and a search without those weights that is content with under half of them.
EVEN_SHARE, FEW_ROWS = 0.75, 60
PLAIN_COVER = 0.45


@dataclass(frozen=True, eq=False)
class Sample:
    """The search on some rows, with the starts that rival its minimum."""

    search: Search
    evidence: Evidence
    ordinary: Mask
    halves: Mask
    rivals: Mask

    @classmethod
    def of(cls, Z: Array, design: Array, y: Array, weights: Array) -> Self:
        """`Z` and `y` are standardised, and `design` is the basis at `Z`."""
        (count, terms), Z = design.shape, Z / level_spreads(Z)
        votes = weights * placeholder_weights(y)
        uncrowded = votes * crowding(Z)
        distance = outlyingness(Z, uncrowded)
        half = (count + terms) // 2  # a plane can pass through any `terms` rows
        ordinary = distance <= max(OUTLYING, np.partition(distance, half)[half])
        guarded = uncrowded / np.maximum(1, distance)
        search = Search(design, y, guarded, PRECISION, breakdown=(count - terms) / (2 * count))
        halves, near_median_plane = _explore(search, Z, distance)
        # Without its remote rows a start may miss a whole category, so some starts keep them.
        rivals = [halves & ordinary, near_median_plane & ordinary, near_median_plane]
        if count <= FEW_ROWS or guarded.sum() < EVEN_SHARE * votes.sum():
            breakdown = 1 - max(PLAIN_COVER, (terms + 1) / count)
            rivals += _explore(replace(search, weights=votes, breakdown=breakdown), Z, distance)
            rivals += [ordinary, np.ones(count, bool)]
        rows = Table(design, y, weights, PRECISION)
        evidence = Evidence(rows, votes, extreme_features(Z), np.where(ordinary, votes, uncrowded))
        return cls(search, evidence, ordinary, halves, np.vstack(rivals))

    @property
    def rows(self) -> Table:
        return self.evidence.rows

    def solved(self) -> tuple[Self, Array, tuple[Partition, Mask]]:
        """The search's minimum and the account that follows, with the sample as it was searched."""
        theta, scale = self.search.minimum(self.halves)
        account = self.account(theta, scale)
        floor = resolution(self.rows.y, account[0].residuals)
        if self.rows.resolution > PRECISION or floor <= PRECISION:
            return self, theta, account
        search = replace(self.search, resolution=floor)
        evidence = replace(self.evidence, rows=replace(self.rows, resolution=floor))
        return replace(self, search=search, evidence=evidence).solved()

    def settled(self, theta: Array) -> Partition:
        """The partition that settles from the ordinary rows near the plane `theta`."""
        near = np.abs(self.search.residuals(theta)) <= START_REACHES[1] * self.search.scale(theta)
        return self.rows.settle(near & self.ordinary)

    def account(self, theta: Array, scale: float) -> tuple[Partition, Mask]:
        """The rows to trust, given a minimum of the search and its S-scale."""
        near = np.abs(self.search.residuals(theta)) <= scale * START_REACHES[:, None]
        starts = np.vstack([near & self.ordinary, near[[0, -1]], self.rivals])
        return likeliest_account(self.evidence, starts)


def _explore(search: Search, Z: Array, distance: Array) -> tuple[Mask, Mask]:
    """The tightest halves that the search finds, and the rows near its least absolute plane."""
    residuals = search.residuals(search.median_plane())
    near = np.abs(residuals) <= MEDIAN_REACH * rough_scale(residuals**2, search.breakdown)
    return search.best_halves(starting_subsets(search, Z, residuals, distance)), near
