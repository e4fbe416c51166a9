import pandas as pd

from robust_core.studies import Run, custom_study
from robust_core.studies.summary import summary_table

OWN = {"study": "Your own", "repeats": "2"}


def press(app, start):
    next(button for button in app.button if button.label.startswith(start)).click().run()
    assert not app.exception


def test_every_tab_opens_on_something_to_see_and_starts_nothing(open_page):
    for tab in ["Table 1", "Table 2", "Kernel GM", "Your own"]:
        app = open_page("experiments", study=tab)
        assert app.get("plotly_chart") or app.dataframe
        assert not app.error and not app.session_state["studies"]
        assert app.button[0].label.startswith("Run")


def test_the_page_gives_pythons_results_and_keeps_them(open_page):
    run = Run(custom_study(repeats=2))
    run.advance(jobs=1)
    app = open_page("experiments", **OWN)
    press(app, "Run 48 fits")
    pd.testing.assert_frame_equal(app.dataframe[0].value, summary_table(run))

    app.switch_page("../../pages/diagnose.py").run()
    app.switch_page("../../pages/experiments.py").run()
    assert app.button[0].label == "Finished" and not app.info

    app.number_input(key="study_seed").set_value(1).run()
    assert "earlier settings" in app.info[0].value and app.button[0].label == "Run 48 fits"
    pd.testing.assert_frame_equal(app.dataframe[0].value, summary_table(run))


def test_a_study_past_the_limit_or_without_methods_cannot_be_started(open_page):
    app = open_page("experiments", repeats="1000")
    assert "Too many fits" in app.error[0].value and not app.button
    app = open_page("experiments", **OWN)
    app.multiselect(key="study_methods").set_value([]).run()
    assert "at least one method" in app.error[0].value and not app.button


def test_table2_runs_on_the_shared_data(open_page):
    shared_data = {"data": "Generated data", "share": "0", "rows": "30"}
    app = open_page("experiments", study="Table 2", repeats="1", **shared_data)
    press(app, "Run 11 fits")
    assert any("y is fitted on 20 random rows" in text.value for text in app.markdown)
    table = app.dataframe[0].value.droplevel(0, axis="columns")
    assert float(table.loc["CvxBndL2", "Ratio"]) < 1.5 < float(table.loc["L2", "Ratio"])
    assert 0 <= float(table.loc["Gap(Cvx2)", "Error"]) <= 1
