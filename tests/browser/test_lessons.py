from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from robust_core.figures.lessons import flipbook
from robust_core.teaching.lessons import LESSONS
from tests.browser.driving import PATIENCE_S


def open_lesson(visitor, name, step):
    visitor.open("lessons?" + urlencode({"lesson": LESSONS[name].title, name: step}))
    visitor.page.locator(".stage-plot .xtick").first.wait_for()
    return visitor.page.get_by_role("slider", name=LESSONS[name].control)


@pytest.mark.parametrize("name", LESSONS)
def test_a_cold_link_opens_the_lesson_at_its_step_with_its_formula(visitor, name):
    open_lesson(visitor, name, 2)
    assert flipbook(name).steps[2].note in visitor.text()
    assert visitor.page.locator(".stage-plot.js-plotly-plot").count() == 2
    visitor.page.get_by_text("Show the formula").click()
    visitor.page.locator(".katex-display").first.wait_for()
    assert visitor.page.locator(".katex-error").count() == 0
    assert "$" not in visitor.text()


def test_the_picture_follows_the_slider_and_the_link_follows_its_release(visitor):
    box, page = open_lesson(visitor, "envelope", 0).bounding_box(), visitor.page
    page.mouse.move(box["x"] + 5, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 3, box["y"] + box["height"] / 2, steps=3)
    visitor.settle()
    mark = page.locator(".stage-plot").last.evaluate("plot => plot.data.at(-1)")
    assert (mark["x"], mark["y"]) == ([1], [0.25])
    assert "envelope=0" in page.url
    page.mouse.up()
    visitor.settle()
    assert "envelope=10" in page.url


def test_each_lesson_keeps_its_step(visitor):
    slider = open_lesson(visitor, "masking", 0)
    for _ in range(3):
        visitor.page.get_by_role("button", name="Step forward").click()
    visitor.settle()
    visitor.page.get_by_text(LESSONS["envelope"].title).click()
    visitor.page.get_by_role("slider", name="Residual").wait_for()
    visitor.page.get_by_text(LESSONS["masking"].title).click()
    visitor.settle()
    visitor.go_to("Playground")
    visitor.go_to("Lessons")
    assert slider.input_value() == "3" and "masking=3" in visitor.page.url


def test_play_runs_to_the_last_step(visitor):
    slider = open_lesson(visitor, "envelope", 27)
    visitor.page.get_by_role("button", name="Play").click()
    expect(slider).to_have_value("30", timeout=1000 * PATIENCE_S)
    visitor.settle()
    assert "envelope=30" in visitor.page.url
