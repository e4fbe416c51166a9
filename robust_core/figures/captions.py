"""The words under a diagnosis's charts and tables, as plain text that may hold users' names."""

from robust_core.columns.encodings import Category
from robust_core.diagnosis import Diagnosis
from robust_core.diagnosis.description import event
from robust_core.figures.partial_view import MOST_LEVELS_ALONG, PartialView
from robust_core.figures.slices import drawable
from robust_core.wording import counted, quoted, some_of

IMPORTANCE = "Each feature's share of the variation that the model explains."
_DISCRETE = {
    "binary": "With only two values, the rows form two bands and need not look Gaussian.",
    "count": "Small counts form stripes, one for each value.",
}


def classical_name(diagnosis: Diagnosis) -> str:
    """What to call the fit that trusts every row."""
    return "Least squares" if diagnosis.family == "continuous" else "Classical fit"


def fit_caption(diagnosis: Diagnosis, feature: str | None = None) -> str:
    """For `fit_figure` along the same feature."""
    view, design = PartialView.of(diagnosis, feature), diagnosis.design
    name = "Least squares" if diagnosis.family == "continuous" else "The classical fit"
    said = [f"{name} (orange, where it differs) trusts every row; the robust fit ignores crosses."]
    if diagnosis.family == "binary":
        said.append("Squares are the share of such rows nearby, which the fit should follow.")
    if view.split and len(view.codes) < view.levels:
        usual = "a typical one" if view.split.group else quoted(view.split.levels[0])
        said.append(
            f"{len(view.codes)} of the {view.levels:,} levels of {view.split.column} "
            f"have a colour; the grey rows are drawn as if from {usual}."
        )
    if diagnosis.assessment.automatic and (
        others := [g for g in diagnosis.groups if g != view.feature]
    ):
        said.append(f"The 95% range is that of a new {some_of(others)}.")
    if len(design.features) > 1 + bool(view.split):
        moved = "" if diagnosis.family == "binary" else ", and the rows moved to match"
        said.append(f"The other features are held at typical values{moved}.")
    if blanks := int(design.blank(view.feature).sum()):
        said.append(f"Not drawn: {counted(blanks)} with a blank {view.feature}.")
    if isinstance(view.encoding, Category) and len(view.encoding.levels) > MOST_LEVELS_ALONG:
        levels = len(view.encoding.levels)
        said.append(f"Only the commonest {MOST_LEVELS_ALONG} of {levels:,} levels are drawn.")
    axes = (design.target, view.encoding)
    if not all(drawable(each, design.numbers[each.column]).all() for each in axes):
        said.append("A log axis has no place for zero or less, so such rows are at its edge.")
    return " ".join(said)


def residual_remark(diagnosis: Diagnosis) -> str:
    """What to expect of the residuals of a response that is not continuous."""
    return _DISCRETE.get(diagnosis.family, "")


def effects_caption(diagnosis: Diagnosis) -> str:
    """For `effects_figure`."""
    what = f"difference that a change makes to {diagnosis.response}, in its own units"
    if subject := multiplied(diagnosis):
        what = f"factor by which a change multiplies {subject}, on a log axis"
    said = [f"Each dot is the {what}{', with its 95% interval' * diagnosis.assessment.automatic}."]
    if not all(isinstance(each, Category) for each in diagnosis.design.encodings.values()):
        said.append(
            "A number goes from a low value to a high one, so that effects can be compared."
        )
    return " ".join([*said, *_base_levels(diagnosis)])


def coefficients_caption(diagnosis: Diagnosis) -> str:
    """The scale of the coefficients, and the levels that they are measured from."""
    subject = multiplied(diagnosis)
    scale = f"the natural log of {subject}" if subject else diagnosis.response
    said = [f"Each coefficient is the change in {scale} for one unit of its term."]
    if set(diagnosis.log) - {diagnosis.response}:
        said.append("One unit of a log( ) term multiplies its feature by 2.72.")
    return " ".join([*said, *_base_levels(diagnosis)])


def multiplied(diagnosis: Diagnosis) -> str | None:
    """What the effects multiply, or None where they add."""
    response, exposure = diagnosis.response, diagnosis.choices.exposure
    return {
        "binary": f"the odds that {event(diagnosis.design)}",
        "proportion": f"the odds of {response}",
        "count": f"the mean of {response}" + (f" per {exposure}" if exposure else ""),
    }.get(diagnosis.family, response if response in diagnosis.log else None)


def _base_levels(diagnosis: Diagnosis) -> list[str]:
    bases = [
        f"{quoted(each.levels[0])} for {name}"
        for name, each in diagnosis.design.encodings.items()
        if isinstance(each, Category) and not each.group
    ]
    return [f"Levels are compared with a base level: {some_of(bases)}."] if bases else []
