"""Whatever the table, the result is a check with its pictures and exports, or a clear message."""

import json
import re

import numpy as np
import pytest
from hypothesis import given, settings

from robust_core import InputError, check, exports
from robust_core.checking.pictures import picture_of
from robust_core.figures.check_cell import cell_figure
from robust_core.figures.check_map import map_figure
from tests.diagnosis.test_any_table import tables


@pytest.mark.filterwarnings("error")
@settings(max_examples=150)
@given(tables())
def test_a_result_or_a_message(frame):
    try:
        result = check(frame)
    except InputError as refusal:
        assert "no rows" in str(refusal)
        return
    rows = result.rows
    assert rows.index.equals(frame.index)
    assert np.isfinite(rows["suspicion"]).all()
    assert ((rows["reason"] != "") == (rows["outlier"] | rows["doubtful"])).all()
    assert result.cells["probability"].between(0, 1).all()
    words = " ".join([result.verdict, *result.findings, *result.notes, *rows["reason"]])
    assert not re.search(r"\bnan\b|NaT", words)
    assert map_figure(result).data
    for finding, _ in result.to_review[:3]:
        picture = picture_of(result, finding)
        assert picture is None or cell_figure(picture).data
    assert json.loads(exports.summary_json(result))["counts"]["rows"] == len(frame)
    assert len(check(frame, decisions=result.suggested()).rows) == len(frame)
