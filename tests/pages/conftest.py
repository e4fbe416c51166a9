import sys
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def keep_the_main_module(monkeypatch):
    """Streamlit makes the driver `__main__`, which any process spawned later would then run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture
def open_page():
    """Run a page without a browser, as if by a link with these query parameters."""

    def run(name, **query):
        app = AppTest.from_file(HERE / "driver.py", default_timeout=120)
        app.query_params.update(query)
        app.switch_page(f"../../pages/{name}.py").run()
        assert not app.exception
        return app

    return run


@pytest.fixture
def paste():
    """Paste a frame's cells into the Diagnose page."""

    def run(app, frame):
        app.text_area[0].set_value(frame.to_csv(sep="\t", index=False))
        next(button for button in app.button if button.label == "Read these cells").click().run()
        assert not app.exception
        return app

    return run
