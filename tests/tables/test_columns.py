"""Numbers, dates and labels in their many spellings."""

import csv
import io
import pickle

import numpy as np
import pandas as pd
import pytest

from robust_core import InputError, diagnose
from robust_core.tables import as_table, read_pasted
from robust_core.tables.notes import reworded

NAN = float("nan")


def read_column(cells, separator=",", **overrides):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("n", "v"), *enumerate(cells)])
    return read_pasted(text.getvalue(), **overrides)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "-.5", "+2.", "1e3", "2.5E-1"], [1, -0.5, 2, 1000, 0.25]),
        (["1,234.5", "987", "1,234,567"], [1234.5, 987, 1234567]),
        (["1.234,5", "987", "1.234", "-0,5"], [1234.5, 987, 1234, -0.5]),
        (["1 234,5", "12\u00a0345", "1\u202f000"], [1234.5, 12345, 1000]),
        (["1'234.5", "12’345"], [1234.5, 12345]),
        (["12,34,567.5", "1,00,000"], [1234567.5, 100000]),
        (["0,125", "1,250", "2,500"], [0.125, 1.25, 2.5]),
        (["$1,200.50 ", "-$3", "$-4", "($5.25)", " $ -   ", "7"], [1200.5, -3, -4, -5.25, NAN, 7]),
        (["12,50 €", "1.200,00 €", "-3 €"], [12.5, 1200, -3]),
        (["R$ 1,50", "R$ 20,00"], [1.5, 20]),
        (["CHF 1.50", "CHF 20"], [1.5, 20]),
        (["12%", "4.5 %", "-1%"], [12, 4.5, -1]),
        (["12 kg", "4.5kg", "3"], [12, 4.5, 3]),
        (["12 m²", "45 m²"], [12, 45]),
        (["−3", "–4.5", "(2)", "7-"], [-3, -4.5, -2, -7]),
        (["8.1*", "3#", "2"], [8.1, 3, 2]),
        (["1,234[3]", "8.5 p", "2 (e)", "7.5[note 1]"], [1234, 8.5, 2, 7.5]),
        (["1.5D+02", "2.5d-01"], [150, 0.25]),
        (["１２．５", "3", "4"], [12.5, 3, 4]),
        (["'12.5", "3", "4"], [12.5, 3, 4]),
        (["1.5", "2,5", "3.25", "4.75"], [1.5, 2.5, 3.25, 4.75]),
        (["1.125"] * 30 + ["2,5"], [1.125] * 30 + [2.5]),
        (["1", "NA", "n/a", "?", "-", "#DIV/0!", "NULL", "nan", " ", "2"], [1, *[NAN] * 8, 2]),
        (["01", "02", "12", "01"], [1, 2, 12, 1]),
        (
            ["1741000000386000001", "1741000000386000002"],
            [1741000000386000001, 1741000000386000002],
        ),
    ],
)
def test_numbers(cells, values):
    table = read_column(cells)
    np.testing.assert_array_equal(table.frame["v"], values)
    assert not table.stray
    assert table.original()["v"].tolist() == cells


@pytest.mark.parametrize(
    "word", ["heavy", "<0.5", "about 12", "12 lb", "inf", "1e999", "1.2.3", "1,23,4", "0x1A", "3-4"]
)
@pytest.mark.parametrize("rows", [3, 2000])
def test_a_stray_word_is_reported_as_that_cell(word, rows):
    cells = [str(i) for i in range(rows)]
    cells.insert(rows - 1 if rows < 10 else 1234, word)
    table = read_column(cells)
    assert table.frame["v"].dropna().tolist() == list(range(rows))
    assert table.stray == [(cells.index(word), "v", word)]
    assert any(word in note and f"row {cells.index(word) + 2}" in note for note in table.notes)


def test_whole_numbers_among_which_lettered_ones_recur_are_labels():
    subjects = [*map(str, range(100, 140)), "207a", "207b"] * 3
    table = read_column(subjects)
    assert (table.frame["v"].tolist(), table.stray) == (subjects, [])


def test_another_unit_than_the_columns_is_stray():
    assert read_column(["12 kg", "3 kg", "500 g", "4 kg"]).stray == [(2, "v", "500 g")]


def test_a_frequent_remark_leaves_measurements_numeric():
    table = read_column([f"{i}.5" for i in range(20)] + ["<LOD"] * 15)
    assert (table.frame["v"].count(), len(table.stray)) == (20, 15)


@pytest.mark.parametrize(
    ("cells", "separator", "values", "other_mark", "other_values"),
    [
        (["1,250", "12,500"], ",", [1250, 12500], ",", [1.25, 12.5]),
        (["1,250", "12,500"], "\t", [1250, 12500], ",", [1.25, 12.5]),
        (["1,250", "12,500"], ";", [1.25, 12.5], ".", [1250, 12500]),
        (["1.250", "12.500"], ";", [1.25, 12.5], ",", [1250, 12500]),
        (["1.250", "987"], ";", [1250, 987], ".", [1.25, 987]),
    ],
)
def test_ambiguous_numbers_are_named_with_their_override(
    cells, separator, values, other_mark, other_values
):
    table = read_column(cells, separator)
    assert table.frame["v"].tolist() == values
    assert any("ambiguous" in note and f"decimal to “{other_mark}”" in note for note in table.notes)
    assert read_column(cells, separator, decimal=other_mark).frame["v"].tolist() == other_values


def test_other_columns_settle_an_ambiguous_one():
    assert read_pasted("a\tb\n1,5\t1,250\n2,25\t3,500\n").frame["b"].tolist() == [1.25, 3.5]


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%y",
     "%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%A, %B %d, %Y", "%d%b%Y", "%Y年%m月%d日", "%Y-%b-%d"],
)  # fmt: skip
@pytest.mark.parametrize("clock", ["", " %H:%M:%S", " %I:%M:%S %p", "T%H:%M:%S.%fZ", ", %H:%M:%S"])
def test_dates(spelling, clock):
    moments = pd.to_datetime(["2023-12-31 00:05:09", "2024-02-01 12:30:00", "2024-02-29 23:59:59"])
    expected = moments if clock else moments.normalize()
    assert read_column(moments.strftime(spelling + clock)).frame["v"].tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        (["2024-01", "2024-11"], ["2024-01-01", "2024-11-01"]),
        (["Jan 2024", "Nov-24"], ["2024-01-01", "2024-11-01"]),
        (["2024Q1", "Q3 2024", "2024M05"], ["2024-01-01", "2024-07-01", "2024-05-01"]),
        (
            ["5. März 2024", "March 6th, 2024", "2024-3-7"],
            ["2024-03-05", "2024-03-06", "2024-03-07"],
        ),
        (
            ["5 марта 2024", "6 października 2024", "7 févr. 2024"],
            ["2024-03-05", "2024-10-06", "2024-02-07"],
        ),
        (["2024-03-05T01:00+01:00", "5 Mar 2024 19:00 -0500"], ["2024-03-05", "2024-03-06"]),
        (["2024-03-05", "n/a", "", "2024-03-06"], ["2024-03-05", None, None, "2024-03-06"]),
    ],
)
def test_periods_languages_and_zones(cells, dates):
    np.testing.assert_array_equal(read_column(cells).frame["v"], pd.to_datetime(dates))


def test_an_impossible_date_is_stray():
    assert read_column(["28/02/2023", "30/02/2023", "01/03/2023"]).stray == [(1, "v", "30/02/2023")]


TWO_WAY = pd.DataFrame(
    {
        "day": [f"{1 + 5 * i % 12:02}/{1 + i % 4:02}/2024" for i in range(12)],
        "x": range(12),
        "y": [3 * i + i % 5 for i in range(12)],
    }
)


@pytest.mark.parametrize(
    "read", [as_table, lambda frame, **options: read_pasted(frame.to_csv(index=False), **options)]
)
def test_dates_that_read_both_ways_are_not_used_until_the_user_says_which(read):
    table = read(TWO_WAY)
    with pytest.raises(InputError, match=r"“day”.*6 February 2024 or 2 June 2024.*day_first"):
        diagnose(table, "y")
    assert diagnose(table, "y", ["x"]).cleaned()["day"].equals(TWO_WAY["day"])
    for day_first, month in ((True, 2), (False, 6)):
        settled = diagnose(read(TWO_WAY, day_first=day_first), "y").table
        assert (settled.frame["day"][1].month, settled.ambiguities) == (month, [])


@pytest.mark.parametrize(
    ("text", "month"),
    [("a,x\n01.02.2024,1\n03.04.2024,2\n", 2), ("a,b\n01/02/2024,12/31/2024\n03/04/2024,\n", 1)],
    ids=["points", "another column"],
)
def test_the_file_may_settle_the_order(text, month):
    table = read_pasted(text)
    assert (table.frame["a"][0].month, table.ambiguities) == (month, [])


def test_a_typed_date_that_reads_both_ways_is_refused():
    with pytest.raises(InputError, match="write 2024-02-01 or 2024-01-02"):
        read_column(["2024-03-05", "2024-03-06"]).read_typed("v", "01/02/2024")


def test_notes_are_sentences_that_know_their_option():
    note = pickle.loads(pickle.dumps(read_pasted("Title\nx,y\n1,2\n").notes[0]))
    assert note == f"{note.fact}; set header_row to change that."
    assert reworded(InputError(note), str.upper) == note.replace("header_row", "HEADER_ROW")


@pytest.mark.parametrize("first", [2**53, 10**19 - 9])
def test_long_ids_keep_their_digits_beside_a_blank(first):
    cells = [str(first + 1), "", str(first + 2), "NA"]
    assert read_column(cells).frame["v"].dropna().tolist() == [first + 1, first + 2]


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y"])
def test_even_spacing_settles_the_firsts_of_the_months(spelling):
    months = pd.date_range("2022-01-01", periods=30, freq="MS")
    assert read_column(months.strftime(spelling)).frame["v"].tolist() == months.tolist()


@pytest.mark.parametrize(
    "cells",
    [
        ["00314", "00316", "10318"],
        ["01", "02", "03"],
        ["123456789012345678901234", "123456789012345678901235"],
        ["A12", "A13", "A14"],
        ["1-105", "18-428", "1-41"],
        ["0", "1", "2", "3+"] * 5,
        ["1st", "2nd", "3rd"] * 3,
        ["1A", "1B", "2A", "2B"] * 3,
        ["1A", "2A", "3A", "4A", "5A", "6A", "7A", "1B", "2B", "3B", "4B", "5B", "6B", "7B"],
        ["None", "Some", "Unknown"],
        ["EU", "NA", "APAC"],
        ["+", "-", "+"],
        ["AA", "Aa", "aa"] * 3,
        ["aB3", "Ab3", "xY9", "q71", "z00", "k2k"],
        ["May", "June", "July"],
    ],
)
def test_labels_stay_as_they_are(cells):
    assert read_column(cells).frame["v"].tolist() == cells


def test_labels_that_differ_in_case_or_spacing_are_one():
    table = read_column(["São Paulo", "São Paulo", " SÃO  PAULO", "Sa\u0303o Paulo.", "Rio", "N/A"])
    assert table.frame["v"].fillna("").tolist() == ["São Paulo"] * 4 + ["Rio", ""]


def test_overrides_choose_a_columns_type():
    assert read_column(["007", "012"], number_columns=["v"]).frame["v"].tolist() == [7, 12]
    assert read_column(["1.50", "NA"], text_columns="v").frame["v"].tolist() == ["1.50", "NA"]


def test_a_value_in_an_otherwise_empty_long_column_is_found():
    cells = [""] * 3000
    cells[1234] = "2.5"
    assert read_column(cells).frame["v"].dropna().to_dict() == {1234: 2.5}


def test_a_frame_keeps_its_index_and_is_not_changed():
    frame = pd.DataFrame(
        {0: [1.0, np.inf, 3.0], "kg": [1, "oops", 2.5], "shift": pd.Categorical([1, 2, 1])},
        index=list("abc"),
    )
    before = frame.copy()
    table = as_table(frame)
    assert table.stray == [("b", "0", "inf"), ("b", "kg", "oops")]
    assert table.frame["kg"].dropna().to_dict() == {"a": 1.0, "c": 2.5}
    assert table.frame["shift"].dtype == "category"
    assert table.original().loc["b", "kg"] == "oops"
    pd.testing.assert_frame_equal(frame, before)


def test_thousands_of_dollars_are_not_ambiguous():
    table = read_column(["$520,400", "$98,000", "$310,250"])
    assert (table.frame["v"][0], table.ambiguities) == (520_400, [])
