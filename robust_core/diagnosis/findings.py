"""What the flagged rows have in common. That is a finding about the data, and not noise."""

from collections import Counter

import numpy as np

from robust_core.arrays import Indices, Mask, robust_spread
from robust_core.automatic.sample import evenly_along
from robust_core.diagnosis.assessment import Assessment
from robust_core.diagnosis.regions import crowded_regions
from robust_core.diagnosis.repairs.blame import Blame
from robust_core.estimators.robust import RobustRegressor
from robust_core.wording import about

_UNSEARCHED = Blame("")
_FEWEST_ALIKE = 3  # rows with the same fault
_FAULTS_LISTED = 3
_ROWS_PER_COEFFICIENT = 3  # fewer rows than this can lie on a line by chance
_SAMPLE_ROWS = 2_000
_MOST = 0.7  # the share of the unexplained rows that a second line must hold
_AS_TIGHT = 2.0  # its noise is at most this many times that of the first
_CLUMP = 0.25  # rows that span less of every feature's spread than this make a clump, not a line


def find_patterns(assessment: Assessment, blames: dict[int, Blame]) -> list[str]:
    design = assessment.design
    places = np.flatnonzero(assessment.outlier)
    blamed = [blames.get(position, _UNSEARCHED) for position in design.positions[places].tolist()]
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
    """Whether these rows follow a rule of their own: the fit shifted, or another line."""
    design, places = assessment.design, np.flatnonzero(rows)
    if len(places) < 2 * _ROWS_PER_COEFFICIENT:
        return []
    all_flagged = len(places) == assessment.outlier.sum()
    most = "Most flagged rows" if all_flagged else "Most flagged rows that have no repair"
    places = places[evenly_along(assessment.fitted[places], _SAMPLE_ROWS)]
    noise = float(np.median(assessment.noise_at(assessment.fitted[places])))
    shift = float(np.median(assessment.residuals[places]))
    if np.mean(np.abs(assessment.residuals[places] - shift) < _AS_TIGHT * noise) >= _MOST:
        amount = f"{about(np.exp(abs(shift)))} times" if design.target.log else about(abs(shift))
        return [
            f"{most} are off by the same amount, on a second line of their own: "
            f"{design.response} is about {amount} {'above' if shift > 0 else 'below'} the fit."
        ]
    if _on_a_line(assessment, places, noise):
        return [f"{most} lie on a second line of their own: two populations may be mixed."]
    return []


def _on_a_line(assessment: Assessment, places: Indices, noise: float) -> bool:
    X, y = assessment.design.X.to_numpy(), assessment.design.y.to_numpy()
    trusted = np.flatnonzero(~assessment.outlier)
    trusted = trusted[evenly_along(assessment.fitted[trusted], _SAMPLE_ROWS)]
    varied = robust_spread(X[places]) > _CLUMP * robust_spread(X[trusted])
    if not varied.any() or len(places) <= _ROWS_PER_COEFFICIENT * (varied.sum() + 1):
        return False
    line = RobustRegressor().fit(X[places][:, varied], y[places])
    # Rows recorded in a smaller unit have a steeper line, and their noise grows with it.
    rise = robust_spread(line.predict(X[trusted][:, varied]))
    steeper = np.maximum(rise / np.hypot(robust_spread(assessment.fitted[trusted]), noise), 1)
    return bool(line.scale_ < _AS_TIGHT * noise * steeper and np.mean(line.eta_ > 0) >= _MOST)
