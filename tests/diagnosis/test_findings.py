import numpy as np
import pandas as pd
import pytest

from robust_core import diagnose


def findings(choose, error=None, seed=0, rows=200):
    """Spoil the chosen rows of a table in which the shift and the date are not features."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "a": rng.uniform(0, 10, rows).round(1),
            "b": rng.uniform(0, 10, rows).round(1),
            "shift": rng.choice(["day", "late", "night"], rows),
            "date": pd.Timestamp("2024") + pd.to_timedelta(rng.integers(0, 365, rows), "D"),
            "luck": rng.random(rows),
        }
    )
    errors = error(frame) if error else rng.choice([-1, 1], rows) * rng.uniform(8, 40, rows)
    frame["y"] = 3 * frame.a - 2 * frame.b + rng.normal(size=rows) + choose(frame) * errors
    return diagnose(frame, "y", ["a", "b"], "linear").findings


@pytest.mark.parametrize(
    ("choose", "words"),
    [
        (lambda t: (t["shift"] == "night") & (t.luck < 0.3), ["shift is “night”"]),
        (lambda t: t.date.dt.month == 3, ["date is from 2024-03-0", "to 2024-03-"]),
        (lambda t: (t.a >= 7) & (t.b >= 7), ["a is from 7", "b is from 7"]),
        (lambda t: (t.index >= 50) & (t.index < 58), ["row number is from 51 to 58: 8 of the 8"]),
    ],
)
def test_what_flagged_rows_share_is_said_once(choose, words):
    (finding,) = findings(choose)
    assert all(word in finding for word in words)


def test_a_shifted_group():
    (finding,) = findings(lambda t: t.luck < 0.2, lambda t: -25)
    assert "off by the same amount" in finding
    assert float(finding.split("about ")[1].split(" below")[0]) == pytest.approx(25, abs=0.6)


def test_a_second_line():
    (finding,) = findings(lambda t: t.luck < 0.2, lambda t: 10 + 4 * t.a)
    assert "lie on a second line" in finding


def test_rows_spoiled_at_random_seldom_give_a_finding():
    assert sum(bool(findings(lambda t: t.luck < 0.1, seed=seed)) for seed in range(100)) <= 5


def test_a_repeated_fault_is_a_finding_but_the_large_values_it_causes_are_not(parcels):
    parcels.loc[[3, 30, 61, 77, 110], "kg"] *= 1_000
    assert diagnose(parcels, "cost").findings == [
        "5 rows have the same fault: kg is 1,000 times too large."
    ]
