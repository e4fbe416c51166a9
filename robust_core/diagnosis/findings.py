"""What the flagged rows have in common. That is a finding about the data, and not noise."""

from collections import Counter

import numpy as np

from robust_core.arrays import Mask, robust_spread
from robust_core.automatic.sample import evenly_along
from robust_core.diagnosis.assessment import Assessment
from robust_core.diagnosis.regions import crowded_regions
from robust_core.diagnosis.repairs.blame import Blame
from robust_core.diagnosis.wording import about
from robust_core.estimators.robust import RobustRegressor

_FEWEST_ALIKE = 3  # rows with the same fault
_FAULTS_LISTED = 3
_ROWS_PER_COEFFICIENT = 3  # fewer rows than this, and two more, can lie on a line by chance
_LINE_ROWS = 2_000
_ON_THE_LINE = 0.7  # the share of the flagged rows that a second line must hold
_AS_TIGHT = 2.0  # its noise is at most this many times that of the first,
_WELL_APART = 8.0  # or else this many times smaller than the distance between the two
_CLUMP = 0.25  # rows that span less of every feature's spread than this make a clump, not a line


def find_patterns(assessment: Assessment, blames: dict[int, Blame]) -> list[str]:
    design = assessment.design
    places = np.flatnonzero(assessment.outlier)
    blamed = [blames.get(position, Blame("")) for position in design.positions[places].tolist()]
    columns = np.full(len(design.positions), None)
    columns[places] = [blame.column for blame in blamed]
    unexplained = assessment.outlier.copy()
    unexplained[places] = [blame.cause is None for blame in blamed]
    causes = Counter(blame.cause for blame in blamed if blame.cause).most_common(_FAULTS_LISTED)
    return [
        *crowded_regions(design, assessment.outlier, columns),
        *_second_line(assessment, unexplained),
        *(
            f"{count:,} rows have the same fault: {cause}."
            for cause, count in causes
            if count >= _FEWEST_ALIKE
        ),
    ]


def _second_line(assessment: Assessment, rows: Mask) -> list[str]:
    """Whether the flagged rows follow a rule of their own."""
    design, places = assessment.design, np.flatnonzero(rows)
    if len(places) < 2 * _ROWS_PER_COEFFICIENT:
        return []
    sample = places[evenly_along(assessment.fitted[places], _LINE_ROWS)]
    X, residuals = design.X.iloc[sample], assessment.residuals[sample]
    noise = np.median(assessment.noise_at(assessment.fitted[sample]))
    spread = robust_spread(X.to_numpy())
    if (spread < _CLUMP * robust_spread(design.X.to_numpy()[~assessment.outlier])).all():
        return []

    def most_rows(near: Mask) -> str | None:
        if near.mean() < _ON_THE_LINE:
            return None
        about_ = "" if len(sample) == len(places) else "About "
        return f"{about_}{round(near.mean() * len(places)):,} of the flagged rows"

    shift = float(np.median(residuals))
    if who := most_rows(np.abs(residuals - shift) < _AS_TIGHT * noise):
        amount = about(abs(shift))
        if design.target.log:
            amount = f"{about(np.exp(abs(shift)))} times"
        side = "above" if shift > 0 else "below"
        offset = f"{design.response} is about {amount} {side} the fit"
        return [f"{who} are off by the same amount, on a second line of their own: {offset}."]
    X = X.loc[:, spread > 0]
    if X.empty or len(sample) < _ROWS_PER_COEFFICIENT * (X.shape[1] + 1) + 1:
        return []
    line = RobustRegressor().fit(X, design.y.iloc[sample])
    if line.scale_ > max(_AS_TIGHT * noise, np.median(np.abs(residuals)) / _WELL_APART):
        return []
    if who := most_rows(line.eta_ > 0):
        return [f"{who} lie on a second line of their own: the table may mix two populations."]
    return []
