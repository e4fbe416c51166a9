"""Whatever is pasted, every page gives a result or a message of our own."""

import re

from hypothesis import HealthCheck, given, settings

from tests.diagnosis.test_any_table import tables

# Words of a library's own, which no sentence of ours should pass on.
LEAKED = re.compile(
    r"\b(nan|NaN|array|dtype|float64|SVD|broadcast|zero-size|Invalid|math domain)\b"
)


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(frame=tables())
def test_every_page_gives_a_result_or_a_clear_message(open_page, paste, frame):
    app = paste(open_page("diagnose"), frame)
    for page in ["check", "diagnose", "fit", "leverage", "bounds", "experiments"]:
        app.switch_page(f"../../pages/{page}.py").run()
        if "upload" in app.session_state:
            # Unlike a browser, AppTest forgets the choice of data on switching pages.
            app.selectbox(key="data").set_value("uploaded").run()
            dataset = app.session_state["upload"].dataset
            if dataset.response and page != "check":
                assert app.session_state["workspace"].dataset is dataset
        assert not app.exception
        assert app.get("plotly_chart") or app.error or app.info
        words = [*app.error, *app.markdown, *app.caption, *app.subheader, *app.metric]
        assert [each.value for each in words if LEAKED.search(each.value)] == []
