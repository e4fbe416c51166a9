"""The one way that benchmarks time a piece of work."""

from collections.abc import Callable
from statistics import median
from time import perf_counter


def seconds(work: Callable[[], object], budget: float = 2.0, most: int = 25) -> float:
    """The median wall time of `work`, repeated until `budget` seconds or `most` runs are used."""
    times: list[float] = []
    while len(times) < most and sum(times) < budget:
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return median(times)
