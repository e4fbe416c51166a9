"""`diagnose`, and the `Diagnosis` that it returns."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from robust_core.audit.blame import Blame
from robust_core.audit.decisions import Decision, Edits
from robust_core.audit.result import Audit
from robust_core.diagnosis.assessment import Assessment
from robust_core.diagnosis.building import build_design
from robust_core.diagnosis.choices import Choices
from robust_core.diagnosis.description import choices_in_words, describe
from robust_core.diagnosis.design import Design
from robust_core.diagnosis.effects import effect_table
from robust_core.diagnosis.findings import Patterns, find_patterns
from robust_core.diagnosis.gaps import blame_gaps
from robust_core.diagnosis.investigation import investigate
from robust_core.diagnosis.line import Line
from robust_core.diagnosis.monitoring import Monitoring, monitor
from robust_core.diagnosis.prediction import Prediction, predict_typed
from robust_core.diagnosis.rows import row_table
from robust_core.diagnosis.summary import coefficient_table, fit_notes, verdict
from robust_core.errors import InputError
from robust_core.estimators.robust import RobustRegressor
from robust_core.tables import Table, as_table


def diagnose(
    table: Table | pd.DataFrame,
    response: Hashable,
    features: Iterable[Hashable] | None = None,
    kernel: str = "auto",
    *,
    log: Iterable[Hashable] | None = None,
    family: str | None = None,
    groups: Iterable[Hashable] | None = None,
    exposure: Hashable | None = None,
    interactions: Iterable[tuple[Hashable, Hashable]] | None = None,
    seasons: bool = True,
    spread: bool = True,
    false_alarm: float = 0.05,
    decisions: Iterable[Decision] = (),
    estimator: Any = None,
) -> "Diagnosis":
    """Find the rows of a table that are wrong, why, and what the fit is without them.

    A choice that is None, or "auto", is made from the data; an empty list turns it off.

    Args:
        table: The result of `read_table`, or a DataFrame. It is never changed.
        response: The column to explain: numbers, or two levels.
        features: The numbers, categories and dates that explain it. By default they are guessed.
        kernel: "linear", "rbf" for a free curve, or "auto" for whichever terms clearly help.
        log: The columns on a log scale.
        family: "continuous", "bounded", "proportion", "count" or "binary".
        groups: Columns such as a subject or a shop, whose levels are random effects.
        exposure: The column to which a count is proportional, such as the time at risk.
        interactions: Pairs of columns, each of which changes the other's effect.
        seasons: Whether to look for patterns that repeat in time.
        spread: Whether the noise may vary with the level or with features.
        false_alarm: The chance that a clean table with Gaussian noise has any row flagged.
        decisions: Rows to keep, exclude or correct.
        estimator: A `VariationalRegressor` or `KernelGMRegressor` to use in place of the
            automatic fit. A copy of it is fitted.

    Raises:
        InputError: No diagnosis can be made. The message names the cause and the column.
    """
    if not 0 < false_alarm < 1:
        raise InputError(f"false_alarm must be a probability between 0 and 1, not {false_alarm}.")
    table, decisions = as_table(table), tuple(decisions)
    asked = {"log": log, "family": family, "groups": groups, "exposure": exposure}
    choices = Choices.of(
        table.frame, **asked, interactions=interactions, seasons=seasons, spread=spread
    )
    chosen = RobustRegressor(kernel, false_alarm) if estimator is None else estimator
    if isinstance(chosen, RobustRegressor):
        design = build_design(table, response, features, decisions=decisions, choices=choices)
    elif choices.needed or choices.family not in (None, "continuous"):
        raise InputError(
            "Only the automatic fit takes a family, groups, an exposure or interactions."
        )
    else:
        design = build_design(table, response, features, choices.log or (), decisions)
    assessment, blames = investigate(design, chosen, false_alarm)
    patterns = find_patterns(assessment, blames)
    blames = blames | patterns.blames | blame_gaps(assessment.design, blames)
    return Diagnosis(assessment, blames, patterns, kernel, false_alarm, decisions, estimator)


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Audit):
    """What `diagnose` found. docs/diagnosing.md explains each part.

    Attributes:
        assessment: The fit's view of the usable rows, on the scale that was fitted.
        patterns: What the flagged rows have in common.
        kernel, false_alarm, decisions, estimator: The settings that were asked for.
    """

    assessment: Assessment
    blames: dict[int, Blame]
    patterns: Patterns
    kernel: str
    false_alarm: float
    decisions: tuple[Decision, ...]
    estimator: Any

    @property
    def design(self) -> Design:
        return self.assessment.design

    @property
    def model(self) -> Any:
        """The fitted estimator."""
        return self.assessment.model

    @property
    def table(self) -> Table:
        return self.design.table

    @property
    def edits(self) -> Edits:
        return self.design.edits

    @property
    def quantities(self) -> dict[str, bool]:
        return dict.fromkeys(self.features, False) | {self.response: True}

    @property
    def response(self) -> str:
        return self.design.response

    @property
    def features(self) -> list[str]:
        return self.design.features

    @property
    def log(self) -> tuple[str, ...]:
        return self.design.log

    @property
    def family(self) -> str:
        return self.choices.family or "continuous"

    @property
    def groups(self) -> tuple[str, ...]:
        return self.choices.groups or ()

    @property
    def interactions(self) -> tuple[tuple[str, str], ...]:
        return self.choices.interactions or ()

    @property
    def choices(self) -> Choices:
        """Every choice as it was made. Passed to `diagnose` again, they give the same model."""
        return self.design.choices

    @cached_property
    def description(self) -> str:
        """The model in one sentence, with how well it predicts."""
        return describe(self.assessment)

    @property
    def held_out_r_squared(self) -> float | None:
        """The share of the inliers' variance that is predicted, each from the other rows."""
        return self.model.held_out_r_squared_ if self.assessment.automatic else None

    @property
    def row_names(self) -> pd.Series:
        return self.design.all_row_names

    @cached_property
    def rows(self) -> pd.DataFrame:
        return row_table(self.assessment, self.blames, self.patterns.group)

    @cached_property
    def verdict(self) -> str:
        return verdict(self.assessment, self.blames, self.patterns.group)

    @property
    def findings(self) -> list[str]:
        """Sentences on what the flagged rows have in common."""
        return self.patterns.sentences

    @cached_property
    def notes(self) -> list[str]:
        """Sentences on the model and each choice in it. Those on the file are `table.notes`."""
        chosen = choices_in_words(self.assessment)
        return [
            self.description,
            *chosen,
            *fit_notes(self.assessment, self.blames, self.coefficients()),
        ]

    @cached_property
    def least_squares(self) -> Line:
        """The ordinary straight line through all the usable rows."""
        return Line.least_squares(self.design)

    @cached_property
    def monitoring(self) -> Monitoring:
        """The residuals from least squares to fully robust, computed when first asked for."""
        return monitor(self.assessment)

    def coefficients(self) -> pd.DataFrame:
        """A line's coefficients beside those of least squares. A curve's table is empty."""
        return coefficient_table(self.assessment)

    def effects(self, level: float = 0.95) -> pd.DataFrame:
        """Each feature's effect, with its interval and a sentence, the most important first."""
        return effect_table(self.assessment, level)

    def predict(self, values: Mapping[Any, Any], level: float = 0.95) -> Prediction:
        """The response at one value of each feature, given as it would be written in the table."""
        return predict_typed(self.assessment, values, level)
