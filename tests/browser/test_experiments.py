import re
import time

import pandas as pd
import psutil

from robust_core import generate
from tests.browser.driving import PATIENCE_S, Visitor

ENDLESS = "experiments?study=Your+own&repeats=800"


def start(visitor, link):
    visitor.open(link)
    visitor.page.get_by_role("button", name=re.compile(r"Run [\d,]+ fits")).click()
    wait_for_more_than(visitor, 0)


def wait_for_more_than(visitor, fits):
    visitor.page.wait_for_function(
        "fits => document.body.innerText.match(/(\\d+) of [\\d,]+ fits/)?.[1] > fits", arg=fits
    )


def fits_done(visitor):
    return int(re.search(r"(\d+) of [\d,]+ fits", visitor.text())[1])


def workers_go_idle(server):
    def work():
        return sum(child.cpu_times().user for child in psutil.Process(server.pid).children())

    for _ in range(PATIENCE_S // 3):
        before = work()
        time.sleep(3)
        if work() - before < 0.02:
            return True
    return False


def test_table1_is_cancelled_kept_continued_and_downloaded(visitor):
    start(visitor, "experiments?repeats=1")
    visitor.press("Cancel")
    visitor.go_to("Diagnose")
    visitor.go_to("Experiments")
    assert 0 < fits_done(visitor) < 33 and "Stopped after" in visitor.text()
    visitor.page.get_by_role("button", name="Continue").click()
    visitor.page.get_by_role("button", name="Finished").wait_for()
    visitor.settle()
    assert {name: len(trace["x"]) for name, trace in visitor.traces().items()} == {
        "Ours": 11,
        "Published": 10,
    }
    with visitor.page.expect_download() as download:
        visitor.press("Download CSV")
    results = pd.read_csv(download.value.path())
    assert len(results) == 33 and results["rmse"].min() > 0.45


def test_a_study_outlives_another_visitors_and_stops_when_its_own_leaves(visitor, browser, server):
    other = Visitor(browser, server.url)
    start(other, ENDLESS)
    start(visitor, ENDLESS)
    visitor.press("Cancel")
    visitor.go_to("Diagnose")
    wait_for_more_than(other, fits_done(other) + 10)
    other.leave()
    assert workers_go_idle(server)


def test_table2_takes_the_upload(visitor, tmp_path):
    frame = generate("line", 30, share=0).frame.rename(columns={"y": "*price*"})
    frame.to_csv(tmp_path / "mine.csv", index=False)
    visitor.open("diagnose")
    visitor.upload(tmp_path / "mine.csv")
    visitor.go_to("Experiments")
    visitor.press("Table 2", role="tab")
    assert "In mine.csv, *price* is fitted on 20 random rows" in visitor.text()
    assert "price" not in visitor.page.url
