"""The time that a solve may take, and its reports of progress."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Self

Progress = Callable[[float], object]


@dataclass(frozen=True)
class Clock:
    """`seconds` counted from `began`. `progress` is told the seconds gone at each look.

    Work whose size can be chosen is planned for `effort` seconds, if those are fewer.
    """

    seconds: float
    progress: Progress | None = None
    effort: float = math.inf
    began: float = field(default_factory=lambda: time.monotonic())

    def share(self, share: float) -> Self:
        """The first part of this clock's time."""
        return replace(self, seconds=share * self.seconds)

    def elapsed(self) -> float:
        elapsed = time.monotonic() - self.began
        if self.progress:
            self.progress(elapsed)
        return elapsed

    def expired(self) -> bool:
        return self.elapsed() > self.seconds

    def laps(self, most: int) -> Iterator[int]:
        """Count from 0, at least once, while another lap as long as the last would end in time."""
        before = self.elapsed()
        for lap in range(most):
            yield lap
            now = self.elapsed()
            if now + (now - before) > self.seconds:
                return
            before = now
