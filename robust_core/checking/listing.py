"""The suspect cells, as a person reads them."""

from collections.abc import Sequence

import pandas as pd

from robust_core.checking.blaming import Suspect
from robust_core.checking.result import Check
from robust_core.wording import shown

WHOLE_ROW = "(whole row)"


def list_suspects(check: Check, suspects: Sequence[Suspect]) -> pd.DataFrame:
    """Each one's row `name`, `column`, `status`, `chance` of being wrong and `reason`."""
    positions = [each.finding.position for each in suspects]
    flagged = check.rows["outlier"].to_numpy()[positions]
    lines = {
        "name": check.row_names.array[positions],
        "column": [each.blame.column or WHOLE_ROW for each in suspects],
        "status": ["Flagged" if each else "Doubtful" for each in flagged],
        "chance": [f"{min(each.finding.probability, 0.99):.0%}" for each in suspects],
        "reason": [each.blame.reason for each in suspects],
    }
    return pd.DataFrame(lines)


def row_cells(check: Check, position: int) -> dict[str, str]:
    """A row's cells as text, with the corrections made."""
    cells = check.edits.frame.iloc[[position]].astype(object).iloc[0]
    return cells.map(shown).where(cells.notna(), "blank").to_dict()
