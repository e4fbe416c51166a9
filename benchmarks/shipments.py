"""A generated table of shipments, and the kinds of fault that `check` should find in it.

`python -m benchmarks.shipments` rewrites the example in assets/examples. The benchmark plants one
kind at a time in 20 tables of 400 rows, and asks how many of the spoilt rows are flagged, how many
get their right value, and how many other rows are flagged.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from robust_core import check

CITIES = {
    "Lyon": ("France", 390),
    "Nantes": ("France", 720),
    "Hamburg": ("Germany", 860),
    "Munich": ("Germany", 310),
    "Porto": ("Portugal", 1_520),
    "Turin": ("Italy", 240),
}
PRODUCTS = {"cheese": (18.5, 2.4), "yoghurt": (7.2, 4.1), "butter": (12.9, 1.3)}  # price, kg


def shipments(rows: int = 400, seed: int = 0) -> pd.DataFrame:
    """With no wrong cell."""
    rng = np.random.default_rng(seed)
    city, product = rng.choice(list(CITIES), rows), rng.choice(list(PRODUCTS), rows)
    country, km = (np.array(each) for each in zip(*map(CITIES.get, city), strict=True))
    price, kg = np.array([PRODUCTS[each] for each in product]).T
    crates = rng.integers(4, 60, rows)
    price = (price * rng.normal(1, 0.03, rows)).round(2)
    weight = (crates * kg * rng.normal(1, 0.03, rows)).round(1)
    km = (km + rng.normal(0, 12, rows)).round().astype(int)
    ordered = pd.Timestamp("2026-01-05") + pd.to_timedelta(np.sort(rng.integers(0, 300, rows)), "D")
    days = 1 + km // 400 + rng.poisson(1, rows)
    drift = np.convolve(rng.normal(0, 0.2, rows + 11), np.ones(12), "valid")
    return pd.DataFrame(
        {
            "order_no": [f"A{1001 + at}" for at in range(rows)],
            "ordered": ordered,
            "delivered": ordered + pd.to_timedelta(days, "D"),
            "city": city,
            "country": country,
            "product": product,
            "crates": crates,
            "price": price,
            "total": (crates * price).round(2),
            "weight_kg": weight,
            "distance_km": km,
            "freight": (15 + 0.4 * weight + 0.06 * km + rng.normal(0, 2, rows)).round(2),
            "fridge_c": (4 + drift + rng.normal(0, 0.1, rows)).round(2),
        }
    )


def _day_and_month_swapped(cells: pd.Series) -> pd.Series:
    possible = cells[(cells.dt.day <= 12) & (cells.dt.day != cells.dt.month)]
    return possible.map(lambda date: date.replace(month=date.day, day=date.month))


def _digits_swapped(value: float) -> float:
    text = f"{value:.2f}"
    return float(text[1] + text[0] + text[2:])


# Each has its column, whether it spoils a stretch of rows, and what it makes of their cells.
Spoiler = Callable[[pd.DataFrame], pd.Series]
KINDS: dict[str, tuple[str, bool, Spoiler]] = {
    "decimal point": ("weight_kg", False, lambda t: t.weight_kg * 100),
    "pounds": ("weight_kg", False, lambda t: (t.weight_kg * 2.20462).round(1)),
    "swapped digits": ("total", False, lambda t: t.total.map(_digits_swapped)),
    "placeholder": ("distance_km", False, lambda t: t.distance_km * 0 - 999),
    "misspelt": ("city", False, lambda t: t.city.map(lambda c: c[0] + c[2] + c[1] + c[3:])),
    "wrong country": ("country", False, lambda t: t.country.where(t.city == "Porto", "Portugal")),
    "day and month": ("delivered", False, lambda t: _day_and_month_swapped(t.delivered)),
    "wrong year": ("ordered", False, lambda t: t.ordered - pd.DateOffset(years=1)),
    "end before start": ("delivered", False, lambda t: t.ordered - pd.Timedelta(days=2)),
    "repeated ID": ("order_no", False, lambda t: t.order_no * 0 + "A1003"),
    "stuck sensor": ("fridge_c", True, lambda t: t.fridge_c * 0 + 4.17),
    "stretch in Fahrenheit": ("fridge_c", True, lambda t: (t.fridge_c * 1.8 + 32).round(2)),
    "stretch in grams": ("weight_kg", True, lambda t: t.weight_kg * 1_000),
    # No fault in the product describes the rest.
    "a surcharge added": ("total", False, lambda t: (t.total * 1.07 + 3.9).round(2)),
    "squared": ("freight", False, lambda t: (t.freight**2).round(2)),
    "drifted": ("freight", False, lambda t: (t.freight * 1.23 + 17.3).round(2)),
}


def spoil(frame: pd.DataFrame, kind: str, rows: np.ndarray) -> tuple[pd.DataFrame, pd.Index]:
    """A copy with this fault in those of the rows that can have it, and their labels."""
    column, _, spoiler = KINDS[kind]
    wrong = spoiler(frame.iloc[rows])
    wrong = wrong[wrong != frame.loc[wrong.index, column]]
    spoilt = frame.copy()
    spoilt.loc[wrong.index, column] = wrong
    return spoilt, wrong.index


def outcome(kind: str, seed: int, rows: int = 400) -> dict[str, int]:
    frame, rng = shipments(rows, seed), np.random.default_rng(seed)
    column, stretch, _ = KINDS[kind]
    places = rng.integers(20, rows - 50) + np.arange(25) if stretch else rng.choice(rows - 9, 5) + 9
    spoilt, planted = spoil(frame, kind, np.unique(places))
    found = check(spoilt).rows
    offered = found["suggestion"][planted].dropna()
    pairs = zip(offered, frame.loc[offered.index, column], strict=True)
    return {
        "planted": len(planted),
        "flagged": int(found["outlier"][planted].sum()),
        "suggested": len(offered),
        "right": sum(
            a == b or (isinstance(a, float) and np.isclose(a, b, 0.005)) for a, b in pairs
        ),
        "other rows flagged": int(found["outlier"].drop(planted).sum()),
    }


def run() -> pd.DataFrame:
    sums = {kind: pd.DataFrame(outcome(kind, seed) for seed in range(20)).sum() for kind in KINDS}
    return pd.DataFrame(sums).T.rename_axis("kind").reset_index()


def example() -> pd.DataFrame:
    """One of most kinds, and a row that was pasted twice."""
    frame = shipments(300, seed=3)
    planted = {"decimal point": [41], "pounds": [118, 232], "swapped digits": [77]}
    planted |= {"placeholder": [163], "misspelt": [22], "wrong country": [199], "wrong year": [254]}
    planted |= {"day and month": [_early_in_a_month(frame)], "stuck sensor": list(range(133, 141))}
    for kind, rows in (planted | {"drifted": [281]}).items():
        frame, _ = spoil(frame, kind, np.array(rows))
    return pd.concat([frame[:215], frame[214:]], ignore_index=True)


def _early_in_a_month(frame: pd.DataFrame) -> int:
    return int(frame.index[(frame.delivered.dt.day == 9) & (frame.delivered.dt.month == 4)][0])


if __name__ == "__main__":
    example().to_csv(Path(__file__).parents[1] / "assets/examples/shipments.csv", index=False)
