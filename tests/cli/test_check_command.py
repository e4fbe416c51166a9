"""`robust-core check`, at a terminal and in a pipeline."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from benchmarks.shipments import shipments


@pytest.fixture
def files(run):
    """Two sound tables, and one with a freight in row 9 that is 100 times too large."""
    for seed, name in enumerate(["march", "april", "may"]):
        frame = shipments(120, seed)
        frame.loc[7, "freight"] *= 100 if name == "april" else 1
        frame.round({"freight": 2}).to_csv(f"{name}.csv", index=False)


def test_the_summary_names_the_cell_and_what_it_was_held_against(run):
    status, out, err = run("check deliveries.csv")
    assert (status, err) == (0, "")
    assert "9 of 150 rows look wrong" in out
    assert "kg is 322000; with cost 196.41 and km 56.8, expect" in " ".join(out.split())


def test_flags_fail_a_pipeline_until_they_are_mended(run, files):
    assert run("check march.csv --fail-on-flags")[0] == 0
    assert run("check april.csv")[0] == 0
    assert run("check april.csv --fail-on-flags")[0] == 1
    assert run("check april.csv --fail-on-flags --accept-suggestions --corrected ok.csv")[0] == 0
    assert pd.read_csv("ok.csv")["freight"].equals(shipments(120, 1)["freight"])


@pytest.mark.parametrize("jobs", [1, 2])
def test_many_files_keep_their_order_and_a_bad_one_stops_no_other(run, files, jobs):
    line = f"check march.csv april.csv may.csv --jobs {jobs} --fail-on-flags --json"
    status, out, _ = run(line)
    assert status == 1
    counts = [(each["file"], each["counts"]["flagged"]) for each in json.loads(out)]
    assert counts == [("march.csv", 0), ("april.csv", 1), ("may.csv", 0)]
    status, out, err = run(f"check march.csv gone.csv may.csv --jobs {jobs} --out results")
    assert status == 2
    assert err.count("\n") == 1
    assert "gone.csv" in err
    assert {path.name.split("-")[0] for path in Path("results").iterdir()} == {"march", "may"}


def test_rules_reach_the_json_and_the_script(run, files):
    rules = "--range crates 6 any --allowed product cheese butter yoghurt --unique order_no"
    assert run(f"check april.csv {rules} --at-most ordered delivered --keep 4 --out made")[0] == 0
    summary = json.loads(Path("made/april-summary.json").read_text())
    small = shipments(120, 1).drop(2).query("crates < 6").index
    assert {cell["row"] for cell in summary["cells"] if cell["probability"] > 0.9} == {7, *small}
    assert summary["rules"][0] == "crates is at least 6"
    printed = subprocess.check_output([sys.executable, "made/april-analysis.py"], text=True)
    assert printed.splitlines()[: 1 + len(summary["findings"])] == [
        summary["verdict"],
        *summary["findings"],
    ]


def test_the_report_keeps_users_text_as_text(run):
    frame = shipments(120).rename(columns={"freight": "<img src=x>"})
    frame.iloc[7, -2] *= 100
    frame.to_csv("odd.csv", index=False)
    assert run("check odd.csv --report report.html")[0] == 0
    report = Path("report.html").read_text()
    assert "&lt;img src=x&gt; is " in report
    assert "<img src=x>" not in report


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("march.csv may.csv --report r.html", "For several files, use --out"),
        ("march.csv march.csv --out results", "Two outputs"),
        ("march.csv may.csv --keep 3", "single file"),
        ("march.csv may.csv --cleaned may.csv", "never overwritten"),
        ("march.csv --range crates few many", "needs a number"),
        ("march.csv --allowed product", "asks nothing"),
        ("march.csv --jobs 0", "at least 1"),
    ],
)
def test_refusals(run, files, line, message):
    status, out, err = run(f"check {line}")
    assert (status, out) == (2, "")
    assert message in err
