import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from robust_core import diagnose
from robust_core.figures.diagnosis_fit import fit_figure
from robust_core.figures.diagnosis_residuals import (
    monitoring_figure,
    outlier_map,
    qq_figure,
    residuals_figure,
)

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
