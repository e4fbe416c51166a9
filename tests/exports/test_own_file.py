"""The user's own file back: the decisions made, and nothing else touched."""

import io
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from PIL import Image

from robust_core import Decision, InputError, diagnose, exports, read_table
from robust_core.exports.downloads import offer_downloads
from robust_core.exports.excel_numbers import Exact
from robust_core.exports.formulas import would_run
from robust_core.tables import read_pasted

X = list(range(1, 11))
Y = [31.5, 41.2, 50.7, 612.5, 70.9, 81.3, 90.8, 101.1, 110.7, 121.2]
MENDED = Decision(3, "correct", "y", 61.25)


def decided(data, *decisions, **overrides):
    table = read_table(io.BytesIO(data), **overrides)
    return diagnose(table, "y", ["x"], "linear", decisions=decisions)


def corrected(data, *decisions, **overrides):
    return exports.corrected_file(decided(data, *decisions, **overrides))


def lines(template, town="Bonn"):
    rows = [("town", "x", "y"), *((town, x, y) for x, y in zip(X, Y, strict=True))]
    return "".join(template.format(*row) for row in rows)


@pytest.mark.parametrize(
    "template",
    ["{},{},{}\r", "{}, {}, {}\n", '"{}", "{}", "{}"\n', "'{}','{}','{}'\n", '"{},{},{}"\n',
     "{} {} {}\n", "| {} | {} | {} |\n", "{},{},{}\r\r\n", "{};{};{};;\n", "{}\t\t{}\t{}\n"],
)  # fmt: skip
def test_only_the_cell_and_the_row_change_in_any_dialect(template):
    text = lines(template)
    gone = template.format("Bonn", 6, 81.3).replace("\r\r\n", "\r")
    expected = text.replace("612.5", "61.25").replace(gone, "")
    assert corrected(text.encode(), MENDED, Decision(5, "exclude")).decode() == expected


@pytest.mark.parametrize(
    ("column", "value", "line"),
    [
        ("y", 61, "Bonn           4       61"),
        ("y", 61.125, "Bonn           4   61.125"),
        ("x", None, "Bonn          NA    612.5"),
        ("town", "Bad Ems", '"Bad Ems"      4    612.5'),
    ],
)
def test_aligned_columns_stay_aligned(column, value, line):
    text = lines("{:<12}{:>4}{:>9}\n")
    written = corrected(text.encode(), Decision(3, "correct", column, value)).decode()
    assert written == text.replace("Bonn           4    612.5", line)


@pytest.mark.parametrize(
    ("old", "column", "value", "new"),
    [
        ("Bonn,4", "y", 61, "Bonn,4,61"),
        ("Bonn,,612.5", "x", 4, "Bonn,4,612.5"),
        ("Bonn, Rhein,4,612.5", "y", 61, "Bonn, Rhein,4,61"),
        ('"Bonn,4,612.5', "y", 61, '"Bonn,4,61'),
        ('"a ""b""\nc",4,612.5', "y", None, '"a ""b""\nc",4,'),
        ("Bonn,4,612.5", "town", 'Ems, "Bad"', '"Ems, ""Bad""",4,612.5'),
        ("Bonn,4,612.5", "town", "=1+1", "'=1+1,4,612.5"),
        ("Bonn,4,612.5", "x", "04", "Bonn,04,612.5"),
        ("Bonn,4,612.5", "y", "2.10", "Bonn,4,2.10"),
        ("=1+1,4,612.5", "y", 61, "=1+1,4,61"),
    ],
)
def test_odd_rows(old, column, value, new):
    text = lines("{},{},{}\n")
    data = text.replace("Bonn,4,612.5", old).encode()
    written = corrected(data, Decision(3, "correct", column, value), Decision(9, "exclude"))
    assert written.decode() == text.replace("Bonn,4,612.5", new).replace("Bonn,10,121.2\n", "")


@pytest.mark.parametrize(
    "town",
    ["Łódź".encode("cp1250"), "Köln".encode() + b"\xfc", b"\x87\x90\x93\x8c\x8b\x9e", b"\x81"],
)
def test_a_wrong_guess_of_the_encoding_does_not_reach_the_file(town):
    data = lines("{},{},{}\n").encode().replace(b"Bonn", town)
    assert corrected(data, MENDED) == data.replace(b"612.5", b"61.25")


def test_a_letter_that_the_encoding_lacks_is_refused_and_blocks_nothing_else():
    data = lines("{},{},{}\n", "Köln").encode("cp1252")
    own, *others = offer_downloads(decided(data, Decision(3, "correct", "town", "Łódź")))
    assert "cp1252" in own.refusal
    assert not any(other.refusal for other in others)
    assert "Łódź" in others[0].make().decode()


def test_titles_totals_and_other_tables_stay_and_skipped_rows_are_logged():
    table = lines("{},{},{}\n").replace("y\n", "y\n,kg,EUR\n") + "Total,55,1311.9\nSource: us\n"
    data = f"March\n{table}\nApril\n{table}".encode()
    diagnosis = decided(data, MENDED, sheet="table 2")
    assert exports.corrected_file(diagnosis) == b"61.25".join(data.rsplit(b"612.5", 1))
    log = pd.read_csv(io.BytesIO(exports.change_log_csv(diagnosis)))
    assert log[["file_row", "action", "old"]].to_numpy().tolist() == [
        [19, "skip", "kg | EUR"],
        [23, "correct", "612.5"],
        [30, "skip", "Total | 55 | 1311.9"],
        [31, "skip", "Source: us"],
    ]


@pytest.mark.parametrize(
    "spelling",
    ["%d/%m/%Y", "%m/%d/%y", "%-d.%-m.%Y", "%Y%m%d", "%Y/%m/%d", "%d-%b-%y", "%B %-d, %Y",
     "%a %d %b %Y", "%Y年%m月%d日", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p",
     "%Y-%m-%dT%H:%M:%S.000+02:00", "%Y-%m-%d %H:%MZ"],
)  # fmt: skip
@pytest.mark.parametrize("old", [True, False], ids=["cell", "blank"])
def test_a_corrected_date_is_spelt_as_its_column(spelling, old):
    days = pd.date_range("2024-01-20 09:05", periods=10, freq="17D").strftime(spelling).tolist()
    new = pd.Timestamp("2023-03-04 15:30")
    frame = pd.DataFrame({"day": days, "x": X, "y": Y})
    frame.loc[3, "day"] = days[3] if old else None
    typed = new.strftime("%Y-%m-%d" + " %H:%M" * ("%M" in spelling) + "+02:00" * ("+" in spelling))
    diagnosis = decided(frame.to_csv(index=False).encode(), Decision(3, "correct", "day", typed))
    frame.loc[3, "day"] = new.strftime(spelling)
    assert exports.corrected_file(diagnosis).decode() == frame.to_csv(index=False)


@pytest.mark.parametrize(
    ("cells", "typed", "written"),
    [
        (["5. März 2024", "6. Oktober 2024"], "2024-12-01", "1. Dezember 2024"),
        (["March 2nd, 2024", "June 4th, 2024"], "2024-12-23", "December 23rd, 2024"),
        (["2024Q1", "2024Q2"], "2023-10-01", "2023Q4"),
        (["JAN 2024", "FEB 2024"], "2023-10-01", "OCT 2023"),
        (["JAN 2024", "FEB 2024"], "2023-10-15", "2023-10-15"),
        (["2024-06-01T09:00+02:00"] * 2, "2024-10-05 10:00", "2024-10-05T10:00+02:00"),
        (["25/03/2024", "26/03/2024"], "2024-03-24", "24/03/2024"),
        (["25/03/2024", "26/03/2024"], "04/03/2024", "04/03/2024"),
    ],
)
def test_dates_in_words_and_periods(cells, typed, written):
    text = pd.DataFrame({"day": cells * 5, "x": X, "y": Y}).to_csv(index=False)
    found = corrected(text.encode(), Decision(3, "correct", "day", typed))
    assert pd.read_csv(io.BytesIO(found)).at[3, "day"] == written


FORMULAS = ["=1+1", " =A1", "\t=A1", "=\n1", "+A1", "-2+3", "-x", "@SUM(A1)", "+49-15", "+1 2|x!A0"]
TEXTS = ["@name", "+49 151 234", "+1 (555) 123-4567", "-1.5", "-$3", "-1 kg", "+/-", "--", "a=b"]


def test_the_guard_touches_only_what_a_spreadsheet_would_run():
    cells = pd.Series(FORMULAS + TEXTS, dtype="str")
    assert cells[would_run(cells)].tolist() == FORMULAS


def workbook(extra=lambda book, sheet: None):
    """With a title, formats, a comment, formulas with their values, and a second sheet."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet, other = book.add_worksheet("My data"), book.add_worksheet("Summary")
        money = book.add_format({"num_format": "0.00", "bold": True})
        sheet.merge_range("A1:D1", "Deliveries", book.add_format({"italic": True}))
        sheet.write_row("A2", ["x", "y", "twice", "day"])
        for row, (x, y) in enumerate(zip(X, Y, strict=True), 3):
            sheet.write(f"A{row}", x)
            sheet.write(f"B{row}", y, money)
            sheet.write_formula(f"C{row}", f"=2*B{row}", None, 2 * y)
            sheet.write(f"D{row}", date(2024, 3, row), book.add_format({"num_format": "d mmm yy"}))
        sheet.write_comment("B6", "From the invoice")
        sheet.set_column("B:B", 25)
        other.write_formula("A1", "=SUM('My data'!C3:C12)", None, 2 * sum(Y))
        other.write_formula("A2", "=A1+1", None, 2 * sum(Y) + 1)
        other.write_formula("A3", "='My data'!A2&\"<\"", None, "x<")
        other.write("A4", 0.1 + 0.2)
        extra(book, sheet)
    return file.getvalue()


def test_a_workbook_keeps_its_sheets_formats_and_formulas():
    data = workbook()
    assert corrected(data, Decision(3, "keep")) == data
    written = corrected(
        data, MENDED, Decision(5, "exclude"), Decision(0, "correct", "day", "2025-01-02")
    )
    old, new = (openpyxl.load_workbook(io.BytesIO(each)) for each in (data, written))
    changed = {
        cell.coordinate: cell.value
        for sheet in new
        for row in sheet
        for cell in row
        if cell.value != old[sheet.title][cell.coordinate].value
    }
    assert changed == {"D3": datetime(2025, 1, 2), "B6": 61.25} | dict.fromkeys(
        ["A8", "B8", "C8", "D8"]
    )
    sheet = new["My data"]
    assert {cell.coordinate for row in sheet for cell in row if cell.fill.fill_type} == set(changed)
    assert (sheet["B6"].number_format, sheet["B6"].font.b) == ("0.00", True)
    assert sheet["D3"].number_format == "d mmm yy"
    assert sheet["B6"].comment.text == "From the invoice\nCorrected. It was 612.5."
    assert "81.3" in sheet["A8"].comment.text
    assert sheet.merged_cells == old["My data"].merged_cells
    assert sheet.column_dimensions["B"].width == old["My data"].column_dimensions["B"].width


def test_formulas_keep_their_saved_values_unless_a_change_outdates_them():
    written = corrected(workbook(), MENDED)
    values = openpyxl.load_workbook(io.BytesIO(written), data_only=True)
    assert [cell.value for cell in values["My data"]["C"][2:]] == [
        None if y == 612.5 else 2 * y for y in Y
    ]
    assert [cell.value for cell in values["Summary"]["A"][:3]] == [None, None, "x<"]


def test_a_workbooks_numbers_keep_their_last_digit():
    data = workbook(lambda book, sheet: sheet.write_number("F1", Exact(0.1 + 0.2)))
    assert (
        openpyxl.load_workbook(io.BytesIO(corrected(data, MENDED))).active["F1"].value == 0.1 + 0.2
    )


def test_a_workbooks_corrections_take_their_columns_type_and_format():
    def spoil(book, sheet):
        sheet.write("B6", date(2024, 5, 8), book.add_format({"num_format": "d mmm"}))
        sheet.write_column("E2", ["paid", *[True, False] * 5])
        sheet.write_column("F2", ["zip", *["12004"] * 10])

    typed = {"y": "8.5", "paid": "True", "zip": "02134"}
    written = corrected(workbook(spoil), *(Decision(3, "correct", *pair) for pair in typed.items()))
    sheet = openpyxl.load_workbook(io.BytesIO(written)).active
    assert [sheet[name].value for name in ("B6", "E6", "F6")] == [8.5, True, "02134"]
    assert sheet["B6"].number_format == "0.00"


def test_a_picture_is_carried_over():
    Image.new("RGB", (3, 3)).save(logo := io.BytesIO(), "png")
    data = workbook(lambda book, sheet: sheet.insert_image("F1", "logo.png", {"image_data": logo}))
    assert len(openpyxl.load_workbook(io.BytesIO(corrected(data, MENDED))).active._images) == 1


def with_chart(book, sheet):
    chart = book.add_chart({"type": "line"})
    chart.add_series({"values": "='My data'!$B$3:$B$12"})
    sheet.insert_chart("F2", chart)


@pytest.mark.parametrize(
    ("extra", "name"),
    [
        (with_chart, "charts"),
        (lambda book, sheet: sheet.insert_textbox("F2", "Draft"), "text boxes"),
        (lambda book, sheet: sheet.add_sparkline("F2", {"range": "B3:B12"}), "sparklines"),
    ],
)
def test_what_a_workbook_would_lose_is_named(extra, name):
    data = workbook(extra)
    assert corrected(data) == data
    with pytest.raises(InputError, match=f"{name}.*cleaned table"):
        corrected(data, MENDED)
    assert name in offer_downloads(decided(data, MENDED))[0].refusal


def test_other_workbooks_are_refused():
    pd.DataFrame({"x": X, "y": Y}).to_excel(file := io.BytesIO(), index=False, engine="odf")
    with pytest.raises(InputError, match="only xlsx"):
        corrected(file.getvalue(), MENDED)


@pytest.mark.parametrize("years", [pd.RangeIndex(2001, 2011), pd.Index([1990, *range(2002, 2011)])])
def test_a_parquet_index_is_kept_in_every_export(years):
    frame = pd.DataFrame({"x": X, "y": Y}, years.rename("year"))
    diagnosis = decided(frame.to_parquet(), MENDED, Decision(5, "exclude"))
    expected = frame.replace(612.5, 61.25).drop(2006)
    own = pd.read_parquet(io.BytesIO(exports.corrected_file(diagnosis)))
    plain = pd.read_csv(io.BytesIO(exports.cleaned_csv(diagnosis)), index_col="year")
    for found in (own, plain):
        pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize(
    ("cells", "typed", "stored"),
    [
        (pa.array([2**62 + 1, None] * 5), str(2**62 + 3), 2**62 + 3),
        (pa.array(X, pa.int8()), None, None),
        (pa.array([Decimal("1.10")] * 10), "2.5", Decimal("2.50")),
        (pa.array([Decimal(10**17)] * 10, pa.decimal128(20, 0)), "+" + "7" * 18, Decimal("7" * 18)),
        (pa.array([float("nan"), *Y[1:]], pa.float32()), "0.5", 0.5),
        (pa.array([date(2024, 1, 2)] * 10), "2025-03-04", date(2025, 3, 4)),
        (pa.array([True, False] * 5), "True", True),
        (pa.array(["a", "b"] * 5).dictionary_encode(), "c", "c"),
    ],
)
def test_a_parquet_correction_takes_its_columns_type(cells, typed, stored):
    pq.write_table(pa.table({"x": X, "y": Y, "a": cells}), file := io.BytesIO())
    written = corrected(file.getvalue(), Decision(3, "correct", "a", typed))
    column, expected = pq.read_table(io.BytesIO(written))["a"], cells.to_pylist()
    expected[3] = stored
    assert (column.type, repr(column.to_pylist())) == (cells.type, repr(expected))


def test_a_value_that_a_parquet_column_cannot_hold_is_refused():
    data = pd.DataFrame({"x": X, "y": Y}).to_parquet()
    with pytest.raises(InputError, match="“x” as int64"):
        corrected(data, Decision(3, "correct", "x", 4.5))


def test_pasted_cells_come_back_and_a_frame_has_no_file():
    text = lines("{}\t{}\t{}\n")
    assert exports.corrected_file(diagnose(read_pasted(text), "y")).decode() == text
    with pytest.raises(InputError, match="no file"):
        exports.corrected_file(diagnose(pd.DataFrame({"x": X, "y": Y}), "y"))
