"""A user's own study: methods × contamination × size, on generated data."""

from collections.abc import Sequence
from functools import partial
from itertools import product

from sklearn.base import clone

from robust_core.comparison import AUTOMATIC, RIVALS
from robust_core.datasets import CONTAMINATIONS, SHAPES, generate
from robust_core.errors import InputError
from robust_core.estimators.gm import KernelGMRegressor
from robust_core.estimators.penalised import PenalisedRegressor
from robust_core.estimators.variational import VariationalRegressor
from robust_core.limits import MAX_STUDY_FITS, MAX_STUDY_ROWS, check_limit
from robust_core.objective.losses import LOSSES
from robust_core.studies.linear_methods import automatic
from robust_core.studies.study import Condition, Study
from robust_core.studies.trial import Fit, Method, Trial

# The study that is run unless another is asked for.
METHODS = (AUTOMATIC, "l2", "huber", "clipped_l2")
KINDS = ("vertical", "bad_leverage")
RATES = (0.2,)
SIZES = (50, 100, 200)
SHAPE = "plane"

FEWEST_ROWS = 10
_CURVED = ("curve", "surface")


def _self_tuned(estimator: PenalisedRegressor, trial: Trial) -> Fit:
    model = clone(estimator).set_params(kernel=trial.kernel).fit(trial.X, trial.y)
    return Fit(model.predict, {"lam": model.lam_, "scale": model.scale_})


CUSTOM_METHODS: dict[str, Method] = {
    AUTOMATIC: automatic,
    **{name: partial(_self_tuned, VariationalRegressor(name)) for name in LOSSES},
    "alternate": partial(_self_tuned, VariationalRegressor(method="alternate")),
    "gm": partial(_self_tuned, KernelGMRegressor()),
}


def custom_study(
    methods: Sequence[str] = METHODS,
    contaminations: Sequence[str] = KINDS,
    rates: Sequence[float] = RATES,
    sizes: Sequence[int] = SIZES,
    shape: str = SHAPE,
    repeats: int = 10,
    seed: int = 0,
) -> Study:
    """The names are keys of `CUSTOM_METHODS`, `CONTAMINATIONS` and `SHAPES`."""
    _check(methods, contaminations, rates, sizes, shape)
    conditions, by_rate = {}, len(rates) > len(sizes)
    for kind, rate, rows in product(contaminations, sorted(rates), sorted(sizes)):
        label, share, size = CONTAMINATIONS[kind].label, f"{100 * rate:g}%", f"{rows:,}"
        conditions[f"{label}, {share} of {size} rows"] = Condition(
            {"contamination": label, "outlier_rate": rate, "rows": rows},
            partial(_draw, shape, kind, rate, rows),
            panel=f"{label}\n{size} rows" if by_rate else f"{label}\n{share} of the rows",
            step=share if by_rate else size,
        )
    return Study(
        f"Generated data ({SHAPES[shape].label}) with noise of SD 1. Every method tunes itself on "
        "the contaminated rows.",
        "Distance from the truth (RMSE)",
        conditions,
        {RIVALS[name]: CUSTOM_METHODS[name] for name in methods},
        repeats,
        seed,
        axis="Rows contaminated" if by_rate else "Rows",
    )


def _check(
    methods: Sequence[str],
    contaminations: Sequence[str],
    rates: Sequence[float],
    sizes: Sequence[int],
    shape: str,
) -> None:
    lists = {"method": methods, "contamination": contaminations, "rate": rates, "size": sizes}
    if empty := [what for what, chosen in lists.items() if not chosen]:
        raise InputError(f"Choose at least one {empty[0]}.")
    if unknown := [name for name in methods if name not in CUSTOM_METHODS]:
        raise InputError(f"Unknown method {unknown[0]!r}. Choose {', '.join(CUSTOM_METHODS)}.")
    if min(sizes) < FEWEST_ROWS:
        raise InputError(f"A data set needs at least {FEWEST_ROWS} rows, not {min(sizes)}.")
    check_limit(max(sizes), MAX_STUDY_ROWS, "rows in a data set of the study")
    check_limit(len(contaminations) * len(rates) * len(sizes), MAX_STUDY_FITS, "conditions")
    for kind, rate in product(contaminations, rates):
        generate(shape, 1, share=rate, contamination=kind)  # which refuses what it cannot draw


def _draw(shape: str, kind: str, rate: float, rows: int, seed: int) -> Trial:
    sample = generate(shape, rows, share=rate, contamination=kind, seed=seed)
    return Trial.generated(sample, seed, "rbf" if shape in _CURVED else "linear")
