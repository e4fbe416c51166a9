"""From a settled fit to a verdict on each row, and the final fit with the weights that follow."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.candidate import Candidate
from robust_core.automatic.data import Data
from robust_core.automatic.estimate import Estimate
from robust_core.automatic.extrapolation import continues_growth
from robust_core.automatic.families.base import BOTH_SIDES
from robust_core.automatic.families.continuous import GROSS
from robust_core.automatic.fitting import Fit, imputed_variance
from robust_core.automatic.ridge import gram, inverse, quadratic_form

# The Bonferroni test gets this share of the false-alarm rate. The rest covers the small tables in
# which the search, or the model of the noise, finds a pattern that is not there.
_TEST_SHARE = 0.7
_MAX_DOUBT = 0.01  # a clean row's chance of being doubtful for the size of its residual
_DOUBT_PER_ALARM = 20  # so that by default a large clean table has about one doubtful row
_MANY, _MINORITY = 0.02, 0.45  # of the rows
_FEWEST_LOOSE, _LOOSE_REACH = 4, 8.0  # rows, and times their median error
_IDENTITY, _MATTERING = 0.003, 0.25  # robust SDs of the response
_HEAVIEST = 1e8  # observations, for one row


class RowDiagnostics(NamedTuple):
    """What the fit says of each row."""

    eta: Array
    studentised: Array
    outliers: Mask
    doubtful: Mask
    leverage: Array


@dataclass(frozen=True, eq=False)
class Conclusion:
    """The final fit and its verdicts.

    Attributes:
        limits: The studentised residuals below and above which a row is an outlier.
        misfit: Whether the model describes the table so badly that only gross errors are flagged.
        r_squared, held_out_r_squared: Of the rows as weighted; the second holds each one out.
    """

    estimate: Estimate
    rows: RowDiagnostics
    limits: Array
    leverage_cutoff: float
    misfit: bool
    r_squared: float
    held_out_r_squared: float


def flag_level(rows: int, false_alarm: float) -> float:
    """The p-value below which a row is flagged."""
    return _TEST_SHARE * false_alarm / rows


def doubt_level(rows: int, false_alarm: float) -> float:
    """The p-value below which a row is doubtful."""
    usual = min(_MAX_DOUBT, _DOUBT_PER_ALARM * false_alarm / rows)
    return max(usual, 2 * flag_level(rows, false_alarm))


def conclude(candidate: Candidate, table: Data, false_alarm: float) -> Conclusion:
    """Judge the rows of the whole `table`, of which the candidate saw those of positive weight.

    A weight of 1 is one whole observation. Heavier rows pull the final fit harder, but have no
    more say in the judging.
    """
    fit, used = candidate.fit, table.weights > 0
    limits = fit.family.limits(flag_level(len(fit.data), false_alarm))
    doubts = fit.family.limits(doubt_level(len(fit.data), false_alarm))
    if misfit := _is_misfit(fit, limits):
        limits = np.maximum(np.abs(limits), GROSS) * BOTH_SIDES
    rows = _diagnostics(candidate, limits, doubts)
    excused = rows.outliers & ~fit.state.barred & _in_a_loose_level(fit, rows.outliers)
    if misfit := misfit or bool(excused.any()):
        excused |= rows.outliers & ~(_matters(fit) | fit.state.barred)
        rows = rows._replace(outliers=rows.outliers & ~excused, doubtful=rows.doubtful | excused)
    final = _final_fit(fit, table, rows.eta)
    if not used.all():
        rows = _with_left_out(rows, used, final, limits)
    # A doubtful row may well be good, so under Gaussian noise the errors count it in full.
    counted = rows.doubtful & (rows.leverage <= fit.leverage_cutoff) & fit.family.plain
    estimate = Estimate.of(final, np.where(counted, table.weights, final.solution.weights))
    weights = table.weights * rows.eta
    # A remote row's held-out error is mostly extrapolation.
    checked = weights * (rows.leverage <= fit.leverage_cutoff)
    explained = _explained(final, final.solution.fitted, weights)
    predicted = _explained(final, final.solution.held_out, checked)
    return Conclusion(estimate, rows, limits, fit.leverage_cutoff, misfit, explained, predicted)


def _final_fit(fit: Fit, table: Data, eta: Array) -> Fit:
    """To the whole table, with the weights `eta` on the rows that the fit has seen."""
    used, heavier = table.weights > 0, table.weights.clip(1, _HEAVIEST)
    if used.all():
        state = replace(fit.state, eta=eta * heavier)
        unchanged = fit.family.plain and np.array_equal(eta * heavier, fit.inliers)
        return fit if unchanged else Fit.once(fit.data, fit.design, state, learn=False)
    design = fit.design.basis.at(table.X)
    state = replace(
        fit.state,
        inliers=_spread_out(fit.inliers, used),
        eta=_spread_out(eta, used) * heavier,
        level=fit.solution.coefficients.fitted(design),
        imputed=imputed_variance(fit.data, fit.solution, table.imputed),
    )
    table = replace(table, weights=table.weights.clip(max=1), forced=table.forced & used)
    return Fit.once(table, design, state, learn=False)


def _is_misfit(fit: Fit, limits: Array) -> bool:
    """Whether the noise is irregular, and the many rows beyond the limits do not look like errors.

    Errors are a minority, stand clear of the tail, and matter beside the response's own spread.
    """
    studentised = fit.residuals.studentised
    excess = studentised / np.where(studentised < 0, *limits)
    beyond = excess > 1
    if not fit.family.irregular or beyond.sum() <= max(_MANY * len(excess), 2):
        return False
    tail = np.median(excess[beyond]) < 2 and np.sum(~beyond & (excess > 0.7)) >= beyond.sum() / 3
    return bool(tail or beyond.mean() > _MINORITY or _matters(fit)[beyond].mean() < 0.5)


def _in_a_loose_level(fit: Fit, outliers: Mask) -> Mask:
    """The rows that are ordinary for a level of some feature in which an identity does not hold.

    An income may be the total but for those who have a second, and no spread is that uneven.
    """
    data, errors = fit.data, fit.solution.residuals
    loose, many = np.zeros(len(data), bool), max(_MANY * len(data), _FEWEST_LOOSE)
    if outliers.sum() <= many or fit.family.dispersion > _IDENTITY**2:
        return loose
    for column, values in data.few_valued.items():
        for level in data.X[:, column] == values[:, None]:
            if outliers[level].sum() > max(many, level.sum() / 2):
                usual = errors[level & outliers]
                loose |= level & (np.abs(errors) < _LOOSE_REACH * np.median(np.abs(usual)))
    return loose


def _matters(fit: Fit) -> Mask:
    return np.abs(fit.solution.z - fit.solution.held_out) > _MATTERING


def _diagnostics(candidate: Candidate, limits: Array, doubts: Array) -> RowDiagnostics:
    fit, search = candidate.fit, candidate.search
    studentised, forced = fit.residuals.studentised, fit.data.forced
    # A row's weight falls from 1 where doubt begins to 0 where it is flagged.
    taper = np.interp(studentised, [limits[0], *doubts, limits[1]], [0, 1, 1, 0])
    # The search's rivals were lines with even Gaussian noise.
    contested = (
        search.contested if search and fit.family.plain and not fit.state.penalties else False
    )
    outliers = (_outside(studentised, limits) > contested) | fit.state.barred
    outliers &= ~continues_growth(fit)
    doubtful = (taper < 1) | ~fit.inliers | contested
    eta = np.maximum(fit.inliers * fit.state.eta * taper, forced)
    return RowDiagnostics(
        eta, studentised, outliers > forced, doubtful > (outliers | forced), _unmasked(fit)
    )


def _unmasked(fit: Fit) -> Array:
    """Leverage, with outliers measured against the ordinary inliers, as remote ones mask them."""
    leverage, solution, outside = fit.residuals.leverage.copy(), fit.solution, ~fit.inliers
    if (
        outside.any()
        and (fit.remote & fit.inliers).any()
        and fit.family.plain
        and not fit.state.penalties
    ):
        ordinary = inverse(gram(fit.design.matrix, solution.weights * ~fit.remote))
        variance = quadratic_form(fit.design.matrix[outside], ordinary)
        leverage[outside] = np.maximum(leverage[outside], variance / (1 + variance))
    return leverage


def _with_left_out(rows: RowDiagnostics, used: Mask, final: Fit, limits: Array) -> RowDiagnostics:
    """The rows that are not `used` are judged as new ones."""
    eta, studentised, outliers, doubtful, leverage = (_spread_out(each, used) for each in rows)
    studentised = np.where(used, studentised, final.residuals.studentised)
    leverage = np.where(used, leverage, final.residuals.leverage)
    outliers |= ~used & _outside(studentised, limits)
    return RowDiagnostics(eta, studentised, outliers, doubtful, leverage)


def _spread_out(values: np.ndarray, used: Mask) -> np.ndarray:
    everywhere = np.zeros(len(used), values.dtype)
    everywhere[used] = values
    return everywhere


def _explained(fit: Fit, level: Array, weights: Array) -> float:
    """R² of these levels, on the scale on which the response is read."""
    family, data, rows = fit.family, fit.data, weights > 0
    y, weights = family.scale(data.y[rows]) / family.unit, weights[rows]
    errors = y - family.expected(data.X, level)[rows] / family.unit
    around_mean = weights @ (y - weights @ y / (weights.sum() or 1)) ** 2
    return 1.0 if family.exact or not around_mean else float(1 - weights @ errors**2 / around_mean)


def _outside(values: Array, limits: Array) -> Mask:
    return (values < limits[0]) | (values > limits[1])
