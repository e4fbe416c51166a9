"""The dashboard's table of contents. Start it with `streamlit run app.py`."""

from importlib.resources import files
from pathlib import Path

import streamlit as st
from starlette.responses import FileResponse
from starlette.routing import Route
from threadpoolctl import threadpool_limits

from pages.common.layout import explained
from pages.common.leaving import watch_visitor
from pages.common.upload import asking_how_to_read
from pages.teaching.route import FITS_PATH, playground_fits

ROOT = Path(__file__).parent
LOGO = str(ROOT / "assets" / "logo.svg")
PLOTLY_JS = str(files("plotly") / "package_data" / "plotly.min.js")

PAGES = {
    "check": ":material/fact_check:",
    "diagnose": ":material/troubleshoot:",
    "fit": ":material/show_chart:",
    "leverage": ":material/balance:",
    "bounds": ":material/verified:",
    "playground": ":material/drag_pan:",
    "lessons": ":material/school:",
    "experiments": ":material/science:",
}


def main() -> None:
    st.set_page_config(page_icon=LOGO, layout="wide")
    st.logo(LOGO, size="large")
    watch_visitor()
    pages = [
        st.Page(ROOT / "pages" / f"{name}.py", title=name.title(), icon=icon)
        for name, icon in PAGES.items()
    ]
    pages.append(st.Page(ROOT / "pages" / "home.py", visibility="hidden", default=True))
    with explained(), asking_how_to_read():
        st.navigation(pages, position="top").run()


# Visitors run in threads of their own; threads within BLAS would only fight them for the cores.
threadpool_limits(1)

# Given a function, and not this script, Streamlit also sends a cold link to a page through `main`.
app = st.App(
    main,
    routes=[
        Route("/{base:path}vendor/plotly.js", lambda request: FileResponse(PLOTLY_JS)),
        Route("/{base:path}" + FITS_PATH, playground_fits),
    ],
)
