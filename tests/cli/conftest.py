from pathlib import Path

import pytest

from robust_core.cli import main

DELIVERIES = (Path(__file__).parents[1] / "data" / "cases" / "deliveries.csv").read_bytes()


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds deliveries.csv."""
    monkeypatch.chdir(tmp_path)
    Path("deliveries.csv").write_bytes(DELIVERIES)

    def run(line):
        try:
            status = main(line.split())
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
