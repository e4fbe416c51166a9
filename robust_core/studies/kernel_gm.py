"""The comparison of Hwang, Kim, Jeong and Yum (2015), on data of our own design."""

from dataclasses import replace
from functools import partial
from itertools import product
from typing import Literal

import numpy as np
from sklearn.svm import SVR

from robust_core.datasets import generate
from robust_core.estimators.gm import KernelGMRegressor
from robust_core.kernels import Kernel
from robust_core.models.basis import Recipe
from robust_core.models.tuning import Tuning, fit_pilot
from robust_core.objective.losses import LOSSES
from robust_core.studies.study import Condition, Study
from robust_core.studies.trial import Fit, Trial, best_of

ROWS = 100
SHARE = 0.1  # of the rows, for each kind of outlier
MODELS = {  # the shape that is generated, and the kernel that fits it
    "Linear kernel": ("plane", "linear"),
    "Cubic kernel": ("line", "poly"),
    "RBF kernel": ("curve", "rbf"),
}
OUTLIERS = {"Neither": (0, 0), "Y-space": (SHARE, 0), "X-space": (0, SHARE), "Both": (SHARE, SHARE)}

_SMOOTHINGS = np.logspace(-2, 3, 11)  # times the automatic λ
_SVR_COSTS = np.logspace(-2, 2, 9)
_SVR_TUBE = 0.612  # in noise SDs: the most efficient ε for Gaussian noise


def kernel_gm_study(repeats: int = 10, seed: int = 0) -> Study:
    conditions = {
        f"{model}, {outliers}": Condition(
            {"model": model, "outliers": outliers, "outlier_rate": sum(shares)},
            partial(_draw, *MODELS[model], *shares),
            panel=model,
            step=outliers,
        )
        for model, (outliers, shares) in product(MODELS, OUTLIERS.items())
    }
    return Study(
        f"{ROWS} rows, of which {SHARE:.0%} have a wrong response (Y-space outliers), or remote "
        "inputs and a wrong response (X-space), or that many of each.",
        "Distance from the truth (RMSE)",
        conditions,
        {
            "LS-SVR": partial(_reweighted, "l2", None),
            "SVR": _svr,
            "Weighted LS-SVR": partial(_reweighted, "huber", None),
            "Kernel GM": partial(_reweighted, "huber", "regularised"),
            "Weighted LS-SVR (Tukey)": partial(_reweighted, "tukey", None),
            "Kernel GM (Tukey)": partial(_reweighted, "tukey", "regularised"),
        },
        repeats,
        seed,
        axis="Outliers",
    )


def _draw(shape: str, kernel: str, in_y: float, in_x: float, seed: int) -> Trial:
    """For one seed, the smaller share's rows are among the larger's: those are moved away."""
    sample = generate(shape, ROWS, share=in_y + in_x, contamination="vertical", seed=seed)
    remote = generate(shape, ROWS, share=in_x, contamination="bad_leverage", seed=seed)
    X, y = remote.X, np.where(remote.planted, remote.y, sample.y)
    return Trial.generated(replace(sample, X=X, y=y), seed, kernel)


def _tuning(trial: Trial) -> Tuning:
    """The kernel's width and the noise, which are the same for every method."""
    data = trial.X, trial.y, np.ones(len(trial.y))
    pilot = fit_pilot(trial.kernel, *data)
    return Tuning.fit(Recipe(Kernel(trial.kernel)), *data, pilot, trial.kernel != "linear")


def _reweighted(loss: str, leverage: Literal["regularised"] | None, trial: Trial) -> Fit:
    tuning = _tuning(trial)
    gamma, scale = tuning.recipe.kernel.gamma, tuning.scale(LOSSES[loss])

    def fit(lam: float, trial: Trial) -> Fit:
        model = KernelGMRegressor(
            loss, trial.kernel, gamma, lam, scale, leverage=leverage, standardise=True
        )
        return Fit(model.fit(trial.X, trial.y).predict, {"lam": lam})

    lams = _SMOOTHINGS * tuning.lam(LOSSES[loss], scale, KernelGMRegressor.shift_allowed)
    return best_of([partial(fit, lam) for lam in lams], trial)


def _svr(trial: Trial) -> Fit:
    tuning = _tuning(trial)
    kernel, standardised = tuning.recipe.kernel, tuning.recipe.columns(trial.X).transform

    def fit(cost: float, trial: Trial) -> Fit:
        model = SVR(kernel=kernel, C=cost, epsilon=_SVR_TUBE * tuning.noise)
        model.fit(standardised(trial.X), trial.y)
        return Fit(lambda X: model.predict(standardised(X)), {"cost": cost})

    return best_of([partial(fit, cost) for cost in _SVR_COSTS * tuning.noise], trial)
