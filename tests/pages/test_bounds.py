import json
import re

import pytest

from robust_core.objective.losses import LOSSES

VIEWS = ["The proof", "Three stages", "Along smoothing λ", "Landscape", "Guarantee"]


def charts(app):
    return len(app.get("plotly_chart"))


def words(app):
    return " ".join(each.value for each in [*app.info, *app.success, *app.warning, *app.markdown])


def button(app, label):
    return next(each for each in app.button if each.label.startswith(label))


@pytest.mark.parametrize(
    "settings",
    [{"loss": LOSSES[name].label} for name in ("clipped_l1", "trimmed", "cauchy", "huber")]
    + [
        {"method": "Alternate only"},
        {"method": "Kernel GM"},
        {"data": "Ammonia plant"},
        {"kernel": "Gaussian (RBF)"},
    ],
    ids=lambda settings: next(iter(settings.values())),
)
def test_every_view_has_a_chart_or_says_why_not(open_page, settings):
    for view in VIEWS:
        app = open_page("bounds", bounds_tab=view, **settings)
        assert not app.error
        assert charts(app) or app.info


def test_the_opening_example_is_proved_optimal(open_page):
    app = open_page("bounds")
    assert "Proved optimal" in app.success[0].value
    assert "does not mean a bad fit" in words(app)
    assert len(app.get("download_button")) == 2


def test_a_convex_loss_gets_a_sentence_in_place_of_bounds(open_page):
    app = open_page("bounds", loss="Huber")
    assert "convex" in app.info[0].value
    assert charts(app) == 0


def test_a_better_optimum_is_offered_and_becomes_the_shared_model(open_page):
    app = open_page("bounds", method="Alternate only")
    assert "found a better fit" in app.warning[0].value
    button(app, "Use the better fit").click().run()
    assert not app.warning
    assert "Proved optimal" in app.success[0].value


def test_theorem_3_holds_for_the_clipped_absolute_loss_under_heavy_smoothing(open_page):
    app = open_page("bounds", bounds_tab="Guarantee", loss="Clipped absolute", smoothing="100×")
    assert "assumptions hold" in app.success[0].value
    assert "do not all hold" in words(open_page("bounds", bounds_tab="Guarantee"))


def test_the_guarantee_leads_from_the_default_loss_to_marked_inliers(open_page):
    link = {"bounds_tab": "Guarantee", "data": "Generated data"}
    app = open_page("bounds", **link)
    assert charts(app) == 0
    app.session_state["bounds_tab"] = "Guarantee"
    button(app, "Switch to the clipped absolute").click().run()
    assert charts(app) == 1
    needed = re.search(r"over ([\d.]+) times", app.table[0].value["Why"].iloc[-1])
    for times in (3, 10, 30):
        app = open_page("bounds", **link, loss="Clipped absolute", smoothing=f"{times}×")
        assert bool(app.success) == (times > float(needed[1]))


def test_the_three_stages_show_the_same_rows(open_page):
    app = open_page("bounds", bounds_tab="Three stages", data="Generated data", rows="2000")
    traces = json.loads(app.get("plotly_chart")[0].proto.spec)["data"]
    relaxed, rounded, final = (trace["customdata"] for trace in traces if trace["name"] == "Rows")
    assert relaxed == rounded == final
    assert len(final) < 1_000
