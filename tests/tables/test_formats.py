"""Each format, the refusals, and real files."""

import gzip
import io
import pickle
import re
import zipfile
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from robust_core import InputError, diagnose
from robust_core.tables import grid, read_pasted, read_table
from robust_core.tables.formats import files, text

FRAME = pd.DataFrame(
    {
        "id": ["007", "012", "113"],
        "town": ["Zürich", "São Paulo", "Besançon"],
        "day": pd.to_datetime(["2024-01-02", "2024-03-04", "2024-05-06"]).as_unit("us"),
        "kg": [1.125, np.nan, 25.461],
        "crates": [3, 4, 5],
    }
)
CSV = FRAME.to_csv(index=False)
WRITERS = {
    "csv": lambda path: FRAME.to_csv(path, index=False),
    "csv.gz": lambda path: FRAME.to_csv(path, index=False),
    "tsv": lambda path: FRAME.to_csv(path, index=False, sep="\t"),
    "xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1),
    "ods": lambda path: FRAME.to_excel(path, index=False),
    "parquet": FRAME.to_parquet,
}


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file


def parquet(table, **settings):
    file = io.BytesIO()
    pq.write_table(table, file, **settings)
    return file


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_gives_the_same_frame_whatever_its_name(suffix, tmp_path):
    path = tmp_path / f"table.{suffix}"
    WRITERS[suffix](path)
    pd.testing.assert_frame_equal(read_table(path).frame, FRAME)
    table = pickle.loads(pickle.dumps(read_table(io.BytesIO(path.read_bytes()))))
    pd.testing.assert_frame_equal(table.frame, FRAME)
    assert table.original().shape == FRAME.shape
    assert read_table(path).name == path.name


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"]
)
def test_encodings(encoding):
    pd.testing.assert_frame_equal(read_table(io.BytesIO(CSV.encode(encoding))).frame, FRAME)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_signs_among_numbers_are_not_garbled(encoding):
    data = "depot;°C;price\n" + "".join(f"Öst;{i},5;1.{i}54,23€\n" for i in range(10))
    frame = read_table(io.BytesIO(data.encode(encoding))).frame
    assert frame.loc[0].to_dict() == {"depot": "Öst", "°C": 0.5, "price": 1054.23}


@pytest.mark.parametrize(
    ("encoding", "towns"),
    [
        ("cp1250", ["Łódź", "Poznań"]),
        ("cp1250", ["Plzeň", "České Budějovice"]),
        ("cp1251", ["Москва", "Казань"]),
        ("koi8-r", ["Москва", "Казань"]),
        ("euc-jp", ["東京", "さいたま", "横浜"]),
        ("cp932", ["東京", "さいたま"]),
        ("gb18030", ["北京", "广州", "哈尔滨"]),
        ("cp1252", ["Århus", "Tromsø"]),
        ("cp1252", ["Málaga", "A Coruña"]),
        ("cp1252", ["Forlì", "Città di Castello"]),
        ("cp1252", ["Île-de-France", "Sète"]),
        ("cp1252", ["m³", "µg", "½"]),
        ("cp1252", ["Köln", "charset=windows-1251"]),
        ("utf-8", ["Köln", "charset=windows-1252", "<meta charset=cp1251>"]),
    ],
)
@pytest.mark.parametrize("plain_rows", [0, 30_000])
def test_code_pages_are_recognised_wherever_their_letters_come(encoding, towns, plain_rows):
    text = "town,x\n" + "Bonn,12.5\n" * plain_rows + "".join(f"{town},1.5\n" for town in towns)
    frame = read_table(io.BytesIO(text.encode(encoding))).frame
    assert frame["town"][plain_rows:].tolist() == towns


def test_a_bad_byte_far_into_a_file_costs_one_letter():
    table = read_table(io.BytesIO(("town,x\n" + "Köln,1.5\n" * 50_000).encode() + b"Z\xfcrich,2\n"))
    assert set(table.frame["town"]) == {"Köln", "Z\ufffdrich"}
    assert [note.option for note in table.ambiguities] == ["encoding"]


def test_any_other_encoding_can_be_named():
    data = io.BytesIO("город,вес\nКазань,1\n".encode("cp1251"))
    assert read_table(data, encoding="cp1251").frame.to_dict("list") == {
        "город": ["Казань"],
        "вес": [1],
    }


def test_a_file_that_was_read_before_is_read_from_its_start():
    file = io.StringIO(CSV)
    assert len(read_table(file).frame) == len(read_table(file).frame) == 3


def test_gzip_of_several_members():
    data = gzip.compress(CSV[:70].encode()) + gzip.compress(CSV[70:].encode())
    pd.testing.assert_frame_equal(read_table(io.BytesIO(data)).frame, FRAME)


def test_the_first_sheet_with_a_table_is_chosen():
    rows = [["x", "y"]] + [[i, i * i] for i in range(30)]
    book = workbook(Cover=[["Report"], ["Year", 2024]], Lookup=rows, Data=rows, Old=rows[:20])
    book["Lookup"].sheet_state = "hidden"
    table = read_table(saved(book))
    assert (table.options.sheet, table.sheets) == ("Data", ["Cover", "Lookup", "Data", "Old"])
    assert len(read_table(saved(book), sheet="Old").frame) == 19
    with pytest.raises(InputError, match=r"no sheet “New”.*“Cover”"):
        read_table(saved(book), sheet="New")


def test_a_workbooks_own_numbers_are_never_ambiguous_and_keep_their_type():
    rows = [["Title"], [], ["a", "b", "c"], ["1,5", 1.125, date(2024, 1, 2)]]
    rows.append(["2,25", 25.461, datetime(2024, 1, 3, 9, 30)])
    table = read_table(saved(workbook(Data=rows)))
    assert table.frame[["a", "b"]].to_numpy().tolist() == [[1.5, 1.125], [2.25, 25.461]]
    assert table.original().to_numpy().tolist() == rows[3:]
    assert table.file_rows.tolist() == [4, 5]


def test_a_csv_that_a_spreadsheet_opened_into_one_column():
    book = workbook(Data=[[line] for line in CSV.splitlines()])
    pd.testing.assert_frame_equal(read_table(saved(book)).frame, FRAME)


def test_parquet_types():
    stored = pa.table({"price": [Decimal("1.50")], "day": [date(2024, 1, 2)], "tags": [["a"]]})
    frame = read_table(parquet(stored)).frame
    assert frame.iloc[0, :2].tolist() == [1.5, pd.Timestamp("2024-01-02")]
    assert frame["tags"].dtype == "str"


def test_parquet_rows_are_numbered_from_zero_and_a_named_index_is_a_column():
    assert list(read_table(parquet(pa.Table.from_pandas(FRAME.iloc[[2, 0, 1]]))).frame) == list(
        FRAME
    )
    frame = read_table(parquet(pa.Table.from_pandas(FRAME.set_index("id")))).frame
    assert frame["id"].to_dict() == {0: "007", 1: "012", 2: "113"}


def zipped(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\n ,\n,,\n", "empty"),
        (b"x,y\n", "no rows of data"),
        (b"%PDF-1.7 ...", "PDF"),
        (b'[{"x": 1}]', "JSON"),
        (bytes(range(256)) * 9, "encoding"),
        (gzip.compress(CSV.encode())[:-20], "gzip file is damaged"),
        (saved(workbook(Data=[[1]])).getvalue()[:-99], "workbook is damaged"),
        (saved(workbook(Data=[])).getvalue(), "empty"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "workbook is damaged"),
        (zipped("table.csv", CSV), "zip archive"),
        (b"PAR1 and no more", "Parquet file is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files_are_refused_with_the_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read_table(io.BytesIO(data))


def test_a_path_that_is_no_file(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="directory"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"sep": ";"}, "not a reading option"),
        ({"separator": "::"}, "one plain character"),
        ({"decimal": ";"}, "decimal mark"),
        ({"encoding": "klingon"}, "klingon"),
        ({"encoding": "ascii"}, "ascii"),
        ({"header_row": 99}, "nothing in that row"),
        ({"header_row": -1}, "whole number"),
        ({"first_row": 99}, "rows end at 4"),
        ({"header_row": 2, "first_row": 2}, "below the header"),
        ({"text_columns": ["weight"]}, "no column “weight”"),
    ],
)
def test_impossible_overrides(overrides, cause):
    with pytest.raises(InputError, match=cause):
        read_pasted(CSV, **overrides)


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize(
    ("module", "limit", "value", "cause"),
    [
        (files, "MAX_FILE_BYTES", 50, "bytes in the file"),
        (grid, "MAX_ROWS", 2, "rows"),
        (grid, "MAX_COLUMNS", 4, "columns"),
        (grid, "MAX_CELLS", 14, "cells"),
    ],
)
def test_limits(suffix, module, limit, value, cause, tmp_path, monkeypatch):
    path = tmp_path / f"table.{suffix}"
    WRITERS[suffix](path)
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(InputError, match=f"Too many {cause}"):
        read_table(path)


@pytest.mark.parametrize(
    "data",
    [
        gzip.compress(b"1,2\n" * 50_000),
        gzip.compress(b"1,2\n" * 1_000) * 50,
        zipped("xl/sharedStrings.xml", " " * 200_000),
        parquet(pa.table({"x": np.zeros(50_000)})).getvalue(),
        parquet(pa.table({"x": ["long " * 200] * 200})).getvalue(),
    ],
    ids=["gzip", "gzip members", "xlsx", "Parquet numbers", "Parquet text"],
)
def test_the_unpacked_size_is_limited(data, monkeypatch):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 100_000)
    with pytest.raises(InputError, match="unpacked"):
        read_table(io.BytesIO(data))


def test_two_cells_far_apart_are_refused_before_the_sheet_is_laid_out():
    book = workbook(Data=[[1]])
    book["Data"]["CQ1000000"] = 2
    with pytest.raises(InputError, match="Too many cells"):
        read_table(saved(book))


def test_an_ods_cell_repeated_past_the_limit_is_refused():
    row = '<table:table-row table:number-rows-repeated="1000000"><table:table-cell '
    row += 'table:number-columns-repeated="1000" office:value="1"/></table:table-row>'
    with pytest.raises(InputError, match="Too many cells"):
        read_table(io.BytesIO(zipped("content.xml", row)))


def test_a_line_longer_than_a_block_is_refused(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1_000)
    with pytest.raises(InputError, match="too long"):
        read_pasted("x,y\n1,2\n3," + "a" * 5_000 + "\n4,5\n")


@pytest.mark.parametrize("piece_bytes", [50, 333])
def test_a_file_split_in_pieces_reads_as_it_does_whole(piece_bytes, monkeypatch):
    rows = [f'{i},"a\nb",{i}.5' if i == 40 else f'{i},"a, b",{i}.5' for i in range(99)]
    data = "Title\nx,name,y\n" + "\n".join(rows) + "\nSource: us\n"
    whole = read_pasted(data)
    monkeypatch.setattr(text, "PIECE_BYTES", piece_bytes)
    pd.testing.assert_frame_equal(read_pasted(data).frame, whole.frame)
    assert read_pasted(data).file_rows.tolist() == list(range(3, 102))


def test_tables_stacked_in_a_sheet():
    rows = [["x", "y"], [1, 2], [3, 5], [4, 9]]
    file = saved(workbook(Data=[*rows, [], ["u", "v"], *rows[1:]], Other=rows))
    assert read_table(file).sheets == ["Data, table 1", "Data, table 2", "Other"]
    assert list(read_table(file, sheet="Data, table 2").frame) == ["u", "v"]
    with pytest.raises(InputError, match="no “Data, table 3”"):
        read_table(file, sheet="Data, table 3")


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_formulas_with_no_saved_value_are_named(engine):
    frame = pd.DataFrame({"x": range(9), "y": [f"=A{i + 2}*2" for i in range(9)]})
    frame.to_excel(file := io.BytesIO(), index=False, engine=engine)
    table = read_table(file)
    assert table.frame["y"].isna().all()
    assert "formulas in rows 2 to 10 have no saved value" in table.ambiguities[0]
    with pytest.raises(InputError, match="no saved value"):
        diagnose(table, "y")


def test_a_workbook_whose_directory_has_other_dates_than_its_parts():
    data = saved(workbook(Data=[["x", "y"], [1, 2]])).getvalue()
    redated = re.sub(rb"(?s)(PK\x01\x02.{8}).{4}", rb"\1\0\0!\0", data)
    assert read_table(io.BytesIO(redated)).frame.to_dict("list") == {"x": [1], "y": [2]}
