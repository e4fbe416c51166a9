"""The choices that make the model. Each is automatic until overridden, and says what came of it."""

from itertools import combinations

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.common.layout import IN_LINK, automatic_or_picked, literal
from pages.common.state import Workspace
from robust_core.columns.encodings import holds_numbers
from robust_core.diagnosis import Choices, Diagnosis
from robust_core.exports.readable import readable_choices

_SHAPES = {"auto": "Automatic", "linear": "Line", "rbf": "Curve"}
_FAMILIES = {
    "auto": "Automatic",
    "continuous": "Continuous",
    "bounded": "With a floor or ceiling",
    "proportion": "Proportion",
    "count": "Count",
    "binary": "Yes or no",
}
_MOST_PAIRED = 100  # features, whose pairs already make a menu of 4,950


class ModelControls:
    """Draws the sidebar's controls, and holds the `kernel` and the `choices` that they ask for.

    An `adopted` model takes none of them but the scales.
    """

    def __init__(self, data: Workspace, adopted: bool) -> None:
        self._data, self._adopted = data, adopted
        self._captions: dict[str, DeltaGenerator] = {}
        with st.sidebar:
            # The scales are the last of the data's controls, so their caption comes first here.
            self._caption(st.container(), "log", data.log is None)
            self.kernel = st.segmented_control(
                "Shape of the fit",
                _SHAPES,
                default="auto",
                required=True,
                format_func=_SHAPES.__getitem__,
                help="Automatic leaves the line only where that clearly predicts better.",
                disabled=adopted,
                key="fit",
                **IN_LINK,
            )
            with st.expander("Model", icon=":material/tune:"):
                asked = Choices(
                    data.log,
                    self._family(),
                    self._groups(),
                    self._exposure(),
                    self._interactions(),
                    self._allowed("seasons", "Seasons", "Patterns that repeat in time."),
                    self._allowed("spread", "Uneven spread", "Noise that is wider on some rows."),
                )
        self.choices = Choices(data.log) if adopted else asked

    def show_chosen(self, diagnosis: Diagnosis) -> None:
        """Say under each automatic control what the fit chose."""
        for name, said in readable_choices(diagnosis).items():
            if name in self._captions:
                start = "Found" if name in ("seasons", "spread") else "Chosen"
                self._captions[name].caption(literal(f"{start}: {said}"))

    def _family(self) -> str | None:
        box = st.container(gap="xxsmall")
        family = box.selectbox(
            "Family",
            _FAMILIES,
            format_func=_FAMILIES.__getitem__,
            help="What values the response can take. The fit and its intervals keep to them.",
            key=self._key("family"),
            disabled=self._adopted,
            **self._data.keep,
        )
        self._caption(box, "family", family == "auto")
        return None if family == "auto" else family

    def _groups(self) -> tuple[str, ...] | None:
        hint = "Features such as a subject or a shop, each level of which was observed many times."
        return self._picked("groups", list(self._data.features), hint)

    def _exposure(self) -> str | None:
        frame = self._data.dataset.table.frame
        return st.selectbox(
            "Exposure",
            [name for name in self._data.features if holds_numbers(frame[name])],
            None,
            placeholder="None",
            help="The feature to which a count is proportional, such as the time at risk.",
            key=self._key("exposure"),
            disabled=self._adopted,
            **self._data.keep,
        )

    def _interactions(self) -> tuple[tuple[str, str], ...] | None:
        features = sorted(self._data.features[:_MOST_PAIRED])
        pairs = {" × ".join(pair): pair for pair in combinations(features, 2)}
        hint = "Pairs of features, each of which changes the other's effect."
        picked = self._picked("interactions", list(pairs), hint)
        return None if picked is None else tuple(pairs[label] for label in picked)

    def _picked(self, name: str, options: list[str], hint: str) -> tuple[str, ...] | None:
        with (box := st.container(gap="xxsmall")):
            picked = automatic_or_picked(
                name.capitalize(),
                options,
                None,
                hint,
                self._key(name),
                disabled=self._adopted,
                **self._data.keep,
            )
        self._caption(box, name, picked is None)
        return picked

    def _allowed(self, name: str, label: str, hint: str) -> bool:
        box = st.container(gap="xxsmall")
        allowed = box.toggle(
            label,
            True,
            help=f"{hint} While this is on, the fit allows for it where the data call for that.",
            key=self._key(name),
            disabled=self._adopted,
            **self._data.keep,
        )
        self._caption(box, name, allowed)
        return allowed

    def _caption(self, box: DeltaGenerator, name: str, automatic: bool) -> None:
        if automatic:
            self._captions[name] = box.empty()

    def _key(self, name: str) -> str:
        """What suits one response seldom suits another, so each has its own controls."""
        data = self._data
        return f"{data.name}_{name}_{list(data.dataset.table.frame).index(data.response)}"
