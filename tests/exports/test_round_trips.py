"""Whatever goes in, each export read back is the same, but for what the log lists."""

import csv
import gzip
import io
import re
import uuid
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from robust_core import Decision, diagnose, exports, read_table
from tests.exports.reading_back import rows_of

ROWS = 14
X = [3 + 2 * i + i % 3 for i in range(ROWS)]
Y = [100 + 7 * x + (x * x) % 5 for x in X]


def column_of(cells):
    """With gaps, but never all blank."""
    rest = st.lists(st.none() | cells | cells, min_size=ROWS - 1, max_size=ROWS - 1)
    return st.tuples(cells, rest).map(lambda drawn: [drawn[0], *drawn[1]])


def spelt(template, low=0, high=99):
    return st.integers(low, high).map(template.format)


MOMENTS = st.datetimes(datetime(1971, 1, 1), datetime(2060, 1, 1))
WORDS = st.text("aZé ,;'\"\n\t|=+-@#(1", min_size=1, max_size=8)
TEXT_COLUMNS = st.one_of(
    map(
        column_of,
        [
            *map(spelt, ["{:05}", "2.{}", "{}E11", "+49151{}", "+49 151 {}", "({})", "{}%"]),
            *map(spelt, ["${}.50", "{}p", " {} ", "<{}", "{}.5*", "1,{:03}.25", "@user{}", "#{}"]),
            spelt("{}", 10**15, 10**21),
            st.floats(allow_nan=False).map(repr),
            st.sampled_from(["North", "north ", "NORTH", "NA", "-", "=1+1", "-A1", "TRUE"]),
            MOMENTS.map("{:%d/%m/%Y %H:%M}".format),
            MOMENTS.map("{:%Y-%m-%d}T00:00+02:00".format),
            WORDS,
        ],
    )
)
ARROW_TYPES = {
    pa.int64(): st.integers(-(2**63), 2**63 - 1),
    pa.int8(): st.integers(-128, 127),
    pa.uint64(): st.integers(0, 2**64 - 1),
    pa.float64(): st.floats(allow_nan=False),
    pa.float32(): st.floats(allow_nan=False, width=32),
    pa.decimal128(30, 2): st.decimals(-(10**20), 10**20, places=2),
    pa.decimal128(6, 3): st.decimals(-99, 99, places=3),
    pa.bool_(): st.booleans(),
    pa.string(): WORDS | spelt("{:05}") | spelt("{}"),
    pa.dictionary(pa.int32(), pa.string()): st.sampled_from(["a", "A", "b "]),
    pa.date32(): st.dates(date(1700, 1, 1), date(2200, 1, 1)),
    pa.timestamp("us"): MOMENTS | MOMENTS.map(lambda moment: moment.replace(microsecond=0)),
    pa.timestamp("ns"): st.integers(0, 2**61),
    pa.timestamp("us", "Europe/Berlin"): MOMENTS.map(
        lambda moment: datetime.combine(moment, time(), ZoneInfo("Europe/Berlin"))
    ),
    pa.duration("us"): st.timedeltas(timedelta(days=-2), timedelta(days=2)),
    pa.time64("us"): st.times(),
}
TYPED_COLUMNS = st.sampled_from(list(ARROW_TYPES)).flatmap(
    lambda kind: column_of(ARROW_TYPES[kind]).map(lambda cells: pa.array(cells, kind))
)
STORED_COLUMNS = st.one_of(
    map(
        column_of,
        [
            st.floats(-1e9, 1e9).map(lambda value: float(f"{value:.15g}")),
            st.booleans(),
            st.dates(date(1901, 1, 1), date(2200, 1, 1)).map(lambda d: datetime.combine(d, time())),
            st.sampled_from(["007", "2.10", "=1+1", " north", "+49 151"]),
        ],
    )
)
ROW = st.integers(0, ROWS - 1)
DECIDED = st.tuples(st.dictionaries(ROW, st.integers(1, 999), max_size=3), st.sets(ROW, max_size=3))


def diagnosed(table, decided):
    corrected, excluded = decided
    decisions = [Decision(row, "exclude") for row in excluded]
    decisions += [Decision(row, "correct", "y", value) for row, value in corrected.items()]
    return diagnose(table, "y", ["x"], "linear", decisions=decisions)


def after(rows, decided, kind=int):
    """The rows, which end in y, with the decisions made."""
    corrected, excluded = decided
    rows = [[*row[:-1], kind(corrected.get(at, row[-1]))] for at, row in enumerate(rows)]
    return [row for at, row in enumerate(rows) if at not in excluded]


def unguarded(diagnosis, delimiter=","):
    """The cleaned CSV file's rows, less the apostrophes that the log owns up to."""
    header, *rows = rows_of(exports.cleaned_csv(diagnosis), delimiter)
    kept = diagnosis.table.file_rows[diagnosis.rows["decision"] != "exclude"].tolist()
    _, *log = rows_of(exports.change_log_csv(diagnosis), delimiter)
    for file_row, _, action, column, _, new, _ in log:
        if action == "guard":
            row, at = rows[kept.index(int(file_row))], header.index(column)
            assert row[at] == new
            row[at] = new[1:]
    return rows


def cells_of(content, sheet=0):
    return list(openpyxl.load_workbook(io.BytesIO(content)).worksheets[sheet].iter_rows(min_row=2))


def displayed(cell):
    """What Excel shows, for text and for plain numbers."""
    if not isinstance(cell.value, int | float):
        return re.sub("_x000D_", "\r", cell.value or "")
    code = cell.number_format
    if code == "General" or "E" in code:
        return repr(cell.value).removesuffix(".0")
    return f"{Decimal(repr(cell.value)):.{len(code.partition('.')[2])}f}"


@settings(max_examples=80)
@given(
    st.lists(TEXT_COLUMNS, min_size=1, max_size=3),
    DECIDED,
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32", "gzip"]),
    st.booleans(),
)
def test_text_files(columns, decided, separator, ending, quoting, encoding, framed):
    def saved(rows):
        text = io.StringIO()
        writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
        text.write(f"Deliveries{ending}{ending}" * framed)
        writer.writerows([["x", *"abc"[: len(columns)], "y"], *rows])
        writer.writerows([["Total", *[""] * len(columns), sum(Y)]] * framed)
        return text.getvalue().encode("utf-8" if encoding == "gzip" else encoding)

    rows = [
        [str(x), *(cell or "" for cell in cells), str(y)]
        for x, *cells, y in zip(X, *columns, Y, strict=True)
    ]
    content = gzip.compress(saved(rows)) if encoding == "gzip" else saved(rows)
    diagnosis = diagnosed(read_table(io.BytesIO(content), separator=separator), decided)
    expected, delimiter = after(rows, decided, str), ";" if separator == ";" else ","

    own = exports.corrected_file(diagnosis)
    assert (gzip.decompress(own) if encoding == "gzip" else own) == saved(expected)
    assert any(decided) or own == content
    assert unguarded(diagnosis, delimiter) == expected
    annotated = rows_of(exports.annotated_csv(diagnosis), delimiter)[1:]
    for row, found in zip(rows, annotated, strict=True):
        assert all(cell in (was, f"'{was}") for was, cell in zip(row, found, strict=False))
    for row, found in zip(expected, cells_of(exports.cleaned_xlsx(diagnosis)), strict=True):
        for was, cell in zip(row, found, strict=True):
            assert displayed(cell) in (was, was.removesuffix(".0") if "e" in was else was)


def same_value(found, scalar):
    """Whether a cell of a CSV file or a workbook means exactly the Arrow value."""
    kind, value = scalar.type, scalar.as_py()
    if value is None:
        return found in ("", None)
    if pa.types.is_floating(kind):
        return pa.scalar(float(found), kind) == scalar
    if pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        return Decimal(str(found)) == value
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        found, value = pd.Timestamp(found), pd.Timestamp(value)
        return found == value and found.utcoffset() == value.utcoffset()
    if pa.types.is_duration(kind):
        return pd.Timedelta(found) == value
    return str(found) == str(value)


@settings(max_examples=80)
@example(pa.array(["1", "2"] * 7), ({}, set()), "Parquet")
@given(TYPED_COLUMNS, DECIDED, st.sampled_from(["Parquet", "Arrow types", "NumPy types"]))
def test_typed_tables(column, decided, source):
    stored = pa.table({"x": X, "a": column, "y": Y})
    file = io.BytesIO()
    pq.write_table(stored, file)
    frame = stored.to_pandas(types_mapper=pd.ArrowDtype)
    if source == "NumPy types":
        frame = stored.to_pandas(integer_object_nulls=True)
    diagnosis = diagnosed(read_table(file) if source == "Parquet" else frame, decided)
    expected = after(list(zip(X, column, Y, strict=True)), decided)
    kept = [at for at in range(ROWS) if at not in decided[1]]

    workbook = [[cell.value for cell in row] for row in cells_of(exports.cleaned_xlsx(diagnosis))]
    for rows in (unguarded(diagnosis), workbook):
        for (x, scalar, y), found in zip(expected, rows, strict=True):
            assert (int(found[0]), int(found[2])) == (x, y)
            assert same_value(found[1], scalar), found[1]
    mended = stored.take(kept).set_column(2, "y", [[y for *_, y in expected]])
    if source == "Parquet":
        assert (
            pq.read_table(io.BytesIO(exports.corrected_file(diagnosis))).to_pydict()
            == mended.to_pydict()
        )
        assert pa.array(diagnosis.cleaned()["a"]).to_pylist() == mended["a"].to_pylist()
    else:
        pd.testing.assert_frame_equal(
            diagnosis.cleaned(),
            frame.iloc[kept].assign(y=pd.array(mended["y"].to_pylist(), frame["y"].dtype)),
        )
    for export in (exports.annotated_csv, exports.summary_json, exports.python_script):
        assert export(diagnosis)


@settings(max_examples=40)
@given(st.lists(STORED_COLUMNS, min_size=1, max_size=3), DECIDED)
def test_workbooks(columns, decided):
    book, rows = openpyxl.Workbook(), [list(row) for row in zip(X, *columns, Y, strict=True)]
    for row in [["x", *"abc"[: len(columns)], "y"], *rows]:
        book.active.append(row)
    for cell in (cell for row in book.active for cell in row if cell.data_type == "f"):
        cell.data_type = "s"
    book.save(file := io.BytesIO())
    diagnosis = diagnosed(read_table(file), decided)
    for export in (exports.corrected_file, exports.cleaned_xlsx):
        found = [row for row in cells_of(export(diagnosis)) if row[0].value is not None]
        assert [[cell.value for cell in row] for row in found] == after(rows, decided)
        assert all(cell.data_type != "f" for row in found for cell in row)


@pytest.mark.parametrize("name", ["codes.csv", "long_ids.csv"])
@pytest.mark.parametrize("features", [["x"], None])
def test_outside_files_of_codes(shared, name, features):
    path = shared / "cases" / "more" / name
    if name == "codes.csv" and not features:
        features = ["x", "long", "id19", "id16", "ver", "well"]
    diagnosis = diagnose(read_table(path), "y", features, "linear")
    rows = rows_of(path.read_bytes())
    assert rows_of(exports.cleaned_csv(diagnosis)) == rows
    assert exports.corrected_file(diagnosis) == path.read_bytes()
    shown = [list(map(displayed, row)) for row in cells_of(exports.cleaned_xlsx(diagnosis))]
    assert shown == rows[1:]


UUIDS = [uuid.UUID(int=i) for i in range(ROWS)]
MONTHS = pd.period_range("2020-01", periods=ROWS, freq="M")


@pytest.mark.parametrize(
    ("cells", "second"),
    [
        (MONTHS, "2020-02"),
        (pd.interval_range(0, ROWS), "(1, 2]"),
        (
            pd.arrays.ArrowExtensionArray(pa.array([u.bytes for u in UUIDS], pa.uuid())),
            str(UUIDS[1]),
        ),
        (pd.arrays.ArrowExtensionArray(pa.array(["a", "b"] * 7, pa.string_view())), "b"),
        ([bytes([255, i]) for i in range(64, 64 + ROWS)], "\\xffA"),
        ([np.arange(2_000)] * ROWS, str(list(range(2_000)))),
    ],
    ids=["periods", "intervals", "UUIDs", "views", "bytes", "arrays"],
)
@pytest.mark.parametrize("stored", [True, False])
def test_rarer_types(cells, second, stored):
    frame = pd.DataFrame({"x": X, "a": cells, "y": Y})
    table = read_table(io.BytesIO(frame.to_parquet())) if stored else frame
    diagnosis = diagnose(table, "y", ["x"], decisions=[Decision(3, "correct", "a", "other")])
    rows = rows_of(exports.cleaned_csv(diagnosis))
    assert (rows[2][1], rows[4][1]) == (second, "other")
    assert cells_of(exports.cleaned_xlsx(diagnosis))[1][1].value == second
    assert exports.summary_json(diagnosis)


@pytest.mark.parametrize("index", [MONTHS, pd.RangeIndex(2001, 2001 + ROWS)])
def test_a_frames_named_index_is_exported(index):
    frame = pd.DataFrame({"x\n(kg)": X, "y": pd.arrays.SparseArray(Y)}, index.rename("when"))
    diagnosis = diagnose(frame, "y", decisions=[Decision(index[0], "exclude")])
    expected = [["when", "x\n(kg)", "y"], [str(index[1]), str(X[1]), str(Y[1])]]
    assert rows_of(exports.cleaned_csv(diagnosis))[:2] == expected
    assert exports.html_report(diagnosis)
    exec(exports.python_script(diagnosis), namespace := {})
    assert namespace["diagnosis"].cleaned()["y"].tolist() == Y[1:]
