import json

import pytest

from robust_core.figures.lessons import flipbook
from robust_core.teaching.lessons import (
    LESSONS,
)


@pytest.mark.parametrize("name", LESSONS)
def test_every_step_has_its_words_and_its_picture(name):
    steps, panels = flipbook(name)
    assert len({step.label for step in steps}) == len(steps) > LESSONS[name].opening
    assert all(step.note.endswith(".") and "nan" not in step.note for step in steps)
    for panel in panels:
        assert len(panel.steps) == len(steps)
        json.dumps(panel.steps, allow_nan=False)
        assert len(panel.at(-1).data) > len(panel.backdrop.data)  # Plotly checks the traces
