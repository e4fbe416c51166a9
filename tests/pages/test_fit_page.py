import json

import pytest

from robust_core import KernelGMRegressor, VariationalRegressor
from robust_core.comparison import METHODS
from robust_core.estimators.penalised import PenalisedRegressor
from robust_core.figures.moving import STYLES
from robust_core.kernels import KERNELS
from robust_core.objective.losses import LOSSES

GENERATED = {"data": "Generated data"}


def figure(app):
    assert not app.exception
    assert not app.error
    (chart,) = app.get("plotly_chart")
    return json.loads(chart.proto.spec)


def names(app):
    return [trace["name"] for trace in figure(app)["data"]]


def scores(app):
    return app.dataframe[0].value.set_index("Method")


def test_it_opens_on_a_fit_that_rejects_the_giants(open_page):
    app = open_page("fit")
    assert names(app) == ["Rows", "Clipped squares", "Least squares"]
    assert scores(app)["Rows rejected"].to_dict() == {"Clipped squares": 4, "Least squares": 0}


def test_generated_data_is_scored_against_its_truth(open_page):
    app = open_page("fit", **GENERATED, compare=["Least squares", "Automatic fit", "Kernel GM"])
    table = scores(app)
    assert "Truth" in names(app)
    assert table["Outliers found"].tolist() == [20, 0, 20, 20]
    assert table["Outliers missed"].tolist() == [0, 20, 0, 0]
    assert table["Error"].drop("Least squares").max() < 0.3 < table.loc["Least squares", "Error"]


def test_missed_outliers_are_marked(open_page):
    assert "Outlier missed" not in names(open_page("fit", **GENERATED))
    assert "Outlier missed" in names(open_page("fit", **GENERATED, loss="Least squares"))


def test_two_features_give_a_surface_and_more_give_a_panel_each(open_page):
    surface = figure(open_page("fit", **GENERATED, shape="Plane"))
    assert "surface" in {trace["type"] for trace in surface["data"]}
    layout = figure(open_page("fit", **GENERATED, shape="Plane", plane_features="5"))["layout"]
    titles = [axis["title"]["text"] for key, axis in layout.items() if key.startswith("xaxis")]
    assert sorted(titles) == ["x1", "x2", "x3", "x4", "x5"]


def test_far_outliers_are_left_off_the_chart_until_asked_for(open_page):
    app = open_page("fit", **GENERATED, contamination="Inflated (Yu et al., Table 2)")
    assert len(figure(app)["data"][0]["customdata"]) == 80
    app.toggle(key="far").set_value(True).run()
    assert len(figure(app)["data"][0]["customdata"]) == 100


@pytest.mark.parametrize(
    "key, options", [("loss", LOSSES), ("kernel", KERNELS), ("method", METHODS)]
)
def test_every_choice_draws_its_fit(open_page, key, options):
    app, drawn = open_page("fit", data="Belgian phone calls"), set()
    for option in options:
        app.selectbox(key=key).set_value(option).run()
        drawn.add(json.dumps(figure(app)["data"][1]))
    assert len(drawn) == len(options)


def test_the_loss_shows_its_penalty_unless_it_is_convex(open_page):
    app = open_page("fit")
    for loss, penalty in [("tukey", True), ("cauchy", True), ("huber", False)]:
        app.session_state["fit_tab"] = "The loss"
        app.selectbox(key="loss").set_value(loss).run()
        assert ("yaxis3" in figure(app)["layout"]) == penalty


def test_nothing_is_fitted_twice(open_page, monkeypatch):
    app, fitted, fit = open_page("fit"), [], PenalisedRegressor.fit
    monkeypatch.setattr(
        PenalisedRegressor,
        "fit",
        lambda model, *data, **options: fitted.append(model.loss) or fit(model, *data, **options),
    )
    for loss in ("tukey", "clipped_l2", "tukey"):
        app.selectbox(key="loss").set_value(loss).run()
    assert fitted == ["tukey"]


@pytest.mark.parametrize(
    "method, kind", [("relax", VariationalRegressor), ("gm", KernelGMRegressor)]
)
def test_diagnose_uses_the_model_only_once_it_is_adopted(open_page, method, kind):
    def diagnosed_with():
        app.switch_page("../../pages/diagnose.py").run()
        *_, diagnosis = app.session_state["workspace"]._results["diagnosis"].values()
        return type(diagnosis.model)

    app = open_page("fit", method=METHODS[method])
    assert diagnosed_with() is not kind
    app.switch_page("../../pages/fit.py").run()
    app.selectbox(key="method").set_value(method)
    app.toggle(key="adopt_model").set_value(True).run()
    assert diagnosed_with() is kind


def test_the_bounds_page_finishes_a_relaxation_that_was_hurried(open_page, monkeypatch):
    def relaxation_on(page):
        app = open_page(page, data="Motorcycle crash test", kernel="Laplacian")
        (slot,) = app.session_state["workspace"]._results["model"].values()
        return slot[0].relaxed_

    monkeypatch.setattr("robust_core.comparison.HURRIED_SECONDS", 1e-9)
    monkeypatch.setattr("robust_core.comparison.HURRIED_ROWS_PER_SECOND", 1e12)
    hurried, finished = relaxation_on("fit"), relaxation_on("bounds")
    assert finished.converged
    assert not hurried.converged
    assert hurried.value < finished.value


def test_a_link_gives_the_same_fit_on_a_busy_server(open_page, monkeypatch):
    link = GENERATED | {"shape": "Curve", "kernel": "Laplacian", "loss": "Clipped absolute"}
    quiet = figure(open_page("fit", **link))
    monkeypatch.setattr("robust_core.relaxation.clock.Clock.elapsed", lambda clock: 3.0)
    assert figure(open_page("fit", **link)) == quiet


def test_rivals_look_as_in_the_playground_and_unlike_each_other(open_page):
    app = open_page("fit")
    app.multiselect(key="compare").set_value(["cauchy", "automatic", "l1", "huber", "l2"]).run()
    lines = {trace["name"]: trace["line"] for trace in figure(app)["data"] if "line" in trace}
    assert lines["Automatic fit"] == STYLES["automatic"]
    assert lines["Huber"] == STYLES["huber"]
    assert len({line["color"] for line in lines.values()}) == 6


def test_many_rejected_rows_do_not_cover_the_fits(open_page):
    app = open_page("fit", **GENERATED, rows="10000", share="45")
    renderers = {trace["name"]: trace["type"] for trace in figure(app)["data"]}
    assert renderers["Rows"] == renderers["Clipped squares"] == renderers["Truth"] == "scattergl"
