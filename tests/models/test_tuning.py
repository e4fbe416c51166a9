"""The automatic scale, λ and kernel width of both estimators."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from robust_core import KernelGMRegressor, VariationalRegressor, generate, load_example
from robust_core.comparison import Choice
from robust_core.diagnosis import build_design
from robust_core.kernels import KERNELS
from robust_core.models.tuning import RidgePath, Tuning, fit_pilot
from robust_core.objective.losses import LOSSES

ESTIMATORS = [VariationalRegressor, KernelGMRegressor]


def error(model, sample):
    X, _ = sample.clean_rows(500)
    return np.sqrt(np.mean((model.predict(X) - sample.truth(X)) ** 2))


def tune(kernel, X, y):
    weights = np.ones(len(y))
    pilot = fit_pilot(kernel, X, y, weights)
    return Tuning.fit(Choice(kernel=kernel).untuned, X, y, weights, pilot, kernel != "linear")


def test_the_deviance_is_that_of_a_gaussian_process():
    rng = np.random.default_rng(0)
    features, y = rng.normal(size=(30, 4)), rng.normal(size=30)
    path = RidgePath.fit(features, y, np.ones(30), least_noise=0.0)
    for at in (130, 150, 165):
        covariance = path.noise[at] ** 2 * (np.eye(30) + features @ features.T / path.ridges[at])
        expected = -2 * multivariate_normal(cov=covariance).logpdf(y) - 30 * np.log(2 * np.pi)
        assert path.deviance[at] == pytest.approx(expected)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_units_offsets_and_order_do_not_matter(estimator, kernel):
    sample = generate("surface", 80)
    model = estimator(kernel=kernel).fit(sample.X, sample.y)
    X, y = (sample.X * [1e-4, -3e5] + [2, 1.7e9])[::-1, ::-1], (1e3 * sample.y - 4e6)[::-1]
    moved = estimator(kernel=kernel).fit(X, y)
    assert (moved.predict(X)[::-1] + 4e6) / 1e3 == pytest.approx(model.predict(sample.X), abs=1e-3)
    assert moved.bounds_.r3 == pytest.approx(model.bounds_.r3, rel=1e-4)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_the_settings_used_reproduce_the_fit(estimator):
    sample = generate("curve", 80)
    model = estimator(kernel="rbf").fit(sample.X, sample.y)
    settings = {"gamma": model.gamma_, "lam": model.lam_, "scale": model.scale_}
    again = estimator(kernel="rbf", standardise=True, **settings).fit(sample.X, sample.y)
    assert again.predict(sample.X) == pytest.approx(model.predict(sample.X))


@pytest.mark.parametrize("noise", [1e-3, 1, 3])
def test_the_scale_is_the_noise_times_the_constant_of_the_loss(noise):
    sample = generate("plane", 400, noise=noise)
    model = VariationalRegressor("tukey").fit(sample.X, sample.y)
    assert model.scale_ == pytest.approx(noise * LOSSES["tukey"].tuning, rel=0.1)
    assert error(model, sample) < 0.25 * noise


@pytest.mark.parametrize("name", ["starsCYG", "telef", "hills", "Animals2", "stackloss", "Duncan"])
def test_the_default_lambda_gives_an_informative_bound_on_the_examples(name):
    example = load_example(name)
    design = build_design(example.table, example.response, example.features, example.log)
    assert VariationalRegressor().fit(design.X, design.y).bounds_.gap < 0.4


@pytest.mark.parametrize(
    "shape, kernel",
    [("line", kernel) for kernel in KERNELS]
    + [("plane", "linear"), ("curve", "rbf"), ("curve", "laplacian"), ("surface", "matern")],
)
def test_every_robust_loss_starts_within_the_noise_of_the_truth(shape, kernel):
    sample = generate(shape, 120, share=0.15)
    tuning, choice = tune(kernel, sample.X, sample.y), Choice(kernel=kernel)
    errors = {
        name: error(replace(choice, loss=name).estimator(tuning).fit(sample.X, sample.y), sample)
        for name, loss in LOSSES.items()
        if not loss.convex
    }
    assert max(errors.values()) < 1, errors


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_small_noisy_table_gets_no_spiky_curve(kernel):
    frame = load_example("starsCYG").table.frame
    model = VariationalRegressor(kernel=kernel)
    model.fit(frame[["log.Te"]].to_numpy(), frame["log.light"])
    between_the_stars = model.predict(np.linspace(3.85, 4.2, 100)[:, None])
    assert between_the_stars.max() < 4.9


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_an_exact_fit_is_found_and_its_outliers_rejected(estimator, kernel):
    sample = generate("line", 40, noise=0, share=0.1)
    model = estimator(kernel=kernel).fit(sample.X, sample.y)
    assert error(model, sample) < 1e-2
    assert not model.eta_[sample.planted].any()


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_rows_of_zero_weight_change_nothing_and_keep_their_place(estimator):
    sample = generate("curve", 80)
    used = np.arange(80) % 5 > 0
    X = np.where(used[:, None], sample.X, 1e3)
    weighted = estimator(kernel="rbf").fit(X, sample.y, sample_weight=used)
    dropped = estimator(kernel="rbf").fit(X[used], sample.y[used])
    assert weighted.eta_[used] == pytest.approx(dropped.eta_, abs=1e-3)
    assert weighted.predict(sample.X) == pytest.approx(dropped.predict(sample.X), abs=1e-3)
