import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from robust_core import diagnose
from robust_core.figures.captions import coefficients_caption, fit_caption
from robust_core.figures.diagnosis_fit import fit_figure
from robust_core.figures.diagnosis_residuals import (
    monitoring_figure,
    outlier_map,
    qq_figure,
    residuals_figure,
)
from robust_core.figures.effects import effects_figure, importance_figure
from tests.pages.kinds import KINDS

FIGURES = [fit_figure, outlier_map, residuals_figure, qq_figure, monitoring_figure]


def trace(figure, name):
    return next(figure.select_traces({"name": name}))


@pytest.mark.parametrize("draw", FIGURES)
def test_flagged_and_selected_rows_carry_their_ids(deliveries, draw):
    figure, rows = draw(deliveries, selected=[20, 28]), deliveries.rows
    assert set(trace(figure, "Flagged").customdata) == set(rows.index[rows["outlier"]])
    assert set(trace(figure, "Selected").customdata) == {20, 28}


@pytest.mark.parametrize("draw", FIGURES)
def test_large_tables_thin_only_the_regular_rows(draw):
    rng = np.random.default_rng(0)
    x = rng.normal(size=6_000)
    frame = pd.DataFrame({"x": x, "y": x + rng.normal(size=6_000) + 50 * (rng.random(6_000) < 0.1)})
    result = diagnose(frame, "y", kernel="linear")
    figure = draw(result)
    assert len(set(trace(figure, "Flagged").customdata)) == result.rows["outlier"].sum()
    assert len(set(trace(figure, "Regular").customdata)) <= 2_000
    assert any("Showing" in note.text for note in figure.layout.annotations)


def test_partial_residuals_follow_the_true_slope(parcels):
    figure = fit_figure(diagnose(parcels, "cost"), "kg")
    rows, fit = trace(figure, "Regular"), trace(figure, "Robust fit")
    assert np.abs(rows.y - np.interp(rows.x, fit.x, fit.y)).max() < 3
    assert np.polyfit(fit.x, fit.y, 1)[0] == pytest.approx(0.5, abs=0.01)


def test_a_wild_cell_does_not_stretch_the_axes_but_is_marked_at_the_edge(deliveries):
    figure = fit_figure(deliveries, "km")
    assert figure.layout.xaxis.range[1] < 400
    assert 96 in trace(figure, "Off the chart").customdata


def test_categories_and_dates_are_shown_as_such_and_as_plain_text(parcels):
    parcels["depot"] = parcels["depot"].replace("East", "<b>East</b>")
    result = diagnose(parcels.assign(day=pd.date_range("2024", periods=120)), "cost")
    levels = trace(fit_figure(result, "depot"), "Robust fit").x
    assert set(levels) == {"North", "South", "&lt;b&gt;East&lt;/b&gt;"}
    assert pd.Timestamp(trace(fit_figure(result, "day"), "Robust fit").x[0]) == pd.Timestamp("2024")


def test_the_outlier_map_names_its_regions(deliveries):
    names = {note.text for note in outlier_map(deliveries).layout.annotations}
    assert names == {"Regular", "Vertical outliers", "Good leverage", "Bad leverage"}


def test_monitoring_runs_from_least_squares_to_a_robust_fit(parcels):
    parcels.loc[:9, "kg"] += 900
    result = diagnose(parcels, "cost")
    first, *_, last = result.monitoring.residuals
    ordinary = sm.OLS(result.design.y, sm.add_constant(result.design.X)).fit().resid
    assert np.corrcoef(first, ordinary)[0, 1] > 0.999
    assert np.abs(last[10:]).max() < 4 < np.abs(last[:10]).min()


def test_a_wild_row_points_off_the_fit_and_is_drawn_once_among_the_residuals(parcels):
    parcels.loc[5, "cost"] = -99_999
    diagnosis = diagnose(parcels, "cost")
    assert trace(fit_figure(diagnosis), "Off the chart").marker.symbol == ("triangle-down-open",)
    assert "Off the chart" not in [each.name for each in residuals_figure(diagnosis).data]


@pytest.mark.parametrize("kind", KINDS)
def test_every_feature_and_effect_of_every_kind_of_table_is_drawn(kind):
    result = diagnose(KINDS[kind], "y")
    for feature in result.features:
        assert len(set(trace(fit_figure(result, feature), "Regular").x)) <= 2_000
    effects = result.effects()
    figure = effects_figure(result, effects)
    (low, high), dots = figure.layout.xaxis.range, figure.data[0].x
    dots = np.log10(dots) if figure.layout.xaxis.type == "log" else dots
    assert low < dots.min() <= dots.max() < high
    assert sum(importance_figure(effects).data[0].x) == pytest.approx(1)


def test_an_interacting_category_has_a_curve_and_a_colour_for_each_level():
    result = diagnose(KINDS["slopes"], "y", kernel="linear", log=[], interactions=[("x", "wall")])
    figure = fit_figure(result)
    for level, slope in (("bare", 3), ("&lt;b&gt;lined", 1)):
        curve = trace(figure, f"wall: {level}")
        assert np.polyfit(curve.x, curve.y, 1)[0] == pytest.approx(slope, abs=0.2)
        assert curve.line.color in trace(figure, "Regular").marker.color


def test_a_few_levels_stand_for_a_large_group():
    result = diagnose(KINDS["shops"], "y", groups=["shop"])
    assert sum(each.name.startswith("shop: ") for each in fit_figure(result).data) == 5
    assert "5 of the 5,000 levels" in fit_caption(result)
    assert len(trace(fit_figure(result, "shop"), "Robust fit").x) == 40


@pytest.mark.parametrize("draw", FIGURES[:-1])
def test_rows_that_stand_apart_together_are_marked_as_a_group(draw):
    figure = draw(diagnose(KINDS["second group"], "y"))
    assert set(trace(figure, "A group of 30 rows").customdata) == set(range(30))


def test_filled_in_cells_are_not_drawn_as_data():
    frame = KINDS["blanks"]
    result = diagnose(frame, "y")

    def drawn(feature):
        return {row for each in fit_figure(result, feature).data for row in each.customdata or ()}

    assert drawn("z") == set(frame.index[frame["z"].notna()])
    assert drawn("x") == set(frame.index)
    assert "with a blank z" in fit_caption(result, "z")


def test_zero_and_less_are_at_the_edge_of_a_log_axis():
    figure = fit_figure(diagnose(KINDS["zeros"], "y", log=["x", "y"]))
    assert {0, 1, 2} <= set(trace(figure, "Off the chart").customdata)
    assert np.isfinite([figure.layout.xaxis.range, figure.layout.yaxis.range]).all()


@pytest.mark.parametrize(
    ("kind", "family"), [("binary", sm.families.Binomial()), ("count", sm.families.Poisson())]
)
def test_the_classical_fit_is_of_the_same_family(kind, family):
    result = diagnose(KINDS[kind], "y", ["x"], "linear", log=[], family=kind)
    curve = trace(fit_figure(result), "Classical fit")
    glm = sm.GLM(result.design.y, sm.add_constant(result.design.X), family).fit()
    np.testing.assert_allclose(curve.y, glm.predict(sm.add_constant(curve.x)), rtol=0.15)


def test_rows_keep_to_the_values_that_their_family_has():
    for kind, most in (("count", np.inf), ("proportion", 1), ("binary", 1)):
        heights = trace(fit_figure(diagnose(KINDS[kind], "y", family=kind)), "Regular").y
        assert 0 <= heights.min() < heights.max() <= most


def test_a_slope_is_drawn_for_the_change_that_its_label_names(parcels):
    result = diagnose(parcels, "cost", kernel="linear", log=[])
    dots = effects_figure(result, result.effects()).data[0]
    label, change = next(pair for pair in zip(dots.text, dots.x, strict=True) if "kg" in pair[0])
    low, high = map(float, label.removeprefix("kg: ").split(" → "))
    assert change == pytest.approx(0.5 * (high - low), rel=0.02)
    assert "“North” for depot" in coefficients_caption(result)


def test_a_wild_classical_effect_is_marked_at_the_edge(parcels):
    parcels.loc[5, "cost"] = 1e8
    result = diagnose(parcels, "cost")
    figure = effects_figure(result, result.effects())
    assert np.abs(figure.layout.xaxis.range).max() < 1_000
    assert any(symbol.endswith("open") for symbol in trace(figure, "Least squares").marker.symbol)
