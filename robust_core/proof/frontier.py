"""The regions that may still hold a better fit, and the rule that picks which to split next."""

import heapq
import itertools
import time
from typing import NamedTuple, Protocol

import numpy as np

from robust_core.arrays import Array, Indices
from robust_core.limits import MEGABYTE

MAX_BYTES = 64 * MEGABYTE
_BLOCKS_PER_BATCH = 4  # regions wait in blocks of like bounds, so the heap stays small


class Bounded(NamedTuple):
    """What was learnt about a batch of regions, and where each is best cut in two."""

    lower: Array
    axis: Indices
    cut: Array
    candidate: Array  # the most promising θ seen in the batch
    hopes: Array  # each row's least term t, in the region with the lowest bound


class Branching(Protocol):
    """A way to cover all fits with regions. A region is an array [low ends, high ends]."""

    root: Array
    outside: float  # a lower bound for the fits that `root` leaves out
    batch: int  # regions to bound at once

    def bound(self, regions: Array) -> Bounded: ...


class _Block(NamedTuple):
    least: float
    arrival: int  # breaks ties, which arrays cannot
    bounds: Array
    regions: Array


class Frontier:
    """Open regions, lowest bound first, which raises the overall bound fastest.

    Once they fill `MAX_BYTES` the newest go first instead. Such a dive needs room only for one
    batch at each depth, and every region has to be visited anyway for the proof to close.
    """

    def __init__(self, branching: Branching) -> None:
        self.seconds = 0.0  # spent on bounding
        self.branching = branching
        self._closed = branching.outside  # the least bound among the regions set aside
        self._heap: list[_Block] = []
        self._dive: list[_Block] = []
        self.bytes = 0
        self._arrivals = itertools.count()
        self._push(np.zeros(1), branching.root[None])

    @property
    def lower(self) -> float:
        return min([self._closed, *(block.least for block in self._heap[:1] + self._dive)])

    @property
    def exhausted(self) -> bool:
        return not (self._heap or self._dive)

    def advance(self, enough: float) -> Bounded:
        """Bound one batch, and split the regions that stay below `enough`."""
        began = time.monotonic()
        inherited, regions = self._pop()
        with np.errstate(all="ignore"):  # a bound that overflows is discarded just below
            found = self.branching.bound(regions)
        bounds = np.where(np.isfinite(found.lower), np.maximum(found.lower, inherited), inherited)
        self._closed = float(bounds[bounds >= enough].min(initial=self._closed))

        order = np.argsort(-bounds)
        parents = np.repeat(order[bounds[order] < enough], 2)
        halves, index = regions[parents], np.arange(len(parents))
        halves[index, index % 2, found.axis[parents]] = found.cut[parents]
        self._push(bounds[parents], halves)
        self.seconds += time.monotonic() - began
        return found

    def _push(self, bounds: Array, regions: Array) -> None:
        size = max(1, self.branching.batch // _BLOCKS_PER_BATCH)
        for start in range(0, len(bounds), size):
            # Copies, since a view would keep its whole batch in memory.
            part, kept = bounds[start : start + size].copy(), regions[start : start + size].copy()
            block = _Block(float(part.min()), next(self._arrivals), part, kept)
            self.bytes += kept.nbytes
            if self._dive or self.bytes > MAX_BYTES:
                self._dive.append(block)
            else:
                heapq.heappush(self._heap, block)

    def _pop(self) -> tuple[Array, Array]:
        blocks, count = [], 0
        while count < self.branching.batch and not self.exhausted:
            blocks.append(self._dive.pop() if self._dive else heapq.heappop(self._heap))
            count += len(blocks[-1].bounds)
        regions = np.concatenate([block.regions for block in blocks])
        self.bytes -= regions.nbytes
        return np.concatenate([block.bounds for block in blocks]), regions
