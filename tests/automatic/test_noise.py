import numpy as np
import pandas as pd
import pytest

from benchmarks.yardstick.scenarios import LINEAR
from robust_core import RobustRegressor

RESPONSES = {
    "heavy-tailed": lambda rng, X, level: level + rng.standard_t(2.5, len(X)),
    "long tail of high values": lambda rng, X, level: level + rng.exponential(1, len(X)),
    "long tail of low values": lambda rng, X, level: level - rng.lognormal(0, 0.7, len(X)),
    "grows with the level": lambda rng, X, level: level * rng.normal(1, 0.1, len(X)),
    "grows with age": lambda rng, X, level: level + 0.2 * X["age"] * rng.normal(size=len(X)),
}


def table(response, rows=400):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 10, (rows, 2)), columns=["size", "age"])
    return X, np.array(response(rng, X, 3 * X["size"] + X["age"]))


@pytest.mark.parametrize("rows", [400, 6000])
@pytest.mark.parametrize("words", RESPONSES)
def test_unusual_noise_is_put_in_words_and_not_flagged(words, rows):
    model = RobustRegressor().fit(*table(RESPONSES[words], rows))
    assert words in model.noise_.description
    assert model.outliers_.sum() <= 3
    assert model.doubtful_.mean() <= 0.03


@pytest.mark.parametrize("words", RESPONSES)
def test_gross_errors_are_still_flagged_in_unusual_noise(words):
    X, y = table(RESPONSES[words])
    y[:12] += np.resize([60, -80, 100], 12)
    model = RobustRegressor().fit(X, y)
    assert words in model.noise_.description
    assert model.outliers_[:12].all()


@pytest.mark.parametrize("name", ["clean", "vertical_10", "shift_30", "table1_40"])
def test_outliers_are_not_mistaken_for_unusual_noise(name):
    models = [RobustRegressor().fit(case.X, case.y) for case in map(LINEAR[name], range(20))]
    assert sum(model.noise_.description is not None for model in models) <= 1


@pytest.mark.parametrize("seed", [45, 93, 115, 124])
def test_a_second_plane_is_not_mistaken_for_a_long_tail(seed):
    case = LINEAR["second_plane_35"](seed)
    model = RobustRegressor().fit(case.X, case.y)
    assert model.noise_.description is None
    assert model.outliers_[case.bad].mean() >= 0.6


@pytest.mark.parametrize(
    ("response", "helps"),
    [
        (lambda rng, X, level: np.exp(level / 10 + rng.normal(0, 0.3, len(X))), True),
        (RESPONSES["grows with the level"], True),
        (lambda rng, X, level: level * rng.normal(1, 0.1, len(X)) - 20, False),
        (lambda rng, X, level: 20 + level - rng.exponential(1, len(X)), False),
        (lambda rng, X, level: level + rng.normal(size=len(X)), False),
    ],
)
def test_a_log_scale_is_offered_only_where_it_helps(response, helps):
    assert RobustRegressor().fit(*table(response)).noise_.log_helps == helps


@pytest.mark.parametrize("words", RESPONSES)
def test_prediction_intervals_follow_the_noise(words):
    X, y = table(RESPONSES[words], 6000)
    model = RobustRegressor().fit(X[:1000], y[:1000])
    low, high = model.predict_interval(X, 0.9, "prediction").T
    for part in (X["size"] < 4, X["size"] > 7):
        below, above = np.mean((y < low)[part]), np.mean((y > high)[part])
        assert below + above == pytest.approx(0.1, abs=0.05)
        assert max(below, above) < 0.08
