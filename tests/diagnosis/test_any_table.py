"""Whatever the table, the result is a diagnosis or a clear message."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robust_core import InputError, diagnose
from robust_core.diagnosis import KINDS
from robust_core.figures import diagnosis_fit, diagnosis_residuals

COLUMNS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "counter": lambda rng, n: np.arange(n),
    "ratings": lambda rng, n: rng.integers(1, 4, n),
    "nearly constant": lambda rng, n: 1.0 * (np.arange(n) == 2),
    "constant": lambda rng, n: np.full(n, 7),
    "empty": lambda rng, n: np.full(n, np.nan),
    "huge": lambda rng, n: rng.normal(size=n) * 10.0 ** rng.choice([18, 90, 300]),
    "tiny": lambda rng, n: rng.normal(size=n) * 10.0 ** rng.choice([-18, -90, -310]),
    "spiked": lambda rng, n: np.where(
        rng.random(n) < 0.1,
        rng.choice([np.inf, np.nan, -999, 3.4e38, 1e99, 1e308], n),
        rng.normal(size=n).round(1),
    ),
    "flags": lambda rng, n: rng.random(n) < 0.5,
    "words": lambda rng, n: rng.choice(
        ["North", "Nrth", "East", None], n, p=[0.6, 0.05, 0.3, 0.05]
    ),
    "categorical": lambda rng, n: pd.Categorical(rng.choice([1, 2, 3, None], n)),
    "mixed": lambda rng, n: rng.choice(np.array([1, 2.5, 4, "x", None], dtype=object), n),
    "dates": lambda rng, n: pd.to_datetime(rng.integers(-(2**62), 2**62, n)),
    "durations": lambda rng, n: pd.to_timedelta(rng.integers(0, 900, n), "s"),
    "nullable": lambda rng, n: pd.array(rng.choice([None, *range(9)], n), "Int64"),
}


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 1_000)))
    rows = draw(st.sampled_from([40, 90, 12, 6, 4, 1, 0]))
    kinds = draw(st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=4))
    response = draw(st.sampled_from(["normal", "spiked", "counter", *COLUMNS]))
    frame = pd.DataFrame({f"c{at}": COLUMNS[kind](rng, rows) for at, kind in enumerate(kinds)})
    frame["y"] = COLUMNS[response](rng, rows)
    return pd.concat([frame] * draw(st.integers(1, 2)))


@pytest.mark.filterwarnings("error")
@settings(max_examples=120)
@given(tables(), st.booleans(), st.sampled_from([[], [], [], ["y"], ["c0"]]))
def test_a_result_or_a_message_that_names_the_cause(frame, guessed, log):
    try:
        result = diagnose(frame, "y", None if guessed else frame.columns[:-1], log=log)
    except InputError as refusal:
        assert re.search(r"“(y|c\d)”|no rows", str(refusal))
        return
    rows = result.rows
    assert rows.index.equals(frame.index)
    assert rows["kind"].isin(KINDS).all()
    used = (rows["kind"] != "left out").to_numpy()
    assert np.isfinite(rows[["fitted", "residual", "studentised", "eta", "leverage"]][used]).all(
        axis=None
    )
    assert (rows["reason"][~used | rows["outlier"].to_numpy()] != "").all()
    assert result.coefficients().notna().all(axis=None)
    words = " ".join([result.verdict, *result.findings, *result.notes, *rows["reason"]])
    assert not re.search(r"\bnan\b", words)
    assert diagnosis_fit.fit_figure(result).data
    assert diagnosis_residuals.outlier_map(result).data
    assert np.isfinite(result.monitoring.residuals).all()
