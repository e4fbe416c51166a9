"""How long the app takes to answer, in headless Chromium on the server's own two cores.

A control is timed from the key press until the page's first chart shows other data, as the median
of ten moves to values not seen before. An upload is timed from the choice of the file until its
verdict is on screen, and until its chart is. Uploads are `sized` tables with five features.
"""

import tempfile
import time
from pathlib import Path
from statistics import median

import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks.yardstick.scenarios import sized
from tests.browser.driving import CHROMIUM, Visitor, serve

THOUSAND_ROWS = "data=Generated+data&rows=1000&share=10"
CONTROLS = {
    "Diagnose, line": f"?{THOUSAND_ROWS}",
    "Diagnose, five features": f"?{THOUSAND_ROWS}&shape=Plane&plane_features=5",
    "Diagnose, curve": f"?{THOUSAND_ROWS}&shape=Curve",
    "Fit, line": f"fit?{THOUSAND_ROWS}",
    "Fit, five features": f"fit?{THOUSAND_ROWS}&shape=Plane&plane_features=5",
    "Fit, curve": f"fit?{THOUSAND_ROWS}&shape=Curve&kernel=Gaussian+(RBF)",
    "Leverage": f"leverage?{THOUSAND_ROWS}",
    "Bounds": f"bounds?{THOUSAND_ROWS}",
}
UPLOADS = {1_000: 1.5, 100_000: 5.0}

# What is drawn, and not what is about to be: the SVG itself.
DRAWING = "document.querySelector('.js-plotly-plot .main-svg .scatterlayer')?.innerHTML"
GEOMETRY = f'({DRAWING} ?? \'\').match(/ (d|transform)="[^"]*"/g)?.join()'


def move_control(visitor: Visitor) -> float:
    visitor.page.get_by_role("slider", name="Rows contaminated").focus()
    visitor.page.evaluate(f"window.before = {GEOMETRY}")
    start = time.perf_counter()
    visitor.page.keyboard.press("ArrowRight")
    visitor.page.wait_for_function(f"![undefined, window.before].includes({GEOMETRY})", polling=20)
    seconds = time.perf_counter() - start
    visitor.settle()
    return seconds


def upload(visitor: Visitor, rows: int, seed: int, folder: Path) -> tuple[float, float]:
    case = sized(rows, 5, seed)
    file = folder / f"{rows}-{seed}.csv"
    pd.DataFrame(case.X, columns=list("abcde")).assign(y=case.y).round(4).to_csv(file, index=False)
    visitor.open("diagnose")
    start = time.perf_counter()
    visitor.page.locator("input[type=file]").set_input_files(file)
    page = visitor.page
    page.wait_for_function(f"document.body.innerText.includes('of {rows:,} rows')", polling=20)
    verdict = time.perf_counter() - start
    page.wait_for_function("document.querySelector('.ytitle')?.textContent[0] == 'y'", polling=20)
    return verdict, time.perf_counter() - start


def run() -> pd.DataFrame:
    lines = []
    with sync_playwright() as playwright, serve() as server, tempfile.TemporaryDirectory() as tmp:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        visitor = Visitor(browser, server.url)
        for name, link in CONTROLS.items():
            visitor.open(link)
            seconds = median(move_control(visitor) for _ in range(10))
            lines.append((f"control moved, 1,000 rows: {name}", seconds, 0.5))
        for rows, target in UPLOADS.items():
            verdicts, charts = zip(
                *(upload(visitor, rows, seed, Path(tmp)) for seed in range(3)), strict=True
            )
            lines.append((f"upload to verdict, {rows:,} rows", median(verdicts), target))
            lines.append((f"upload to chart, {rows:,} rows", median(charts), None))
    return pd.DataFrame(lines, columns=["work", "seconds", "target"])
