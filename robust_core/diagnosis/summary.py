"""The diagnosis as a whole: the verdict, the notes on the fit, and a line's coefficients."""

import numpy as np
import pandas as pd

from robust_core.arrays import Array, Indices
from robust_core.audit.blame import Blame
from robust_core.columns.encodings import Category
from robust_core.diagnosis.assessment import Assessment
from robust_core.diagnosis.description import shape_of
from robust_core.diagnosis.line import Line
from robust_core.wording import about, counted, listed, some_of

_ESTIMATES = ["coefficient", "std_error", "lower", "upper", "p_value"]
_COMPARISON = ["least_squares", "moved", "moved_in_errors"]
_TELLING = 2.0  # standard errors: a slope that moves less is not worth a note
_TELLING_SHARE = 0.02  # nor is one that moves by less than this share of itself
_USELESS = 0.05  # a held-out R²


def verdict(assessment: Assessment, blames: dict[int, Blame], group: Indices) -> str:
    design, shape = assessment.design, shape_of(assessment)
    rows, flagged = len(design.positions), int(assessment.outlier.sum())
    if flagged:
        verb = "does" if flagged == 1 else "do"
        clauses = [
            f"{flagged:,} of {counted(rows)} {verb} not fit the {shape} that the rest follow"
        ]
    elif assessment.doubtful.any():
        clauses = [f"None of the {counted(rows)} is clearly off the {shape}"]
    else:
        clauses = [f"All {counted(rows)} fit one {shape}"]
    if members := np.count_nonzero(group):
        groups = "one group" if group.max() == 1 else counted(int(group.max()), "group")
        clauses.append(f"{'they' if members == flagged else f'{members:,} of them'} form {groups}")
    if repairs := sum(bool(blame.accepted) for blame in blames.values()):
        clauses.append(f"{repairs:,} {'has' if repairs == 1 else 'have'} a likely repair")
    if doubtful := int(assessment.doubtful.sum()):
        more = " more" if flagged else ""
        clauses.append(f"{doubtful:,}{more} {'is' if doubtful == 1 else 'are'} doubtful")
    if left_out := len(design.table.frame) - rows:
        clauses.append(f"{left_out:,} more {'is' if left_out == 1 else 'are'} left out")
    first, *rest = clauses
    return f"{first}{'; ' if rest else ''}{listed(rest)}.{_warning(assessment)}"


def _warning(assessment: Assessment) -> str:
    """What has to be known of the model before its verdict is believed."""
    model, response = assessment.model, assessment.design.response
    if assessment.automatic and model.misfit_:
        return f" The model describes {response} badly, so only gross errors are flagged."
    if assessment.automatic and model.held_out_r_squared_ < _USELESS:
        return f" The features hardly predict {response}, so only its extreme values can show."
    return ""


def fit_notes(
    assessment: Assessment, blames: dict[int, Blame], coefficients: pd.DataFrame
) -> list[str]:
    design = assessment.design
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
    flagged = design.positions[assessment.outlier]
    if unsearched := np.isin(flagged, list(blames), invert=True).sum():
        notes.append(
            f"To save time, only the worst {len(flagged) - unsearched:,} flagged rows were "
            "searched for the cell at fault."
        )
    return notes


def coefficient_table(assessment: Assessment) -> pd.DataFrame:
    """`moved` is the classical fit to all the rows, less that fit without the flagged ones."""
    design, model = assessment.design, assessment.model
    if not assessment.straight:
        return pd.DataFrame(columns=[*_ESTIMATES, *_COMPARISON], dtype=float)
    terms = ["intercept", *(name for names in design.terms.values() for name in names)]
    if assessment.automatic:
        table = model.summary()
    else:
        table = pd.DataFrame({"coefficient": np.append(model.intercept_, model.coef_)})
    table = table.set_axis(pd.Index(terms, name="term"))
    everyone = _classical(assessment, np.ones(len(design.positions), bool))
    unflagged = (
        _classical(assessment, ~assessment.outlier) if assessment.outlier.any() else everyone
    )
    table["least_squares"], table["moved"] = everyone, everyone - unflagged
    if assessment.automatic:
        table["moved_in_errors"] = (table["moved"] / table["std_error"]).fillna(0)
    return table


def _classical(assessment: Assessment, rows: np.ndarray) -> Array:
    choices = assessment.design.choices
    if not assessment.automatic or (choices.family == "continuous" and not choices.groups):
        return Line.least_squares(assessment.design, rows).coefficients
    return assessment.model.classical(rows).line_table()[1]


def _pull(assessment: Assessment, coefficients: pd.DataFrame) -> list[str]:
    """A sentence on the flagged rows' largest effect on a slope, if that matters."""
    if not (assessment.straight and assessment.automatic and assessment.outlier.any()):
        return []
    design = assessment.design
    ordered = [name for name, each in design.encodings.items() if not isinstance(each, Category)]
    slopes = coefficients.iloc[1:].loc[[term for name in ordered for term in design.terms[name]]]
    real = slopes["coefficient"].abs() > _TELLING * slopes["std_error"]
    large = slopes["moved"].abs() > _TELLING_SHARE * slopes["coefficient"].abs()
    slopes = slopes[real & large & (slopes["moved_in_errors"].abs() > _TELLING)]
    if slopes.empty:
        return []
    term = slopes["moved_in_errors"].abs().idxmax()
    right, pulled = slopes.loc[term, ["coefficient", "least_squares"]]
    rows = "The flagged row pulls" if assessment.outlier.sum() == 1 else "The flagged rows pull"
    kind = "least-squares" if design.choices.family == "continuous" else "classical"
    return [f"{rows} the {kind} slope of {term} from {about(right)} to {about(pulled)}."]
