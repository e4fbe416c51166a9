import json
import subprocess
import sys

import pytest


def test_the_ladder_is_proved_and_its_certificate_rechecks(visitor, tmp_path):
    visitor.open("bounds")
    assert "Proved optimal" in visitor.text()
    rungs = visitor.traces()
    (r1,), (low, high), (r3,), (r2,) = (
        rungs[name]["x"] for name in ("relaxed", "optimum", "final", "rounded")
    )
    assert r1 < low <= high <= r3 < r2
    assert high - low <= 1e-3 * high

    for label in ("Certificate of R1", "Script that rechecks it"):
        with visitor.page.expect_download() as download:
            visitor.press(label)
        download.value.save_as(tmp_path / download.value.suggested_filename)
    assert json.loads((tmp_path / "certificate.json").read_text())["r1"] == pytest.approx(r1)
    said = subprocess.check_output([sys.executable, "checker.py", "certificate.json"], cwd=tmp_path)
    assert float(said.split()[-1]) == pytest.approx(r1)


def test_a_long_search_narrows_the_interval_live_and_can_be_stopped(visitor):
    visitor.open("bounds?data=Generated+data&shape=Plane&plane_features=10&rows=200&scale=0.3×")
    assert "Proved optimal" not in visitor.text()
    visitor.page.get_by_role("button", name="Search for up to").click()
    visitor.page.get_by_role("button", name="Stop here").wait_for()
    visitor.page.wait_for_function(
        """() => {
            const rung = document.querySelector(".js-plotly-plot")?._fullData
                ?.find(trace => trace.name == "optimum");
            window.lowEnds ??= new Set();
            return rung && window.lowEnds.add(rung.x[0]).size >= 3;
        }"""
    )
    visitor.press("Stop here")
    assert "Search for up to" in visitor.text()
    rungs = visitor.traces()
    assert rungs["relaxed"]["x"][0] < rungs["optimum"]["x"][0] < rungs["final"]["x"][0]


def test_a_click_on_the_landscape_descends_from_there(visitor):
    visitor.open("bounds?bounds_tab=Landscape")
    assert "gets stuck" in visitor.text()
    assert visitor.traces()["From least squares"]["x"][-1] < 0

    area = visitor.page.locator(".js-plotly-plot .nsewdrag")
    size = area.bounding_box()
    for across, rising in ((0.8, True), (0.3, False)):
        place = {"x": across * size["width"], "y": 0.4 * size["height"]}
        area.hover(position=place, force=True)
        visitor.page.get_by_text("Click to start here").wait_for()
        area.click(position=place, force=True)
        visitor.settle()
        traces = visitor.traces()
        slopes, grid = traces["From your click"]["x"], traces["Starts"]["x"]
        assert (slopes[0] - grid[0]) / (grid[-1] - grid[0]) == pytest.approx(across, abs=0.03)
        assert (slopes[-1] > 0) == rising
