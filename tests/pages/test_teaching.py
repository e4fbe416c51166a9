import json

import pytest

from robust_core.teaching.lessons import LESSONS
from robust_core.teaching.presets import PRESETS


def sent_to_browser(app):
    return json.loads(app.get("bidi_component")[0].proto.json)


@pytest.mark.parametrize("preset", PRESETS.values(), ids=list(PRESETS))
def test_a_link_opens_each_preset(open_page, preset):
    app = open_page("playground", preset=preset.label)
    assert not app.error
    assert sent_to_browser(app)["value"] == preset.points
    assert f"shape={preset.shape}" in sent_to_browser(app)["address"]
    assert len(app.table) == bool(preset.points)


def test_a_link_carries_points_and_settings(open_page):
    app = open_page("playground", points="1_1_2_2_3_3_4_9", bounded_loss="Leclerc", fits="Huber")
    data = sent_to_browser(app)
    assert data["value"] == "1_1_2_2_3_3_4_9"
    assert "methods=huber&" in data["address"] and "loss=leclerc" in data["address"]


def test_reset_can_be_undone(open_page):
    app = open_page("playground", points="1_1_2_2_3_3")
    undo, reset = range(2)
    assert app.button[undo].disabled
    app.button[reset].click().run()
    assert sent_to_browser(app)["value"] == PRESETS["leverage"].points
    assert "points" not in app.query_params and app.button[reset].disabled
    app.button[undo].click().run()
    assert sent_to_browser(app)["value"] == "1_1_2_2_3_3"


def test_another_preset_drops_the_edits(open_page):
    app = open_page("playground", points="1_1_2_2_3_3")
    app.selectbox(key="preset").set_value("clump").run()
    assert sent_to_browser(app)["value"] == PRESETS["clump"].points


def test_a_damaged_link_says_so_and_shows_the_preset(open_page):
    app = open_page("playground", points="1_1_2")
    assert "pairs of numbers" in app.warning[0].value
    assert sent_to_browser(app)["value"] == PRESETS["leverage"].points


@pytest.mark.parametrize("name", LESSONS)
def test_a_link_opens_each_lesson_at_its_step(open_page, name):
    lesson = LESSONS[name]
    app = open_page("lessons", lesson=lesson.title, **{name: "3"})
    assert (app.header[0].value, app.info[0].value) == (lesson.question, lesson.takeaway)
    assert sent_to_browser(app)["value"] == 3


@pytest.mark.parametrize("step", ["-1", "999", "two", ""])
def test_a_step_that_does_not_exist_gives_the_opening_one(open_page, step):
    app = open_page("lessons", one_point=step)
    assert sent_to_browser(app)["value"] == LESSONS["one_point"].opening
