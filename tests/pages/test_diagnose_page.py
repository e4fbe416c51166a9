import numpy as np
import pandas as pd
import pytest

from robust_core.datasets import EXAMPLES, load_example
from tests.pages.kinds import KINDS

VIEWS = ["Fit", "Outlier map", "Residuals", "Q–Q", "Monitoring", "Effects", "Predict"]


def verdict(app):
    return app.subheader[0].value.replace("\\", "")


def press(app, label):
    next(button for button in app.button if button.label.startswith(label)).click().run()
    assert not app.exception


def review(app):
    return app.session_state["reviews"][app.session_state["workspace"].dataset.table]


def select(app, *rows):
    review(app).select(rows)
    app.run()


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("example", ["hills", "Animals2", "mcycle"])
def test_every_view_opens_by_link(open_page, example, view):
    app = open_page("diagnose", data=EXAMPLES[example].label, view=view)
    assert not app.error
    (shown,) = [tab for tab in app.tabs if tab.children]
    assert shown.label == view


def test_kept_rows_count_until_undone(open_page):
    app = open_page("diagnose")
    before = verdict(app)
    select(app, 10, 19, 29, 33)
    press(app, "Keep")
    assert not verdict(app).startswith("4 of 47")
    assert list(app.dataframe[0].value.loc[[10, 19, 29, 33], "status"]) == ["Kept"] * 4
    press(app, "Undo")
    assert verdict(app) == before


def test_a_decision_that_leaves_nothing_to_fit_is_refused(open_page):
    app = open_page("diagnose")
    select(app, *range(47))
    press(app, "Exclude")
    assert "Too few rows" in app.error[0].value
    assert verdict(app).startswith("4 of 47")


def test_a_typed_correction_is_checked_and_then_fitted(open_page):
    app = open_page("diagnose")
    select(app, 10)
    app.text_input(key="value10").set_value("soon")
    press(app, "Apply")
    assert "needs a number" in app.error[0].value
    app.text_input(key="value10").set_value("2.3")
    press(app, "Apply")
    assert verdict(app).startswith("3 of 47")


def test_decisions_outlive_a_look_at_other_data(open_page):
    app = open_page("diagnose")
    press(app, "Exclude 4")
    decided = verdict(app)
    app.selectbox(key="data").set_value("hills").run()
    app.selectbox(key="data").set_value("starsCYG").run()
    assert verdict(app) == decided
    assert "left out" in decided


def captions(app):
    return " ".join(caption.value for caption in app.caption).replace("\\", "")


def control(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def shown_diagnosis(app):
    return list(app.session_state["workspace"]._results["diagnosis"].values())[-1]


def test_a_log_scale_is_chosen_said_and_overruled(open_page, paste):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 4, 400)
    frame = pd.DataFrame({"x": x, "ok": ["Yes", "No"] * 200, "on": [0, 0, 1, 1] * 100})
    app = paste(open_page("diagnose"), frame.assign(y=np.exp(2 * x + rng.normal(0, 0.5, 400))))
    assert "Chosen: y" in captions(app)
    scales = control(app.multiselect, "On a log scale")
    assert scales.options == ["(automatic)", "x", "y"]
    scales.select("x").run()
    assert control(app.multiselect, "On a log scale").value == ["x"]
    control(app.multiselect, "On a log scale").unselect("x").run()
    assert shown_diagnosis(app).log == ()
    control(app.multiselect, "On a log scale").select("(automatic)").run()
    assert "Chosen: y" in captions(app)


def test_every_choice_can_be_overridden_and_stays_out_of_the_address(open_page, paste):
    app = paste(open_page("diagnose"), KINDS["count"])
    assert "Chosen: count" in captions(app)
    control(app.selectbox, "Exposure").set_value("hours")
    control(app.selectbox, "Family").set_value("count")
    control(app.multiselect, "Groups").select("site")
    control(app.multiselect, "Interactions").select("site × x")
    control(app.toggle, "Seasons").set_value(False)
    control(app.toggle, "Uneven spread").set_value(False).run()
    _, *choices, pairs, seasons, spread = shown_diagnosis(app).choices
    assert (*choices, seasons, spread) == ("count", ("site",), "hours", False, False)
    assert [set(pair) for pair in pairs] == [{"site", "x"}]
    assert set(app.query_params) <= {"data"}


def test_a_family_that_does_not_suit_is_explained_and_can_be_changed_back(open_page):
    app = open_page("diagnose")
    control(app.selectbox, "Family").set_value("binary").run()
    assert "needs 0 or 1" in app.error[0].value
    control(app.selectbox, "Family").set_value("auto").run()
    assert not app.error


@pytest.mark.parametrize(
    ("example", "query", "log"),
    [
        ("hills", {"hills_log": ["time", "dist"]}, ("time", "dist")),
        ("Animals2", {}, ("brain", "body")),
        ("Animals2", {"Animals2_log": "brain"}, ("brain",)),
        ("Animals2", {"Animals2_log": ""}, ()),
    ],
)
def test_links_of_version_1_keep_their_scales(open_page, example, query, log):
    app = open_page("diagnose", data=EXAMPLES[example].label, **query)
    assert shown_diagnosis(app).log == log


def test_a_link_to_the_coefficients_lands_on_them_with_their_scale(open_page):
    app = open_page("diagnose", data=EXAMPLES["Animals2"].label, view="Coefficients", fit="Line")
    (shown,) = [tab for tab in app.tabs if tab.children]
    assert shown.label == "Effects"
    assert "log(body)" in shown.dataframe[0].value.index
    assert "the natural log of brain" in captions(app)


@pytest.mark.parametrize("kind", KINDS)
def test_every_view_and_page_takes_every_kind_of_table(open_page, paste, kind):
    app = paste(open_page("diagnose"), KINDS[kind])
    select(app, 0)
    assert ": nan" not in captions(app)
    for view in VIEWS:
        app.session_state["view"] = view
        app.run()
        assert not (app.exception or app.error or app.warning), view
        assert app.metric if view == "Predict" else app.get("plotly_chart")
    for page in ["fit", "leverage", "bounds"]:
        app.switch_page(f"../../pages/{page}.py").run()
        app.selectbox(key="data").set_value("uploaded").run()
        assert not (app.exception or app.error), page
        if kind in ("binary", "blanks", "shops"):
            assert "These methods" in app.info[0].value


@pytest.mark.parametrize("kind", ["binary", "blanks", "shops"])
def test_an_adopted_model_says_what_it_cannot_take(open_page, paste, kind):
    app = paste(open_page("diagnose"), KINDS[kind])
    app.session_state["adopt_model"] = True
    for view in ("Fit", "Effects"):
        app.session_state["view"] = view
        app.run()
        assert not (app.exception or app.error)
        assert "These methods" in app.info[0].value
        assert control(app.selectbox, "Family").disabled


def test_zeros_under_a_log_break_no_page(open_page, paste):
    app = paste(open_page("diagnose"), KINDS["zeros"])
    for page, view in [
        *(("diagnose", {"view": view}) for view in VIEWS),
        ("fit", {"far": True}),
        ("leverage", {"leverage_tab": "Over the inputs"}),
        ("bounds", {"bounds_tab": "Three stages"}),
    ]:
        app.switch_page(f"../../pages/{page}.py").run()
        app.selectbox(key="data").set_value("uploaded").run()
        for name, value in view.items():
            app.session_state[name] = value
        control(app.multiselect, "On a log scale").set_value(["x", "y"]).run()
        assert app.session_state["workspace"].log == ("y", "x")
        assert not (app.exception or app.error), view


def test_the_search_is_proved_optimal_for_the_stars(open_page):
    assert "proved optimal" in captions(open_page("diagnose"))


def test_the_search_is_proved_optimal_only_where_it_decided(open_page, paste):
    app = paste(open_page("diagnose"), KINDS["second group"])
    assert "proved optimal" in captions(app)
    for kind in ("count", "subjects"):
        assert "proved" not in captions(paste(app, KINDS[kind]))


def test_a_group_of_rows_is_selected_as_one(open_page, paste):
    app = paste(open_page("diagnose"), KINDS["second group"])
    press(app, "Select the group")
    assert set(review(app).selected) == set(range(30))


def test_an_ambiguous_date_is_asked_about_until_it_is_settled(open_page, paste):
    days = [f"0{day}/0{month}/2024" for day in (1, 2, 3) for month in (1, 2, 3)]
    app = paste(
        open_page("diagnose"), pd.DataFrame({"day": days, "y": [3, 9, 4, 1, 8, 2, 7, 5, 6]})
    )
    assert "the day or the month" in app.subheader[0].value
    assert not app.get("plotly_chart")
    next(box for box in app.selectbox if box.label == "Dates").set_value(True)
    press(app, "Read again")
    assert app.get("plotly_chart")
    assert app.session_state["workspace"].dataset.table.frame["day"][1] == pd.Timestamp(2024, 2, 1)


def test_the_same_table_again_keeps_its_decisions(open_page, paste):
    stars = load_example("starsCYG").table.frame
    app = paste(open_page("diagnose"), stars)
    press(app, "Exclude 4")
    assert "4 more are left out" in verdict(paste(app, stars))
    assert "left out" not in verdict(paste(app, stars[1:]))


def test_a_prediction_has_the_digits_that_its_interval_needs(open_page, paste):
    x = np.arange(200.0)
    frame = pd.DataFrame({"x": x, "y": 1_000 + x + np.random.default_rng(0).normal(0, 0.1, 200)})
    value, average, _ = paste(open_page("diagnose", view="Predict"), frame).metric
    low, high = map(float, average.value.split(" to "))
    assert low < float(value.value) < high
