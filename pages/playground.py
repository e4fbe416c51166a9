"""Playground: drag, add and delete points, and watch each fit respond."""

from collections import deque
from dataclasses import replace

import streamlit as st

from pages.common.layout import IN_LINK, heading, literal
from pages.common.state import latest
from pages.teaching.route import FITS_PATH
from pages.teaching.stage import PLAYGROUND, large_type_toggle, last_linked, link, linked
from robust_core.errors import InputError
from robust_core.figures.bounds import number
from robust_core.figures.playground import field_figure
from robust_core.teaching import board
from robust_core.teaching.board import Settings, read_points
from robust_core.teaching.playground import FEWEST_POINTS, Verdict, verdict
from robust_core.teaching.presets import PRESETS

UNDO_STEPS = 100
DEFAULT = Settings()

# Edited points are in the link, and None stands for the preset's own.
history: deque[str | None] = st.session_state.setdefault("edits", deque(maxlen=UNDO_STEPS))


def edit(points: str | None) -> None:
    history.append(last_linked("points"))
    link("points", points)


def undo() -> None:
    if history:  # a second click can arrive before the button is disabled
        link("points", history.pop())


def start_preset() -> None:
    history.clear()
    link("points", None)


def edited_points() -> str | None:
    points = linked("points")
    try:
        read_points(points or "")
    except InputError as error:
        st.warning(f"This link's points cannot be shown. {literal(error)}", icon=":material/error:")
        link("points", points := None)
    return points


def preset_picker() -> str:
    return st.selectbox(
        "Preset",
        PRESETS,
        format_func=lambda name: PRESETS[name].label,
        label_visibility="collapsed",
        width=220,
        on_change=start_preset,
        key="preset",
        **IN_LINK,
    )


def fit_controls(preset: str) -> Settings:
    shape = st.segmented_control(
        "Shape",
        board.SHAPES,
        default=PRESETS[preset].shape,
        format_func=board.SHAPES.__getitem__,
        required=True,
        key=f"{preset}_shape",
        **IN_LINK,
    )
    loss = st.selectbox(
        "Bounded loss",
        board.BOUNDED_LOSSES,
        format_func=board.BOUNDED_LOSSES.__getitem__,
        width=170,
        key="bounded_loss",
        **IN_LINK,
    )
    noise = st.select_slider(
        "Expected noise SD",
        board.NOISES,
        DEFAULT.noise,
        help="Sets where each loss bends. Less narrows the band, and rejects more points.",
        width=160,
        key="expected_noise",
        **IN_LINK,
    )
    lam = st.select_slider(
        "Smoothing λ",
        board.LAMS,
        DEFAULT.lam,
        help="More gives a flatter fit, and a bound R1 that is closer to the optimum.",
        width=130,
        key="board_lam",
        **IN_LINK,
    )
    return Settings(shape=shape, loss=loss, noise=noise, lam=lam)


def method_pills() -> tuple[str, ...]:
    methods = st.pills(
        "Fits shown",
        board.METHODS,
        selection_mode="multi",
        wrap=True,
        default=DEFAULT.methods,
        format_func=lambda name: board.METHODS[name].label,
        help="\n\n".join(f"**{label}** {hint}." for label, hint in board.METHODS.values()),
        key="fits",
        **IN_LINK,
    )
    return tuple(name for name in board.METHODS if name in methods)


def show_bounds(found: Verdict | None) -> None:
    st.markdown("**The blue fit's cost**")
    if found is None:
        st.caption(f"The bounds appear once there are {FEWEST_POINTS} points.")
        return
    proof = found.certificate
    optimum = number(proof.upper) if proof.proved else f"{proof.lower:.3g} to {proof.upper:.3g}"
    rungs = {
        "**R2** rounded fit": number(found.r2),
        "**R3** final fit": number(found.r3),
        "**R0** true optimum": optimum,
        "**R1** lower bound": number(found.r1),
        "Gap, R1 to R3": f"{found.gap:.0%}",
        "Points rejected": str(found.rejected),
    }
    st.table(rungs, border="horizontal")
    st.caption(f"{found.sentence} A wide gap need not mean a bad fit: R1 is often loose.")


with st.container(key="heading"):
    heading("Playground", "What does it take to break each fit?")
edited = edited_points()
with st.container(horizontal=True, vertical_alignment="center"):
    preset = preset_picker()
    # In a row, the settings leave in view the chart that they change.
    with st.popover("Settings", icon=":material/tune:"), st.container(horizontal=True):
        settings = fit_controls(preset)
    st.button("Undo", icon=":material/undo:", on_click=undo, disabled=not history)
    st.button(
        "Reset", icon=":material/replay:", on_click=edit, args=[None], disabled=edited is None
    )
    large_type_toggle()
points = PRESETS[preset].points if edited is None else edited
view, side = st.columns([3, 1], gap="medium")
with side:
    card = st.container(border=True, key="bounds")
    shown = replace(settings, methods=method_pills())
with view:
    st.markdown(f"**Try this.** {PRESETS[preset].suggestion}")
    PLAYGROUND.show(
        "board",
        points,
        edit,
        address=f"{FITS_PATH}?{shown.query()}",
        layout=field_figure().to_dict()["layout"],
        field=(board.WIDTH, board.HEIGHT),
        decimals=board.DECIMALS,
        most=board.MAX_POINTS,
    )
    st.caption(
        "Drag a point to move it, click or tap an empty spot to add one, and double-click or "
        "double-tap one to delete it. Inside the blue band a point keeps at least half its weight."
    )
with card:
    show_bounds(
        latest("bounds", (points, settings), lambda: verdict(read_points(points), settings))
    )
