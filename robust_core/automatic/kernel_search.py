"""Tunes a kernel and chooses its inliers, each of which depends on the other."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from robust_core.arrays import Array, Indices, Mask
from robust_core.automatic.data import Data
from robust_core.automatic.fitting import Fit, State
from robust_core.automatic.kernel import Kernel, Smoothness
from robust_core.automatic.linear import Line
from robust_core.automatic.penalised import Basis, Design
from robust_core.automatic.row_weights import FAR
from robust_core.automatic.sample import sample_rows
from robust_core.automatic.starts import core, quantile_starts
from robust_core.automatic.terms import Season, Slope, Term
from robust_core.automatic.transforms import Transform

TUNING_ROWS, TUNING_RANK = 500, 100
FIRST_PENALTY = 0.03  # a curve that varies about six times as much as the noise
_RANK = 150
_GENEROUS = 5.0  # S-scales
_ALIKE = 0.02  # partitions that differ on no more than this share of the rows share a tuning
_RETUNINGS = 3
_WARP_PRICE = 2.0  # for a log scale on a skewed column, which can stretch its tail badly
_STRETCH = 3  # neighbours
_PART = 0.12  # of the density weights
_AGREEING, _FEWEST_DISCREDITING = 2.5, 5  # SDs, and rows: fewer may be the tail of a steep curve
_LENIENCE = 3.0  # log odds that the curve, extrapolating, is what is wrong and not the row
_COARSE = 5e-3  # of the response's range: how far a smooth curve may miss a kink


def smoothness_of(fit: Fit) -> Smoothness:
    """Of a fit whose last term is a kernel."""
    kernel = fit.design.basis.terms[-1]
    assert isinstance(kernel, Kernel)
    return kernel.smoothness._replace(penalty=fit.state.penalties[kernel])


class KernelSearch:
    """Fits kernels to the part of a fit's response that is not owed to other columns."""

    def __init__(self, fit: Fit, inputs: tuple[Term, ...], alone: bool) -> None:
        self.fit, self.data, self.least_sd = fit, fit.data, fit.family.resolution
        self.allowed = ~(fit.data.extreme if alone else fit.state.barred)
        self.remote = self.allowed & fit.data.detached
        columns = {term.columns[0] for term in inputs}
        others = fit.solution.function.only(
            lambda term: isinstance(term, Season) or not columns.issuperset(term.columns)
        )
        self.others = others(self.data.X)

    def searched(self, ladders: list[list[Smoothness]]) -> Fit:
        """The likeliest of the fits that robust starts lead to, compared under Gaussian noise."""
        rivals: list[Fit] = []
        span = np.ptp(np.quantile(self.fit.solution.z[~self.remote & self.fit.inliers], [0, 1]))
        self.least_sd = max(self.least_sd, _COARSE * span)

        def is_new(inliers: Mask) -> bool:
            return all((inliers != rival.inliers).mean() > _ALIKE for rival in rivals)

        def start(inliers: Mask) -> State:
            return self.fit.state.restarted(inliers, simple=True)

        def enter(inliers: Mask, smoothness: Smoothness) -> Fit:
            if is_new(inliers):
                rivals.append(self.tuned(start(inliers), smoothness, _RETUNINGS, ~self.remote))
            return max(rivals, key=lambda rival: rival.log_likelihood)

        medians = [self._starts(each, [0.5]) for each in ladders[0]]
        residuals, scales = (np.concatenate(part) for part in zip(*medians, strict=True))
        tightest, near = scales.argmin(), np.abs(residuals) < _GENEROUS * scales[:, None]
        inliers = core(residuals[tightest], self.least_sd)
        first = self.likeliest([ladder[tightest] for ladder in ladders], inliers)
        enter(inliers, first)
        enter(near[tightest], first)
        best = enter(near[-1], ladders[0][-1])  # only the liveliest curve reaches a narrow peak
        tuned = smoothness_of(best)
        for stiffening in (1, 2):  # a stiffer curve bridges a stretch with mostly outliers
            stiff = Smoothness(
                tuned.inputs, stiffening * tuned.lengths, min(tuned.penalty, FIRST_PENALTY)
            )
            for each in self._starts(stiff, [0.25, 0.5, 0.75])[0]:
                if is_new(inliers := core(each, self.least_sd)):
                    best = enter(self._settled(start(inliers), stiff).inliers, stiff)
        for ladder in ladders:
            best = self._retried(best, ladder)
        best = self._finer(self._with_remote_rows(best) if self.remote.any() else best)
        best = Fit.settled(self.data, best.design, replace(best.state, simple=False))
        return best if best.family.plain else self.tuned(best.state, smoothness_of(best), 1)

    def _retried(self, fit: Fit, ladder: list[Smoothness]) -> Fit:
        """Tuned afresh, with the rows of any peak or steep end that robust starts cut through."""
        rejected, current = self.allowed & ~fit.inliers & ~self.remote, smoothness_of(fit)
        again = rejected & (fit.remote | _among_their_like(self.data, rejected, _STRETCH))
        if current.inputs is ladder[0].inputs:
            if not again.any():
                return fit
            ladder = [current, *ladder]
        inliers = (fit.inliers | again) & ~self.remote
        weights = self.data.density_weights * ~self.remote
        state = fit.state.restarted(inliers, simple=True)
        rival = self.tuned(state, self.likeliest(ladder, inliers), _RETUNINGS, ~self.remote)
        gain = rival.weighted_log_likelihood(weights) - fit.weighted_log_likelihood(weights)
        # Rows that a curve merely failed to reach are all on one side of it, and now all fit.
        missed = len(set(fit.residuals.studentised[again] > 0)) == 1 and rival.inliers[again].all()
        lenience = _LENIENCE if missed else -_LENIENCE * again.any()
        gain += _WARP_PRICE * (_is_warped(current) - _is_warped(ladder[0]))
        return rival if gain + lenience > 0 else fit

    def _with_remote_rows(self, near: Fit) -> Fit:
        """A curve can pass through any far row, right or wrong, so their record decides."""
        smoothness, weights = smoothness_of(near), self.data.density_weights
        inside, everyone = (
            replace(near.state, inliers=rows)
            for rows in (near.inliers & ~self.remote, near.inliers | self.remote)
        )
        apart, together = (
            Fit.once(self.data, *self._extended(each, smoothness), learn=False).residuals
            for each in (inside, everyone)
        )
        off = np.abs(apart.studentised[self.remote]) > _AGREEING
        # Enough of them, that predict each other, are a part of the table in their own right.
        corroborated = np.median(together.leverage[self.remote]) < 0.5
        sound = corroborated and np.average(self.remote, weights=weights) >= _PART
        if off.sum() >= _FEWEST_DISCREDITING and off.mean() > 0.5 and not sound:
            self.allowed &= ~self.remote
            return self.tuned(inside, smoothness, 1)
        fits = [self.tuned(near.state, smoothness, 1)]
        # A Gaussian process falls short of any steep growth, but it does not mistake its direction.
        edge = inside.level[inside.inliers][self._nearest(inside.inliers, self.remote)]
        onward = self.remote.copy()
        onward[self.remote] = ~off | (edge * apart.studentised[self.remote] > 0)
        if (onward & ~fits[0].inliers).any():
            fits.append(self.tuned(replace(inside, inliers=inside.inliers | onward), smoothness))
        credits = [_LENIENCE * weights @ (fit.inliers & self.remote) for fit in fits]
        return fits[np.argmax(np.add([f.weighted_log_likelihood(weights) for f in fits], credits))]

    def _nearest(self, among: Mask, rows: Mask) -> Indices:
        points = self.data.Z.clip(-FAR, FAR)
        return KDTree(points[among]).query(points[rows])[1]

    def _finer(self, coarse: Fit) -> Fit:
        """With little noise, rows are judged more finely, unless the curve cannot keep up."""
        if coarse.family.dispersion > 4 * self.least_sd**2:
            return coarse
        self.least_sd = max(self.least_sd / 100, self.fit.family.resolution)
        tight = core(coarse.solution.residuals, self.least_sd) & coarse.inliers
        fine = self.tuned(replace(coarse.state, inliers=tight), smoothness_of(coarse), _RETUNINGS)
        if not side_by_side(self.data, coarse.inliers & ~fine.inliers):
            return fine
        self.least_sd = coarse.family.resolution
        return coarse

    def likeliest(self, trials: list[Smoothness], inliers: Mask) -> Smoothness:
        rows = self._sample(replace(self.fit.state, inliers=inliers), TUNING_ROWS // 2)
        rank = TUNING_RANK // 2
        return min(trials, key=lambda each: each.tuned(*rows, self.least_sd, rank, steps=0)[1])

    def tuned(
        self,
        state: State,
        smoothness: Smoothness,
        rounds: int = _RETUNINGS,
        among: Mask | bool = True,
    ) -> Fit:
        """Tune on the inliers and choose them again, in turn, until they stay the same."""
        for _ in range(rounds):
            rows = self._sample(replace(state, inliers=state.inliers & among), TUNING_ROWS)
            smoothness, _ = smoothness.tuned(*rows, self.least_sd, TUNING_RANK)
            fit = self._settled(state, smoothness)
            if (fit.inliers != state.inliers).mean() <= _ALIKE / 2:
                break
            state = fit.state
        return fit

    def _settled(self, state: State, smoothness: Smoothness) -> Fit:
        return Fit.settled(self.data, *self._extended(state, smoothness))

    def _extended(self, state: State, smoothness: Smoothness) -> tuple[Design, State]:
        kernel = smoothness.kernel(self.data.X[state.inliers & self.allowed], _RANK)
        penalties = {**state.penalties, kernel: smoothness.penalty}
        family = replace(state.family, resolution=self.least_sd)
        state = replace(state, family=family, barred=~self.allowed, penalties=penalties)
        return self.fit.design.extended([kernel], self.data.X), state

    def _starts(self, smoothness: Smoothness, quantiles: list[float]) -> tuple[Array, Array]:
        X, weights = self.data.X, self.data.density_weights * self.allowed
        kernel = smoothness.kernel(X[self.allowed], TUNING_RANK)
        design, z = Basis(Line.constant(), (kernel,)).at(X), self.fit.solution.z - self.others
        penalties: dict[Term, float] = {kernel: smoothness.penalty}
        return quantile_starts(design, z, weights, penalties, quantiles, self.least_sd)

    def _sample(self, state: State, size: int) -> tuple[Array, Array, Array]:
        z, precision = state.family.working(self.data, state.level, state.imputed)
        rows = np.flatnonzero(state.inliers & self.allowed)
        rows = rows[sample_rows(self.data.X[rows], z[rows], size)]
        weights = self.data.weights * precision * state.eta
        return self.data.X[rows], (z - self.others)[rows], weights[rows]


def _is_warped(smoothness: Smoothness) -> bool:
    slopes = (term for term in smoothness.inputs if isinstance(term, Slope))
    return any(slope.transform != Transform() for slope in slopes)


def _among_their_like(data: Data, rows: Mask, neighbours: int) -> Mask:
    """Those of the rows whose nearest neighbours are all among them too."""
    points, among = data.Z.clip(-FAR, FAR), np.zeros(len(data), bool)
    nearest = KDTree(points).query(points[rows], min(neighbours + 1, len(data)))[1]
    among[rows] = rows[nearest].all(axis=1)
    return among


def side_by_side(data: Data, rows: Mask) -> bool:
    """Whether most of these rows are next to another of them, as where a fit misses a peak."""
    return bool(_among_their_like(data, rows, 1).sum() > 0.6 * rows.sum())
