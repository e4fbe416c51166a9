"""Whatever the bytes, the reader gives a consistent table or a refusal in its own words."""

import io
import traceback
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from robust_core import InputError
from robust_core.tables import as_table, read_pasted, read_table

PIECES = [
    *[",", ";", "\t", " ", "\n", "\r", '"', "'", "|", "#", "\0", "\ufeff", "\u2028", "sep="],
    *["1", "2.5", "1,234", "007", "9" * 30, "1e308", "1e999", "٣", "²", "１", "$", "%", "(", "*"],
    *[
        "x",
        "kg",
        "NA",
        "-",
        "---",
        "Total",
        "Mean",
        "01/02/2024",
        "2024-13-01",
        " 25:61",
        "Q0 2024",
    ],
]
TEXTS = st.lists(st.sampled_from(PIECES + [",", "\n", "1", "2.5"] * 5), max_size=40).map("".join)


def check(data, **overrides):
    try:
        table = read_table(io.BytesIO(data), **overrides)
    except InputError as error:
        assert "robust_core" in traceback.extract_tb(error.__traceback__)[-1].filename
        return
    assert table.original().shape == table.frame.shape
    assert np.all(np.diff(table.file_rows) > 0)
    assert len(table.file_rows) == len(table.frame) > 0
    assert not np.isinf(table.frame.select_dtypes("number").to_numpy(float)).any()


@settings(max_examples=300)
@given(TEXTS.map(str.encode) | st.binary(max_size=60), st.sampled_from([None, 0, 1, 2]))
@example(b"x,y\n1e308,1\n1e308,2\n1e308,3\nTotal,6\n", None)
def test_any_text(data, header_row):
    check(data, header_row=header_row)


@pytest.mark.parametrize("write", [pd.DataFrame.to_excel, pd.DataFrame.to_parquet])
def test_a_damaged_byte_anywhere(write):
    file = io.BytesIO()
    write(pd.DataFrame({"x": [1.5, 2.5], "name": ["a", "b"]}), file)
    data = file.getvalue()
    for position in range(0, len(data), len(data) // 60):
        check(data[:position] + b"\xf7" + data[position + 1 :])


def test_an_archive_whose_directory_points_before_its_start():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    data = file.getvalue()
    with pytest.raises(InputError, match="workbook is damaged"):
        read_table(io.BytesIO(data[:-4] + b"\x7f" + data[-3:]))


NUMBERS = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-(10**6), 10**6).map(float)


@settings(max_examples=60)
@given(
    st.lists(st.tuples(NUMBERS, NUMBERS), min_size=1), st.sampled_from([",.", ";,", "\t.", " ."])
)
def test_numbers_survive_exactly(rows, marks):
    frame = pd.DataFrame(rows, columns=["x", "y"])
    separator, decimal = marks
    text = frame.to_csv(index=False, sep=separator, decimal=decimal)
    pd.testing.assert_frame_equal(
        read_pasted(text, keep_totals=True).frame, frame, check_exact=True
    )


@given(st.lists(st.none() | st.floats() | st.booleans() | st.binary() | st.dates() | TEXTS))
def test_a_frame_of_any_objects_keeps_its_rows(cells):
    frame = as_table(pd.DataFrame({"a": pd.Series(cells, dtype=object)})).frame
    assert frame.index.tolist() == list(range(len(cells)))
