import numpy as np
import pandas as pd
import pytest

from robust_core.datasets import EXAMPLES, load_example

VIEWS = ["Fit", "Outlier map", "Residuals", "Q–Q", "Monitoring", "Coefficients", "Predict"]


def verdict(app):
    return app.subheader[0].value.replace("\\", "")


def press(app, label):
    next(button for button in app.button if button.label.startswith(label)).click().run()
    assert not app.exception


def select(app, *rows):
    (review,) = app.session_state["reviews"].values()
    review.select(rows)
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


def test_a_log_scale_is_offered_and_taken(open_page, paste):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 4, 400)
    app = paste(
        open_page("diagnose"), pd.DataFrame({"x": x, "y": np.exp(x + rng.normal(0, 0.3, 400))})
    )
    press(app, "Put y on a log scale")
    assert app.session_state["workspace"].log == ("y",)
    assert "straight line" in verdict(app)


def test_the_search_is_proved_optimal_for_the_stars(open_page):
    assert any("proved optimal" in caption.value for caption in open_page("diagnose").caption)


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
