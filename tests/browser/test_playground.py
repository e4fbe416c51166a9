import numpy as np
import pytest
from playwright.sync_api import expect

from robust_core.teaching.board import MAX_POINTS
from tests.browser.driving import PATIENCE_S, Visitor
from tests.browser.stage import Board

START = [(2, 2), (4, 3), (6, 4), (8, 5), (10, 6), (16, 9)]
LINK = "points=" + "_".join(f"{x}_{y}" for x, y in START)
PATIENCE_MS = 1000 * PATIENCE_S


@pytest.fixture
def phone(browser, server):
    size = {"width": 390, "height": 800}
    visitor = Visitor(browser, server.url, viewport=size, has_touch=True, is_mobile=True)
    yield visitor
    visitor.leave()


def shows(board, points):
    board.visitor.settle()
    assert np.array(board.points()) == pytest.approx(np.array(points), abs=0.1)


def test_the_fits_follow_a_drag_and_the_bounds_catch_up_on_release(visitor):
    board = Board(visitor, LINK)
    before = board.bounds()
    assert board.slope("Least squares") == 0.5
    board.hold_and_move((16, 9), (18, 1))
    reading = visitor.page.locator(".stage-reading")
    expect(reading).to_have_text("weight η 0.00 · leverage 0.79", timeout=PATIENCE_MS)
    visitor.settle()
    by_formula = np.polyfit(*np.transpose(board.points()), 1)[0]
    assert board.slope("Least squares") == pytest.approx(by_formula, abs=0.006)
    assert board.slope("Relax and round") == pytest.approx(0.5, abs=0.02)
    assert board.bounds() == before
    visitor.page.mouse.up()
    shows(board, [*START[:-1], (18, 1)])
    assert board.bounds() != before and "Proved" in board.bounds()


def test_adding_deleting_undoing_and_resetting(visitor):
    board, mouse = Board(visitor, LINK), visitor.page.mouse
    mouse.click(*board.pixel(14, 2))
    shows(board, [*START, (14, 2)])
    mouse.dblclick(*board.pixel(2, 2))
    shows(board, [*START[1:], (14, 2)])
    mouse.click(*board.pixel(4, 3), button="right")
    shows(board, [*START[2:], (14, 2)])
    visitor.press("Undo")
    shows(board, [*START[1:], (14, 2)])
    visitor.press("Reset")
    assert len(board.points()) == 15
    for _ in range(3):
        visitor.press("Undo")
    shows(board, START)


def test_quick_edits_all_count_and_outlast_a_page_switch_and_a_reload(visitor):
    board = Board(visitor, LINK)
    for x, y in START[:4]:
        board.drag((x, y), (x, y + 3))
    board.drag((16, 9), (22, 11))
    moved = [*((x, y + 3) for x, y in START[:4]), START[4], (20, 10)]
    shows(board, moved)
    visitor.go_to("Lessons")
    visitor.go_to("Playground")
    board.plot.locator(".point").first.wait_for()
    shows(board, moved)
    board.drag((10, 6), (10, 1))
    visitor.settle()
    shows(Board(visitor, visitor.page.url.partition("?")[2]), [*moved[:4], (10, 1), (20, 10)])


def test_a_finger_drags_adds_deletes_and_still_scrolls(phone):
    board, screen = Board(phone, LINK), phone.page.touchscreen
    board.swipe((16, 9), (17, 2))
    shows(board, [*START[:-1], (17, 2)])
    screen.tap(*board.pixel(4, 8))
    shows(board, [*START[:-1], (17, 2), (4, 8)])
    place = board.pixel(17, 2)
    screen.tap(*place)
    screen.tap(*place)
    shows(board, [*START[:-1], (4, 8)])
    board.swipe((18, 1), (18, 8))
    shows(board, [*START[:-1], (4, 8)])
    assert board.pixel(17, 2)[1] < place[1] - 50


def test_the_keyboard_does_all_that_the_mouse_does(visitor):
    board = Board(visitor, LINK)
    board.plot.focus()
    for key in ("Space", "Delete", "Space", "ArrowUp", "ArrowUp", "ArrowRight", "Enter"):
        visitor.page.keyboard.press(key)
    shows(board, [(4.2, 3.2), *START[2:], (10, 5)])


def test_large_type_enlarges_the_chart_s_text_and_points_can_still_be_taken(visitor):
    board = Board(visitor, LINK)
    tick = board.plot.locator(".xtick text").last
    usual = tick.bounding_box()["width"]
    visitor.page.get_by_text("Large type").click()
    visitor.settle()
    assert tick.bounding_box()["width"] > 1.3 * usual
    board.drag((6, 4), (6, 8))
    shows(board, [*START[:2], (6, 8), *START[3:]])


def test_a_full_board_says_so(visitor):
    board = Board(visitor, "points=" + "_".join(f"{n / 10}_5" for n in range(MAX_POINTS)))
    visitor.page.mouse.click(*board.pixel(18, 2))
    assert f"at most {MAX_POINTS} points" in visitor.text()


def test_the_route_refuses_bad_points_with_the_cause(visitor):
    answer = visitor.page.request.get(f"{visitor.url}/teaching/fits?points=1_2_3")
    assert (answer.status, "pairs of numbers" in answer.text()) == (400, True)
