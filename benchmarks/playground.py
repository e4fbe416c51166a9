"""How soon the Playground's curves follow a drag, and a lesson's picture its slider.

The real app runs in headless Chromium, on the same machine. One of 50 points is dragged in 40
moves. Each is timed in the browser, from the pointer event's own timestamp until the frame has
been painted that holds the fits for that move. The peer is the other way to reach Python, a rerun
of the page, timed from the release until the new bounds are on screen. A lesson is timed likewise,
from a key press on its slider to the painted picture.
"""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from playwright.sync_api import Page, sync_playwright

from robust_core.teaching.board import METHODS, read_points, write_points
from robust_core.teaching.lessons import LESSONS
from robust_core.teaching.presets import PRESETS
from tests.browser.driving import CHROMIUM, Visitor, serve
from tests.browser.stage import Board

POINTS, MOVES, RELEASES = 50, 40, 5
DRAG_TARGET_MS, LESSON_TARGET_MS = 100, 500
DRAGS = {
    "Drag: lines": ("clump", {}),
    "Drag: all six lines": ("clump", {"fits": [method.label for method in METHODS.values()]}),
    "Drag: curves": ("wave", {}),
}

# Sets `lap` to the milliseconds from the next `event` until `state` differs, and that is painted.
STOPWATCH = """([event, state]) => {
    const read = new Function(`return JSON.stringify(${state})`), before = read();
    window.lap = null;
    addEventListener(event, ({timeStamp}) => new MutationObserver((_, observer) => {
        if (read() === before) return;
        observer.disconnect();
        // A task that is queued in a frame runs once that frame has been painted.
        requestAnimationFrame(() => setTimeout(() => window.lap = performance.now() - timeStamp));
    }).observe(document.body, {subtree: true, childList: true, characterData: true}),
    {once: true, capture: true});
}"""
PLOT = "document.querySelector('.stage-plot')"
FITS = f"{PLOT}.data.slice(0, -1)"  # all but the points, which move without waiting for a fit
PICTURE = "[...document.querySelectorAll('.stage-plot')].map(plot => plot.data.at(-1))"
BOUNDS = "document.querySelector('.st-key-bounds').textContent"


def lap(page: Page, event: str, state: str, act: Callable[..., None], *arguments: object) -> float:
    page.evaluate(STOPWATCH, [event, state])
    act(*arguments)
    return page.wait_for_function("window.lap", polling=50).json_value()


def time_drag(visitor: Visitor, preset: str, query: dict[str, Any]) -> dict[str, float]:
    own = read_points(PRESETS[preset].points)
    points = np.vstack([own, own[::4] + 0.2])[:POINTS]
    points[-1] = (12, 9)
    link = {"preset": PRESETS[preset].label, "points": write_points(points)} | query
    board, page = Board(visitor, urlencode(link, doseq=True)), visitor.page
    way = [board.pixel(x, y) for x, y in np.linspace((12, 9), (19, 1), MOVES + 1)]
    page.mouse.move(*way[0])
    moves, releases = [], []
    for stretch in np.split(np.array(way[1:]), RELEASES):
        page.mouse.down()
        moves += [lap(page, "pointermove", FITS, page.mouse.move, *at) for at in stretch]
        releases.append(lap(page, "pointerup", BOUNDS, page.mouse.up))
        visitor.settle()
    return summary(moves, DRAG_TARGET_MS) | {"rerun_ms": np.median(releases)}


def time_lesson(visitor: Visitor, name: str) -> dict[str, float]:
    visitor.open("lessons?" + urlencode({"lesson": LESSONS[name].title, name: 0}))
    page = visitor.page
    page.locator(".stage-plot .xtick").first.wait_for()
    page.get_by_role("slider").focus()
    keys = (["ArrowRight"] * 5 + ["ArrowLeft"] * 5) * 2
    laps = [lap(page, "keydown", PICTURE, page.keyboard.press, key) for key in keys]
    return summary(laps, LESSON_TARGET_MS)


def summary(laps: list[float], target: float) -> dict[str, float]:
    return {"median_ms": np.median(laps), "p95_ms": np.percentile(laps, 95), "target_ms": target}


def run() -> pd.DataFrame:
    with serve() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        visitor = Visitor(browser, server.url)
        rows = {work: time_drag(visitor, *setup) for work, setup in DRAGS.items()}
        rows |= {
            f"Lesson: {each.title}": time_lesson(visitor, name) for name, each in LESSONS.items()
        }
    return pd.DataFrame(rows).T.round().rename_axis("work").reset_index()
