"""One small table, saved in many ways, always reads the same."""

import pandas as pd
import pytest

from robust_core import InputError
from robust_core.tables import read_pasted

HEADER = "depot,kg,cost\n"
ROWS = "North,12.5,30\nSouth,8.25,21\nNorth,40.5,88\nEast,3.75,12\nSouth,22.0,51\nEast,17.5,44\n"
CLEAN = HEADER + ROWS
EXPECTED = pd.DataFrame(
    {
        "depot": ["North", "South", "North", "East", "South", "East"],
        "kg": [12.5, 8.25, 40.5, 3.75, 22.0, 17.5],
        "cost": [30, 21, 88, 12, 51, 44],
    }
)


def each_line(template, text=CLEAN):
    return "".join(template.format(*line.split(",")) + "\n" for line in text.splitlines())


def after_third_row(lines):
    return CLEAN.replace("East,3.75", lines + "East,3.75")


SAME_TABLE = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs with decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "spaces with decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "bars": CLEAN.replace(",", "|"),
    "single spaces": CLEAN.replace(",", " "),
    "aligned": each_line("  {:<8}{:>7}{:>6}"),
    "aligned with tabs": each_line("{}\t\t{}\t{}"),
    "spaces and quotes": each_line('"{}" {} {}'),
    "space after the comma": CLEAN.replace(",", ", "),
    "space before a quote": each_line('"{}", "{}", "{}"'),
    "all quoted": each_line('"{}","{}","{}"'),
    "single quotes": each_line("'{}',{},{}").replace(",kg,cost", ",'kg','cost'"),
    "whole lines quoted": each_line('"{},{},{}"'),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "doubled carriage returns": CLEAN.replace("\n", "\r\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "DOS end mark": CLEAN + "\x1a",
    "byte-order mark": "\ufeff" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separators": each_line("{},{},{},"),
    "trailing separator in the data only": HEADER + each_line("{},{},{},", ROWS),
    "trailing separator in the header only": "depot,kg,cost,\n" + ROWS,
    "empty columns": each_line(",{},,{},{}"),
    "markdown": "```\n| depot | kg | cost |\n|---|--:|:-:|\n"
    + each_line("| {} | {} | {} |", ROWS)
    + "```",
    "underlined header": "depot kg cost\n----- -- ----\n" + ROWS.replace(",", " "),
    "empty rows": "\n\n" + after_third_row("\n,,\n   \n") + ",,\n\n",
    "title": "Deliveries in March\n\n" + CLEAN,
    "padded title": "Deliveries,,\n,,\n" + CLEAN,
    "title with commas": "Deliveries, by depot, in March\n" + CLEAN,
    "title with a year": "Deliveries, 2024\n" + CLEAN,
    "title with a lone quote": '"Deliveries of 12 pipes\n' + CLEAN,
    "title above spaces": "Deliveries in March\n" + CLEAN.replace(",", " "),
    "metadata": "Exported,2024-03-01\nRows,6\nVersion,2.1\n\n" + CLEAN,
    "metadata without a gap": "Operator,Kim\nRows,6\n" + CLEAN,
    "long preamble": "".join(f"# note {i}, on the method\n" for i in range(300)) + CLEAN,
    "long metadata": "".join(f"setting {i},{i}\n" for i in range(8)) + "\n" + CLEAN,
    "commented header": "# made by a script\n# " + CLEAN.replace(",", " "),
    "commented header with commas": "# " + CLEAN,
    "header after a keyword": "Data: " + CLEAN.replace(",", " "),
    "labelled lines": "Series:     D1\nAge:        16 and over\nUnit:   kg\n\n" + CLEAN,
    "group names": ",load,price\n" + CLEAN,
    "group names in full": "where,numbers,numbers\n" + CLEAN,
    "units": HEADER + ",kg,EUR\n" + ROWS,
    "units in brackets": HEADER + "[-],[kg],[€]\n" + ROWS,
    "field formats": HEADER + "5s,14n,10n\n" + ROWS,
    "descriptions": HEADER + "Where it left,Weight of the load,What we charged\n" + ROWS,
    "units and formats": HEADER + "name,kilo,Euro\n,Avg,Sum\n" + ROWS,
    "title wider than the table": "TOA5,yard,CR1000,12342,Hourly\n" + CLEAN,
    "capitalised title with commas": "Deliveries, Depots, March\n" + CLEAN,
    "prose in cells": "Lots of people,,\nwrite,,notes\nat,the top,\n" + CLEAN + "and,,\n,below,\n",
    "names set over their columns": "#" + each_line("{:>8}{:>8}{:>8}")[1:],
    "indented comment": after_third_row("  # checked\n"),
    "repeated header and units": HEADER + ",kg,EUR\n" + after_third_row(HEADER + ",kg,EUR\n")[14:],
    "total before a typing error": CLEAN + "Total,1045,246\n",
    "types": HEADER + "text,number,number\n" + ROWS,
    "comment between rows": after_third_row("# checked, twice\n"),
    "repeated header": after_third_row(HEADER),
    "source": CLEAN + "Source: our own records\n",
    "padded source": CLEAN + "Source: our own records,,\n",
    "footer with a number": CLEAN + "\nRows exported,6\n",
    "footer of one word": CLEAN + "Confidential\n",
    "footer with commas": CLEAN + "Prices exclude tax, fuel and tolls\n",
    "row count": CLEAN + "\n(6 rows affected)\n",
    "second table": CLEAN + "\ndriver,age,trips\nKim,41,12\n",
    "total": CLEAN + "Total,104.5,246\n",
    "total of one column": CLEAN + "TOTAL:,,246\n",
    "total after a gap": CLEAN + "\nGrand total,104.5,246\n",
    "outdated total": CLEAN + "Total,99,200\n",
    "total without a label": CLEAN + ",104.5,246\n",
    "total in another language": CLEAN + "Yhteensä,104.5,246\n",
    "total on top": HEADER + "All depots,104.5,246\n" + ROWS,
    "subtotals": after_third_row("Subtotal,61.25,139\n") + "Subtotal,43.25,107\nTotal,104.5,246\n",
    "statistics": CLEAN + "Mean,17.42,41\nMax,40.5,88\nn,6,6\n",
    "total and source": CLEAN + "Total,104.5,246\n\nSource: our own records\n",
}


@pytest.mark.parametrize("way", SAME_TABLE)
def test_every_way_of_saving_gives_the_same_table(way):
    table = read_pasted(SAME_TABLE[way])
    pd.testing.assert_frame_equal(table.frame, EXPECTED)
    assert not table.stray


@pytest.mark.parametrize("way", SAME_TABLE)
def test_the_decisions_reproduce_the_table_as_overrides(way):
    decided = read_pasted(SAME_TABLE[way]).options.chosen()
    pd.testing.assert_frame_equal(read_pasted(SAME_TABLE[way], **decided).frame, EXPECTED)


def test_a_clean_file_needs_no_notes():
    assert read_pasted(CLEAN).notes == []


def test_file_rows_are_those_of_the_editor_and_the_notes_name_all_others():
    table = read_pasted(
        "Title\n\n" + after_third_row("\n# why\n") + "Total,104.5,246\nSource: us\n"
    )
    assert table.file_rows.tolist() == [4, 5, 6, 9, 10, 11]
    for row in (1, 7, 8, 12, 13):
        assert any(f"row {row}" in note for note in table.notes)


DATA_ROWS = {
    "label only": "West,,",
    "known label only": "North",
    "short": "West,3.5",
    "all missing": "NA,NA,NA",
    "dashes": "-,-,-",
    "stray word": "West,heavy,12",
    "stray words only": "South,heavy,dear",
    "a person called Max": "Max,14.5,33",
    "a person called Max with the most": "Max Born,99.5,133",
    "a person called Max with a gap": "Max,,33",
    "a company called Total": "Total Energies,14.5,33",
    "hash in the label": "#7,14.5,33",
    "long label": "Depot on the far side of the river,14.5,33",
    "a rating of Average": "Average,14.5,33",
    "a company called just Total": "Total,14.5,33",
    "a code N": "N,14.5,33",
    "pending": "West,pending,tbd",
    "a label like a note": "Source Water,7.5,",
    "a long name": "Saint Vincent and the Grenadines,,",
    "words for every value": "S9,error,timeout",
    "no label": ",14.5,33",
}


@pytest.mark.parametrize("kind", DATA_ROWS)
@pytest.mark.parametrize("position", [0, 3, 6])
def test_odd_rows_of_data_are_kept(kind, position):
    lines = ROWS.splitlines()
    lines.insert(position, DATA_ROWS[kind])
    frame = read_pasted(HEADER + "\n".join(lines)).frame
    others = frame.drop(position).reset_index(drop=True)
    pd.testing.assert_frame_equal(others, EXPECTED, check_dtype=False)


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (ROWS, ["0", "1", "2"], 6),
        ("A title\n" + ROWS, ["0", "1", "2"], 6),
        ("1,2\n2,4\n3,6\n6,12\n", ["0", "1"], 4),
        ("1,2,3\n2,4,5\n3,1,4\n4,3,2\n", ["0", "1", "2"], 4),
        ("2,oops\n1,3.5\n3,4.5\n4,1.5\n", ["0", "1"], 4),
        ("Quarterly report\ndepot cost\nA 1\nB 2\n", ["depot", "cost"], 2),
        ("A,1\nB,oops\nC,3\nD,4\n", ["0", "1"], 4),
        ("name,kg\nAda,oops\nBo,3\nCy,4\nDi,5\n", ["name", "kg"], 4),
        ("x,x,,x (2)\n1,2,3,4\n5,6,7,8\n", ["x", "x (3)", "2", "x (2)"], 2),
        ("x,y,y\n1,2,3\n5,6,7\n", ["x", "y", "y (2)"], 2),
        ("land,2019,2020\nA,2100,1900\nB,1500,2500\nC,1800,1700\n", ["land", "2019", "2020"], 3),
        ("land,1990,2005,2020\nA,1,2,3\nB,4,5,6\nC,3,1,2\n", ["land", "1990", "2005", "2020"], 3),
        ("land,2021,2020\nA,1,2\nB,4,5\nC,3,1\n", ["land", "2021", "2020"], 3),
        ("id,kg\n1,2.5\n2,3.5\n(2 rows)\n", ["id", "kg"], 2),
        ("A,1990,1995\nB,1984,2001\nC,2003,2010\n", ["0", "1", "2"], 3),
        ("a\nb\nc\nd\ne\nname,kg\nAda,1\nBo,oops\nCy,3\nDi,4\n", ["name", "kg"], 4),
        ("id,a,b\nA,1,\nB,,2\nC,3,\nD,err,err\nE,4,5\nF,6,7\n", ["id", "a", "b"], 6),
        ("x,y\n2,-1\n-2,2\n1,1\n-1,-2\n1,1\n1,1\n", ["x", "y"], 6),
        ("0,1,2\n1,A,2\n0,B,3\n2,C,1\n", ["0", "1", "2"], 3),
        ('"x" "kind"\n"3" 1.5 "a"\n"7" 2.5 "b"\n', ["0", "x", "kind"], 2),
        ("id,a,b\n\nA,1,2\n\nB,3,4\n\nC,5,6\n\nD,7,\n", ["id", "a", "b"], 4),
        (CLEAN + "\nNorth,err,err\nWest,1.5,2\n", ["depot", "kg", "cost"], 8),
        ("id,400,410\n1,0.1,0.2\n2,0.3,0.1\n3,0.2,0.4\n", ["id", "400", "410"], 3),
        ("0,1,2\n0.5,1.2,2.2\n0.1,0.7,1.9\n0.3,1.1,2.4\n", ["0", "1", "2"], 3),
        (",0\n0,1.5\n1,2.5\n2,0.5\n", ["0 (2)", "0"], 3),
        ("site,2024-01-01,2024-02-01\nA,1,2\nB,3,4\n", ["site", "2024-01-01", "2024-02-01"], 2),
        ("name,100m,200m\nA,11.1,22.4\nB,10.9,22.0\n", ["name", "100m", "200m"], 2),
        ("Na,K,Ca\n1,2,3\n4,5,6\n", ["Na", "K", "Ca"], 2),
        ("Soil samples\nNa,K\n1,2\n4,5\n", ["Na", "K"], 2),
        (
            "id,men,,women,\n,mean,sd,mean,sd\n1,2,3,4,5\n2,3,4,5,6\n",
            ["id", "men mean", "men sd", "women mean", "women sd"],
            2,
        ),
        ('"net\nweight",cost\n1,2\n3,4\n', ["net weight", "cost"], 2),
        ('"x" "y"\n"a" 1 2\n"b" 3 4\n', ["0", "x", "y"], 2),
        ("x,y\n1,0.5,2\n2,0.7,4\n3,0.1,9\n", ["0", "x", "y"], 3),
        ("name,town\nAda,Bath\nBo,York\n", ["name", "town"], 2),
        ("weight\n1,5\n2,25\n3\n", ["weight"], 3),
        ("net weight\n1.5\n2.25\n", ["net weight"], 2),
        ("Title\nn kg\n37,703 297.9\n52,412 296.9\n3,602 303.7\n", ["n", "kg"], 3),
        ("x,y\nscore,score\n1,2\n3,5\n4,1\n", ["x", "y"], 3),
        ("x,y\npending,pending\n1,2\n3,5\n4,1\n", ["x", "y"], 4),
        (
            "id,mean,25%,50%,75%\nA,1.5,7.5,3.5,2.5\nB,2.5,1.5,8.5,4.5\n",
            ["id", "mean", "25%", "50%", "75%"],
            2,
        ),
        (
            "subject,0,0.5,2,24\nS1,1.5,9.1,4.2,1.1\nS2,0.5,8.2,5.5,2.5\n",
            ["subject", "0", "0.5", "2", "24"],
            2,
        ),
        ("Land,2000,2019\nPeru,1999.5,2100.5\nChad,2050.5,1990.5\n", ["Land", "2000", "2019"], 2),
        ("# of items,x\n1,2\n3,5\n", ["# of items", "x"], 2),
        ("pb,cd\n" + "1.5,2\n" * 9 + "error,timeout\n" + "2.5,3\n" * 9, ["pb", "cd"], 19),
        (
            "tube,dose,y\n" + "".join(f"T{d},{d},{d}0\n" for d in (1, 1, 2, 4, 8, 16, 32)),
            ["tube", "dose", "y"],
            7,
        ),
        ("y,week\ny,0\nn,2\ny,4\n", ["y", "week"], 3),
        (",1,2,3,4\nA,3,1,2,5\nB,1,4,4,2\nC,2,2,3,1\n", ["0", "1", "2", "3", "4"], 3),
        ("Plate 1\n,1,2,3,4\nA,310,120,,\nB,150,480,,\n", ["0", "1", "2", "3", "4"], 2),
        ("order,kg\n1,19.5,0\n2,8.8,1\n3,2.5,0\n", ["order", "kg", "2"], 3),
        ("kg;cost\n19,5;3;0\n8,8;4;1\n2,5;5;0\n", ["kg", "cost", "2"], 3),
        (
            "Oil\nKey,RWTC\nDate,Spot price per barrel\n2020-01-01,1\n2021-01-01,2\n",
            ["Date", "Spot price per barrel"],
            2,
        ),
        ("area,crime,\n,,rate\nA,10,1.5\nB,20,2.5\n", ["area", "crime", "crime rate"], 2),
        (
            "#       decimal  monthly  no. of\n#          date  average    days\n"
            " 1958  1958.202   315.70      28\n 1959  1959.287   317.45      30\n",
            ["0", "decimal date", "monthly average", "no. of days"],
            2,
        ),
        ("x,y\n1,2\n", ["x", "y"], 1),
        ("Operator,Kim\nSamples,3\n\nname,kg\nA,1\nB,2\nC,3\n", ["name", "kg"], 3),
        ("Samples,3\nRate,10\nt,v\n0,1.5\n1,2.5\n2,3.5\n3,1\n", ["t", "v"], 4),
    ],
)
def test_headers(text, names, rows):
    frame = read_pasted(text).frame
    assert (list(frame.columns), len(frame)) == (names, rows)


@pytest.mark.parametrize(
    "text",
    [
        "town        people   area\n"
        "New York      8.3     784\n"
        "Oslo                  454\n"
        "San Jose      1.0     466\n"
        "Rome          2.8    1285\n",
        'town people area\n"New York" 8.3 784\nOslo NA 454\n"San Jose" 1.0 466\nRome 2.8 1285\n',
        "town people area\nNew York 8.3 784\nOslo - 454\nSan Jose 1.0 466\nRome 2.8 1285\n",
    ],
)
def test_names_with_spaces_and_gaps_between_blanks(text):
    frame = read_pasted(text).frame
    assert frame["town"].tolist() == ["New York", "Oslo", "San Jose", "Rome"]
    assert frame["people"].fillna(0).tolist() == [8.3, 0, 1.0, 2.8]
    assert frame["area"].tolist() == [784, 454, 466, 1285]


def test_a_name_of_two_words_does_not_make_up_for_an_empty_cell():
    text = "town        people   area\nNew York              784\nOslo           0.7    454\n"
    frame = read_pasted(text + "Rome           2.8   1285\n").frame
    assert frame.fillna(0).loc[0].tolist() == ["New York", 0, 784]


def test_aligned_header_with_spaces_in_its_names():
    frame = read_pasted("Air flow  Water temp\n      80          27\n      62          24\n").frame
    assert frame.to_dict("list") == {"Air flow": [80, 62], "Water temp": [27, 24]}


@pytest.mark.parametrize(
    ("line", "cells"),
    [("Leeds, West,3.5,9", ["Leeds, West", 3.5, 9]), ("West,1,203.5,9", ["West", 1203.5, 9])],
)
def test_an_unquoted_comma_does_not_shift_the_row(line, cells):
    assert read_pasted(after_third_row(line + "\n")).frame.loc[3].tolist() == cells


def test_a_row_with_cells_that_cannot_be_placed_is_kept_and_reported():
    table = read_pasted(after_third_row("West,3,5,9\n"))
    assert table.frame.loc[3, ["kg", "cost"]].isna().all()
    assert table.stray == [(3, "kg", "3,5,9")]


def test_unquoted_decimal_commas_throughout_are_refused():
    with pytest.raises(InputError, match="more cells in rows 2 to 7"):
        read_pasted(CLEAN.replace(".", ","))


@pytest.mark.parametrize(
    "text", [CLEAN.replace("South,8", '"South,8'), CLEAN.replace("East", '"East')]
)
def test_an_open_quote_swallows_no_rows(text):
    assert read_pasted(text).frame["cost"].tolist() == EXPECTED["cost"].tolist()


def test_a_line_break_in_a_quoted_cell_is_not_a_row():
    table = read_pasted(CLEAN.replace("South,8", '"South, by\nthe river",8'))
    assert table.frame.loc[1, "depot"] == "South, by\nthe river"
    assert table.file_rows.tolist() == [2, 3, 4, 5, 6, 7]


def test_an_open_quote_does_not_spoil_a_rightful_line_break():
    text = CLEAN.replace("South,8", '"South,8').replace("East,17", '"East, by, the\nriver",17')
    frame = read_pasted(text).frame
    assert frame["depot"].iloc[[1, 5]].tolist() == ['"South', "East, by, the\nriver"]


def test_total_as_a_level_of_a_category_is_data():
    text = "year,sex,n\n" + "".join(
        f"{y},M,{y - 7}\n{y},F,7\n{y},Total,{y}\n" for y in (20, 21, 22)
    )
    assert len(read_pasted(text).frame) == 9


@pytest.mark.parametrize(
    ("overrides", "rows"),
    [
        ({"keep_totals": True}, [3, 4, 5, 6, 7, 8, 9]),
        ({"first_row": 5, "last_row": 6}, [5, 6]),
        ({"header_row": 4}, [5, 6, 7, 8]),
        ({"header_row": 0, "first_row": 2, "last_row": 4}, [2, 3, 4]),
        ({"last_row": 10, "keep_totals": True}, [3, 4, 5, 6, 7, 8, 9, 10]),
    ],
)
def test_overrides_choose_the_rows(overrides, rows):
    table = read_pasted(f"Title\n{CLEAN}Total,104.5,246\nSource: us\n", **overrides)
    assert table.file_rows.tolist() == rows
    assert table.overrides.chosen() == overrides


@pytest.mark.parametrize("remarks", [["<LOD"], ["<LOD", "<0.5"], ["<0.1", "<0.2", "<0.5"]])
def test_readings_below_the_limit_at_the_top_are_not_a_header(remarks):
    signals = [*remarks, 10.2, 20.1, 39.7, 60.5, 80.1, 99.8, 120.3]
    table = read_pasted("conc,signal\n" + "".join(f"{n},{s}\n" for n, s in enumerate(signals)))
    assert list(table.frame["conc"]) == list(range(len(signals)))
    assert [cell.text for cell in table.stray] == remarks


def test_a_header_one_name_short_can_be_read_the_other_way():
    text = "x,y\n1,0.5,2\n2,0.7,4\n3,0.1,9\n"
    assert [note.option for note in read_pasted(text).notes if note.option] == ["row_names"]
    assert read_pasted(text, row_names=False).frame["x"].tolist() == [1, 2, 3]


PLATE = ",1,2,3,4\nA,310,120,97,55\nB,150,480,66,71\nC,200,130,81,90\n"
YEARS = "land,2019,2020\nPeru,1.5,2.5\nChad,3.5,1.25\nCuba,2.75,4.5\n"
DRIVERS = "driver,age\nKim,41\nLee,35\nAda,29\nBo,52\n"


@pytest.mark.parametrize(
    ("first", "between", "second"),
    [
        (CLEAN, "\n", CLEAN),
        (CLEAN, ",,\nApril,,\n", CLEAN),
        (CLEAN, "April\n", CLEAN),
        (CLEAN + "Total,104.5,246\n", "\nDrivers\n\n", DRIVERS),
        (DRIVERS, "\n", CLEAN),
        (PLATE, "\nPlate,2\n", PLATE),
        (PLATE, "Plate 2\n", PLATE),
        (YEARS, "\n", YEARS.replace("2019,2020", "2021,2022")),
        (YEARS, "", YEARS.replace("2019,2020", "2021,2022")),
        (CLEAN, "", DRIVERS),
        ("a,b\n1,2\n3,5\n4,9\n", "", "a,d\n7,1\n8,3\n5,2\n"),
        (HEADER + ROWS * 300, "\n", "depot,km,toll\n" + ROWS * 200),
    ],
)
def test_stacked_tables_are_offered_like_sheets(first, between, second):
    text = first + between + second
    table = read_pasted(text)
    assert table.sheets == ["table 1", "table 2"]
    pd.testing.assert_frame_equal(table.frame, read_pasted(first).frame)
    other = read_pasted(text, sheet="table 2")
    pd.testing.assert_frame_equal(other.frame, read_pasted(second).frame)
    by_row = read_pasted(text, header_row=other.options.header_row)
    pd.testing.assert_frame_equal(by_row.frame, other.frame)


@pytest.mark.parametrize("way", [way for way in SAME_TABLE if way != "second table"])
def test_titles_and_metadata_are_not_tables(way):
    assert read_pasted(SAME_TABLE[way]).sheets == []


def test_any_number_of_subtotals():
    groups = "".join(f"a,{i + 1},3\nb,2,{i}\nSubtotal,{i + 3},{i + 3}\n" for i in range(3_000))
    assert len(read_pasted("n,x,y\n" + groups).frame) == 6_000


@pytest.mark.parametrize("rows", [2_000, 30_000])
def test_an_open_quote_in_a_long_file(rows):
    table = read_pasted(CLEAN.replace("South,8", '"South,8') + ROWS * rows)
    assert len(table.frame) == 6 * (rows + 1)
