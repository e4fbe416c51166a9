"""The diagnosis as a whole: the verdict, the notes and the coefficients."""

import numpy as np
import pandas as pd

from robust_core.diagnosis.assessment import Assessment
from robust_core.diagnosis.encodings import Category
from robust_core.diagnosis.line import Line
from robust_core.diagnosis.repairs.blame import Blame
from robust_core.wording import about, counted, listed, some_of

_ESTIMATES = ["coefficient", "std_error", "lower", "upper", "p_value"]
_COMPARISON = ["least_squares", "moved", "moved_in_errors"]
_TELLING = 2.0  # standard errors: a slope that moves less is not worth a note
_TELLING_SHARE = 0.02  # nor is one that moves by less than this share of itself


def verdict(assessment: Assessment, blames: dict[int, Blame]) -> str:
    design = assessment.design
    rows, flagged = len(design.positions), int(assessment.outlier.sum())
    shape = "curve" if assessment.line is None else "straight line"
    if flagged:
        verb = "does" if flagged == 1 else "do"
        clauses = [
            f"{flagged:,} of {counted(rows)} {verb} not fit the {shape} that the rest follow"
        ]
    elif assessment.doubtful.any():
        clauses = [f"None of the {counted(rows)} is clearly off the {shape}"]
    else:
        clauses = [f"All {counted(rows)} fit one {shape}"]
    if repairs := sum(bool(blame.accepted) for blame in blames.values()):
        clauses.append(f"{repairs:,} {'has' if repairs == 1 else 'have'} a likely repair")
    if doubtful := int(assessment.doubtful.sum()):
        more = " more" if flagged else ""
        clauses.append(f"{doubtful:,}{more} {'is' if doubtful == 1 else 'are'} doubtful")
    if left_out := len(design.table.frame) - rows:
        clauses.append(f"{left_out:,} more {'is' if left_out == 1 else 'are'} left out")
    first, *rest = clauses
    return f"{first}{'; ' if rest else ''}{listed(rest)}."


def fit_notes(
    assessment: Assessment, blames: dict[int, Blame], kernel: str, least_squares: Line
) -> list[str]:
    design, model = assessment.design, assessment.model
    coefficients = coefficient_table(assessment, least_squares)
    notes = _pull(assessment, coefficients) + design.notes
    if tied := [
        term
        for term, error in coefficients.get("std_error", {}).items()
        if error == np.inf and term != "intercept"
    ]:
        notes.append(
            f"The effects of {some_of(tied)} cannot be told apart, since they move together "
            "exactly. The fit and the flags do not suffer."
        )
    if not assessment.automatic:
        notes.append("The rows are judged by the model you adopted, not by the automatic fit.")
    else:
        if kernel == "auto" and assessment.line is None:
            notes.append("A curve is fitted, since it clearly predicts better than a line.")
        if model.noise_.description:
            notes.append(model.noise_.description)
    if assessment.log_helps:
        notes.append(f"A log scale for {design.response} would make the noise more regular.")
    flagged = design.positions[assessment.outlier]
    if unsearched := np.isin(flagged, list(blames), invert=True).sum():
        notes.append(
            f"To save time, only the worst {len(flagged) - unsearched:,} flagged rows were "
            "searched for the cell at fault."
        )
    return notes


def coefficient_table(assessment: Assessment, least_squares: Line) -> pd.DataFrame:
    """`moved` is least squares on all the rows, less least squares without the flagged ones."""
    design, line = assessment.design, assessment.line
    if line is None:
        return pd.DataFrame(columns=[*_ESTIMATES, *_COMPARISON], dtype=float)
    moved = (
        least_squares.coefficients - Line.least_squares(design, ~assessment.outlier).coefficients
    )
    if assessment.automatic:
        table = assessment.model.summary()
    else:
        terms = pd.Index(["intercept", *design.X.columns], name="term")
        table = pd.DataFrame({"coefficient": line.coefficients}, terms)
    table["least_squares"], table["moved"] = least_squares.coefficients, moved
    if assessment.automatic:
        table["moved_in_errors"] = (table["moved"] / table["std_error"]).fillna(0)
    return table


def _pull(assessment: Assessment, coefficients: pd.DataFrame) -> list[str]:
    """A sentence on the flagged rows' largest effect on a slope, if that matters."""
    if assessment.line is None or not (assessment.automatic and assessment.outlier.any()):
        return []
    design = assessment.design
    ordered = [name for name, each in design.encodings.items() if not isinstance(each, Category)]
    slopes = coefficients.iloc[1:]
    slopes = slopes.loc[[design.terms[name][0] for name in ordered]]
    real = slopes["coefficient"].abs() > _TELLING * slopes["std_error"]
    large = slopes["moved"].abs() > _TELLING_SHARE * slopes["coefficient"].abs()
    slopes = slopes[real & large & (slopes["moved_in_errors"].abs() > _TELLING)]
    if slopes.empty:
        return []
    term = slopes["moved_in_errors"].abs().idxmax()
    right, pulled = slopes.loc[term, ["coefficient", "least_squares"]]
    rows = "The flagged row pulls" if assessment.outlier.sum() == 1 else "The flagged rows pull"
    return [f"{rows} the least-squares slope of {term} from {about(right)} to {about(pulled)}."]
