"""The Newton equations at an interior point, solved in whichever of two ways is cheaper."""

from robust_core.relaxation.newton.dense import DenseSystem
from robust_core.relaxation.newton.low_rank import LowRankSystem
from robust_core.relaxation.newton.system import System

_SYSTEMS: tuple[type[System], ...] = (LowRankSystem, DenseSystem)


def choose_system(rows: int, features: int, flops: float) -> tuple[type[System], int]:
    """The cheaper system, and how many components its constraint can cover in `flops` a step."""
    # Where even one component is over budget, a few more add little to the cost.
    flops = max(flops, 1.5 * LowRankSystem.cost(rows, features, 1))
    for rank in range(min(rows, features), 0, -1):
        system = min(_SYSTEMS, key=lambda system: system.cost(rows, features, rank))
        if system.cost(rows, features, rank) <= flops and system.fits(rows, rank):
            return system, rank
    return LowRankSystem, 1
