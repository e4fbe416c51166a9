"""Install the project into a fresh environment outside the checkout, and use it there.

Run `python -m tests.check_install WHAT`, with anything pip can install: a wheel, or git+file://….
"""

import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from playwright.sync_api import sync_playwright

from app import PAGES
from tests.browser.driving import CHROMIUM, ROOT, Visitor, serve

LIBRARY = "import robust_core as r; print(len(r.load_example('hills').table.frame))"
TEXT_COLOUR = "rgb(29, 39, 51)"  # of the light theme


def check(requirement, folder):
    venv.create(folder / "env", with_pip=True)
    programs = folder / "env" / "bin"

    def output(program, *arguments):
        return subprocess.check_output([programs / program, *arguments], cwd=folder, text=True)

    output("pip", "install", "--quiet", requirement)
    assert output("python", "-c", LIBRARY).strip() == "35"
    shutil.copy(ROOT / "assets" / "examples" / "starsCYG.csv", folder)
    summary = output("robust-core", "diagnose", "starsCYG.csv", "--response", "log.light")
    assert "4 of 47 rows" in summary
    with serve([programs / "robust-core", "app"], folder) as server, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM)
        visitor = Visitor(browser, server.url)
        visitor.open()
        title = visitor.page.locator("h1")
        assert title.evaluate("title => getComputedStyle(title).color") == TEXT_COLOUR
        for name in PAGES:
            visitor.go_to(name.title())
            visitor.page.locator(".js-plotly-plot").first.wait_for()
            assert visitor.page.get_by_test_id("stException").count() == 0
        assert visitor.outside_requests == []


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        wanted = sys.argv[1]
        check(str(Path(wanted).resolve()) if Path(wanted).exists() else wanted, Path(scratch))
    print(f"{wanted} installs and works")
