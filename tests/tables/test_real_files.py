"""Files that others made. They may not be shipped, so these tests skip without ../shared."""

import json

import pandas as pd
import pytest

from robust_core import read_table


def test_published_tables_read_row_for_row(shared):
    paths = [*shared.glob("realtables/tables/*.gz"), *shared.glob("data/jobs/*.gz")]
    assert len(paths) > 100
    for path in paths:
        plain = pd.read_csv(path, dtype=str, keep_default_na=False)
        pd.testing.assert_frame_equal(read_table(path).original().fillna(""), plain, obj=path.name)


def test_messy_files(shared):
    folder = shared / "data" / "wild"
    for name, expected in json.loads((folder / "expected.json").read_bytes()).items():
        table = read_table(folder / name)
        assert (len(table.frame), table.options.sheet) == (expected["rows"], expected.get("sheet"))
        for column, facts in expected["numeric_columns"].items():
            assert table.frame[column].count() == facts["count"], (name, column)
            assert table.frame[column].sum() == pytest.approx(facts["sum"]), (name, column)


def test_awkward_layouts(shared):
    folder = shared / "data" / "layouts"
    for name, expected in json.loads((folder / "expected.json").read_bytes()).items():
        frame = read_table(folder / name).frame
        assert frame.shape == (expected["rows"], expected.get("columns", frame.shape[1])), name
        assert frame.select_dtypes("number").shape[1] >= expected["numeric_at_least"], name
        for row, column, value in expected["cells"]:
            cell = frame[column if isinstance(column, str) else frame.columns[column]].iloc[row]
            assert cell == (
                pd.Timestamp(value[1:]) if isinstance(value, str) else pytest.approx(value)
            )
        assert all(word in frame.columns[at] for at, word in expected.get("name_contains", []))
        assert all(word != frame.columns[at] for at, word in expected.get("name_must_not_be", []))


@pytest.mark.parametrize(
    ("name", "rows", "column", "first"),
    [
        ("polish_cp1250", 40, "miasto", "Łódź"),
        ("russian_cp1251", 40, "город", "Москва"),
        ("rated_average", 40, "rating", "Good"),
        ("pending_first_rows", 40, "name", "n0"),
        ("description_row", 60, "SD01", 62),
        ("unnamed_last_column", 40, "kg", 19.5),
    ],
)
def test_easily_misread_files(shared, name, rows, column, first):
    frame = read_table(shared / "cases" / "more" / f"{name}.csv").frame
    assert (len(frame), frame[column][0]) == (rows, first)
