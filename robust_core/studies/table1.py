"""Table 1 of Yu, Aslan and Schuurmans (2012): a plane, with rows redrawn far away."""

from functools import partial

from robust_core.datasets import generate
from robust_core.kernels import Kernel
from robust_core.models.basis import Recipe
from robust_core.studies.linear_methods import linear_methods
from robust_core.studies.study import Condition, Study, published_figures
from robust_core.studies.trial import TEST_ROWS, Trial

ROWS = 100
NOISE = 0.5
RATES = {"40% outliers": 0.4, "20% outliers": 0.2, "No outliers": 0.0}
PUBLISHED = published_figures(
    list(RATES),
    {
        "L2": [(43.5, 13), (57.6, 21.21), (0.52, 0.01)],
        "L1": [(4.89, 2.81), (3.6, 2.04), (0.52, 0.01)],
        "Huber": [(4.89, 2.81), (3.62, 2.02), (0.52, 0.01)],
        "LTS": [(6.72, 7.37), (8.65, 14.11), (0.52, 0.01)],
        "GemMc": [(0.53, 0.03), (0.52, 0.02), (0.52, 0.01)],
        "RelaxedClipping": [(0.52, 0.01), (0.52, 0.01), (0.52, 0.01)],
        "AltBndL2": [(0.52, 0.01), (0.52, 0.01), (0.52, 0.02)],
        "AltBndL1": [(0.73, 0.12), (0.74, 0.16), (0.52, 0.01)],
        "CvxBndL2": [(0.52, 0.01), (0.52, 0.01), (0.52, 0.01)],
        "CvxBndL1": [(0.53, 0.02), (0.55, 0.05), (0.52, 0.01)],
    },
)


def table1_study(repeats: int = 10, seed: int = 0) -> Study:
    as_given = Recipe(Kernel("linear"), standardise=False, fit_intercept=False)
    return Study(
        f"{ROWS} rows on a plane in five features, some of them redrawn very far away. Each fit is "
        f"scored on {TEST_ROWS:,} clean rows, whose noise alone gives an error of {NOISE}.",
        "Test error (RMSE)",
        {title: Condition({"outlier_rate": p}, partial(_draw, p)) for title, p in RATES.items()},
        linear_methods(as_given, fine=True),
        repeats,
        seed,
        PUBLISHED,
    )


def _draw(rate: float, seed: int) -> Trial:
    sample = generate("table1", ROWS, noise=NOISE, share=rate, contamination="redrawn", seed=seed)
    return Trial.generated(sample, seed, noisy_test=True)
