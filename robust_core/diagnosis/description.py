"""The model in words: one sentence for the whole, and one for each choice in it."""

from collections.abc import Iterator

import numpy as np

from robust_core.automatic.estimate import Estimate
from robust_core.automatic.families.bounded import Bounded
from robust_core.automatic.families.discrete import Binary, Count
from robust_core.automatic.kernel import Kernel
from robust_core.automatic.terms import Product, Season, Term
from robust_core.columns.encodings import Category, Date, Outcome
from robust_core.diagnosis.assessment import Assessment
from robust_core.diagnosis.design import Design
from robust_core.wording import about, counted, listed, shown, some_of

ROUNDING = 1e-7  # of the response's spread: an exact fit's smaller effects are arithmetic
_CALENDAR = {1: "a daily pattern", 7: "a weekly pattern", 365.25: "a yearly season"}
_FLAT = 30.0  # robust SDs: along a longer length scale, a kernel does not change
_OVERDISPERSED = 1.2  # times the variance of a Poisson count
_TELLING, _SAMPLE_ROWS = 0.002, 5_000  # a share of the response's spread
_CORRELATED = 0.25  # less is allowed for too, but may well be chance


def shape_of(assessment: Assessment) -> str:
    """What the rows follow, in a word or two."""
    design = assessment.design
    if all(isinstance(each, Category) for each in design.encodings.values()):
        return "model"
    if assessment.straight:
        return "straight line" if design.choices.family == "continuous" else "model"
    return "curve" if not assessment.automatic or bending(assessment) else "model"


def bending(assessment: Assessment) -> list[str]:
    """The features along which the automatic fit is not straight."""
    design, columns = assessment.design, set()
    for term in assessment.model.estimate_.shapes:
        columns |= _bends_along(term)
    features = (design.features[column] for column in sorted(columns))
    return [name for name in features if not isinstance(design.encodings[name], Category)]


def seasons(assessment: Assessment) -> list[tuple[Season, str]]:
    """The automatic fit's seasons, each with its name."""
    found = [term for term in assessment.model.estimate_.shapes if isinstance(term, Season)]
    return [(season, _season_name(assessment.design, season)) for season in found]


def telling_pairs(assessment: Assessment) -> list[tuple[str, str]]:
    """The interactions worth a word: a nearly exact fit also finds some that are tiny."""
    design, estimate = assessment.design, assessment.model.estimate_
    X = design.stacked(design.numbers).to_numpy()[~assessment.outlier][:_SAMPLE_ROWS]
    pairs = []
    for term, coef in estimate.function.parts.items():
        if isinstance(term, Product):
            # A product can also carry each column's own effect, which centring removes.
            first, second = (block - block.mean(axis=0) for block in (f(X) for f in term.factors))
            if (first @ coef.reshape(first.shape[1], -1) * second).sum(axis=1).std() > _TELLING:
                pairs.append((design.features[term.columns[0]], design.features[term.columns[1]]))
    return pairs


def event(design: Design) -> str:
    """What a binary response of 1 means."""
    level = f"“{design.target.levels[1]}”" if isinstance(design.target, Outcome) else "1"
    return f"{design.response} is {level}"


def describe(assessment: Assessment) -> str:
    design = assessment.design
    if not assessment.automatic:
        return f"The rows are judged by the model you adopted, of {design.formula}."
    model, choices, bent = assessment.model, design.choices, bending(assessment)
    order = [design.features[place] for place in np.argsort(-model.importance_, kind="stable")]
    used = [name for name in order if name not in (choices.exposure, *(choices.groups or ()))]
    categories = [name for name in used if isinstance(design.encodings[name], Category)]
    straight = [_scaled(design, name) for name in used if name not in bent + categories]
    parts = [f"follows a curve in {some_of([n for n in used if n in bent])}"] * bool(bent)
    parts += [
        f"{'is straight' if bent else 'follows a straight line'} in {some_of(straight)}"
    ] * bool(straight)
    parts += [f"has {name}" for _, name in seasons(assessment)]
    if levels := categories + list(choices.groups or ()):
        parts.append(f"differs by {some_of(levels)}")
    r_squared = max(model.held_out_r_squared_, 0)
    figure = f"{r_squared:.2f}" if r_squared < 0.995 else "over 0.99"
    joined = (
        f"{', '.join(parts[:-1])}, and {parts[-1]}"
        if parts[1:]
        else "".join(parts) or "is constant"
    )
    return f"The model: {_subject(design)} {joined} (held-out R² {figure})."


def choices_in_words(assessment: Assessment) -> list[str]:
    if not assessment.automatic:
        return []
    design, model = assessment.design, assessment.model
    estimate: Estimate = model.estimate_
    notes = [*_exact_relation(assessment), *_family(assessment)]
    if design.log:
        verb = "is" if len(design.log) == 1 else "are"
        effect = ", so effects multiply" if design.target.log else ""
        notes.append(f"{some_of(design.log)} {verb} on a log scale{effect}.")
    for name in design.choices.groups or ():
        levels = len(design.encodings[name].levels)  # type: ignore[attr-defined]
        notes.append(
            f"{name} is a grouping of {counted(levels, 'level')}: each has an effect of its own, "
            "and the standard errors allow for that."
        )
    if pairs := design.choices.interactions and telling_pairs(assessment):
        notes.append(
            f"Effects that depend on each other: {some_of([f'{a} × {b}' for a, b in pairs])}."
        )
    if estimate.serial > _CORRELATED:
        notes.append(
            f"Errors that are next in time are correlated ({estimate.serial:.2f}), and the "
            "standard errors allow for that."
        )
    if design.imputed:
        rows = int(np.any([design.blank(name) for name in design.imputed], axis=0).sum())
        notes.append(
            f"{counted(rows)} with a blank in {some_of(list(design.imputed))} "
            f"{'is judged on its' if rows == 1 else 'are judged on their'} other cells."
        )
    return notes + [model.noise_.description] * bool(model.noise_.description)


def _subject(design: Design) -> str:
    response, choices = design.response, design.choices
    rate = f"{response} per {choices.exposure}" if choices.exposure else response
    return {
        "binary": f"the log odds that {event(design)}",
        "count": f"the log of the mean of {rate}",
        "proportion": f"the log odds of {response}",
    }.get(choices.family or "", _scaled(design, response))


def _family(assessment: Assessment) -> Iterator[str]:
    design, family = assessment.design, assessment.model.estimate_.family
    response = design.response
    if isinstance(family, Binary):
        wrong = f", and about {family.flips:.0%} of the rows seem to have the wrong one"
        chance = f"the chance that {event(design)}{wrong * bool(family.flips)}"
        yield f"{response} has two values, so the fit is {chance}."
    elif isinstance(family, Count):
        ratio = 1 + family.overdispersion * np.median(assessment.fitted)
        wider = f", with {about(ratio, 10 * ratio)} times the variance of pure chance"
        yield f"{response} is a count{wider * bool(ratio > _OVERDISPERSED)}; its effects multiply."
    elif family.name == "proportion":
        yield f"{response} is a proportion, so the fit stays between 0 and 1."
    elif isinstance(family, Bounded):
        y = design.numbers[response]
        ends = [
            f"a {name} of {shown(value)} ({counted(int(np.sum(y == value)))})"
            for name, value in (("floor", family.floor), ("ceiling", family.ceiling))
            if np.isfinite(value)
        ]
        if ends:
            yield f"{response} has {listed(ends)}, which the fit does not pass."


def _exact_relation(assessment: Assessment) -> Iterator[str]:
    design, model = assessment.design, assessment.model
    if not (model.estimate_.family.exact and assessment.straight):
        return
    names = [f"[{n}]" if " = " in n else n for names in design.terms.values() for n in names]
    least = ROUNDING * model.estimate_.family.unit
    slopes = np.where(np.abs(model.coef_) * np.ptp(design.X, axis=0) > least, model.coef_, 0)
    intercept = model.intercept_ * (abs(model.intercept_) > least)
    terms = [*zip(slopes, names, strict=True), (intercept, "")]
    written = [
        f"{'−' if value < 0 else '+'} "
        + " × ".join(filter(None, ["" if name and size == "1" else size, name]))
        for value, name in terms
        if value and (size := f"{abs(value):.6g}")
    ]
    formula = " ".join(written).removeprefix("+ ") or "0"
    broken = int(np.sum(assessment.outlier | (assessment.eta == 0)))
    rows = f"all but {counted(broken)}" if broken else "every row"
    yield f"An exact relation holds in {rows}: {_scaled(design, design.response)} = {formula}."


def _bends_along(term: Term) -> set[int]:
    if isinstance(term, Kernel):
        inputs, lengths = term.smoothness.inputs, term.smoothness.lengths
        starts = np.cumsum(
            [0, *(each(np.zeros((1, max(term.columns) + 1))).size for each in inputs)]
        )
        return {c for c, start in zip(term.columns, starts, strict=False) if lengths[start] < _FLAT}
    factors = getattr(term, "factors", [term])
    return {factor.columns[0] for factor in factors if factor.bends}


def _season_name(design: Design, season: Season) -> str:
    name = design.features[season.columns[0]]
    if isinstance(design.encodings[name], Date):
        return _CALENDAR[season.period]
    return f"a season of {about(season.period)} in {name}"


def _scaled(design: Design, name: str) -> str:
    return f"log({name})" if name in design.log else name
