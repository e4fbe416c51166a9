import numpy as np
import pandas as pd
import pytest

from robust_core import VariationalRegressor
from robust_core.comparison import Fitted
from robust_core.diagnosis import build_design
from robust_core.figures.leverage import over_inputs_figure
from robust_core.figures.models import Scene, curves_figure, surface_figure
from robust_core.kernels import Kernel
from robust_core.models.basis import Recipe
from robust_core.models.hat import Hat

ROWS = 60


def scene_of(features, log=()):
    """Sales are size² times a factor for the day and one for the shop, with 1% noise."""
    rng = np.random.default_rng(0)
    size, day, north = rng.uniform(1, 10, ROWS), np.arange(ROWS), np.arange(ROWS) % 3 == 0
    frame = pd.DataFrame(
        {
            "size": size,
            "day": pd.date_range("2024-01-01", periods=ROWS, tz="Europe/Paris"),
            "shop": np.where(north, "north", "south"),
            "sales": size**2 * np.exp(0.001 * day + 0.01 * north + rng.normal(0, 0.01, ROWS)),
        }
    )
    design = build_design(frame, "sales", features, log)
    fits = [
        Fitted.of(name, label, VariationalRegressor(name).fit(design.X, design.y))
        for name, label in [("tukey", "Chosen"), ("l2", "Rival")]
    ]
    return Scene(design, fits, np.ones(ROWS), np.ones(ROWS, dtype=bool))


def test_a_surface_is_drawn_in_the_units_of_logs_and_dates():
    figure = surface_figure(scene_of(["size", "day"], log=["size", "sales"]))
    (surface,) = figure.select_traces({"type": "surface"})
    assert surface.z[0] == pytest.approx(surface.x**2, rel=0.03)
    assert figure.layout.scene.xaxis.type == figure.layout.scene.zaxis.type == "log"
    assert "2024-01-01" in figure.to_json()


def test_each_panel_follows_its_own_feature_on_one_scale():
    features = ["size", "day", "shop"]
    figure = curves_figure(scene_of(features, log=["size", "sales"]), features)
    size, day, shop = figure.select_traces({"name": "Chosen"})
    assert size.y == pytest.approx(1.03 * size.x**2, rel=0.03)
    assert day.y[-1] / day.y[0] == pytest.approx(np.exp(0.059), rel=0.02)
    assert (list(shop.x), shop.mode) == (["north", "south"], "markers")
    assert figure.layout.yaxis2.matches == figure.layout.yaxis3.matches == "y"
    assert sum(trace.marker.colorbar.thickness is not None for trace in figure.data) == 1


def test_a_new_row_of_a_category_would_have_one_share_of_its_level():
    scene = scene_of(["shop"])
    hat = Hat.fit(Recipe(Kernel("linear")), scene.design.X.to_numpy())
    figure = over_inputs_figure(
        scene.design, ["shop"], lambda X: hat.of_new(X, 1e-9), hat.diagonal(1e-9), scene.rows
    )
    assert figure.data[0].type == "bar"
    assert figure.data[0].y == pytest.approx([1 / 21, 1 / 41])
