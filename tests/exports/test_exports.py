"""What is in each exported file, read back with other libraries than those that wrote it."""

import ast
import csv
import io
import json
import runpy
from datetime import datetime
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from robust_core import Decision, VariationalRegressor, diagnose, exports, read_table
from robust_core.tables import as_table, read_pasted
from tests.exports.reading_back import rows_of
from tests.pages.kinds import KINDS

DELIVERIES = Path(__file__).parents[1] / "data" / "cases" / "deliveries.csv"
TEN_TIMES, MISSPELT, KEPT, EXCLUDED = 13, 69, 28, 0
DECISIONS = (
    Decision(TEN_TIMES, "correct", "cost", 179.57),
    Decision(MISSPELT, "correct", "depot", "North"),
    Decision(KEPT, "keep"),
    Decision(EXCLUDED, "exclude"),
)
HOSTILE = [
    "=1+1",
    "@SUM(A1)",
    "+A1",
    "-2+3",
    "{=1+1}",
    "<r><t>x</t></r>",
    "</script><img src=x onerror=alert(1)>",
    "![x](x.png) **b** {{ 7*7 }}",
    "'''\nraise SystemExit #\\",
]


def sheet_of(content, name="Cleaned"):
    return openpyxl.load_workbook(io.BytesIO(content))[name]


def run_script(content, folder, monkeypatch):
    monkeypatch.chdir(folder)
    (folder / "analysis.py").write_bytes(content)
    return runpy.run_path("analysis.py")["diagnosis"]


def line_with_errors(rows=40, wrong=(5,)):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 9, rows).round(2)
    y = (100 + 20 * x + rng.normal(0, 1, rows)).round(2)
    y[list(wrong)] *= 10
    return pd.DataFrame({"x": x, "y": y.round(2)})


@pytest.fixture(scope="module")
def decided():
    return diagnose(read_table(DELIVERIES), "cost", decisions=DECISIONS)


@pytest.fixture(scope="module")
def hostile():
    frame = line_with_errors(60, wrong=range(len(HOSTILE)))
    frame.insert(0, "=name", HOSTILE + [f"item {i}" for i in range(len(HOSTILE), 60)])
    frame = frame.rename(columns={"x": HOSTILE[6], "y": HOSTILE[7]})
    file = io.BytesIO(frame.to_csv(index=False).encode())
    file.name = "<b>'name\".csv"
    keeps = [Decision(row, "correct", HOSTILE[6], 5.0) for row in range(len(HOSTILE))]
    return diagnose(read_table(file), HOSTILE[7], [HOSTILE[6]], decisions=keeps)


def test_the_file_and_the_log_together_give_the_cleaned_table(decided):
    header, *lines = rows_of(DELIVERIES.read_bytes())
    rows = dict(enumerate(lines, start=2))
    log = list(csv.DictReader(io.StringIO(exports.change_log_csv(decided).decode("utf-8-sig"))))
    for change in log:
        if change["action"] == "correct":
            row, column = rows[int(change["file_row"])], header.index(change["column"])
            assert row[column] == change["old"]
            row[column] = change["new"]
        elif change["action"] != "keep":
            del rows[int(change["file_row"])]
    assert rows_of(exports.cleaned_csv(decided)) == [header, *rows.values()]
    assert {change["action"] for change in log} == {"correct", "keep", "exclude"}


def test_flagged_rows_stay_until_they_are_excluded():
    diagnosis = diagnose(read_table(DELIVERIES), "cost")
    header, *lines = rows_of(DELIVERIES.read_bytes())
    assert rows_of(exports.cleaned_csv(diagnosis)) == [header, *lines]
    assert len(rows_of(exports.change_log_csv(diagnosis))) == 1
    assert "9 flagged rows are still in the table" in Page(exports.html_report(diagnosis)).text
    without = diagnose(diagnosis.table, "cost", decisions=diagnosis.exclude_flagged())
    trusted = [line for line, out in zip(lines, diagnosis.rows["outlier"], strict=True) if not out]
    assert rows_of(exports.cleaned_csv(without)) == [header, *trusted]


def test_the_annotated_table_has_every_row_as_it_came(decided):
    header, *lines = rows_of(exports.annotated_csv(decided))
    assert [line[:5] for line in lines] == rows_of(DELIVERIES.read_bytes())[1:]
    annotated = pd.DataFrame(lines, columns=header)
    assert annotated["file_row"].tolist() == [str(row) for row in range(2, 152)]
    assert annotated["reason"].tolist() == decided.rows["reason"].tolist()
    np.testing.assert_array_equal(
        annotated["fitted"].replace("", "nan").map(float), decided.rows["fitted"]
    )


def test_annotations_do_not_replace_columns_of_the_same_name():
    frame = line_with_errors().assign(kind="mine")
    header, first, *_ = rows_of(exports.annotated_csv(diagnose(frame, "y", ["x"])))
    assert (first[header.index("kind")], first[header.index("kind (2)")]) == ("mine", "regular")


def test_the_workbook_has_numbers_as_numbers_and_codes_as_text(decided):
    content = exports.cleaned_xlsx(decided)
    expected = pd.read_csv(io.BytesIO(exports.cleaned_csv(decided)), dtype={"id": str})
    expected["km"] = pd.to_numeric(expected["km"], errors="coerce")
    stored = pd.DataFrame(list(sheet_of(content).values)[1:], columns=expected.columns)
    assert stored["id"].tolist() == expected["id"].tolist()
    assert stored["km"][expected["km"].notna()].tolist() == expected["km"].dropna().tolist()
    cells = [cell for row in sheet_of(content).iter_rows() for cell in row]
    assert [cell.value for cell in cells if cell.fill.fill_type] == [179.57, "North"]
    assert sheet_of(content, "Changes").max_row == len(rows_of(exports.change_log_csv(decided)))


def test_a_correction_is_written_like_its_column():
    frame = line_with_errors()
    lines = [f"{x};{y:,.2f} €".replace(",", " ").replace(".", ",") for x, y in frame.to_numpy()]
    table = read_pasted("\n".join(["Größe;Preis", *lines]))
    diagnosis = diagnose(table, "Preis", decisions=[Decision(5, "correct", "Preis", 266.5)])
    lines[5] = lines[5].split(";")[0] + ";266,5 €"
    assert exports.cleaned_csv(diagnosis).decode().splitlines() == ["\ufeffGröße;Preis", *lines]
    cell = sheet_of(exports.cleaned_xlsx(diagnosis))["B7"]
    assert (cell.value, cell.number_format) == (266.5, 'General" €"')


def test_a_workbooks_cells_keep_their_types():
    frame = line_with_errors(wrong=()).assign(
        id="007", day=datetime(2024, 3, 5), at=datetime(2024, 3, 5, 9, 30), ok=True, n=3
    )
    file = io.BytesIO()
    frame.to_excel(file, index=False)
    diagnosis = diagnose(read_table(file), "y", ["x"])
    first = [cell.value for cell in sheet_of(exports.cleaned_xlsx(diagnosis))[2]]
    assert first == frame.iloc[0].tolist()
    texts = rows_of(exports.cleaned_csv(diagnosis))[1][2:]
    assert texts == ["007", "2024-03-05", "2024-03-05 09:30:00", "True", "3"]


@pytest.mark.parametrize(
    "export", [exports.cleaned_csv, exports.annotated_csv, exports.change_log_csv]
)
def test_no_cell_of_a_csv_file_is_a_formula(export, hostile):
    cells = [cell for row in rows_of(export(hostile)) for cell in row]
    for cell in cells:
        if cell.startswith(("=", "+", "-", "@")):
            float(cell)
    for text in HOSTILE:
        assert any(
            cell.removeprefix("'").startswith(text) or cell.startswith(text) for cell in cells
        )


def test_signed_numbers_and_dashes_are_left_alone():
    frame = line_with_errors(wrong=()).assign(change=["-1.5", "+2", "-", "-$3", "---"] * 8)
    content = exports.cleaned_csv(diagnose(read_pasted(frame.to_csv(index=False)), "y", ["x"]))
    assert [row[2] for row in rows_of(content)[1:]] == frame["change"].tolist()


def test_text_stays_text_in_the_workbook(hostile):
    content = exports.cleaned_xlsx(hostile)
    assert [cell.value for cell in sheet_of(content)["A"][:10]] == ["=name", *HOSTILE]
    for name in ("Cleaned", "Changes"):
        assert all(cell.data_type != "f" for row in sheet_of(content, name) for cell in row)


class Page(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(content.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        if self.tags[-1:] != ["script"]:
            self.text += data


def test_text_stays_text_in_the_report_and_it_loads_nothing(hostile):
    page = Page(exports.html_report(hostile))
    assert page.tags.count("script") == 2
    assert not {"img", "r", "link", "iframe"} & set(page.tags)
    assert not {"src", "href", "onerror"} & page.attributes
    for text in [*HOSTILE, hostile.table.name]:
        assert text in page.text


def test_the_report_tells_the_whole_story(decided):
    text = Page(exports.html_report(decided)).text
    flagged = decided.rows["outlier"].to_numpy()
    for part in [decided.verdict, *decided.rows["reason"][flagged], *decided.row_names[flagged]]:
        assert part in text
    assert all(part in text for part in ["1795.7", "179.57", "depot = South"])
    assert all(note.split("; set ")[0] in text for note in decided.table.notes)
    assert "; set " not in text


def test_the_json_is_strict_and_has_the_flagged_rows(decided):
    summary = json.loads(exports.summary_json(decided), parse_constant=pytest.fail)
    flagged = [row["row"] for row in summary["rows"] if row["outlier"]]
    assert flagged == np.flatnonzero(decided.rows["outlier"]).tolist()
    assert summary["counts"]["cleaned"] == len(rows_of(exports.cleaned_csv(decided))) - 1
    assert summary["coefficients"][-1]["coefficient"] == decided.coefficients()["coefficient"]["km"]


def test_the_script_repeats_overrides_settings_and_decisions(tmp_path, monkeypatch):
    (tmp_path / DELIVERIES.name).write_bytes(DELIVERIES.read_bytes())
    table = read_table(DELIVERIES, last_row=120, number_columns=["id"])
    diagnosis = diagnose(
        table, "cost", ["kg", "km"], "linear", log=["km"], false_alarm=0.2, decisions=DECISIONS
    )
    repeated = run_script(exports.python_script(diagnosis), tmp_path, monkeypatch)
    assert exports.summary_json(repeated) == exports.summary_json(diagnosis)


def test_the_script_holds_a_table_that_has_no_file(tmp_path, monkeypatch):
    frame = line_with_errors().set_axis([f"r{i}" for i in range(40)])
    frame = frame.assign(
        shift=pd.Categorical([1, 2] * 20), day=pd.date_range("2024-01-01", periods=40)
    )
    frame.loc["r39"] = np.nan
    decisions = [
        Decision("r3", "exclude"),
        Decision("r4", "correct", "day", pd.Timestamp("2024-02-01")),
    ]
    estimator = VariationalRegressor("clipped_l1", lam=np.float64(0.01))
    diagnosis = diagnose(
        frame, "y", ["x", "shift", "day"], decisions=decisions, estimator=estimator
    )
    repeated = run_script(exports.python_script(diagnosis), tmp_path, monkeypatch)
    np.testing.assert_allclose(repeated.rows["fitted"], diagnosis.rows["fitted"])


@pytest.mark.parametrize("last", ["25/03/2024", "05/03/2024"], ids=["settled", "told"])
@pytest.mark.parametrize("pasted", [True, False])
def test_the_script_repeats_day_first_dates(last, pasted, tmp_path, monkeypatch):
    days = [f"{1 + i % 12:02}/{1 + i // 12:02}/2024" for i in range(39)]
    frame, told = (
        line_with_errors().assign(day=[*days, last]),
        {"day_first": last[0] == "0" or None},
    )
    table = (
        read_pasted(frame.to_csv(sep="\t", index=False), **told)
        if pasted
        else as_table(frame, **told)
    )
    diagnosis = diagnose(table, "y", decisions=[Decision(2, "correct", "day", "04/03/2024")])
    repeated = run_script(exports.python_script(diagnosis), tmp_path, monkeypatch)
    assert repeated.changes().at[2, "new"] == pd.Timestamp("2024-03-04")
    pd.testing.assert_frame_equal(repeated.rows, diagnosis.rows)


@pytest.mark.parametrize("name", ["file", "pasted"])
def test_scripts_of_version_1_still_run(name, tmp_path, monkeypatch):
    (tmp_path / DELIVERIES.name).write_bytes(DELIVERIES.read_bytes())
    script = DELIVERIES.parents[1] / "scripts" / f"{name}.txt"
    diagnosis = run_script(script.read_bytes(), tmp_path, monkeypatch)
    assert diagnosis.changes()["action"].tolist() == ["exclude", "correct"]
    assert (len(diagnosis.rows), diagnosis.cleaned().at[13, "cost"]) == (20, 179.57)


def test_text_stays_text_in_the_script(hostile):
    tree = ast.parse(exports.python_script(hostile))
    constants = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    assert {hostile.table.name, hostile.response, *hostile.features} <= constants


@pytest.mark.parametrize("name", sorted(set(exports.__all__) - {"corrected_file"}))
@pytest.mark.parametrize("settings", [{"kernel": "rbf"}, {"estimator": VariationalRegressor()}])
def test_every_export_copes_with_other_fits_and_a_repeated_index(name, settings):
    frame = line_with_errors(wrong=()).set_axis([7] * 40)
    content = getattr(exports, name)(diagnose(frame, "y", **settings))
    assert content.startswith((b"x,y", b"file_row", b"PK", b"<!doctype", b'"""', b"{"))


@pytest.mark.parametrize("kind", KINDS)
def test_the_script_spells_out_every_choice_and_flags_the_same_rows(kind, tmp_path, monkeypatch):
    diagnosis = diagnose(KINDS[kind], "y")
    script = exports.python_script(diagnosis)
    assert all(f"{name}=".encode() in script for name in diagnosis.choices._fields)
    repeated = run_script(script, tmp_path, monkeypatch)
    assert repeated.choices == diagnosis.choices
    assert repeated.rows["outlier"].tolist() == diagnosis.rows["outlier"].tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_the_report_and_the_json_have_the_model_and_its_effects(kind):
    frame = KINDS[kind]
    diagnosis = diagnose(frame, "y", decisions=[Decision(frame.index[-1], "keep")])
    sentences = list(diagnosis.effects()["sentence"])
    text = Page(exports.html_report(diagnosis)).text
    assert all(part in text for part in [*diagnosis.notes, *sentences, "Held-out R²"])
    summary = json.loads(exports.summary_json(diagnosis), parse_constant=pytest.fail)
    assert [effect["sentence"] for effect in summary["effects"]] == sentences
    assert summary["description"] == diagnosis.description
    assert summary["held_out_r_squared"] == diagnosis.held_out_r_squared
    assert diagnose(frame, "y", **summary["choices"]).choices == diagnosis.choices


def test_the_report_and_the_json_name_a_group_of_rows():
    diagnosis = diagnose(KINDS["second group"], "y")
    (group,) = json.loads(exports.summary_json(diagnosis))["row_groups"]
    assert group["rows"] == list(range(30))
    assert "Rows that stand apart together" in Page(exports.html_report(diagnosis)).text
