"""One look for every figure.

Colours are named by meaning and come from Okabe and Ito's colour-blind-safe palette. They and
the translucent greys read on light and dark backgrounds alike, so a figure needs no mode.
"""

import html

import plotly.graph_objects as go

ROBUST = "#1f86c9"  # the robust, chosen or final fit
LEAST_SQUARES = "#e69f00"
TRUTH = "#009e73"  # the true curve, and whatever is proved
OUTLIER = "#d55e00"
DOUBTFUL = "#cc79a7"
REGULAR = "#7f8b99"  # ordinary rows, guide lines and notes
HIGH_LEVERAGE = "#8c6bd1"
SELECTED = "#56b4e9"
OTHER_FITS = ("#cc79a7", "#56b4e9", "#8c6bd1", "#a39500", "#7f8b99")  # pair each with a dash
LEVELS = ("#009e73", "#8c6bd1", "#a39500", "#56b4e9", "#a0705a")  # of a category or a group
HALOS = (OUTLIER, HIGH_LEVERAGE, TRUTH)  # behind rows that stand apart together
DASHES = ("dashdot", "dot", "longdash", "longdashdot", "dash")

WEIGHT_SCALE = ((0.0, OUTLIER), (1.0, REGULAR))  # from rejected to trusted
AMOUNT_SCALE = "Cividis"  # any other quantity, such as leverage or the objective

# Plotly draws every row a second time if it must widen a margin, so these are wide enough at once.
MARGIN = {"l": 80, "r": 30, "t": 52, "b": 64}

_GRID = "rgba(127, 139, 153, 0.18)"
_CLEAR = "rgba(0, 0, 0, 0)"
_AXIS = {"gridcolor": _GRID, "zeroline": False, "automargin": True, "title": {"standoff": 10}}
_TEMPLATE = go.layout.Template(
    layout={
        "colorway": (ROBUST, *OTHER_FITS),
        "paper_bgcolor": _CLEAR,
        "plot_bgcolor": _CLEAR,
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "hovermode": "closest",
        "modebar": {"orientation": "v", "bgcolor": _CLEAR},  # clear of the legend
    }
)

CONFIG = {
    "displaylogo": False,
    "showSendToCloud": False,  # or the toolbar offers to send the chart to Plotly's servers
    "modeBarButtonsToRemove": ["zoomIn2d", "zoomOut2d", "autoScale2d"],
}


def new_figure(x_title: str = "", y_title: str = "", height: int = 420) -> go.Figure:
    """An empty figure in the house style. The titles may hold users' text."""
    return go.Figure(
        layout={
            "template": _TEMPLATE,
            "height": height,
            "margin": MARGIN,
            "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
            "xaxis": {"title": {"text": plain(x_title)}},
            "yaxis": {"title": {"text": plain(y_title)}},
        }
    )


def plain(text: object) -> str:
    """Users' text, made safe from Plotly's tags and from its hover templates' `%{…}`."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;")


def label(text: str, most: int = 28) -> str:
    """Users' text for a legend or a tick, cut short to leave room for the chart."""
    return plain(text if len(text) <= most else text[: most - 1] + "…")


def faded(colour: str, opacity: float) -> str:
    """A `#rrggbb` colour made translucent, for bands and regions."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red}, {green}, {blue}, {opacity})"
