import numpy as np
import pandas as pd
import pytest

from tests.browser.driving import Visitor


def test_the_chosen_model_survives_page_switches_and_travels_in_a_link(visitor, browser):
    visitor.open("fit?data=Motorcycle+crash+test")
    visitor.choose("Loss", "Leclerc")
    visitor.choose("Kernel", "Gaussian (RBF)")
    visitor.page.get_by_role("slider", name="Smoothing").press("ArrowRight")
    visitor.settle()
    curve = visitor.traces()["Leclerc"]["y"]
    assert min(curve) < -80 < 10 < max(curve)

    visitor.go_to("Leverage")
    assert "as here, plain leverage is 1" in visitor.text()
    visitor.go_to("Playground")
    visitor.go_to("Fit")
    assert visitor.traces()["Leclerc"]["y"] == curve

    colleague = Visitor(browser, visitor.url)
    colleague.open(visitor.page.url.removeprefix(f"{visitor.url}/"))
    assert colleague.traces()["Leclerc"]["y"] == pytest.approx(curve, abs=2)
    colleague.leave()


def test_column_names_and_categories_stay_text(visitor, tmp_path):
    row, file = np.arange(30), tmp_path / "marked up.csv"
    columns = {"<i>dose</i>": np.sqrt(row), "group": np.where(row % 2, "<b>a</b>", "b")}
    pd.DataFrame(columns).assign(effect=2 * np.sqrt(row) + row % 2 + np.sin(row)).to_csv(
        file, index=False
    )
    visitor.open("diagnose")
    visitor.upload(file)
    visitor.go_to("Fit")
    drawn = visitor.page.locator(".js-plotly-plot svg text").all_text_contents()
    assert {"<i>dose</i>", "<b>a</b>"} <= set(drawn)
