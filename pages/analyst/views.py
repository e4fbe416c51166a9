"""The charts of a diagnosis, its effects and its predictions. Only the open one is made."""

from collections.abc import Callable
from functools import partial

import plotly.graph_objects as go
import streamlit as st

from pages.analyst.effects import show_effects
from pages.analyst.prediction import show_prediction
from pages.analyst.review import Review
from pages.common.layout import IN_SESSION, chart, literal, open_tab
from pages.common.state import Workspace
from robust_core.diagnosis import Diagnosis
from robust_core.figures.captions import fit_caption, residual_remark
from robust_core.figures.diagnosis_fit import fit_figure
from robust_core.figures.diagnosis_residuals import (
    monitoring_figure,
    outlier_map,
    qq_figure,
    residuals_figure,
)
from robust_core.figures.partial_view import leading_feature

_RESIDUAL_CHARTS = {
    "Outlier map": (
        outlier_map,
        "Rows far up or down miss the fit. Rows to the right have unusual features: they steady "
        "the fit if they agree with it, and would drag least squares if they do not.",
    ),
    "Residuals": (
        residuals_figure,
        "The grey rows should form a level band. A bend or a funnel means that the model misses "
        "something, and not that rows are wrong.",
    ),
    "Q–Q": (
        qq_figure,
        "Rows on the blue line are as far off as Gaussian noise would put them. Outliers jump "
        "away from it, while skewed or heavy-tailed noise peels off smoothly.",
    ),
    "Monitoring": (
        monitoring_figure,
        "Each path is one row's residual. Rows that least squares hides, on the left, break away "
        "as the fit is allowed to ignore more rows.",
    ),
}


def show_views(data: Workspace, diagnosis: Diagnosis, review: Review) -> None:
    def linked_chart(draw: Callable[..., go.Figure], caption: str, *options: str) -> None:
        figure = data.memo(
            "diagnosis figure",
            (diagnosis, draw, options, tuple(review.selected)),
            lambda: draw(diagnosis, *options, selected=review.selected),
            working="Drawing",
        )
        chart(figure, caption, key="rows_chart", on_select=partial(_select_points, review))

    views: dict[str, Callable[[], None]] = {
        "Fit": lambda: linked_chart(fit_figure, *_fit_caption_and_feature(data, diagnosis)),
        **{
            name: partial(linked_chart, draw, f"{caption} {residual_remark(diagnosis)}")
            for name, (draw, caption) in _RESIDUAL_CHARTS.items()
        },
        "Effects": partial(show_effects, data, diagnosis),
        "Predict": partial(show_prediction, data, diagnosis),
    }
    if st.query_params.get("view") == "Coefficients":  # its name in links of version 1
        st.session_state["view"] = "Effects"
    open_tab(views, "view")


def _fit_caption_and_feature(data: Workspace, diagnosis: Diagnosis) -> tuple[str, str]:
    features = diagnosis.features
    feature = data.memo("leading feature", diagnosis, lambda: leading_feature(diagnosis))
    if len(features) > 1:
        feature = st.selectbox(
            "Feature shown",
            features,
            features.index(feature),
            format_func="Along {}".format,
            label_visibility="collapsed",
            width=260,
            key=f"{data.name}_shown",
            **IN_SESSION,
        )
    return literal(fit_caption(diagnosis, feature)), feature


def _select_points(review: Review) -> None:
    points = st.session_state["rows_chart"].selection.points
    review.select(point["customdata"] for point in points if "customdata" in point)
