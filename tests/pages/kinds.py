"""A table of each kind that the model tells apart. The response is always y."""

import numpy as np
import pandas as pd
from scipy.special import expit


def _tables(rows=240):
    rng = np.random.default_rng(0)
    x, z = rng.uniform(1, 9, (2, rows)).round(2)
    noise, place = rng.normal(0, 1, rows).clip(-2.5, 2.5), np.arange(rows)
    hours, lined, subject = rng.uniform(1, 5, rows).round(1), place % 2, place // 12
    shop, sales = np.arange(15_000) % 5_000, rng.uniform(1, 9, 15_000).round(2)
    power = 3 * x**2 * np.exp(noise / 5)
    return {
        "binary": {"x": x, "z": z, "y": np.where(rng.random(rows) < expit(x - 6), "Yes", "No")},
        "count": {
            "x": x,
            "hours": hours,
            "site": rng.choice(list("ABCD"), rows),
            "y": rng.poisson(hours * np.exp(0.3 * x - 1.5)),
        },
        "proportion": {"x": x, "z": z, "y": expit(x - z / 2 - 2 + noise / 2)},
        "bounded": {"x": x, "z": z, "y": (3 * x - z + noise).clip(0)},
        "slopes": {
            "x": x,
            "wall": np.where(lined, "<b>lined", "bare"),
            "y": 20 + np.where(lined, 1, 3) * x + noise,
        },
        "subjects": {
            "subject": [f"S{each}" for each in subject],
            "x": x,
            "y": 50 + 2 * x + rng.normal(0, 5, rows)[subject] + noise,
        },
        "shops": {
            "shop": [f"S{each}" for each in shop],
            "x": sales,
            "y": 50 + 2 * sales + rng.normal(0, 5, 5_000)[shop] + rng.normal(0, 1, 15_000),
        },
        "blanks": {"x": x, "z": np.where(place % 5, z, np.nan), "y": 3 * x + z + noise},
        "zeros": {"x": np.r_[x[:2], 0, x[3:]], "y": np.r_[0, -999, power[2:]]},
        "second group": {"x": x, "y": 10 + 2 * x + 40 * (place < 30) + noise},
    }


KINDS = {name: pd.DataFrame(columns).round(4) for name, columns in _tables().items()}
