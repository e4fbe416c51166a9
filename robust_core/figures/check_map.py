"""The map of a table: rows by columns, with the suspect cells in colour."""

from collections import Counter

import numpy as np
import plotly.graph_objects as go

from robust_core.checking import Check
from robust_core.checking.listing import WHOLE_ROW
from robust_core.checking.reasons import Finding
from robust_core.figures import theme
from robust_core.wording import counted

# A mark's `customdata` is its place among the check's suspects, and a header's is −1 − its column.
_BANDS = 64  # of rows, so that a mark stays thick enough to see and to click
_MOST_COLUMNS = 36
_HEADER = "#5b6775"  # opaque, so that its text reads on a light and a dark page
_KINDS = {"Too high": theme.OUTLIER, "Too low": theme.ROBUST, "Other faults": theme.HIGH_LEVERAGE}


def map_figure(check: Check, selected: Finding | None = None, height: int = 380) -> go.Figure:
    """Each mark stands for the worst cell in a band of rows."""
    columns, size = _columns_shown(check), _band_rows(check)
    place = {column: at for at, column in enumerate(columns)} | {-1: len(columns)}
    whole_rows = any(each.finding.column < 0 for each in check.to_review)
    names = [check.columns[at] for at in columns] + [WHOLE_ROW] * whole_rows
    figure = theme.new_figure(y_title="Row in the file", height=height)
    _add_frame(figure, check, names, columns, size)
    marks: dict[tuple[int, int], int] = {}
    counts: Counter[tuple[int, int]] = Counter()
    for number, (finding, _) in enumerate(check.to_review):
        if finding.column in place:
            marks.setdefault(key := (place[finding.column], finding.position // size), number)
            counts[key] += 1
    for kind, colour in _KINDS.items():
        own = {
            key: n for key, n in marks.items() if _kind(check, check.to_review[n].finding) == kind
        }
        found = [check.to_review[number].finding for number in own.values()]
        opacity = [0.25 + 0.75 * each.probability**2 for each in found]
        if own:
            figure.add_bar(
                x=[at for at, _ in own],
                base=[band * size for _, band in own],
                y=[size] * len(own),
                name=kind,
                customdata=list(own.values()),
                marker={"color": colour, "opacity": opacity, "line_width": 0},
                hovertext=[
                    _hover(check, *each) for each in zip(found, map(counts.get, own), strict=True)
                ],
                hoverinfo="text",
            )
    if selected and selected.column in place:
        x, top = place[selected.column], selected.position // size * size
        box = {"x0": x - 0.49, "x1": x + 0.49, "y0": top - size / 2, "y1": top + 1.5 * size}
        figure.add_shape(type="rect", **box, line={"color": theme.SELECTED, "width": 3})
    return figure.update_traces(width=0.92, selector="bar")


def map_caption(check: Check) -> str:
    size, hidden = _band_rows(check), len(check.columns) - len(_columns_shown(check))
    mark = "a cell" if size == 1 else f"the worst cell in {counted(size)}"
    rest = f" {counted(hidden, 'column')} with the fewest suspects are not shown." * (hidden > 1)
    return f"Each mark is {mark}; the paler, the less sure.{rest}"


def _add_frame(
    figure: go.Figure, check: Check, names: list[str], columns: list[int], size: int
) -> None:
    """A grey strip for each column, under a header that can be clicked."""
    rows, across = -(-check.sheet.rows // size) * size, list(range(len(names)))
    quiet = {"x": across, "showlegend": False, "marker_line_width": 0}
    strip = theme.faded(theme.REGULAR, 0.12)
    figure.add_bar(**quiet, y=[rows] * len(names), marker_color=strip, hoverinfo="skip")
    upright = len(names) * max(map(len, names)) > 64
    figure.add_bar(
        **quiet,
        y=[1] * len(names),
        yaxis="y2",
        customdata=[-1 - column for column in columns],
        marker_color=_HEADER,
        textfont_color="white",
        text=[theme.label(name, 14) for name in names],
        textangle=-90 if upright else 0,
        textposition="inside",
        insidetextanchor="start" if upright else "middle",
        hovertext=[theme.plain(name) for name in names],
        hoverinfo="text",
    )
    ticks = np.unique(np.linspace(0, check.sheet.rows - 1, 6).astype(int))
    header = 0.24 if upright else 0.08
    labels = {"tickvals": ticks + 0.5, "ticktext": [f"{n:,}" for n in check.table.file_rows[ticks]]}
    fixed = {"fixedrange": True, "showgrid": False}
    figure.update_layout(
        barmode="overlay",
        dragmode=False,
        showlegend=True,
        margin={"t": 4, "b": 30, "r": 8, "l": 72},
        legend={"y": 0, "yanchor": "top", "itemclick": False, "itemdoubleclick": False},
        xaxis={"visible": False, "range": [-0.5, len(names) - 0.5], **fixed},
        yaxis={"range": [rows, 0], "domain": [0, 0.99 - header], **labels, **fixed},
        yaxis2={
            "visible": False,
            "range": [0, 1],
            "domain": [1 - header, 1],
            "anchor": "x",
            **fixed,
        },
    )


def _band_rows(check: Check) -> int:
    return -(-check.sheet.rows // _BANDS)


def _columns_shown(check: Check) -> list[int]:
    counts = Counter(each.finding.column for each in check.to_review)
    return sorted(sorted(range(len(check.columns)), key=lambda at: -counts[at])[:_MOST_COLUMNS])


def _kind(check: Check, finding: Finding) -> str:
    low, _, high = finding.expected
    value = check.sheet.values[finding.column, finding.position]
    return "Too high" if value > high else "Too low" if value < low else "Other faults"


def _hover(check: Check, finding: Finding, count: int | None) -> str:
    position, column, *_ = finding
    what = (
        f"{check.columns[column]} {check.sheet.written(column, position)}"
        if column >= 0
        else "a copy"
    )
    more = f"<br>and {count - 1:,} more near it" if count and count > 1 else ""
    return theme.plain(f"{check.row_names.iat[position]}: {what}") + more
