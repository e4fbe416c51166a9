"""The shortcut for large files gives what the general road gives, or stands aside."""

import io

import numpy as np
import pandas as pd
import pytest

from robust_core import InputError
from robust_core.tables import ReadOptions, bulk, read_table
from robust_core.tables.formats import text

ROWS = 1200
UNSAMPLED = 575  # a row that the excerpt does not hold


def lines():
    rng = np.random.default_rng(0)
    days = pd.date_range("2020-01-01", periods=ROWS).strftime("%d/%m/%Y")
    depots = rng.choice(["North", "South"], ROWS)
    return ["id,depot,day,kg,crates,price"] + [
        f"{i:05},{depots[i]},{days[i]},{rng.normal(50, 9):.2f},{rng.integers(9)},${i % 70}.50"
        for i in range(ROWS)
    ]


def with_line(line, position=UNSAMPLED):
    rows = lines()
    rows.insert(position, line)
    return "\n".join(rows) + "\n"


CLEAN = "\n".join(lines()) + "\n"
KG, CRATES = pd.read_csv(io.StringIO(CLEAN))[["kg", "crates"]].sum()
PLAIN = {
    "clean": CLEAN,
    "title": "Deliveries\n\n" + CLEAN,
    "no header": CLEAN.split("\n", 1)[1],
    "continental": CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    "spaces": CLEAN.replace(",", "  "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "gaps": with_line("77777,,,NA,,"),
    "other case": with_line("77777, NORTH ,01/01/2020,1.5,2,$3"),
}
ODD = {
    "stray number": with_line("77777,North,01/01/2020,heavy,2,$3"),
    "stray whole number": with_line("77777,North,01/01/2020,1.5,two,$3"),
    "stray date": with_line("77777,North,soon,1.5,2,$3"),
    "infinity": with_line("77777,North,01/01/2020,inf,2,$3"),
    "empty row": with_line(""),
    "separators only": with_line(",,,,,"),
    "comment": with_line("# checked"),
    "repeated header": with_line(lines()[0]),
    "extra cell": with_line("77777,North, far,01/01/2020,1.5,2,$3"),
    "open quotes": with_line('7,"North,01/01/2020,1.5,2,$3\n8,South",01/01/2020,1.5,2,$3'),
    "subtotal": with_line("Subtotal,,,1.5,2,"),
    "short row between spaces": with_line("77777,North,01/01/2020,2").replace(",", " "),
    "total": CLEAN + f"Total,,,{KG},{CRATES},\n",
    "total without a label": CLEAN + f",,,{KG},{CRATES},\n",
    "footer": CLEAN + "Source: our own records\n",
}


@pytest.fixture
def every_file_is_large(monkeypatch):
    def switch_on():
        monkeypatch.setattr(bulk, "MIN_BYTES", 0)
        monkeypatch.setattr(text, "PIECE_BYTES", 10_000)

    return switch_on


@pytest.mark.parametrize("kind", PLAIN | ODD)
def test_both_roads_give_the_same_table(kind, tmp_path, every_file_is_large):
    path = tmp_path / "large.csv"
    path.write_bytes((PLAIN | ODD)[kind].encode())
    general = read_table(path)
    every_file_is_large()
    with path.open("rb") as file:
        assert (bulk.read_in_bulk(file, ReadOptions(), []) is not None) == (kind in PLAIN)
    large = read_table(path)
    pd.testing.assert_frame_equal(large.frame, general.frame, check_exact=True)
    pd.testing.assert_frame_equal(large.original(), general.original())
    assert large.file_rows.tolist() == general.file_rows.tolist()
    assert (large.options, large.stray) == (general.options, general.stray)


def test_cells_are_not_taken_from_a_file_that_has_changed(tmp_path, every_file_is_large):
    every_file_is_large()
    path = tmp_path / "large.csv"
    path.write_text(CLEAN)
    table = read_table(path)
    path.write_text(PLAIN["gaps"])
    with pytest.raises(InputError, match="has changed"):
        table.original()
