"""The command, as a person at a terminal uses it."""

import errno
import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from robust_core.automatic.families import FAMILIES
from robust_core.cli import auditing, diagnose
from tests.pages.kinds import KINDS

ROOT = Path(__file__).parents[2]
DELIVERIES = (ROOT / "tests" / "data" / "cases" / "deliveries.csv").read_bytes()


def test_the_summary_names_the_row_the_cell_and_the_repair(run):
    status, out, err = run("diagnose deliveries.csv --response cost")
    assert (status, err) == (0, "")
    line = next(line for line in out.splitlines() if "00346 (row 15)" in line)
    assert "179.57" in line
    assert "Least squares" in out
    assert [path.name for path in Path().iterdir()] == ["deliveries.csv"]


def test_json_alone_goes_to_standard_output(run):
    summary = json.loads(run("diagnose deliveries.csv --features kg,km --log km --json")[1])
    assert [summary[key] for key in ("response", "features", "log")] == [
        "cost",
        ["kg", "km"],
        ["km"],
    ]


def test_decisions_use_the_files_row_numbers_and_outrank_suggestions(run):
    run(
        "diagnose deliveries.csv --response cost --accept-suggestions --exclude 2 --keep 30 "
        "--correct 98 km 74 --cleaned clean.xlsx"
    )
    cleaned = pd.read_excel("clean.xlsx", engine="openpyxl", dtype={"id": str}).set_index("id")
    assert "00314" not in cleaned.index
    assert cleaned.loc["00346", "cost"] == 179.57
    assert (cleaned.loc["00377", "kg"], cleaned.loc["00561", "km"]) == (286.8, 74)


def test_a_folder_gets_every_output_and_the_script_runs_from_anywhere(run):
    status, out, _ = run("diagnose deliveries.csv --response cost --out results/march")
    written = list(Path("results/march").iterdir())
    assert (status, len(written)) == (0, 8)
    assert all(str(path) in out for path in written)
    assert (
        repr(str(Path("deliveries.csv").resolve()))
        in Path("results/march/deliveries-analysis.py").read_text()
    )


def test_flagged_rows_stay_unless_they_are_excluded(run):
    out = run("diagnose deliveries.csv --corrected same.csv")[1]
    assert Path("same.csv").read_bytes() == DELIVERIES
    assert "9 flagged rows are still in the table" in out
    run("diagnose deliveries.csv --keep 30 --exclude-flagged --corrected fewer.csv")
    gone = set(DELIVERIES.splitlines()) - set(Path("fewer.csv").read_bytes().splitlines())
    assert len(gone) == 8
    assert DELIVERIES.splitlines()[29] not in gone


def test_two_sheets_share_a_folder(run):
    frame = pd.read_csv("deliveries.csv")
    with pd.ExcelWriter("book.xlsx") as book:
        frame[:60].to_excel(book, sheet_name="a|b", index=False)
        frame[60:].to_excel(book, sheet_name="a<b", index=False)
    run("diagnose book.xlsx --sheet a|b --out results")
    run("diagnose book.xlsx --sheet a<b --out results")
    assert sorted(len(pd.read_csv(path)) for path in Path("results").glob("*cleaned.csv")) == [
        60,
        90,
    ]


@pytest.mark.parametrize(
    ("flags", "expected"), [("--out .", 0), ("--corrected a.ods --cleaned book-cleaned.csv", 2)]
)
def test_one_refused_format_does_not_block_the_others(flags, expected, run):
    pd.read_csv("deliveries.csv").to_excel("book.ods", index=False)
    status, _, err = run(f"diagnose book.ods --exclude 2 {flags}")
    assert (status, len(pd.read_csv("book-cleaned.csv"))) == (expected, 149)
    assert "only xlsx" in err


@pytest.mark.parametrize("failing", ["fsync", "replace"])
@pytest.mark.parametrize("successes", [0, 1, 2])
def test_a_failure_in_writing_leaves_every_file_as_it_was(failing, successes, run, monkeypatch):
    Path("a.csv").write_text("good")
    real, calls = getattr(os, failing), itertools.count()

    def full_disk(*arguments):
        if next(calls) == successes:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(os, failing, full_disk)
    status, _, err = run(
        "diagnose deliveries.csv --cleaned a.csv --annotated b.csv --changes c.csv"
    )
    assert (status, Path("a.csv").read_text()) == (2, "good")
    assert "No space left" in err
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "deliveries.csv"]


def test_a_replaced_file_keeps_its_permissions_and_its_links(run):
    Path("private.csv").touch(0o600)
    Path("link.csv").symlink_to("private.csv")
    run("diagnose deliveries.csv --corrected link.csv")
    assert Path("private.csv").read_bytes() == DELIVERIES
    assert Path("private.csv").stat().st_mode & 0o777 == 0o600


def test_dates_that_read_both_ways_need_the_flag(run):
    rows = "".join(f"{1 + 5 * i % 12}/{1 + i % 4}/2024,{i + i % 3}\n" for i in range(12))
    Path("days.csv").write_text("day,y\n" + rows)
    status, _, err = run("diagnose days.csv")
    assert (status, "set --day-first" in err) == (2, True)
    assert run("diagnose days.csv --day-first false")[0] == 0


def test_a_bug_is_not_shown_as_advice(run, monkeypatch):
    monkeypatch.setattr(auditing, "summarise", lambda diagnosis: int("a bug"))
    with pytest.raises(ValueError, match="a bug"):
        run("diagnose deliveries.csv")


def test_reading_overrides(run):
    line = "diagnose deliveries.csv --separator comma --first-row 10 --last-row 99 --json"
    summary = json.loads(run(f"{line} --day-first false --number-columns id")[1])
    assert summary["counts"]["rows"] == 90
    assert summary["reading"]["options"]["day_first"] is False


def test_notes_name_the_flag_and_cells_cannot_steer_the_terminal(run):
    Path("titled.csv").write_bytes(b"Title\n" + DELIVERIES.replace(b"00346", b"\x1b[2Jx"))
    out = run("diagnose titled.csv --response cost")[1]
    assert "--header-row" in out
    assert "[2Jx" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "COMMAND"),
        ("diagnose", "FILE"),
        ("diagnose absent.csv", "absent.csv"),
        ("diagnose .", "directory"),
        ("diagnose deliveries.csv --response cots", "cost"),
        ("diagnose deliveries.csv --response depot", "numeric"),
        ("diagnose deliveries.csv --family gamma", "gamma"),
        ("diagnose deliveries.csv --family binary", "0 or 1"),
        ("diagnose deliveries.csv --interactions kg", "A:B"),
        ("diagnose deliveries.csv --interactions kg:miles", "miles"),
        ("diagnose deliveries.csv --groups driver", "driver"),
        ("diagnose deliveries.csv --false-alarm 2", "between 0 and 1"),
        ("diagnose deliveries.csv --kernel cubic", "cubic"),
        ("diagnose deliveries.csv --colour", "--colour"),
        ("diagnose deliveries.csv --exclude 1", "rows 2 to 151"),
        ("diagnose deliveries.csv --correct two kg 3", "Row two"),
        ("diagnose deliveries.csv --correct 2 kg heavy", "heavy"),
        ("diagnose deliveries.csv --sheet March", "no sheets"),
        ("diagnose deliveries.csv --cleaned clean.ods", ".csv or .xlsx"),
        ("diagnose deliveries.csv --corrected clean.xlsx", "end it in .csv"),
        ("diagnose deliveries.csv --report nowhere/report.html", "no folder"),
        ("diagnose deliveries.csv --report .", "is a folder"),
        ("diagnose deliveries.csv --cleaned a.csv --changes ./a.csv", "Two outputs"),
        ("diagnose deliveries.csv --cleaned ./deliveries.csv", "never overwritten"),
        ("diagnose deliveries.csv --annotated link.csv", "never overwritten"),
        ("diagnose deliveries.csv --out deliveries.csv", "deliveries.csv"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(line, cause, run):
    Path("link.csv").symlink_to("deliveries.csv")
    status, out, err = run(line)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert cause in err
    assert Path("deliveries.csv").read_bytes() == DELIVERIES
    assert len(list(Path().iterdir())) == 2


def test_app_hands_its_flags_to_streamlit(run, monkeypatch):
    calls = []
    monkeypatch.setattr(os, "execv", lambda program, words: calls.append(words))
    run("app --server.port 8600 --server.headless=true")
    tail = ["run", str(ROOT / "app.py"), "--server.port", "8600", "--server.headless=true"]
    assert calls[0][-len(tail) :] == tail


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "robust_core.cli", "diagnose", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT)
    assert "--accept-suggestions" in result.stdout
    assert not any(name in result.stderr for name in ("numpy", "pandas", "streamlit"))


def test_doses_go_on_a_log_scale_unless_told_otherwise(run):
    doses = [0.01, 0.1, 1, 10, 100, 1_000]
    pd.DataFrame({"dose": doses, "y": [99, 83, 58, 41, 22, 1]}).to_csv("plate.csv", index=False)
    assert "y against log(dose)" in run("diagnose plate.csv")[1]
    assert "y against dose" in run("diagnose plate.csv --log")[1]


def test_every_family_is_on_offer():
    assert set(diagnose.FAMILIES) == {"auto", *FAMILIES}


def test_every_choice_has_a_flag(run):
    KINDS["count"].rename(columns={"x": "x:1"}).to_csv("calls.csv", index=False)
    flags = "--family count --groups site --exposure hours --interactions x:1:site --log"
    out = run(f"diagnose calls.csv --response y {flags} --no-seasons --even-spread --json")[1]
    choices = json.loads(out)["choices"]
    assert [set(pair) for pair in choices.pop("interactions")] == [{"x:1", "site"}]
    assert list(choices.values()) == [[], "count", ["site"], "hours", False, False]


def test_a_flag_without_values_turns_its_choice_off(run):
    KINDS["subjects"].to_csv("trial.csv", index=False)
    assert json.loads(run("diagnose trial.csv --json")[1])["groups"] == ["subject"]
    choices = json.loads(run("diagnose trial.csv --groups --interactions --json")[1])["choices"]
    assert choices["groups"] == choices["interactions"] == []


def test_the_summary_has_the_model_the_effects_and_one_line_for_a_group(run):
    KINDS["second group"].to_csv("two.csv", index=False)
    out = run("diagnose two.csv")[1]
    assert all(part in out for part in ["The model: y", "Effects\n  - With each", "rows 2 to 31"])
    assert out.count("One of a group") == 1
