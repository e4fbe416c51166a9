import base64
import json

import numpy as np
import pytest

TABS = [
    "By row",
    "Over the inputs",
    "Spectrum",
    "Effect of regularisation",
    "Why h = 1 at full rank",
]


def traces(app):
    assert not app.exception
    assert not app.error
    (chart,) = app.get("plotly_chart")
    return json.loads(chart.proto.spec)["data"]


def heights(trace):
    return np.frombuffer(base64.b64decode(trace["y"]["bdata"]), trace["y"]["dtype"])


def test_the_giants_stand_out_more_once_unmasked(open_page):
    plain, _, unmasked = (t for t in traces(open_page("leverage")) if t["name"] == "High leverage")
    assert {10, 19, 29, 33} <= set(plain["customdata"]) & set(unmasked["customdata"])
    assert heights(unmasked).max() > 2 * heights(plain).max()


def test_a_full_rank_kernel_shows_a_plain_leverage_of_one(open_page):
    app = open_page("leverage", data="Belgian phone calls", kernel="Gaussian (RBF)")
    assert heights(traces(app)[0]) == pytest.approx(1)
    assert any("full rank" in caption.value for caption in app.caption)


def test_a_plain_leverage_of_one_does_not_flatten_the_other_panels(open_page):
    app = open_page("leverage", data="Generated data", kernel="Gaussian (RBF)", rows="500")
    assert json.loads(app.get("plotly_chart")[0].proto.spec)["layout"]["yaxis"]["type"] == "log"


def test_regularising_more_lowers_the_effective_coefficients(open_page):
    counts = [open_page("leverage", kernel="Laplacian", reg=reg).metric[1] for reg in ("0.1", "10")]
    assert float(counts[0].value) > 2 * float(counts[1].value)


@pytest.mark.parametrize(
    "query",
    [
        {},
        {"data": "Brains and bodies", "kernel": "Matérn"},
        {"data": "Ammonia plant", "kernel": "Polynomial"},
        {"data": "Generated data", "rows": "500", "kernel": "Gaussian (RBF)"},
    ],
)
def test_each_tab_draws_a_chart_of_its_own(open_page, query):
    app, drawn = open_page("leverage", **query), set()
    for tab in TABS:
        app.session_state["leverage_tab"] = tab
        drawn.add(json.dumps(traces(app.run())))
    assert len(drawn) == len(TABS)
