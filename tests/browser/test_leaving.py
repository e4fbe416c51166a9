import platform
import sys
import time

import psutil
import pytest

from benchmarks.classroom import table
from benchmarks.student import Student
from tests.browser.driving import serve

WITH_A_SHORT_GRACE = """
from pages.common import leaving
from streamlit.web.cli import main
leaving.GRACE_SECONDS = 0.5
main()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators keep freed memory")
def test_an_upload_is_freed_once_its_visitor_has_left():
    with serve([sys.executable, "-c", WITH_A_SHORT_GRACE, "run", "app.py"]) as server:
        memory = psutil.Process(server.pid).memory_info
        student = Student(server.url)
        before = memory().rss
        student.upload("large.csv", table("a", 300_000, seed=0))
        assert student.errors == 0
        halfway = (before + memory().rss) / 2
        student.leave()
        deadline = time.monotonic() + 30
        while memory().rss > halfway and time.monotonic() < deadline:
            time.sleep(0.2)
        assert memory().rss < halfway
