import io

import pandas as pd

from benchmarks.checking import large_table
from tests.browser.driving import ROOT
from tests.browser.test_diagnose import DELIVERIES, download

SHIPMENTS = pd.read_csv(ROOT / "assets" / "examples" / "shipments.csv")


def card(visitor):
    return visitor.page.locator(".st-key-card").inner_text()


def key(visitor, letter):
    visitor.page.keyboard.press(letter)
    visitor.settle()


def click_bar(visitor, trace, number):
    bars = visitor.page.locator(".st-key-map .barlayer .trace").nth(trace).locator(".point path")
    bars.nth(number).click(force=True, delay=100)
    visitor.settle()


def test_the_bare_address_opens_check_and_an_old_link_opens_diagnose(visitor):
    visitor.open()
    assert visitor.page.locator("h1").inner_text() == "Check"
    visitor.page.reload()
    visitor.page.get_by_text("18 of 301 rows look wrong").wait_for()
    visitor.open("?data=Scottish+hill+races&fit=Line")
    assert visitor.page.locator("h1").inner_text() == "Diagnose"
    assert "of 35 rows" in visitor.text()


def test_working_down_the_list_by_keyboard(visitor):
    visitor.open()
    assert "distance_km is -999" in card(visitor)
    key(visitor, "n")
    assert "weight_kg is 980" in card(visitor)
    key(visitor, "a")
    assert "ordered is 2025-09-17" in card(visitor)
    key(visitor, "x")
    assert "Truin" in card(visitor)
    key(visitor, "e")
    visitor.page.get_by_role("dialog").get_by_role("textbox").wait_for()
    visitor.page.get_by_role("dialog").get_by_role("textbox").fill("Turin")
    key(visitor, "Enter")
    assert "total is 658.04" in card(visitor)
    key(visitor, "k")
    assert "14 of 300 rows look wrong" in visitor.text()
    key(visitor, "u")
    assert "15 of 300 rows look wrong" in visitor.text()
    mended = SHIPMENTS.copy()
    mended.loc[41, "weight_kg"], mended.loc[22, "city"] = 9.8, "Turin"
    own = pd.read_csv(io.BytesIO(download(visitor, "Cleaned table (CSV)")))
    assert own.equals(mended.drop(255).reset_index(drop=True))


def test_the_map_and_the_list_pick_a_cell_and_a_header_opens_diagnose(visitor):
    visitor.open()
    click_bar(visitor, 1, 0)  # the worst that is too high
    assert "weight_kg is 980" in card(visitor)
    grid = visitor.page.get_by_test_id("stDataFrame")
    grid.evaluate("grid => grid.scrollIntoView({block: 'center'})")
    visitor.settle()
    grid.click(position={"x": 300, "y": 35 + 76 * 3 + 30}, delay=100)
    visitor.settle()
    assert "Truin" in card(visitor)
    assert visitor.page.locator(".st-key-card").bounding_box()["y"] > 0
    visitor.page.locator("h1").scroll_into_view_if_needed()
    visitor.settle()
    click_bar(visitor, -1, list(SHIPMENTS).index("weight_kg"))
    visitor.page.get_by_role("heading", name="Diagnose").wait_for()
    visitor.settle()
    assert visitor.page.get_by_role("combobox", name="Response").input_value() == "weight_kg"


def test_an_upload_lands_here_and_both_pages_share_its_decisions(visitor):
    visitor.open()
    visitor.upload(DELIVERIES)
    assert "9 of 150 rows look wrong" in visitor.text()
    visitor.press("Accept 8 repairs")
    log = download(visitor, "Change log")
    assert log.count(b",correct,") == 8
    visitor.page.keyboard.press("Escape")
    visitor.go_to("Diagnose")
    assert "1 of 149 rows does not fit" in visitor.text()
    assert download(visitor, "Change log") == log


def test_a_rule_is_added_by_a_form_and_removed(visitor):
    visitor.open()
    visitor.page.get_by_text("Your rules", exact=True).click()
    visitor.settle()
    visitor.page.get_by_role("combobox", name="Column", exact=True).click()
    visitor.page.get_by_role("option", name="crates").click()
    visitor.page.get_by_label("At least").fill("many")
    visitor.press("Add the rule")
    assert "needs a number" in visitor.page.get_by_test_id("stSidebar").inner_text()
    visitor.page.get_by_label("At least").fill("5")
    visitor.press("Add the rule")
    assert f"is broken in {(SHIPMENTS.crates < 5).sum()} rows" in visitor.text()
    visitor.press("crates is at least 5")
    assert "18 of 301 rows look wrong" in visitor.text()


def test_a_large_table_does_not_wait_after_each_decision(visitor, tmp_path):
    large_table(20_000, 6).to_csv(tmp_path / "large.csv", index=False)
    visitor.open()
    visitor.upload(tmp_path / "large.csv")
    visitor.page.get_by_text("200 of 20,000 rows look wrong").wait_for()
    visitor.settle()
    key(visitor, "a")
    key(visitor, "x")
    visitor.press("Check again with 2 decisions")
    assert "198 of 19,999 rows look wrong" in visitor.text()


def test_a_table_of_text_alone_is_checked_and_diagnose_says_why_not(visitor, tmp_path):
    SHIPMENTS[["city", "country", "product"]].to_csv(tmp_path / "text.csv", index=False)
    visitor.open()
    visitor.upload(tmp_path / "text.csv")
    assert "Truin" in card(visitor)
    visitor.go_to("Diagnose")
    assert visitor.page.get_by_test_id("stAlertContentError").count() == 1
