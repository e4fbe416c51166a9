from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from robust_core import diagnose, read_table

CASES = Path(__file__).parent.parent / "data" / "cases"


@pytest.fixture(scope="session")
def deliveries():
    return diagnose(read_table(CASES / "deliveries.csv"), "cost")


@pytest.fixture
def parcels():
    """A clean table: cost = 20 + 0.5 kg + 0.8 km, 15 more in the south and 15 less in the east."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "depot": np.resize(["North", "North", "South", "East"], 120),
            "kg": rng.uniform(20, 300, 120).round(1),
            "km": rng.uniform(10, 250, 120).round(1),
        }
    )
    effect = frame["depot"].map({"North": 0, "South": 15, "East": -15})
    noise = rng.normal(0, 1, 120).clip(-2, 2)
    return frame.assign(cost=(20 + 0.5 * frame["kg"] + 0.8 * frame["km"] + effect + noise).round(2))
