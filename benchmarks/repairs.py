"""How often `diagnose` finds the cell at fault, and how often it suggests a wrong value.

Each generated table has 40 to 1,000 rows, one to four numeric features (uniform, Gaussian, skewed
or whole; some correlated; named with or without their units) and usually a category. About 6% of
its rows get one fault each, which moves the row at least 6 SDs unless it is a misspelling. A
fault is identifiable when, under the true model, no usual repair of another column brings the row
within 3 SDs. Errors of no known kind are planted too, and any suggestion for those is wrong.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from benchmarks.timing import seconds
from benchmarks.yardstick.scenarios import sized
from robust_core import RobustRegressor, diagnose

# A column's name, its typical size, and the factor that the usual other unit brings.
QUANTITIES = [
    ("kg", 150, 2.20462),
    ("weight", 70, 2.20462),
    ("distance_km", 90, 1 / 1.60934),
    ("height_cm", 60, 1 / 2.54),
    ("depth (m)", 25, 3.28084),
    ("litres", 400, 1 / 3.78541),
    ("hours", 8, 60),
    ("area", 120, None),
    ("dose", 3, None),
    ("units", 2000, None),
    ("x", 40, None),
]
CATEGORIES = [
    ("North", "South", "East", "West"),
    ("steel", "aluminium", "copper"),
    ("Lyon", "Hamburg", "Porto", "Gdansk", "Turin"),
    ("standard", "express"),
]
POWERS = (10, 100, 1_000, 0.1, 0.01)
KINDS = ("power", "power", "unit", "sign", "digits", "swap", "placeholder", "misspelt", "unknown")


class Fault(NamedTuple):
    row: int
    kind: str
    right: dict[str, Any]  # the right value of each cell that was changed
    identifiable: bool


@dataclass
class FaultyTable:
    """A table whose response is "cost", with the truth about it."""

    frame: pd.DataFrame
    slopes: pd.Series
    baseline: np.ndarray  # each row's intercept, with its category's effect
    noise: float
    decimals: dict[str, int]
    faults: list[Fault] = field(default_factory=list)

    def misfit(self, row: int, cells: dict[str, float]) -> float:
        """How many SDs the row is off the truth, with these cells in place of its own."""
        values = {name: self.frame.at[row, name] for name in self.decimals} | cells
        fit = self.baseline[row] + sum(slope * values[name] for name, slope in self.slopes.items())
        return abs(values["cost"] - fit) / self.noise


def faulty_table(seed: int, kinds: tuple[str, ...] = KINDS, share: float = 0.06) -> FaultyTable:
    rng = np.random.default_rng(seed)
    table = _clean_table(rng)
    for row in rng.permutation(len(table.frame))[: int(share * len(table.frame))].tolist():
        kind = str(rng.choice(kinds))
        wrong = _spoiled(table, row, kind, rng)
        if wrong and (kind == "misspelt" or table.misfit(row, wrong) >= 6):
            right = {name: table.frame.at[row, name] for name in wrong}
            for name, value in wrong.items():
                table.frame.at[row, name] = value
            rivals = (
                cells for cells in _usual_repairs(table, row) if not wrong.keys() >= cells.keys()
            )
            alone = kind == "misspelt" or all(table.misfit(row, cells) > 3 for cells in rivals)
            table.faults.append(Fault(row, kind, right, alone and kind != "unknown"))
    return table


def outcomes(table: FaultyTable) -> Iterator[dict[str, Any]]:
    """What `diagnose` makes of each fault, and of each sound row that it flags."""
    result = diagnose(table.frame, "cost")
    flagged = result.rows["outlier"].to_numpy()
    for row, kind, right, identifiable in table.faults:
        suggested = {each.column: each.value for each in result.suggested([row])}
        wanted = dict.fromkeys(right) if kind == "placeholder" else right
        correct = suggested.keys() == wanted.keys() and all(
            value == wanted[name] or _close(value, wanted[name])
            for name, value in suggested.items()
        )
        found = {"flagged": flagged[row], "suggested": bool(suggested), "correct": correct}
        yield {"row": row, "kind": kind, "identifiable": identifiable, **found}
    for row in np.setdiff1d(np.flatnonzero(flagged), [fault.row for fault in table.faults]):
        found = {"flagged": True, "suggested": bool(result.suggested([row])), "correct": False}
        yield {"row": row, "kind": "sound", "identifiable": False, **found}


def scores(seeds: range) -> dict[str, float]:
    rows = pd.DataFrame(
        {"seed": seed, **outcome} for seed in seeds for outcome in outcomes(faulty_table(seed))
    )
    sound = rows["kind"] == "sound"
    return {
        "faulty rows flagged": rows["flagged"][~sound].mean(),
        "identifiable faults given the right value": rows["correct"][rows["identifiable"]].mean(),
        "suggestions that are wrong": 1 - rows["correct"][rows["suggested"]].mean(),
        "tables with a sound row flagged": rows["seed"][sound].nunique() / len(seeds),
    }


def run() -> pd.DataFrame:
    targets = ["100%", "≥ 97%", "", "≤ 5%"]
    lines = [
        {"measure": measure, "result": f"{value:.2%}", "beside": "", "target": target}
        for (measure, value), target in zip(
            scores(range(1_000, 1_300)).items(), targets, strict=True
        )
    ]
    return pd.DataFrame([*lines, _speed(1_000, "1.5 s"), _speed(100_000, "5 s"), _speed(1_000_000)])


def _speed(rows: int, target: str = "") -> dict[str, str]:
    X, y, *_ = sized(rows, 10, seed=0)
    frame = pd.DataFrame(X).assign(y=y)

    def everything() -> object:
        result = diagnose(frame, "y")
        return result.verdict, result.rows, result.findings

    return {
        "measure": f"diagnose, {rows:,} × 10",
        "result": f"{seconds(everything):.2f} s",
        "beside": f"the fit alone, {seconds(lambda: RobustRegressor('auto').fit(X, y)):.2f} s",
        "target": target,
    }


def _clean_table(rng: np.random.Generator) -> FaultyTable:
    rows = int(rng.choice([40, 80, 150, 150, 400, 1_000]))
    columns, decimals = {}, {}
    shared, correlation = rng.normal(size=rows), rng.choice([0, 0, 0.7])
    for pick in rng.permutation(len(QUANTITIES))[: rng.integers(1, 5)]:
        name, size, _ = QUANTITIES[pick]
        z = correlation * shared + np.sqrt(1 - correlation**2) * rng.normal(size=rows)
        shapes = (0.1 + 1.8 * ndtr(z), np.abs(1 + 0.25 * z), np.exp(0.5 * z))
        decimals[name] = int(rng.integers(size < 30, 3))
        columns[name] = (size * shapes[rng.integers(3)]).round(decimals[name])
    frame = pd.DataFrame(columns)
    slopes = (
        rng.choice([1, 1, -1], frame.shape[1]) * rng.uniform(15, 60, frame.shape[1]) / frame.std()
    )
    noise, trend = rng.uniform(1, 6), frame @ slopes
    baseline = np.full(rows, rng.uniform(40, 200) - trend.min())
    if rng.random() < 0.8:
        levels = np.array(CATEGORIES[rng.integers(len(CATEGORIES))])
        codes = rng.integers(len(levels), size=rows)
        frame["site"] = levels[codes]
        baseline += rng.normal(0, 10, len(levels))[codes]
    frame["cost"] = (baseline + trend + rng.normal(0, noise, rows)).round(2)
    return FaultyTable(frame, slopes, baseline, noise, decimals | {"cost": 2})


def _spoiled(table: FaultyTable, row: int, kind: str, rng: np.random.Generator) -> dict[str, Any]:
    """The cells of a row after a fault of this kind; none if the table cannot have it."""
    if kind == "misspelt":
        return {"site": _typo(table.frame.at[row, "site"], rng)} if "site" in table.frame else {}
    name, other = map(str, rng.permutation(list(table.decimals))[:2])
    value, decimals = table.frame.at[row, name], table.decimals[name]
    match kind:
        case "power":
            return {name: round(value * rng.choice(POWERS), 8)}
        case "unit" if factor := _other_unit(name):
            return {name: round(value * factor, decimals)}
        case "sign":
            return {name: -value}
        case "digits" if swaps := _digit_swaps(value, decimals):
            return {name: rng.choice(swaps[:2])}
        case "swap":
            return {name: table.frame.at[row, other], other: value}
        case "placeholder":
            return {name: float(rng.choice([-999, -9999, 99999, -99]))}
        case "unknown":
            return {
                name: round(value + rng.normal(0, 2) * table.frame[name].quantile(0.5), decimals)
            }
    return {}


def _usual_repairs(table: FaultyTable, row: int) -> Iterator[dict[str, float]]:
    for name, decimals in table.decimals.items():
        value = table.frame.at[row, name]
        factors = (*POWERS, -1, _other_unit(name) or 1)
        for repaired in (*(value / factor for factor in factors), *_digit_swaps(value, decimals)):
            yield {name: repaired}


def _other_unit(name: str) -> float | None:
    return next((factor for quantity, _, factor in QUANTITIES if quantity == name), None)


def _digit_swaps(value: float, decimals: int) -> list[float]:
    digits = f"{abs(value):.{decimals}f}".replace(".", "")
    swapped = (_transposed(digits, at) for at in range(len(digits) - 1))
    return [np.sign(value) * int(text) / 10**decimals for text in swapped]


def _transposed(text: str, at: int) -> str:
    return text[:at] + text[at + 1] + text[at] + text[at + 2 :]


def _typo(word: str, rng: np.random.Generator) -> str:
    at = int(rng.integers(1, len(word) - 1))
    start, rest = word[:at], word[at + 1 :]
    typos = [start + rest, start + 2 * word[at] + rest, f"{start}q{rest}", _transposed(word, at)]
    return str(rng.choice([typo for typo in typos if typo != word]))


def _close(value: Any, right: Any) -> bool:
    """A conversion of units that was rounded can be undone only to about its last digit."""
    return (
        isinstance(value, float) and right is not None and abs(value - right) <= 0.02 * abs(right)
    )
