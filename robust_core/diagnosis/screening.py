"""The rows whose features the check holds to be wrong, whatever the fit will say."""

import numpy as np

from robust_core.arrays import Indices
from robust_core.checking.checker import RATE
from robust_core.checking.evidence import Leads
from robust_core.checking.reasons import Finding, Reasons
from robust_core.checking.row_faults import MISSPELT
from robust_core.checking.weighing import Weighing
from robust_core.columns.encodings import Category
from robust_core.diagnosis.design import Design

_SUSPECT = 0.2  # a chance
# In a clean table the odds of all cells sum to rows × RATE on average, so by Markov's inequality
# they pass that over `false_alarm` less often than that. The bound is loose, by at least:
_SLACK = 10.0
_GROSS_ODDS = 20.0  # at least
_PAST_DOUBT = 0.99
_FAR = 4.0  # times the width of the expected range


def suspect_rows(weighing: Weighing, response: int) -> Indices:
    """Those with a feature that may well be wrong.

    Where most rows share one value, the others are all that a fit has to go by, however far out.
    """
    models = weighing.checker.models
    varied = [
        at for at, m in models.items() if 2 * m.marginal.counts.max() < m.marginal.counts.sum()
    ]
    chances = np.maximum(weighing.probability[:-1], weighing.wrong_alone)
    features = [at for at in varied if at != response]
    return weighing.positions[chances[features].max(axis=0, initial=0) > _SUSPECT]


def gross_rows(design: Design, weighing: Weighing, false_alarm: float) -> list[int]:
    """Those with a feature that is misspelt, or wrong beyond what `false_alarm` allows for."""
    sheet = weighing.checker.sheet
    least = max(sheet.rows * RATE / false_alarm / _SLACK, _GROSS_ODDS * 0.05 / false_alarm)
    reasons = Reasons(weighing, weighing.positions[weighing.row_odds[weighing.positions] > 1])

    def is_gross(finding: Finding) -> bool:
        position, column, probability, (low, middle, high), _, pattern = finding
        name = sheet.names[column]
        if name == design.response or isinstance(design.encodings[name], Category):
            return False
        odds = weighing.odds[column, np.searchsorted(weighing.positions, position)]
        if pattern or column not in weighing.checker.models:
            return odds >= _GROSS_ODDS
        spread = weighing.checker.models[column].marginal.axes[0].spread
        miss = abs(sheet.values[column, position] - middle)
        return probability > 0.5 and miss > spread and (miss > _FAR * (high - low) or odds > least)

    def is_past_doubt(found: list[Finding]) -> bool:
        """As when a repair makes a row of an exact table right to the last digit."""
        if weighing.row_odds[found[0].position] < least:
            return False
        sure = (r for r in reasons.contenders(found[0]).repairs if r.probability > _PAST_DOUBT)
        return any(made.column in design.features for each in sure for made in each.decisions)

    gross = [
        position
        for position, found in reasons.findings.items()
        if any(map(is_gross, found)) or is_past_doubt(found)
    ]
    return gross + _misspelt_leads(weighing).row.tolist()


def _misspelt_leads(weighing: Weighing) -> Leads:
    """For each row that is probably misspelt, the likeliest spelling last."""
    leads = weighing.leads
    leads = leads.take(np.array([fault is MISSPELT for fault in leads.fault], bool))
    leads = leads.take(np.argsort(leads.weight))
    return leads.take(np.bincount(leads.row, leads.weight)[leads.row] > 0.5)


def misspellings(design: Design, weighing: Weighing) -> dict[tuple[str, str], str]:
    """By feature and misspelt level, the level that it stands for."""
    sheet, leads = weighing.checker.sheet, _misspelt_leads(weighing)
    return {
        (name, sheet.cell(at, sheet.values[at, row])): sheet.cell(at, right)
        for _, row, at, right, *_ in leads.each()
        if (name := sheet.names[at]) != design.response
    }
