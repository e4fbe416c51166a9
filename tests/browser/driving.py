"""Starting the app, and using it through a browser. The benchmarks use this too."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PATIENCE_S = 90
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


class Server(NamedTuple):
    url: str
    pid: int


@contextmanager
def serve(command=(sys.executable, "-m", "streamlit", "run", "app.py"), folder=ROOT):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    flags = ["--server.port", str(port), "--server.headless", "true"]
    process = subprocess.Popen([*command, *flags], cwd=folder, stdout=subprocess.DEVNULL)
    try:
        _wait_for_port(port, process)
        yield Server(f"http://127.0.0.1:{port}", process.pid)
    finally:
        process.terminate()
        process.wait()


def _wait_for_port(port, process):
    deadline = time.monotonic() + PATIENCE_S
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise RuntimeError("The app did not start.")


class Visitor:
    """One browser session. `page` is Playwright's; `options` go to its `new_context`."""

    def __init__(self, browser, url, **options):
        self.url = url
        self.context = browser.new_context(**{"viewport": {"width": 1360, "height": 900}} | options)
        self.context.set_default_timeout(PATIENCE_S * 1000)
        self.page = self.context.new_page()
        self.outside_requests = []
        self.page.on("request", self._note_request)

    def _note_request(self, request):
        if not request.url.startswith((self.url, "data:", "blob:")):
            self.outside_requests.append(request.url)

    def open(self, path=""):
        self.page.goto(f"{self.url}/{path}")
        self.page.locator("h1").first.wait_for()
        self.settle()

    def settle(self):
        """Wait until the app has been idle for a moment."""
        self.page.evaluate("window.busyAt = performance.now()")
        self.page.wait_for_function(
            """() => {
                const idle = document.querySelector('[data-test-script-state="notRunning"]');
                const loading = document.querySelector('[data-testid="stSkeleton"]');
                if (!idle || loading) window.busyAt = performance.now();
                return performance.now() - window.busyAt > 600;
            }""",
            polling=20,
        )

    def go_to(self, title):
        self.page.get_by_role("link", name=title).first.click()
        self.page.get_by_role("heading", name=title).first.wait_for()
        self.settle()

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label).first.click()
        self.page.get_by_role("option", name=option, exact=True).click()
        self.settle()

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()
        self.settle()

    def upload(self, path):
        self.page.locator("input[type=file]").set_input_files(path)
        self.page.get_by_test_id("stFileChip").or_(self.page.get_by_role("alert")).first.wait_for()
        self.settle()

    def text(self):
        return self.page.get_by_test_id("stMain").inner_text()

    def traces(self, chart=0):
        """The named traces of a chart on screen, with their numbers decoded."""
        plot = self.page.locator(".js-plotly-plot").nth(chart)
        return plot.evaluate(
            """plot => Object.fromEntries(plot._fullData.map(trace => [trace.name, {
                x: Array.from(trace.x ?? []), y: Array.from(trace.y ?? []),
                rows: Array.from(trace.customdata ?? []),
            }]))"""
        )

    def leave(self):
        self.context.close()
