"""Generated tables of every family and structure. In each, the effect of `x` on `y` is `SLOPE`."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.signal import lfilter
from scipy.special import expit

from robust_core.arrays import Array

SLOPE = 0.8


class Kind(NamedTuple):
    """How the table gets its response from the level, and the family that should be found."""

    respond: Callable[[Generator, pd.DataFrame, Array], pd.DataFrame]
    family: str = "continuous"
    exposure: str | None = None

    def table(self, rows: int, seed: int) -> pd.DataFrame:
        rng = np.random.default_rng([seed, rows])
        frame = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["x", "z"])
        return self.respond(rng, frame, level(frame))


def level(frame: pd.DataFrame) -> Array:
    return (SLOPE * frame.x - 0.4 * frame.z).to_numpy()


def _noise(rng, level, sd=0.5):
    return rng.normal(0, sd, len(level))


def _overdispersed(rng, frame, level):
    return frame.assign(y=rng.poisson(np.exp(1 + level) * rng.gamma(2, 0.5, len(level))))


def _exposed(rng, frame, level):
    hours = rng.uniform(1, 50, len(level)).round(1)
    return frame.assign(hours=hours, y=rng.poisson(0.1 * hours * np.exp(level)))


def _subjects(rng, frame, level):
    """Ten rows each. Their slopes differ, and `x` differs between them as much as within."""
    subject = np.arange(len(level)) // 10
    offset, slope, centre = rng.normal(size=(3, subject[-1] + 1))[:, subject]
    frame = frame.assign(x=frame.x + centre, subject=100 + subject)
    y = (SLOPE + 0.3 * slope) * frame.x - 0.4 * frame.z + offset + _noise(rng, level)
    return frame.assign(y=y)


def _daily(rng, frame, level):
    """Both `x` and the noise drift from day to day, around a weekly pattern."""
    x, noise = lfilter([1], [1, -0.6], rng.normal(size=(2, len(level))))
    day = pd.date_range("2024-01-01", periods=len(level))
    y = SLOPE * x - 0.4 * frame.z + 2 * (day.day_of_week > 4) + 0.5 * noise
    return frame.assign(x=x, day=day, y=y)


def _blanks(rng, frame, level):
    frame = frame.assign(y=level + _noise(rng, level, 0.2))
    return frame.assign(**{c: frame[c].mask(rng.random(len(level)) < 0.15) for c in "xz"})


KINDS = {
    "continuous": Kind(lambda rng, t, f: t.assign(y=f + _noise(rng, f))),
    "log scale": Kind(lambda rng, t, f: t.assign(y=np.exp(3 + f + _noise(rng, f)))),
    "growing spread": Kind(lambda rng, t, f: t.assign(y=f + np.exp(t.z / 2) * _noise(rng, f))),
    "ratings": Kind(lambda rng, t, f: t.assign(y=np.round(20 + f + _noise(rng, f, 0.4)))),
    "floor": Kind(lambda rng, t, f: t.assign(y=(0.3 + f + _noise(rng, f)).clip(0)), "bounded"),
    "proportion": Kind(lambda rng, t, f: t.assign(y=expit(f - 1.5 + _noise(rng, f))), "proportion"),
    "Poisson": Kind(lambda rng, t, f: t.assign(y=rng.poisson(np.exp(0.5 + f))), "count"),
    "overdispersed": Kind(_overdispersed, "count"),
    "exposure": Kind(_exposed, "count", "hours"),
    "binary": Kind(lambda rng, t, f: t.assign(y=rng.binomial(1, expit(f))), "binary"),
    "rare event": Kind(lambda rng, t, f: t.assign(y=rng.binomial(1, expit(f - 2.5))), "binary"),
    "subjects": Kind(_subjects),
    "daily series": Kind(_daily),
    "blanks": Kind(_blanks),
}
