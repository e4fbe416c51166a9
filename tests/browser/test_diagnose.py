import io
import json
import subprocess
import sys

import pandas as pd
import pytest

from tests.browser.driving import ROOT, Visitor, serve
from tests.pages.kinds import KINDS

STARS = ROOT / "assets" / "examples" / "starsCYG.csv"
GIANTS = [10, 19, 29, 33]
CASES = ROOT / "tests" / "data" / "cases"
DELIVERIES = CASES / "deliveries.csv"
PAGES = ["Fit", "Leverage", "Bounds", "Playground", "Lessons", "Experiments"]


def assert_page_is_whole(visitor):
    visitor.page.locator(".js-plotly-plot").first.wait_for()
    assert visitor.page.get_by_test_id("stException").count() == 0
    assert visitor.page.get_by_test_id("stAlertContentError").count() == 0


def open_downloads(visitor):
    visitor.page.get_by_test_id("stPopoverButton").filter(has_text="Download").click()
    menu = visitor.page.get_by_test_id("stPopoverBody")
    menu.get_by_role("button", name="Report").wait_for()
    return menu


def download(visitor, label):
    button = visitor.page.get_by_role("button", name=label)
    if not button.is_visible():
        open_downloads(visitor)
    with visitor.page.expect_download() as event:
        button.click()
    return event.value.path().read_bytes()


def click_flagged_row(visitor, number):
    traces = list(visitor.traces())
    trace = visitor.page.locator(".js-plotly-plot .scatterlayer .trace").nth(
        traces.index("Flagged")
    )
    trace.locator(".point").nth(number).click(force=True, delay=100)
    visitor.settle()


def test_uploaded_stars_show_their_giants_on_every_page(visitor):
    visitor.open("?data=Belgian+phone+calls")
    visitor.upload(STARS)
    traces = visitor.traces()
    assert traces["Flagged"]["rows"] == GIANTS
    assert traces["Robust fit"]["y"][-1] > traces["Robust fit"]["y"][0]
    assert traces["Least squares"]["y"][-1] < traces["Least squares"]["y"][0]
    assert "4 of 47 rows" in visitor.text()
    for title in PAGES:
        visitor.go_to(title)
        assert_page_is_whole(visitor)
    visitor.go_to("Diagnose")
    assert "starsCYG.csv" in visitor.page.get_by_test_id("stSidebar").inner_text()
    assert visitor.traces()["Flagged"]["rows"] == GIANTS
    assert "log" not in visitor.page.url


def test_each_page_opens_by_a_cold_link(browser):
    with serve() as fresh:
        for title in PAGES:
            visitor = Visitor(browser, fresh.url)
            visitor.open(title.lower())
            assert visitor.page.locator("h1").first.inner_text() == title
            assert_page_is_whole(visitor)
            visitor.leave()


def test_a_clicked_row_is_explained_and_marked_in_the_other_charts(visitor):
    visitor.open("diagnose")
    click_flagged_row(visitor, 1)
    assert "row 21" in visitor.page.locator(".st-key-inspector").inner_text()
    visitor.press("Outlier map", "tab")
    assert visitor.traces()["Selected"]["rows"] == [19]
    visitor.press("Exclude")
    assert 19 not in visitor.traces()["Flagged"]["rows"]
    visitor.press("Undo")
    assert visitor.traces()["Flagged"]["rows"] == GIANTS


def test_a_link_reproduces_generated_data(visitor, browser, server):
    visitor.open("diagnose")
    visitor.choose("Data", "Generated data")
    visitor.choose("Shape", "Curve")
    visitor.choose("Contamination", "A tight clump")
    friend = Visitor(browser, server.url)
    friend.open(visitor.page.url.removeprefix(f"{server.url}/"))
    assert friend.traces()["Flagged"] == visitor.traces()["Flagged"]
    friend.leave()


def test_the_deliveries_job_from_upload_to_downloads(visitor, tmp_path):
    faults = json.loads((CASES / "deliveries.json").read_text())["faults"]
    original = pd.read_csv(DELIVERIES, dtype=str)
    visitor.open("diagnose")
    visitor.upload(DELIVERIES)
    assert visitor.traces()["Flagged"]["rows"] == [fault["row"] for fault in faults]
    annotated = pd.read_csv(io.BytesIO(download(visitor, "Annotated table")), dtype={"id": str})
    assert list(annotated.index[annotated["outlier"]]) == [fault["row"] for fault in faults]
    visitor.page.keyboard.press("Escape")

    visitor.press("Accept")
    content = download(visitor, "Cleaned table (CSV)")
    cleaned = pd.read_csv(io.BytesIO(content), dtype=str).set_index("id")
    workbook = pd.read_excel(
        io.BytesIO(download(visitor, "Cleaned table (Excel)")), dtype=str, engine="openpyxl"
    )
    changes = download(visitor, "Change log").decode()
    for fault in (fault for fault in faults if fault["identifiable"]):
        row, right = original.at[fault["row"], "id"], fault["right_value"]
        assert type(right)(cleaned.at[row, fault["column"]]) == pytest.approx(right)
        assert row in changes
    untouched = original.drop([fault["row"] for fault in faults]).set_index("id")
    pd.testing.assert_frame_equal(cleaned.loc[untouched.index], untouched)
    assert list(workbook["id"]) == list(cleaned.index)

    (tmp_path / "deliveries.csv").write_bytes(DELIVERIES.read_bytes())
    (tmp_path / "analysis.py").write_bytes(download(visitor, "Python script"))
    (tmp_path / "report.html").write_bytes(download(visitor, "Report"))
    verdict = visitor.page.locator("h3").first.inner_text().replace("\u2060", "")
    rerun = subprocess.run(
        [sys.executable, "analysis.py"], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert verdict in rerun.stdout
    visitor.context.set_offline(True)
    report = visitor.context.new_page()
    report.goto((tmp_path / "report.html").as_uri())
    report.locator(".js-plotly-plot .point").first.wait_for()
    assert verdict in report.inner_text("body")


def test_flagged_rows_leave_the_file_only_on_a_click(visitor):
    visitor.open("diagnose")
    visitor.upload(DELIVERIES)
    menu = open_downloads(visitor)
    assert "9 flagged rows are still in the table" in menu.inner_text()
    assert download(visitor, "Your file, corrected") == DELIVERIES.read_bytes()
    menu.get_by_role("button", name="Exclude 9 flagged rows").first.click()
    visitor.settle()
    assert "No flagged row" in menu.inner_text()
    assert len(download(visitor, "Your file, corrected").splitlines()) == 151 - 9


def test_a_refused_download_says_why_and_the_others_work(visitor, tmp_path):
    pd.read_csv(STARS).to_excel(tmp_path / "stars.ods", index=False, engine="odf")
    visitor.open("diagnose")
    visitor.upload(tmp_path / "stars.ods")
    visitor.press("Exclude 4 flagged rows")
    menu = open_downloads(visitor)
    assert "only xlsx" in menu.inner_text()
    assert menu.get_by_role("button", name="Your file, corrected").is_disabled()
    assert (
        len(
            pd.read_excel(io.BytesIO(download(visitor, "Cleaned table (Excel)")), engine="openpyxl")
        )
        == 43
    )


def test_the_app_asks_which_comes_first_and_keeps_the_work(visitor, tmp_path):
    days = [f"{1 + 5 * i % 12:02}/{1 + i % 4:02}/2024" for i in range(47)]
    pd.read_csv(STARS).assign(day=days).to_csv(tmp_path / "days.csv", index=False)
    visitor.open("diagnose")
    visitor.upload(tmp_path / "days.csv")
    assert "Month first: 2 June 2024" in visitor.text()
    visitor.press("Remove day")
    visitor.press("Exclude 4 flagged rows")
    visitor.choose("Features", "day")
    visitor.page.keyboard.press("Escape")
    visitor.press("Day first: 6 February 2024")
    script = download(visitor, "Python script").decode()
    assert "day_first=True" in script
    assert script.count("'exclude'") == 4


def test_stacked_tables_are_chosen_like_sheets(visitor, tmp_path):
    (tmp_path / "two.csv").write_text(f"{STARS.read_text()}\nMarch\n{DELIVERIES.read_text()}")
    visitor.open("diagnose")
    visitor.upload(tmp_path / "two.csv")
    visitor.page.get_by_text("47 rows, 2 columns from “table 1”, one of 2").click()
    visitor.settle()  # a menu closes if its panel is still opening
    visitor.choose("Sheet or table", "table 2")
    visitor.press("Read again")
    assert "150 rows" in visitor.text()


def test_an_unreadable_file_is_explained_and_the_data_stays(visitor, tmp_path):
    (tmp_path / "empty.csv").write_text("\n\n")
    visitor.open("diagnose")
    visitor.upload(STARS)
    visitor.upload(tmp_path / "empty.csv")
    assert "empty" in visitor.page.get_by_role("alert").inner_text()
    assert "starsCYG.csv" in visitor.page.get_by_test_id("stSidebar").inner_text()
    assert visitor.traces()["Flagged"]["rows"] == GIANTS


def test_pasted_cells_are_diagnosed(visitor):
    visitor.open("?data=Belgian+phone+calls")
    visitor.press("Paste cells")
    visitor.page.get_by_role("textbox").fill(STARS.read_text().replace(",", "\t"))
    visitor.press("Read these cells")
    assert visitor.traces()["Flagged"]["rows"] == GIANTS


def test_markup_in_a_table_stays_text(visitor, tmp_path):
    names = ["![x](/pixel.png) <b>bold</b> :red[a] $x$", "www.example.org a@b.org -> :smile: **y**"]
    pd.read_csv(STARS).set_axis(names, axis="columns").to_csv(tmp_path / "a.csv", index=False)
    visitor.open("diagnose")
    visitor.upload(tmp_path / "a.csv")
    click_flagged_row(visitor, 0)
    card = visitor.page.locator(".st-key-inspector")
    for name in names:
        assert name in card.inner_text().replace("\u2060", "")
    assert visitor.page.locator(".xtitle").text_content() == names[0]
    for title in ["Diagnose", "Fit", "Leverage", "Bounds"]:
        visitor.go_to(title)
        assert visitor.page.get_by_test_id("stMain").locator("img, a[href*='.org']").count() == 0


def test_one_visitor_never_sees_anothers_table(visitor, browser, server):
    visitor.open("diagnose")
    visitor.upload(DELIVERIES)
    other = Visitor(browser, server.url)
    other.open(visitor.page.url.removeprefix(f"{server.url}/"))
    assert "4 of 47 rows" in other.text()
    assert "deliveries" not in other.page.inner_text("body")
    other.leave()


def test_choices_made_for_one_upload_never_reach_a_later_one(visitor, tmp_path):
    stars = pd.read_csv(STARS)
    visitor.open("diagnose")
    for number in range(3):
        stars[number:].to_csv(tmp_path / f"{number}.csv", index=False)
        visitor.upload(tmp_path / f"{number}.csv")
        visitor.press("Residuals", "tab")  # a rerun, at which the browser sends what it holds
        assert visitor.page.locator(".xtitle").text_content() == "Fitted log.light"
        visitor.page.get_by_text(f"How it was read: {47 - number} rows").click()
        last_row = visitor.page.get_by_label("Last row of data")
        assert last_row.input_value() == ""
        visitor.choose("Response", "log.Te")
        last_row.fill("40")
        visitor.press("Read again")
        visitor.choose("Response", "log.Te")
        visitor.press("Fit", "tab")


def test_a_link_of_version_1_opens_and_a_new_one_holds_the_choices(visitor, browser, server):
    visitor.open("?data=Scottish+hill+races&hills_log=time&view=Coefficients")
    assert "multiplies time" in visitor.text()
    visitor.press("Fit", "tab")
    assert "Robust fit" in visitor.traces()
    visitor.page.get_by_test_id("stSidebar").get_by_text("Model", exact=True).click()
    visitor.settle()
    visitor.page.get_by_role("combobox", name="Interactions").scroll_into_view_if_needed()
    visitor.settle()  # scrolling would close the menu
    visitor.choose("Interactions", "climb × dist")
    friend = Visitor(browser, server.url)
    friend.open(visitor.page.url.removeprefix(f"{server.url}/"))
    assert friend.traces() == visitor.traces()
    assert "climb × dist" in friend.page.get_by_test_id("stSidebar").text_content()
    friend.leave()


def test_a_group_is_found_drawn_and_turned_off_outside_the_address(visitor, tmp_path):
    KINDS["subjects"].to_csv(tmp_path / "trial.csv", index=False)
    visitor.open("diagnose")
    visitor.upload(tmp_path / "trial.csv")
    assert sum(name.startswith("subject: ") for name in visitor.traces()) == 5
    sidebar = visitor.page.get_by_test_id("stSidebar")
    sidebar.get_by_text("Model", exact=True).click()
    sidebar.get_by_text("Chosen: subject").first.wait_for()
    visitor.settle()
    visitor.choose("Groups", "subject")
    visitor.page.keyboard.press("Escape")
    visitor.go_to("Fit")
    visitor.go_to("Diagnose")
    assert "subject" not in visitor.page.url
    sidebar.get_by_text("Model", exact=True).click()
    visitor.page.locator("[class*='_groups_']").get_by_role("button", name="Remove subject").click()
    visitor.settle()
    assert "is a grouping" not in visitor.page.get_by_test_id("stMain").text_content()
